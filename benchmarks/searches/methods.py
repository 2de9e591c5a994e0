"""The ways to a saddle that are compared, and an independent check of what they claim."""

import time
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from ase import Atoms
from ase.build import minimize_rotation_and_translation, molecule
from ase.mep import NEB
from ase.optimize import BFGS, FIRE
from rdkit import Chem
from rdkit.Chem import rdDetermineBonds

import pyccreact
from pyccreact.search import TransitionState
from pyccreact.structures.bonds import bond_changes, bond_graph

FMAX, IMAGES, STEPS = 0.005, 11, 150  # find_ts's own


@dataclass(frozen=True)
class Attempt:
    result: TransitionState | None
    seconds: float
    connects: bool = False
    barrier: float = np.nan


def find_ts(reactant: Atoms, product: Atoms, model: pyccreact.Potential) -> Attempt:
    start = time.process_time()
    result = pyccreact.find_ts(reactant, product, model=model)
    return Attempt(result, time.process_time() - start, bool(result.connects), result.barrier)


def grow_string(reactant: Atoms, product: Atoms, model: pyccreact.Potential) -> Attempt:
    """The product gives only the list of bonds that change."""
    make, cleave = bond_changes(*(bond_graph(a.numbers, a.positions) for a in (reactant, product)))
    if not (make or cleave):
        return Attempt(None, 0.0)
    start = time.process_time()
    string = pyccreact.grow_string(reactant, make=make, cleave=cleave, model=model)
    seconds = time.process_time() - start
    if string.ts is None:
        return Attempt(None, seconds)
    return Attempt(
        string.ts, seconds, bool(string.ts.connects and string.as_driven), string.ts.barrier
    )


def ase_sella(reactant: Atoms, product: Atoms, model: pyccreact.Potential) -> Attempt:
    """ASE's band and Sella are timed. Their saddle is then verified, off the clock."""
    _warm_up(model)
    start = time.process_time()
    saddle = _refined(_band_top(reactant, product, model), model)
    seconds = time.process_time() - start
    if saddle is None:
        return Attempt(None, seconds)
    result = pyccreact.find_ts(reactant, product, guess=saddle, model=model)
    return Attempt(result, seconds, bool(result.connects), result.barrier)


def _band_top(reactant: Atoms, product: Atoms, model: pyccreact.Potential) -> Atoms:
    """Relaxed ends, IDPP, and a climbing image, converged only as far as Sella needs."""
    images = [reactant.copy() for _ in range(IMAGES - 1)] + [product.copy()]
    for image in images:
        image.calc = model.calculator()
    for end in (images[0], images[-1]):
        BFGS(end, logfile=None).run(fmax=FMAX, steps=500)
    minimize_rotation_and_translation(images[0], images[-1])
    band = NEB(images, method="improvedtangent")
    band.interpolate("idpp")
    FIRE(band, logfile=None).run(fmax=1.0, steps=STEPS // 3)
    band.climb = True
    FIRE(band, logfile=None).run(fmax=0.3, steps=STEPS)
    return max(images[1:-1], key=lambda image: image.get_potential_energy()).copy()


def _refined(atoms: Atoms, model: pyccreact.Potential) -> Atoms | None:
    from sella import Sella

    atoms.calc = model.calculator()
    try:
        converged = Sella(atoms, logfile=None).run(fmax=FMAX, steps=STEPS)
    except (RuntimeError, ValueError, np.linalg.LinAlgError):
        return None
    return atoms if converged else None


@cache
def _warm_up(model: pyccreact.Potential) -> None:
    """Sella's import and first compilation are not counted."""
    warnings.simplefilter("ignore")
    _refined(molecule("C2H6"), model)


METHODS = {method.__name__: method for method in (find_ts, ase_sella, grow_string)}


def audit(result: TransitionState, ends: list[Atoms]) -> bool:
    """Whether RDKit sees the same molecules at the IRC's two ends as in the ends given."""
    reached = result.path.images[0], result.path.images[-1]
    return list(map(_skeleton, reached)) == list(map(_skeleton, ends))


def _skeleton(atoms: Atoms) -> str:
    """A canonical name without bond orders, charges or stereochemistry."""
    rows = (f"{a.symbol} {a.x:.6f} {a.y:.6f} {a.z:.6f}\n" for a in atoms)
    source = Chem.MolFromXYZBlock(f"{len(atoms)}\n\n{''.join(rows)}")
    rdDetermineBonds.DetermineConnectivity(source)
    bare = Chem.RWMol()
    for atom in source.GetAtoms():
        bare.GetAtomWithIdx(bare.AddAtom(Chem.Atom(atom.GetAtomicNum()))).SetNoImplicit(True)
    for bond in source.GetBonds():
        bare.AddBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), Chem.BondType.SINGLE)
    return Chem.MolToSmiles(bare)
