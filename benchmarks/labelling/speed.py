"""CPU seconds for the composite's five gradients on one core, beside Psi4 and unmodified PySCF.

    python benchmarks/labelling/speed.py own
    python benchmarks/labelling/speed.py psi4 --python PSI4_ENVIRONMENT/bin/python
    python benchmarks/labelling/speed.py pyscf H2O HCO

Each molecule runs in a process of its own, and its result goes to results/PROGRAM.jsonl at once.
Molecules that are already there are skipped, so delete a file to measure again. Imports are not
timed. The table at the end also gives the largest difference from our composite forces.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.units import Bohr, Hartree
from journal import recall, record

from dataset_builder.qm.stages import SIGNS
from pyccreact.structures import read, validate

HERE = Path(__file__).resolve().parent
PROGRAMS = ("own", "psi4", "pyscf")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def measure(program: str, python: str, atoms: Atoms) -> None:
    job = {
        "symbols": atoms.get_chemical_symbols(),
        "positions": atoms.positions.tolist(),
        "multiplicity": validate(atoms),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        command = [python, str(HERE / f"{program}_terms.py"), "job.json", "result.json"]
        scratch = {"PSI_SCRATCH": folder, "TMPDIR": folder}
        subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD | scratch, check=True)
        row = {"name": atoms.info["name"]} | json.loads(Path(folder, "result.json").read_text())
    if "seconds" not in row:
        row["seconds"] = sum(term["seconds"] for term in row["terms"].values())
    record(program, row)


def composite_forces(row: dict) -> np.ndarray:
    gradient = sum(sign * np.array(row["terms"][name]["gradient"]) for name, sign in SIGNS.items())
    return -gradient * Hartree / Bohr


def report() -> None:
    for name, own in recall("own").items():
        line = f"{name:9} {own['seconds']:6.1f} s {own['peak_gb']:5.2f} GB"
        for program in PROGRAMS[1:]:
            if peer := recall(program).get(name):
                gap = np.abs(composite_forces(peer) - composite_forces(own)).max()
                ratio = peer["seconds"] / own["seconds"]
                line += f" | {program} {peer['seconds']:6.1f} s {ratio:5.1f}× {gap:.5f} eV/Å"
        print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("names", nargs="*", help="molecules of molecules.xyz; all by default")
    parser.add_argument("--python", default=sys.executable, help="the program's interpreter")
    arguments = parser.parse_args()
    molecules = {atoms.info["name"]: atoms for atoms in read(HERE / "molecules.xyz")}
    for name in arguments.names or molecules:
        if name not in recall(arguments.program):
            measure(arguments.program, arguments.python, molecules[name])
    report()
