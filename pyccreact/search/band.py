"""The climbing-image nudged elastic band (Henkelman, Uberuaga and Jónsson, 2000).

Tangents, springs and "across the path" are all meant in each image's frame, as in a band in
internal coordinates. The saddle that the climbing image reaches does not depend on that.
"""

from dataclasses import dataclass

import numpy as np

from pyccreact.arrays import Floats, Ints
from pyccreact.search.driver import Search, points_at
from pyccreact.search.frame import Frame
from pyccreact.search.interpolation import interpolate
from pyccreact.search.profile import Profile
from pyccreact.search.stepping import FAILED, OUTSIDE, Memory, out_of_steps
from pyccreact.search.surface import Point, largest
from pyccreact.structures.bonds import bond_graph

NO_BARRIER = 0.05  # eV; a lower hump is within the error of any model
_MAX_STEP = 0.5
_KINK_SPRING = 0.3
_ROUGH_STEPS, _ROUGH_FMAX = 30, 0.3
_PATIENCE = 60  # steps that a band may spend with an image outside the training data
_CLIMB_FROM = 4  # steps


@dataclass(frozen=True)
class Chain:
    """The state of a band. `problem` is empty if it converged."""

    points: list[Point]
    tangents: Floats  # (images, N, 3), Cartesian, towards the last image
    profile: Profile
    max_force: float
    n_steps: int
    problem: str

    @property
    def energies(self) -> Floats:
        return np.array([point.energy for point in self.points])

    @property
    def positions(self) -> Floats:
        return np.array([point.positions for point in self.points])

    @property
    def height(self) -> float:
        """The highest energy; infinite if a calculator failed on an image."""
        return float(np.nan_to_num(self.energies.max(), nan=np.inf))

    def guesses(self, reactive: bool = False) -> list[tuple[Floats, Floats]]:
        """Positions and a direction near each peak, highest first.

        If `reactive`, lesser peaks around which no bond changes are left out.
        """
        energies, positions = self.energies, self.positions
        found: dict[float, tuple[Floats, Floats]] = {}
        for place in self.profile.peaks(least=0.005):
            image = int(place)
            share = place - image
            around = positions[max(image - 2, 0) : image + 4]
            graphs = {bond_graph(self.points[0].numbers, x).tobytes() for x in around}
            if reactive and found and len(graphs) == 1:
                continue
            higher = image + int(energies[image + 1] > energies[image])
            if 0 < higher < len(energies) - 1 and energies[higher - 1 : higher + 2].argmax() == 1:
                found[float(higher)] = positions[higher], self.tangents[higher]
            else:
                chord = positions[image + 1] - positions[image]
                found[place] = positions[image] + share * chord, chord
        return list(found.values())


class _Nudge:
    """The forces that move a band's images, given their energies and true forces."""

    def __init__(self, points: list[Point], climb: bool) -> None:
        positions = np.array([point.positions for point in points])
        energies = np.array([point.energy for point in points])
        forces = np.array([point.forces for point in points])
        self.frame = Frame(points[0].numbers, positions)
        ahead = self.frame.step_to(np.concatenate([positions[1:], positions[-1:]]))
        behind = -self.frame.step_to(np.concatenate([positions[:1], positions[:-1]]))
        gaps = (np.linalg.norm(ahead[:-1], axis=1) + np.linalg.norm(behind[1:], axis=1)) / 2 + 1e-9
        self.tangents = _upwind_tangents(ahead, behind, energies)
        gradients = self.frame.gradient(forces)
        slopes = np.einsum("ki,ki->k", gradients, self.tangents)
        across = gradients - slopes[:, None] * self.tangents
        highest = np.arange(len(points)) == energies.argmax()
        across -= ~highest[:, None] * _kink_pulls(ahead, behind, self.tangents)
        springs = np.pad(_spring_pulls(gaps, energies), 1)
        # A tangent that follows the image stiffens it by the slope over the gap.
        stiffness = 1 + np.abs(slopes) / np.pad((gaps[1:] + gaps[:-1]) / 2, 1, constant_values=1)
        self.residual = across / stiffness[:, None] - springs[:, None] * self.tangents
        felt = self.frame.forces(across)
        self.profile = Profile(energies, slopes, gaps)
        self.top = _climber(energies, self.profile) if climb else 0
        if self.top:
            self.residual[self.top] = across[self.top] - slopes[self.top] * self.tangents[self.top]
            felt[self.top] = forces[self.top]
        self.residual[[0, -1]] = 0
        self.max_force = largest(felt[1:-1])
        self.size = float(np.linalg.norm(self.residual))


