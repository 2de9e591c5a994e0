import numpy as np
import pytest

from pyccreact import InputError, find_ts, neb
from pyccreact.search.dimer import dimer
from pyccreact.search.driver import point_at, run, together
from tests.search.molecules import Watched, hcn, hcn_guess, hnc, moved, water, xtb


@pytest.fixture(scope="module")
def band():
    return neb(hcn(), hnc(), model=xtb())


def bend(positions):
    """How far the hydrogen of HCN is from the CN axis."""
    hydrogen, carbon, nitrogen = positions
    axis = (nitrogen - carbon) / np.linalg.norm(nitrogen - carbon)
    return np.linalg.norm(np.cross(hydrogen - carbon, axis))


def test_collinear_ends_give_a_bent_path_over_the_saddle(band):
    assert band.converged and not band.barrierless and len(band.images) == 11
    assert bend(band.images[band.energies.argmax()].positions) > 1
    assert band.barrier == pytest.approx(find_ts(hcn_guess(), model=xtb()).barrier, abs=2e-3)
    assert (band.bonds_made, band.bonds_broken) == (((0, 2),), ((0, 1),))
    assert (np.diff(band.distances) > 0).all()


def test_a_turned_and_shifted_product_gives_the_same_barrier(band):
    turned = neb(hcn(), moved(hnc(), (np.pi, 0, 0)), model=xtb())
    assert turned.converged and turned.barrier == pytest.approx(band.barrier, abs=2e-3)


def test_two_steps_leave_the_reason_and_the_last_path():
    result = neb(hcn(), hnc(), model=xtb(), max_steps=2)
    assert not result.converged and "2 steps" in result.message
    assert result.n_steps == 2 and len(result.images) == 11 and np.isfinite(result.energies).all()


def test_all_images_share_one_call():
    surface = Watched(hcn())
    result = neb(hcn(), hnc(), model=surface, n_images=7)
    assert surface.batches[-result.n_steps :] == [5] * result.n_steps


def test_a_band_outside_the_training_data_is_not_converged():
    result = neb(hcn(), hnc(), model=Watched(hcn(), lambda x: bend(x) > 0.9), n_images=7)
    assert not result.converged and result.extrapolating and "training data" in result.message
    assert np.isnan(result.barrier)


@pytest.mark.parametrize("search", [neb, find_ts])
@pytest.mark.parametrize("product", [hcn(), moved(hcn()), moved(hcn())[[2, 0, 1]]])
def test_identical_ends_are_refused(search, product):
    with pytest.raises(InputError, match="identical"):
        search(hcn(), product, model=xtb())


@pytest.mark.parametrize("search", [neb, find_ts])
def test_ends_that_relax_to_one_minimum_are_a_failure(search):
    stretched = water()
    stretched.positions *= 1.1
    result = search(water(), stretched, model=xtb())
    assert not result.converged and not result.barrierless and "identical" in result.message


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((hcn(), water()), {}, "same atoms"),
        ((hcn(),), {}, "two ends"),
        (([hcn(), hnc(), hcn()],), {}, "list of 3"),
        ((hcn(), hnc()), {"n_images": 2}, "n_images"),
        ((hcn(), hnc()[::-1]), {"map_atoms": False}, "different orders"),
        (("a.xyz", "b.xyz"), {}, "ase.Atoms"),
    ],
)
def test_bad_input_is_refused(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        neb(*arguments, model=xtb(), **options)


def test_searches_run_together_share_calls_and_keep_their_results():
    def short_dimer(seed):
        atoms = hcn_guess()
        atoms.rattle(0.05, seed=seed)
        start = yield from point_at(atoms.numbers, atoms.positions)
        return (yield from dimer(start, fmax=1e-6, max_steps=1 + seed))

    surface = Watched(hcn())
    shared = run(together([short_dimer(seed) for seed in range(3)]), surface)
    assert surface.batches[0] == 3
    for seed, outcome in enumerate(shared):
        alone = run(short_dimer(seed), Watched(hcn()))
        assert outcome.n_steps == 1 + seed and outcome.problem
        assert outcome.point.energy == pytest.approx(alone.point.energy, abs=1e-4)
