"""The shipped models' errors on every test set, as the tables of the model cards.

    python benchmarks/accuracy.py DATA

DATA holds rdb7_test and gscdb_test (CSV and XYZ), forces_test.xyz and bond_breaking_test.xyz. These
are for reporting: choose nothing by them.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pyccreact
from pyccreact.potential.loading import SHIPPED
from pyccreact.training.differences import read_differences, read_table
from pyccreact.training.evaluation import Errors

GSCDB = {
    "closed-shell barriers": ("barrier", {"False"}),
    "open-shell barriers": ("barrier", {"True"}),
    "bond energies": ("bond_energy", {"True", "False"}),
    "reaction energies": ("reaction_energy", {"True", "False"}),
}


def bond_breaking(path: Path, model: pyccreact.Potential) -> Errors:
    """Each curve is compared after its mean offset is removed."""
    curves, errors, spreads = defaultdict(list), [], []
    for atoms in pyccreact.read(path):
        curves[atoms.info["curve"]].append(atoms)
    for curve in curves.values():
        positions = np.array([atoms.positions for atoms in curve])
        members = model.evaluate(curve[0].numbers, positions).member_energies
        members -= np.array([[atoms.get_potential_energy()] for atoms in curve])
        members -= members.mean(axis=0)
        errors.append(members.mean(axis=1))
        spreads.append(members.std(axis=1))
    scale = model.weights.spread_scales[0]
    return Errors.of(np.concatenate(errors), scale * np.concatenate(spreads))


def measure(data: Path, model: pyccreact.Potential) -> Iterator[tuple[str, str, Errors]]:
    """The test, the statistic that is quoted for it, and the errors."""
    barriers = pyccreact.evaluate(data / "rdb7_test.csv", model=model).differences
    yield "RDB7 barriers, eV", "rmse", barriers
    for config, title in (("training", "training surface"), ("uccsdt", "unrestricted labels")):
        frames = pyccreact.read_dataset("ccreact-data", config=config, split="test")
        report = pyccreact.evaluate(frames, model=model)
        yield f"Our test split, {title}: forces, eV/Å", "rmse", report.forces
        yield f"Our test split, {title}: energies, eV/atom", "rmse", report.energy_per_atom
    forces = pyccreact.evaluate(data / "forces_test.xyz", model=model).forces
    yield "Forces on H₂CO, HCOOH and HONO, eV/Å", "rmse", forces
    table = read_differences(data / "gscdb_test.csv")
    rows = read_table(data / "gscdb_test.csv")
    for title, (kind, shells) in GSCDB.items():
        chosen = np.array([row["kind"] == kind and row["open_shell"] in shells for row in rows])
        errors = pyccreact.evaluate(table.select(chosen), model=model).differences
        yield f"GSCDB {title}, eV", "mae", errors
    yield "Bond breaking, eV", "rmse", bond_breaking(data / "bond_breaking_test.xyz", model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=SHIPPED)
    options = parser.parse_args()
    manifest = json.loads((Path(pyccreact.dataset_path()) / "manifest.json").read_text())
    for name in options.models:
        print(f"\n{name}, with version {manifest['version']} of the dataset\n")
        print(
            "| Test | Count | Error | Largest | Within two uncertainties |\n" + "| --- " * 5 + "|"
        )
        for title, statistic, errors in measure(options.data, pyccreact.load(name)):
            print(
                f"| {title} | {errors.count:,} | {statistic.upper()} "
                f"{getattr(errors, statistic):.3g} | {errors.largest:.2g} "
                f"| {errors.coverage:.0%} |"
            )


if __name__ == "__main__":
    main()
