"""Energies, forces and Hessians on the CPU, against hippynn and GFN2-xTB.

Run `OMP_NUM_THREADS=1 python benchmarks/prediction.py`. Each figure is the best wall time of a
second of calls. hippynn runs one member of the same architecture. The peak needs `c++` on the PATH.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from ase import Atoms
from ase.units import Bohr
from gpu_peers import hippynn_ensemble
from rdkit import Chem
from rdkit.Chem import rdDistGeom
from tblite.interface import Calculator

import pyccreact
from pyccreact.potential import Potential
from pyccreact.potential.config import NetworkConfig

MOLECULES = {"benzene": "c1ccccc1", "butane": "CCCC", "hexane": "CCCCCC"}
BATCH = 32


def build(smiles: str) -> Atoms:
    graph = Chem.AddHs(Chem.MolFromSmiles(smiles))
    rdDistGeom.EmbedMolecule(graph, randomSeed=1)
    return Atoms([a.GetAtomicNum() for a in graph.GetAtoms()], graph.GetConformer().GetPositions())


def milliseconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def peak_gflops() -> float:
    csrc = Path(__file__).parents[1] / "csrc"
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder) / "peak", csrc / "benchmarks" / "peak_flops.cpp"
        flags = ["-std=c++17", "-O3", "-march=native", "-ffp-contract=fast", f"-I{csrc}"]
        subprocess.run(["c++", *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program]))


def product_flops(config: NetworkConfig, atoms: Atoms) -> int:
    """One member's matrix products, forward and backward. All other arithmetic is left out."""
    width, radial, angular = config.n_features, config.n_sensitivities, (config.l_max + 1) ** 2
    blocks = config.n_interactions
    mixing = len(config.invariants) if config.kind == "hip-hop" else 0
    squares = blocks * (mixing + 2 * config.n_atom_layers + 1) + (blocks - 1) * (radial + 1)
    pairs = int((atoms.get_all_distances() < config.cutoff).sum()) - len(atoms)
    per_pair = width * (3 * blocks * (radial + angular) - radial)
    return 2 * (len(atoms) * 2 * squares * width**2 + pairs * per_pair)


def xtb_gradient(atoms: Atoms) -> object:
    calculator = Calculator("GFN2-xTB", atoms.numbers, atoms.positions / Bohr)
    calculator.set("verbosity", 0)
    return calculator.singlepoint().get("gradient")


def calculator_step(atoms: Atoms) -> object:
    atoms.positions[0, 0] += 1e-9
    return atoms.get_forces(), atoms.get_potential_energy()


def measure(model: Potential, atoms: Atoms) -> dict[str, float]:
    """Milliseconds per molecule."""
    member, batch = model.members([0]), [atoms] * BATCH
    two = Potential(model.weights, threads=2)
    double = Potential(model.weights, threads=1, dtype="float64")
    peer = hippynn_ensemble(member.weights, "cpu")
    stack = np.stack([atoms.positions] * BATCH)
    attached = Atoms(atoms, calculator=model.calculator())
    calls: dict[str, Callable[[], object]] = {
        "hippynn": lambda: peer(atoms.numbers, stack[:1]),
        "hippynn, batch": lambda: peer(atoms.numbers, stack),
        "one member": lambda: member.predict(atoms),
        "one member, batch": lambda: member.predict(batch),
        "GFN2-xTB": lambda: xtb_gradient(atoms),
        "ensemble": lambda: model.predict(atoms),
        "ensemble, batch": lambda: model.predict(batch),
        "ensemble, two threads": lambda: two.predict(atoms),
        "ensemble, two threads, batch": lambda: two.predict(batch),
        "ensemble, float64": lambda: double.predict(atoms),
        "ensemble, ASE calculator": lambda: calculator_step(attached),
        "ensemble, Hessian": lambda: model.hessian(atoms),
    }
    return {
        name: milliseconds(call) / (BATCH if name.endswith("batch") else 1)
        for name, call in calls.items()
    }


def ratios(ms: dict[str, float], peak_ms: float) -> dict[str, float]:
    return {
        "hippynn / one member": ms["hippynn"] / ms["one member"],
        "hippynn / one member, batch": ms["hippynn, batch"] / ms["one member, batch"],
        "GFN2-xTB / ensemble": ms["GFN2-xTB"] / ms["ensemble"],
        "gain from a second thread": ms["ensemble"] / ms["ensemble, two threads"],
        "the same, batch": ms["ensemble, batch"] / ms["ensemble, two threads, batch"],
        "share of peak FLOP/s": peak_ms / ms["ensemble"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ccreact")
    model = pyccreact.load(parser.parse_args().model, threads=1)
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", module="hippynn")
    peak = peak_gflops()
    columns = []
    for atoms in map(build, MOLECULES.values()):
        ms = measure(model, atoms)
        peak_ms = model.n_members * product_flops(model.config, atoms) / peak / 1e6
        columns.append(ms | ratios(ms, peak_ms))
    print(f"{model} with {model.instruction_set}; the core peaks at {peak} GFLOP/s")
    print(f"{'ms per molecule, then ratios':30}", *(f"{name:>9}" for name in MOLECULES))
    for row in columns[0]:
        print(f"{row:30}", *(f"{column[row]:9.3g}" for column in columns))


if __name__ == "__main__":
    main()
