"""The orbital response: from a method's own derivatives to densities for the nuclear gradient.

A correlated method sees only the Fock matrix and fitted integrals over its orbitals. Everything
that follows from those orbitals being Hartree-Fock's, the frozen core included, is here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_builder.qm.basis import Mole
from dataset_builder.qm.derivatives import one_electron_gradients, two_electron_gradients
from dataset_builder.qm.determinant import Determinant, MeanField
from dataset_builder.qm.fitting import FittedDensity
from dataset_builder.qm.reference import Solution
from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Correlation:
    """A correlation energy and its derivatives at fixed amplitudes.

    Matrices are (n, n) in the molecular-orbital basis, per spin and for one electron of each pair.

    Attributes:
        fock: The symmetric derivative with respect to the Fock matrix.
        orbitals: [p, q] is the derivative, through the fitted integrals, for adding orbital p to q.
        fitted: The derivative with respect to those integrals.
    """

    energy: float
    fock: tuple[Floats, ...]
    orbitals: tuple[Floats, ...]
    fitted: FittedDensity


@dataclass(frozen=True)
class Relaxed:
    """A total energy with its relaxed densities, in the atomic-orbital basis.

    `response` is the norm of the occupied-virtual density, which diverges at an instability that
    the correlation energy couples to.
    """

    energy: float
    density: Floats
    weighted: Floats
    mean_field: FittedDensity
    correlation: FittedDensity
    response: float


def relax(
    field: MeanField, solution: Solution, correlation: Correlation, *, tolerance: float
) -> Relaxed:
    """Make the energy stationary to every rotation of the orbitals."""
    determinant, cores = solution.determinant, field.basis.molecule.cores
    densities = [matrix.copy() for matrix in correlation.fock]
    for spin, density, pull in zip(determinant.spins, densities, correlation.orbitals, strict=True):
        core, valence = slice(cores), slice(cores, spin.count)
        gaps = spin.energies[valence] - spin.energies[core, None]
        density[core, valence] = (pull - pull.T)[core, valence] / (2 * gaps)
        density[valence, core] = density[core, valence].T

    pulls = _generalised_fock(field, determinant, densities, correlation.orbitals)
    torque = [
        (x - x.T)[: s.count, s.count :] for s, x in zip(determinant.spins, pulls, strict=True)
    ]
    target = 0.5 * np.concatenate([block.ravel() for block in torque])
    response = solution.hessian.solve(target, tolerance=tolerance)
    for density, block in zip(densities, determinant.split(response), strict=True):
        density[: len(block), len(block) :], density[len(block) :, : len(block)] = block, block.T

    pulls = _generalised_fock(field, determinant, densities, correlation.orbitals)
    total, weighted = _total_densities(determinant, densities, pulls)
    return Relaxed(
        energy=determinant.energy + correlation.energy,
        density=total,
        weighted=weighted,
        mean_field=_mean_field_density(field, determinant, densities),
        correlation=correlation.fitted,
        response=float(np.linalg.norm(response) * np.sqrt(determinant.occupancy)),
    )


def gradients(mole: Mole, exchange: Mole, fitting: Mole, methods: Sequence[Relaxed]) -> Floats:
    """Nuclear gradients (methods, N, 3), given the mean field's and the correlation's bases."""
    densities = np.array([method.density for method in methods])
    weighted = np.array([method.weighted for method in methods])
    return (
        one_electron_gradients(mole, densities, weighted)
        + two_electron_gradients(mole, exchange, [method.mean_field for method in methods])
        + two_electron_gradients(mole, fitting, [method.correlation for method in methods])
    )


def _to_atomic(determinant: Determinant, matrices: Sequence[Floats]) -> list[Floats]:
    pairs = zip(determinant.spins, matrices, strict=True)
    return [spin.coefficients @ matrix @ spin.coefficients.T for spin, matrix in pairs]


def _generalised_fock(
    field: MeanField,
    determinant: Determinant,
    densities: Sequence[Floats],
    through_integrals: Sequence[Floats],
) -> list[Floats]:
    """The whole derivative for adding orbital p to q, which is symmetric once relaxed."""
    atomic = _to_atomic(determinant, densities)
    charge = determinant.occupancy * field.fitting.charge(np.sum(atomic, axis=0))
    pulls: list[Floats] = []
    for index, spin in enumerate(determinant.spins):
        exchange = field.fitting.close(np.tensordot(spin.half, atomic[index], 1))
        potential = np.tensordot(charge, spin.half, 1) - exchange
        pull = through_integrals[index] + 2 * spin.energies[:, None] * densities[index]
        pull[:, : spin.count] += 2 * (potential @ spin.coefficients).T
        pulls.append(pull)
    return pulls


def _total_densities(
    determinant: Determinant, densities: Sequence[Floats], pulls: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """The one-particle and energy-weighted densities, Hartree-Fock's own share included."""
    plain, weighted = [], []
    for spin, density, pull in zip(determinant.spins, densities, pulls, strict=True):
        filled = np.arange(len(density)) < spin.count
        plain.append(density + np.diag(filled))
        weighted.append(0.25 * (pull + pull.T) + np.diag(filled * spin.energies))
    return (
        determinant.occupancy * np.sum(_to_atomic(determinant, plain), axis=0),
        determinant.occupancy * np.sum(_to_atomic(determinant, weighted), axis=0),
    )


def _mean_field_density(
    field: MeanField, determinant: Determinant, densities: Sequence[Floats]
) -> FittedDensity:
    """The derivative of Tr[(P + D/2) G(D)]: D is Hartree-Fock's density and P the change in it."""
    spins, occupancy = determinant.spins, determinant.occupancy
    partners = [
        change + 0.5 * spin.occupied @ spin.occupied.T
        for spin, change in zip(spins, _to_atomic(determinant, densities), strict=True)
    ]
    partner = occupancy * np.sum(partners, axis=0)
    left = np.hstack([spin.occupied for spin in spins])
    half = np.concatenate([spin.half for spin in spins], axis=1)
    exchange = [np.tensordot(s.half, p, 1) for s, p in zip(spins, partners, strict=True)]
    right = field.fitting.charge(partner)[:, None, None] * left.T - 2 * np.concatenate(exchange, 1)
    charge = occupancy * np.tensordot(half, left.T, 2)
    return field.fitting.density(left, occupancy * right, half, (charge, partner))
