import numpy as np
import pytest

from pyccreact import InputError, find_ts, find_ts_many, load
from pyccreact.search.driver import point_at, run, together
from pyccreact.search.surface import EnsembleSurface
from tests.search.molecules import Watched, ammonia, hcn, hnc, on_axis, water, xtb

GOOD = [(hcn(), hnc()), (ammonia(0.38), ammonia(-0.38))]


def test_different_molecules_share_calls_and_give_their_own_results():
    class Recording(EnsembleSurface):
        def points(self, numbers, positions, *, rough):
            sizes.append({len(each) for each in numbers})
            return super().points(numbers, positions, rough=rough)

    sizes = []
    results = find_ts_many(GOOD, model=Recording(load()))
    assert sizes[0] == {3, 4}
    assert [result.barrier for result in results] == [find_ts(pair).barrier for pair in GOOD]


@pytest.mark.parametrize("model", [None, xtb()])
def test_refusals_do_not_stop_the_rest(model):
    results = find_ts_many([(hcn(), water()), GOOD[0], (hcn(), hcn()), GOOD[1]], model=model)
    assert [result.succeeded for result in results] == [False, True, False, True]
    assert "same atoms" in results[0].message and "identical" in results[2].message
    assert np.isnan(results[0].barrier) and results[0].connects is False


@pytest.mark.parametrize("reactions", [GOOD[0], [(hcn(),)], [("a.xyz", "b.xyz")], 3])
def test_anything_but_pairs_is_refused(reactions):
    with pytest.raises(InputError, match="reaction 0 must be a pair"):
        find_ts_many(reactions)


def test_a_long_queue_of_searches_keeps_its_order_and_bounds_each_batch():
    atoms, lengths = on_axis("H2", 0, 1), np.linspace(0.6, 0.9, 100)
    surface = Watched(atoms)
    points = run(together([point_at(atoms.numbers, atoms.positions * x) for x in lengths]), surface)
    assert [point.positions[1, 2] for point in points] == lengths.tolist()
    assert 1 < max(surface.batches) < len(lengths)
