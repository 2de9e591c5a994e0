"""Label diethylamine, a molecule of the paper's largest size: 16 atoms, five of them heavy.

    python benchmarks/labelling/largest.py CHECKPOINT_FOLDER

The whole label goes to results/largest.jsonl, with its structure. The geometry is MMFF94's minimum,
rattled so that the forces are worth training on.
"""

import resource
import sys

from ase import Atoms
from journal import recall, record
from rdkit import Chem
from rdkit.Chem import AllChem

from dataset_builder import label

NAME, SMILES, BUDGET_GB = "diethylamine", "CCNCC", 13.5


def geometry() -> Atoms:
    molecule = Chem.AddHs(Chem.MolFromSmiles(SMILES))
    AllChem.EmbedMolecule(molecule, randomSeed=1)
    AllChem.MMFFOptimizeMolecule(molecule)
    numbers = [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
    atoms = Atoms(numbers, molecule.GetConformer().GetPositions())
    atoms.rattle(0.03, seed=1)
    return atoms


if __name__ == "__main__":
    if NAME not in recall("largest"):
        atoms = geometry()
        result = label(atoms, memory_gb=BUDGET_GB, checkpoints=sys.argv[1])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        structure = {
            "smiles": SMILES,
            "atomic_numbers": atoms.numbers,
            "positions": atoms.positions,
        }
        record("largest", {"name": NAME, "peak_gb": peak} | structure | vars(result))
    row = recall("largest")[NAME]
    print(
        f"{sum(row['timings'].values()):.0f} s, {row['peak_gb']:.1f} GB, rejected: {row['reason']}"
    )
