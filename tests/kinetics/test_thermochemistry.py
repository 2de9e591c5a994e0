import numpy as np
import pytest
from ase import Atoms, units
from ase.build import molecule
from ase.thermochemistry import IdealGasThermo, RRHOMode

from pyccreact import InputError, find_ts, from_smiles, optimize, thermochemistry
from pyccreact.kinetics import partition
from tests.search.molecules import hcn_guess, moved, on_axis, water, xtb

MOLAR = units.mol / units.J
# Standard entropies in J/(mol K) at 298.15 K and 1 bar, from the NIST-JANAF tables.
TABULATED = {
    "O": 188.83, "N#N": 191.61, "C=O": 218.95, "[CH3]": 194.17, "O=O": 205.15, "[OH]": 183.71,
    "[N]=O": 210.76, "[O]": 161.06, "[C]": 158.10, "[N]": 153.30, "[H]": 114.72,
}  # fmt: skip


@pytest.mark.parametrize("smiles", TABULATED)
def test_standard_entropies(smiles):
    state = thermochemistry(from_smiles(smiles))
    assert state.is_minimum
    tolerance = 2 if len(state.atoms) > 1 else 0.02
    assert state.entropy * MOLAR == pytest.approx(TABULATED[smiles], abs=tolerance)


@pytest.mark.parametrize(("name", "expected"), [("H2O", 2), ("CH4", 12), ("C6H6", 12)])
def test_symmetry_numbers_survive_relaxation(name, expected):
    atoms = moved(molecule(name))
    atoms.rattle(0.01)
    assert thermochemistry(optimize(atoms).atoms).symmetry_number == expected


@pytest.mark.parametrize(
    ("smiles", "geometry", "spin"),
    [("CO", "nonlinear", 0), ("O=C=O", "linear", 0), ("[CH3]", "nonlinear", 0.5)],
)
def test_agrees_with_ase(smiles, geometry, spin):
    options = {"model": xtb(), "pressure": 3e4, "low_modes": "harmonic"}
    for state in thermochemistry(from_smiles(smiles), [50, 298.15, 2500], **options):
        peer = IdealGasThermo(
            state.frequencies * units.invcm, geometry, state.energy, state.atoms,
            state.symmetry_number, spin,
        )  # fmt: skip
        gibbs = peer.get_gibbs_energy(state.temperature, state.pressure, verbose=False)
        assert state.zpe == pytest.approx(peer.get_ZPE_correction(), abs=1e-9)
        assert state.enthalpy == pytest.approx(
            peer.get_enthalpy(state.temperature, False), abs=1e-9
        )
        assert state.gibbs == pytest.approx(gibbs, abs=1e-7)


@pytest.mark.parametrize("frequency", [5.0, 60.0, 100.0, 900.0])
def test_low_modes(frequency):
    def entropy(value, method):
        return partition.vibration(np.array([value]), 400, method).entropy

    peer = RRHOMode(frequency * units.invcm, 1e-44 * units.kg * units.m**2, tau=100)
    assert entropy(frequency, "grimme") == pytest.approx(peer.get_entropy(400, False), rel=1e-6)
    assert entropy(frequency, "truhlar") == entropy(max(frequency, 100), "harmonic")


@pytest.mark.parametrize("smiles", ["[OH]", "O"])
def test_the_functions_are_each_others_derivatives(smiles):
    cold, state, hot = thermochemistry(from_smiles(smiles), [199.9, 200, 200.1])
    assert (cold.gibbs - hot.gibbs) / 0.2 == pytest.approx(state.entropy, rel=1e-4)
    assert (hot.enthalpy - cold.enthalpy) / 0.2 == pytest.approx(state.heat_capacity, rel=1e-4)


def test_deuterium_lowers_the_zero_point_energy_and_the_symmetry():
    light, heavy = (thermochemistry(from_smiles(smiles)) for smiles in ("O", "[2H]O"))
    assert heavy.zpe / light.zpe == pytest.approx(0.868, abs=0.005)
    assert (heavy.entropy - light.entropy) * MOLAR == pytest.approx(199.51 - 188.83, abs=0.2)


def test_a_rough_geometry_is_relaxed_and_left_untouched():
    atoms = water()
    atoms.positions *= 1.05
    before = atoms.positions.copy()
    state = thermochemistry(atoms)
    assert "relaxed" in state.message and (atoms.positions == before).all()
    assert state.energy == pytest.approx(optimize(water()).energy, abs=1e-4)


def test_a_saddle_is_not_reported_as_a_minimum():
    saddle = find_ts(hcn_guess(), model=xtb()).atoms
    with pytest.warns(UserWarning, match="not a minimum"):
        state = thermochemistry(saddle, model=xtb())
    assert not state.is_minimum and len(state.frequencies) == 2
    assert thermochemistry(saddle, model=xtb(), saddle=True).gibbs == pytest.approx(state.gibbs)
    with pytest.raises(InputError, match="not a stationary point"):
        thermochemistry(hcn_guess(), model=xtb())


def test_a_second_order_saddle_is_refused():
    lengths = np.linspace(0.88, 0.98, 21)
    line = [on_axis("OH2", 0, length, -length) for length in lengths]
    flattest = min(line, key=lambda atoms: np.abs(xtb().get_forces(atoms)).max())
    with pytest.raises(InputError, match="2 modes are imaginary"):
        thermochemistry(flattest, model=xtb())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"temperature": 0}, "temperature"),
        ({"temperature": float("nan")}, "temperature"),
        ({"temperature": "300"}, "temperature"),
        ({"temperature": []}, "temperatures"),
        ({"temperature": range(10**12)}, "temperatures"),
        ({"pressure": -1}, "pressure"),
        ({"low_modes": "rotor"}, "low_modes"),
        ({"symmetry_number": 0}, "symmetry_number"),
        ({"saddle": True}, "not a saddle"),
    ],
)
def test_bad_options_are_refused_by_name(options, cause):
    with pytest.raises(InputError, match=cause):
        thermochemistry(water(), **options)


def test_distant_molecules_and_ions_are_refused():
    with pytest.raises(InputError, match="each on its own"):
        thermochemistry(water() + moved(water()))
    with pytest.raises(InputError, match="charge"):
        thermochemistry(Atoms("H", info={"charge": 1}))
