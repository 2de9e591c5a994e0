from dataclasses import replace

import numpy as np
import pytest
from ase import units
from ase.thermochemistry import IdealGasThermo
from scipy.integrate import quad, solve_ivp

from pyccreact import InputError, find_ts, from_smiles, load, rate, thermochemistry, vibrations
from pyccreact.kinetics.tunnelling import log_factor, log_transmission
from tests.search.molecules import ammonia, hcn, hcn_guess, hnc, xtb


@pytest.fixture(scope="module")
def isomerisation():
    return find_ts(hcn(), hnc(), model=xtb())


@pytest.fixture(scope="module")
def elimination():
    return find_ts(from_smiles("C=O"), from_smiles("[C-]#[O+].[H][H]"), model=xtb())


def scattered(energy, quantum, low, high):
    """Transmission by integrating Schrödinger's equation, with ħ = m = 1."""
    step, hump = low - high, (low**0.5 + high**0.5) ** 2
    width = (2 * low * high / hump) ** 0.5 / quantum  # gives the top that curvature

    def slope(x, wave):
        y = 1 / (1 + np.exp(-x / width))
        return [wave[1], 2 * (step * y + hump * y * (1 - y) - energy) * wave[0]]

    entering, leaving = (2 * energy) ** 0.5, (2 * (energy - step)) ** 0.5
    path = solve_ivp(slope, (20 * width, -20 * width), [1, 1j * leaving], "DOP853", rtol=1e-8)
    wave, gradient = path.y[:, -1]
    return leaving / entering / abs((wave + gradient / (1j * entering)) / 2) ** 2


@pytest.mark.parametrize("barrier", [(0.2, 0.3, 0.3), (0.15, 0.2, 0.9), (0.3, 0.02, 0.05)])
@pytest.mark.parametrize("height", [0.3, 1.0, 1.2])
def test_eckart_transmission_solves_the_wave_equation(barrier, height):
    energy = height * barrier[1]
    (value,) = np.exp(log_transmission(np.array([energy]), *barrier))
    assert value == pytest.approx(scattered(energy, *barrier), rel=1e-3)


@pytest.mark.parametrize("temperature", [100, 300, 2000])
def test_the_thermal_average_matches_quadrature(temperature):
    quantum, thermal = 1500 * units.invcm, units.kB * temperature

    def flux(energy):
        return np.exp(
            log_transmission(np.array(energy), quantum, 0.4, 1.0) + (0.4 - energy) / thermal
        )

    expected = quad(flux, 1e-12, 0.4 + 40 * thermal, points=[0.05, 0.4], limit=200)[0] / thermal
    for heights in ((0.4, 1.0), (1.0, 0.4)):
        value = np.exp(log_factor("eckart", 1500, *heights, temperature))
        assert value == pytest.approx(expected, rel=1e-3)


def test_limits_of_tunnelling():
    wigner = log_factor("wigner", 400, 3, 3, 1000)
    assert log_factor("eckart", 400, 3, 3, 1000) == pytest.approx(wigner, rel=0.1)
    assert log_factor("eckart", 900, -0.01, 1, 300) == log_factor("none", 900, 1, 1, 300) == 0
    assert np.isfinite(log_factor("eckart", 30, 8, 9, 10))


def test_eyring_with_the_thermochemistry_of_ase(isomerisation):
    def gibbs(atoms, geometry):
        modes = vibrations(atoms, model=xtb())
        real = modes.frequencies[modes.n_imaginary :] * units.invcm
        peer = IdealGasThermo(real, geometry, modes.energy, atoms, 1, 0, vib_selection="all")
        return peer.get_gibbs_energy(800, 1e5, verbose=False)

    barrier = gibbs(isomerisation.atoms, "nonlinear") - gibbs(
        isomerisation.reactant.atoms, "linear"
    )
    expected = 2.083662e10 * 800 * np.exp(-barrier / (units.kB * 800))
    result = rate(isomerisation, 800, model=xtb(), tunnelling="none", low_modes="harmonic")
    assert result.rate_constant == pytest.approx(expected, rel=5e-3)
    assert (result.units, result.degeneracy, result.uncertainty_factor) == ("s⁻¹", 1, 1)


def test_a_geometry_stands_for_its_saddle(isomerisation):
    cold, hot = rate(hcn_guess(), np.array([300, 900]), model=xtb())
    expected = rate(isomerisation, 900, model=xtb()).rate_constant
    assert hot.rate_constant == pytest.approx(expected, rel=0.02)
    assert cold.tunnelling_factor > hot.tunnelling_factor > 1


def test_the_two_directions_give_the_equilibrium_constant(elimination):
    result = rate(elimination, 1500, model=xtb())
    assert (result.molecularity, result.reverse.molecularity) == (1, 2)
    assert result.reverse.units == "cm³ molecule⁻¹ s⁻¹" and result.degeneracy == 2
    whole, *parts = (
        thermochemistry(from_smiles(smiles), 1500, model=xtb()).gibbs
        for smiles in ("C=O", "[C-]#[O+]", "[H][H]")
    )
    per_cm3 = 7.242971e21 / 1500  # molecules at 1 bar
    expected = np.exp((whole - sum(parts)) / (units.kB * 1500)) * per_cm3
    assert result.rate_constant / result.reverse.rate_constant == pytest.approx(expected, rel=0.01)


def test_an_inversion_has_one_path():
    result = rate(find_ts(ammonia(0.35), ammonia(-0.35), model=xtb()), model=xtb())
    assert result.degeneracy == 1
    assert result.rate_constant == pytest.approx(result.reverse.rate_constant, rel=0.01)


def test_deuterium_is_slower(isomerisation):
    heavy = hcn()
    heavy.set_masses([2.014, None, None])
    results = isomerisation, find_ts(heavy, hnc(), model=xtb())
    light, heavy = (rate(ts, 600, model=xtb(), tunnelling="none").rate_constant for ts in results)
    assert 1.5 < light / heavy < 3


def test_the_spread_is_that_of_the_barrier():
    ts = find_ts(hcn(), hnc())
    result = rate(ts, 1000)
    assert result.barrier == pytest.approx(ts.barrier, abs=1e-3)
    assert np.log(result.uncertainty_factor) * units.kB * 1000 == pytest.approx(
        ts.barrier_uncertainty, abs=1e-3
    )


def test_what_has_no_rate_is_refused(isomerisation):
    for changes, cause in [
        ({"barrierless": True}, "barrierless"),
        ({"steps": (isomerisation,) * 2}, "2 steps"),
        ({"connects": False}, "no verified"),
        ({"extrapolating": True}, "no verified"),
    ]:
        with pytest.raises(InputError, match=cause):
            rate(replace(isomerisation, **changes), model=xtb())
    with pytest.raises(InputError, match="another model"):
        rate(isomerisation, model=load())
    with pytest.raises(InputError, match="tunnelling"):
        rate(isomerisation, tunnelling="instanton")
    with pytest.raises(InputError, match="find_ts"):
        rate("ts.xyz")
