"""The corrected teacher: fitting it, and labelling with it."""

import numpy as np
from numpy.random import Generator

from dataset_builder.pretraining.apart import draw_gap
from dataset_builder.pretraining.recipe import Correction
from dataset_builder.sampling import moves
from dataset_builder.teacher import correction
from dataset_builder.teacher.baseline import Baseline
from dataset_builder.teacher.networks import N_HIDDEN, AniEnsemble
from pyccreact.arrays import Bools, Floats
from pyccreact.structures.bonds import bond_lengths, distances
from pyccreact.structures.spin import HIGH_SPIN
from pyccreact.training.differences import Differences
from pyccreact.training.frames import Frames

DIRECTIONS = 12  # force equations for each anchor
N_APART = 1500
FAR_OFF = 0.7  # eV, or eV/Å
MAX_FORCE = 80.0  # eV/Å
MAX_LEARNED_FORCE = 12.0  # eV/Å; networks that change xTB's force by more are guessing


def _met_as_fragment(anchors: Frames) -> Bools:
    """The anchors like those pieces that the teacher is asked about."""
    wanted = anchors.sizes > 2
    for index in np.flatnonzero(~wanted).tolist():
        numbers, positions = anchors.molecule(index)
        ratio = (distances(positions) / bond_lengths(numbers)).max()
        bound = len(numbers) == 1 or 0.75 < ratio < 1.3
        wanted[index] = bound and tuple(sorted(numbers.tolist())) not in HIGH_SPIN
    return wanted


def _hydrogen_apart(hosts: Frames, rng: Generator) -> Differences:
    """That a distant hydrogen atom adds only its own energy, with the baseline's labels."""
    hydrogen, molecules = (np.array([1]), np.zeros((1, 3))), []
    for host in map(hosts.molecule, rng.integers(len(hosts), size=N_APART)):
        molecules += [moves.encounter(host, hydrogen, draw_gap(rng) - 0.4, rng), host, hydrogen]
    frames = Baseline().label(Frames.unlabelled(molecules))
    signs = np.tile([1.0, -1.0, -1.0], N_APART)
    return Differences(frames, signs, np.full(N_APART, 3), np.zeros(N_APART))


def _tempered(equations: correction.Equations) -> correction.Equations:
    """With less weight where AIQM2 is far off, which no linear correction will mend."""
    residuals, counts = equations.residuals, equations.rows[:, N_HIDDEN :: N_HIDDEN + 1]
    unexplained = residuals - counts @ np.linalg.lstsq(counts, residuals)[0]
    weights = 1 / np.hypot(1, unexplained / FAR_OFF)
    return correction.Equations(equations.rows * weights[:, None], residuals * weights)


def fit_teacher(
    networks: AniEnsemble,
    barriers: Differences,
    anchors: Frames,
    typical: Frames,
    calm: Frames,
    weights: Correction,
    rng: Generator,
    bridge: Frames | None = None,
) -> Floats:
    """Coefficients for `networks.add`. The barriers' frames hold the baseline's labels.

    On the `typical` and `calm` geometries the correction's own force is held near zero. That takes
    several times more of them than there are coefficients, or the force is large everywhere else.
    """
    anchors = anchors.select(_met_as_fragment(anchors))
    baseline = Baseline().label(anchors)
    lone = anchors.sizes == 1
    repeats = np.repeat(np.flatnonzero(anchors.sizes > 1), DIRECTIONS)
    forces = correction.force_equations(
        networks, baseline.select(repeats), anchors.select(repeats), rng
    )
    equations = [
        (correction.difference_equations(networks, barriers), 1.0),
        (correction.energy_equations(networks, baseline, anchors), weights.anchor_energy),
        (forces, weights.anchor_force),
        (
            correction.energy_equations(networks, baseline.select(lone), anchors.select(lone)),
            weights.lone_hydrogen,
        ),
        (correction.difference_equations(networks, _hydrogen_apart(typical, rng)), weights.apart),
        (correction.force_equations(networks, typical, None, rng), weights.zero_force),
        (correction.force_equations(networks, calm, None, rng), weights.zero_force_calm),
    ]
    if bridge is not None:
        cheap = Baseline().label(bridge)
        equations += [
            (
                _tempered(correction.energy_equations(networks, cheap, bridge)),
                weights.bridge_energy,
            ),
            (
                _tempered(correction.force_equations(networks, cheap, bridge, rng)),
                weights.bridge_force,
            ),
        ]
    some = typical.select(np.arange(0, len(typical), 4))
    features, counts = networks.features(some), some.compositions()
    scales = (features - counts @ np.linalg.lstsq(counts, features)[0]).std(axis=0)
    return networks.coefficients + correction.solve(equations, ridge=weights.ridge, scales=scales)


def teach(networks: AniEnsemble, coefficients: Floats, baseline: Frames) -> Frames:
    """The teacher's labels, without the structures on which it fails."""
    baseline = baseline.select(np.isfinite(baseline.energies))
    taught = networks.add(baseline, coefficients)
    sound = np.linalg.norm(taught.forces, axis=1) < MAX_FORCE
    sound &= np.linalg.norm(taught.forces - baseline.forces, axis=1) < MAX_LEARNED_FORCE
    return taught.select(np.logical_and.reduceat(sound, taught.offsets[:-1]))
