"""A few UCCSD(T)/QZ* labels where AIQM2 is known to fail: atoms, radicals, broken bonds, HCN."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator

import dataset_builder
from dataset_builder.pretraining.walls import pair_lengths
from dataset_builder.sampling import moves
from dataset_builder.sampling.seeds import Molecule, from_smiles
from pyccreact.potential.config import ELEMENTS
from pyccreact.structures import read, write
from pyccreact.structures.bonds import bond_lengths
from pyccreact.training.data import labelled_frames
from pyccreact.training.frames import Frames

PAIR_FACTORS = (  # of a single bond
    *(0.55, 0.68, 0.8, 0.92, 1.05, 1.25, 1.5, 1.85, 2.3, 3.0),
    *(0.47, 0.61, 0.74, 0.86, 0.98, 1.15, 1.37, 1.67, 2.05, 2.6),
)
HYDROGEN_FACTORS = (  # H's radius is small
    *(0.55, 0.75, 0.95, 1.2, 1.5, 1.9, 2.4, 3.2, 4.5, 6.0),
    *(0.65, 0.85, 1.07, 1.35, 1.7, 2.15, 2.8, 3.6, 4.0, 5.0),
)
HYDRIDES = "O N C [CH3] [NH2] [CH2]".split()
HOSTS = "[H][H] O N C [OH] C#N C=O C#C".split()  # of a hydrogen atom
OTHERS = """
    [CH]=O O[O] N=O C=O C#C C#[C] N=N C=[N] [N]=N O=C=O O=[N+][O-] N#[N+][O-] C=[CH] C[O] [CH2]O
    OO C=N C=C N[O] C[NH] N[NH] CO
""".split()


def geometries() -> Iterator[tuple[str, Molecule]]:
    """Each anchor with its name, the cheapest first."""
    rng = np.random.default_rng(0)
    for number in ELEMENTS:
        yield f"atom-{number}", (np.array([number]), np.zeros((1, 3)))
    for pair in combinations_with_replacement(ELEMENTS, 2):
        numbers = np.array(pair)
        for factor in HYDROGEN_FACTORS if pair == (1, 1) else PAIR_FACTORS:
            positions = np.outer([0, factor * bond_lengths(numbers)[0, 1]], [0, 0, 1])
            yield f"pair-{pair[0]}-{pair[1]}-{factor}", (numbers, positions)
    for angle in (4, 30, 55, 70, 82, 100, 135, 174):  # of H about the middle of C-N
        turn = np.radians(angle)
        radius = 1.17 + (0.47 if angle < 90 else 0.41) * np.cos(turn) ** 2
        half = 0.58 + 0.015 * np.sin(turn)
        positions = np.array(
            [radius * np.array([np.sin(turn), 0, np.cos(turn)]), [0, 0, half], [0, 0, -half]]
        )
        yield f"hcn-{angle}", (np.array([1, 6, 7]), positions)
    for smiles in HYDRIDES:
        for factor in (1.0, 1.7, 2.2, 3.0) if "[" not in smiles else (1.0, 1.15):
            molecule = moves.stretched(from_smiles(smiles), factor, rng)
            yield f"{smiles}-{factor}", moves.shaken(molecule, 200, rng)
    for smiles in OTHERS:
        yield smiles, moves.shaken(from_smiles(smiles), 200, rng)
    for smiles in HOSTS:
        for gap in (0.15, 0.4, 0.8, 1.4):
            host = moves.shaken(from_smiles(smiles), 300, rng)
            yield f"{smiles}+H-{gap}", moves.encounter(host, from_smiles("[H]"), gap, rng)
    for smiles in "O O O O O N N N C C".split():
        molecule = moves.shaken(from_smiles(smiles), 800, rng)
        yield f"{smiles}-{molecule[1][0, 0]:.4f}", molecule


def label_anchors(path: Path) -> Frames:
    """The accepted anchors. Those that the file lacks are added; a rejected one goes unlabelled."""
    done = read(path) if path.exists() else []
    names = {atoms.info["name"] for atoms in done}
    for name, (numbers, positions) in geometries():
        if name in names:
            continue
        atoms = Atoms(numbers, positions.round(6), info={"name": name})
        try:
            label = dataset_builder.label(atoms)
            result, reason = label.training, label.reason
        except dataset_builder.LabelError as error:
            result, reason = None, str(error)
        if result is None:
            atoms.info["rejected"] = reason
        else:
            atoms.calc = SinglePointCalculator(atoms, energy=result.energy, forces=result.forces)
        done.append(atoms)
        write(path, done)
    return without_parted_oxygen(labelled_frames([a for a in done if "rejected" not in a.info]))


def without_parted_oxygen(frames: Frames) -> Frames:
    """One triplet determinant cannot part O2 into two triplet atoms: it ends 0.4 eV too high."""
    return frames.select(~(pair_lengths(frames, np.array([8, 8])) > 1.85))
