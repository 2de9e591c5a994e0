"""Geometries part of the way through a mechanism, held there by springs while the rest moves."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.random import Generator
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from dataset_builder.sampling import moves
from dataset_builder.sampling.dynamics import Springs, langevin
from dataset_builder.sampling.mechanisms import LOST, Mechanism
from dataset_builder.sampling.seeds import Molecule, geometry_of
from pyccreact.arrays import Floats, Ints
from pyccreact.potential import Potential
from pyccreact.structures.bonds import bond_lengths
from pyccreact.training.frames import Frames

HOTTEST = 1500.0  # K
REACH = (0.37, 0.6)  # Å by which a bond, to hydrogen or not, grows as its order falls to 1/e
SCATTER = 0.15  # of each bond's growth, so that bonds change out of step
ATTEMPTS = 50  # for each wanted geometry


class Steering:
    """Draws molecules that fit the mechanisms, with like odds for each number of heavy atoms."""

    def __init__(
        self, smiles: Iterable[str], mechanisms: Sequence[Mechanism], *, max_heavy: int
    ) -> None:
        with rdBase.BlockLogs():
            molecules = [Chem.AddHs(Chem.MolFromSmiles(each)) for each in smiles]
        molecules.sort(key=Chem.Mol.GetNumHeavyAtoms)
        self._molecules = [m for m in molecules if m.GetNumHeavyAtoms() <= max_heavy]
        self._max_heavy = max_heavy
        parts = {part for mechanism in mechanisms for part in mechanism.smarts.split(".")}
        self._fits = {part: self._fitting(Chem.MolFromSmarts(part)) for part in parts}
        self._mechanisms = [
            m for m in mechanisms if all(len(self._fits[p][1]) for p in m.smarts.split("."))
        ]

    def sample(
        self, model: Potential, count: int, steps: Collection[int], rng: Generator
    ) -> Iterator[Molecule]:
        """Start `count` runs of dynamics, and yield each after each of `steps`."""
        shares = np.array([mechanism.share for mechanism in self._mechanisms])
        chosen = rng.choice(len(shares), count, p=shares / shares.sum())
        drawn = [start for index in chosen if (start := self._start(self._mechanisms[index], rng))]
        starts = Frames.unlabelled(molecule for molecule, _ in drawn)
        springs = Springs(
            np.concatenate(
                [s.pairs + at for (_, s), at in zip(drawn, starts.offsets, strict=False)]
            ),
            np.concatenate([s.lengths for _, s in drawn]),
        )
        temperatures = HOTTEST * rng.uniform(size=len(starts)) ** 2
        return langevin(model, starts, temperatures, steps, rng, springs)

    def _fitting(self, pattern: Chem.Mol) -> tuple[Chem.Mol, Ints, Floats]:
        which = np.flatnonzero([m.HasSubstructMatch(pattern) for m in self._molecules])
        sizes = np.array([self._molecules[index].GetNumHeavyAtoms() for index in which], int)
        odds = 1 / np.maximum(np.bincount(sizes)[sizes], 4)
        return pattern, which, np.cumsum(odds)

    def _start(self, mechanism: Mechanism, rng: Generator) -> tuple[Molecule, Springs] | None:
        """The more molecules take part, the smaller each is."""
        fits = [self._fits[part] for part in mechanism.smarts.split(".")]
        for _ in range(ATTEMPTS):
            picks = [
                self._molecules[which[np.searchsorted(odds, odds[-1] * rng.uniform() ** len(fits))]]
                for _, which, odds in fits
            ]
            if sum(pick.GetNumHeavyAtoms() for pick in picks) <= self._max_heavy:
                with rdBase.BlockLogs():
                    parts = [_labelled(m, fit[0], rng) for m, fit in zip(picks, fits, strict=True)]
                    if all(part.GetNumConformers() for part in parts):
                        return _drawn_together(parts, mechanism, rng)
        return None


def _labelled(molecule: Chem.Mol, pattern: Chem.Mol, rng: Generator) -> Chem.Mol:
    """A conformer, if one is found, whose atoms bear the labels of one match of the pattern."""
    editable = Chem.RWMol(molecule)
    rdDistGeom.EmbedMolecule(editable, maxAttempts=3, randomSeed=int(rng.integers(2**31)))
    matches = molecule.GetSubstructMatches(pattern, uniquify=False)
    for atom, index in zip(pattern.GetAtoms(), matches[rng.integers(len(matches))], strict=True):
        editable.GetAtomWithIdx(index).SetAtomMapNum(atom.GetAtomMapNum())
    for atom in editable.GetAtoms():
        atom.SetNoImplicit(True)
    for index in [atom.GetIdx() for atom in editable.GetAtoms() if atom.GetAtomMapNum() == LOST]:
        editable.RemoveAtom(index)
    return editable.GetMol()


def _drawn_together(
    parts: list[Chem.Mol], mechanism: Mechanism, rng: Generator
) -> tuple[Molecule, Springs]:
    """A force field brings near the atoms that will bond. Bond orders follow Pauling's rule."""
    whole = reduce(Chem.CombineMols, parts)
    Chem.SanitizeMol(whole)
    numbers, positions = reduce(
        lambda host, guest: moves.encounter(host, guest, 1.5, rng), map(geometry_of, parts)
    )
    whole.GetConformer().SetPositions(positions)
    atoms = {str(atom.GetAtomMapNum()): atom.GetIdx() for atom in whole.GetAtoms()}
    made, broken = mechanism.made.split(), mechanism.broken.split()
    pairs = np.array([atoms[label] for label in "".join(made + broken)], np.int64).reshape(-1, 2)
    progress = rng.beta(2, 2.5 if not broken else 2)
    orders = np.repeat([progress, 1 - progress], [len(made), len(broken)])
    reach = np.where(numbers[pairs].min(axis=1) == 1, *REACH)
    growth = -reach * np.log(orders) * rng.lognormal(0, SCATTER, len(pairs))
    lengths = bond_lengths(numbers)[*pairs.T] + growth
    field = rdForceFieldHelpers.UFFGetMoleculeForceField(whole, ignoreInterfragInteractions=False)
    for (i, j), length in zip(pairs[: len(made)].tolist(), lengths + 0.5, strict=False):
        field.UFFAddDistanceConstraint(i, j, False, length, length, 200.0)
    field.Initialize()
    field.Minimize(maxIts=150)
    molecule = geometry_of(whole)
    if not len(pairs) and whole.GetNumBonds():
        molecule = moves.twisted(molecule, rng)
    return molecule, Springs(pairs, lengths)