def _climber(energies: Floats, profile: Profile) -> int:
    """The highest image, or else the one nearest a peak that an end overtops; 0 for none."""
    if 0 < (top := int(energies.argmax())) < len(energies) - 1:
        return top
    peaks = profile.peaks(least=NO_BARRIER)
    return min(max(round(peaks[0]), 1), len(energies) - 2) if peaks else 0


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))


def _upwind_tangents(ahead: Floats, behind: Floats, energies: Floats) -> Floats:
    """Towards the higher neighbour, and blended at an extremum (Henkelman and Jónsson, 2000)."""
    padded = np.pad(energies, 1, mode="edge")
    rise, fall = padded[2:] - energies, padded[:-2] - energies
    large, small = np.maximum(np.abs(rise), np.abs(fall)), np.minimum(np.abs(rise), np.abs(fall))
    small = np.where(rise * fall < 0, 0, small) + 1e-6
    weights = np.where(rise > fall, [large, small], [small, large])[..., None]
    return _unit(weights[0] * _unit(ahead) + weights[1] * _unit(behind))


def _spring_pulls(gaps: Floats, energies: Floats) -> Floats:
    """The pull on each inner image. Springs are stiffer high up, to crowd images at the top."""
    heights = np.maximum(energies[1:], energies[:-1]) - energies.min()
    stiffness = 1 + heights / (heights.max() + 0.05)
    return np.asarray(np.diff(stiffness * gaps) / (stiffness[1:] + stiffness[:-1]))


def _kink_pulls(ahead: Floats, behind: Floats, tangents: Floats) -> Floats:
    """Springs across the path, which act only where it turns sharply, as it can on flat ground."""
    cosines = np.clip(np.einsum("ki,ki->k", _unit(ahead), _unit(behind)), 0, 1)
    pulls = (ahead - behind) / 2
    pulls -= np.einsum("ki,ki->k", pulls, tangents)[:, None] * tangents
    return np.asarray(_KINK_SPRING * np.cos(np.pi / 2 * cosines)[:, None] ** 2 * pulls)


def rough_band(
    numbers: Ints, first: Floats, last: Floats, *, n_images: int, max_steps: int, seed: int = 0
) -> Search[Chain]:
    """A cheap, loosely relaxed band. Each higher `seed` starts from a path bent further."""
    path = interpolate(numbers, first, last, n_images, seed=seed, bend=0.1 + 0.15 * seed)
    return loosely_relaxed(numbers, path, max_steps)


def loosely_relaxed(numbers: Ints, path: Floats, max_steps: int) -> Search[Chain]:
    """A rough band from these images (images, N, 3)."""
    steps = min(_ROUGH_STEPS, max_steps)
    return relax_band(numbers, path, fmax=_ROUGH_FMAX, max_steps=steps, rough=True)


def relax_band(
    numbers: Ints,
    positions: Floats,
    *,
    fmax: float,
    max_steps: int,
    climb: bool = True,
    rough: bool = False,
) -> Search[Chain]:
    """Relax the images (images, N, 3) between the first and the last, one call for each step."""
    points = yield from points_at(numbers, positions, rough=rough)
    nudge, memory = _Nudge(points, climb=False), Memory(10)
    limit, outside, n_steps = _MAX_STEP, 0, 0
    while n_steps < max_steps and outside < _PATIENCE and np.isfinite(nudge.size):
        if nudge.max_force < fmax and (n_steps >= _CLIMB_FROM or not climb):
            break
        n_steps += 1
        step = nudge.frame.limited(0.8 * memory.step(nudge.residual), limit, reach=0.3)
        inner = yield from points_at(numbers, nudge.frame.moved(step)[1:-1], rough=rough)
        outside = outside + 1 if any(point.extrapolating for point in inner) else 0
        if any(np.isnan(point.energy) for point in inner):
            limit /= 2
            continue
        points, previous = [points[0], *inner, points[-1]], nudge
        nudge = _Nudge(points, climb=climb and n_steps >= _CLIMB_FROM)
        if nudge.size > 1.3 * previous.size or nudge.top != previous.top:
            memory.forget()
        else:
            memory.learn(step, nudge.residual - previous.residual)
        longest = float(np.linalg.norm(step, axis=1).max())
        limit = longest * 0.7 if nudge.size > previous.size else min(limit * 1.5, _MAX_STEP)
        limit = max(limit, 0.01)
    problem = ""
    if np.isnan(nudge.size):
        problem = FAILED
    elif outside >= _PATIENCE or any(point.extrapolating for point in points):
        problem = OUTSIDE
    elif nudge.max_force >= fmax or (climb and n_steps < _CLIMB_FROM):
        problem = out_of_steps(max_steps, nudge.max_force)
    tangents = nudge.frame.displacement(nudge.tangents)
    return Chain(points, tangents, nudge.profile, nudge.max_force, n_steps, problem)
