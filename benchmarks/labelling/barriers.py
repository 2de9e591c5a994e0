"""Composite barriers beside CCSD(T)-F12 for RDB7's reactions of 3 heavy atoms and at most 7 in all.

    python benchmarks/labelling/barriers.py DATA/rdb7_train.xyz DATA/rdb7_train.csv

Energies go to results/barriers.jsonl; the geometries stay where they are.
"""

import csv
import sys
from pathlib import Path

from ase import Atoms
from journal import recall, record

from dataset_builder import label
from pyccreact.structures import read


def energies(atoms: Atoms) -> dict:
    name = atoms.info["name"]
    if name not in recall("barriers"):
        result = label(atoms)
        row = {
            "name": name,
            "energy": result.energy,
            "training": result.training and result.training.energy,
            "s2": result.references["dz"].s2,
            "reason": result.reason,
            "seconds": result.cpu_seconds,
        }
        record("barriers", row)
    return recall("barriers")[name]


if __name__ == "__main__":
    structures = {atoms.info["name"]: atoms for atoms in read(sys.argv[1])}
    print("reaction, reactant, barriers in eV (F12, unrestricted, training), ⟨S²⟩ of both ends")
    for row in csv.DictReader(Path(sys.argv[2]).read_text().splitlines()):
        if row["n_heavy"] == "3" and int(row["n_atoms"]) <= 7:
            names = [pair.partition(":")[0] for pair in row["stoichiometry"].split()]
            saddle, reactant = (energies(structures[name]) for name in names)
            ours = [
                f"{saddle[key] - reactant[key]:.3f}" if saddle[key] and reactant[key] else "none"
                for key in ("energy", "training")
            ]
            spins = f"{reactant['s2']:.3f} {saddle['s2']:.3f}"
            reasons = filter(None, [reactant["reason"], saddle["reason"]])
            print(
                row["id"], row["reactant"], row["reference_eV"], *ours, spins, *reasons, flush=True
            )
