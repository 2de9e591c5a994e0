"""Time every command and public function on a small and a large input, and print a Markdown table.

Run `python benchmarks/commands.py [WORD ...]`; the words choose rows. Figures are CPU seconds on
one thread: for a command from process start to exit, and for a function without imports.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="")

import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ase.build import molecule
from ase.units import Bohr

import pyccreact as p
from pyccreact.structures import write
from pyccreact.training.settings import Settings

SIZES = ("small", "large")
MOLECULES = {"small": "O", "large": "C" * 20}
REACTIONS = {"small": "C#N>>[C-]#[NH+]", "large": "CC(=O)CCCCCC>>C=C(O)CCCCCC"}
REACTANTS = {"small": "C=O", "large": "CCO"}
STEPS, STRINGS = {"small": 2, "large": 100}, 20
FRAMES, PAIRS = {"small": 1, "large": 10_000}, {"small": 1, "large": 10}
MODULES = {
    "pyccreact": "pyccreact",
    "pyccreact-orca": "pyccreact.adapters.orca",
    "pyccreact-gaussian": "pyccreact.adapters.gaussian",
}


class Job(NamedTuple):
    name: str
    command: str | None = None
    function: Callable[[], Any] | None = None


def write_inputs(size: str) -> None:
    atoms = p.optimize(rough := p.from_smiles(MOLECULES[size])).atoms
    write("rough.xyz", rough)
    write("job.xyz", atoms)
    write("ends.xyz", ends := p.from_reaction_smiles(REACTIONS[size]))
    write("reactant.xyz", p.from_smiles(REACTANTS[size]))
    write("pairs.xyz", p.from_reaction_smiles("CC=O>>C=CO") * PAIRS[size])
    write("saddle.xyz", p.find_ts(ends).atoms)
    frame = molecule("H2O" if size == "small" else "trans-butane")
    prediction = p.predict(frame)
    frame.info["energy"], frame.arrays["forces"] = prediction.energy, prediction.forces
    write("frames.xyz", [frame] * FRAMES[size])
    write("labels.xyz", [frame] * min(FRAMES[size], 1000))
    Path("job.extinp.tmp").write_text("job.xyz\n0\n1\n1\n1\n")
    rows = [f"{len(atoms)} 2 0 1"]
    rows += [f"{a.number} {a.x / Bohr} {a.y / Bohr} {a.z / Bohr} 0" for a in atoms]
    Path("job.EIn").write_text("\n".join(rows) + "\n")


def jobs(size: str) -> Iterator[Job]:
    (rough,), (atoms,), (saddle,), (reactant,), ends, pairs, frames = (
        p.read(f"{name}.xyz")
        for name in ["rough", "job", "saddle", "reactant", "ends", "pairs", "frames"]
    )
    ts, model, steps = p.find_ts(saddle), p.load(), STEPS[size]
    many = list(zip(pairs[::2], pairs[1::2], strict=True))
    change = {"make": ts.bonds_made, "cleave": ts.bonds_broken}
    scanned = (1, 0, 2) if size == "small" else (0, 1, 2, 3)

    def train() -> None:
        settings = Settings(steps=steps)
        p.train("labels.xyz", "model", start=model.members([0]), settings=settings, progress=False)

    yield Job("`info`, `load`", "pyccreact info", p.load)
    yield Job("`predict`", "pyccreact predict job.xyz", lambda: p.predict(atoms))
    yield Job("`predict`, frames", "pyccreact predict frames.xyz", lambda: p.predict(frames))
    yield Job("`calculator`", None, lambda: model.calculator().get_forces(atoms))
    yield Job("`hessian`", None, lambda: model.hessian(atoms))
    yield Job("`opt`, `optimize`", "pyccreact opt rough.xyz", lambda: p.optimize(rough))
    yield Job("`vibrations`", None, lambda: p.vibrations(atoms))
    yield Job(
        "`freq`, `thermochemistry`", "pyccreact freq job.xyz", lambda: p.thermochemistry(atoms)
    )
    line = f"pyccreact scan job.xyz {' '.join(map(str, scanned))} --rigid"
    yield Job("`scan`, rigid", line, lambda: p.scan(atoms, scanned, relax=False))
    line = "pyccreact scan reactant.xyz 0 1"
    yield Job("`scan`, dissociation", line, lambda: p.scan(reactant, (0, 1)))
    yield Job("`neb`", "pyccreact neb ends.xyz", lambda: p.neb(ends))
    yield Job("`ts`, `find_ts`", "pyccreact ts ends.xyz", lambda: p.find_ts(ends))
    line = "pyccreact ts pairs.xyz --pairs consecutive"
    yield Job("`ts --pairs`, `find_ts_many`", line, lambda: p.find_ts_many(many))
    yield Job("`irc`", "pyccreact irc saddle.xyz", lambda: p.irc(saddle))
    temperatures = np.arange(300, 2001, 100)
    yield Job(
        "`rate`", "pyccreact rate saddle.xyz -T 300:2000:100", lambda: p.rate(ts, temperatures)
    )
    yield Job("`grow_string`", None, lambda: p.grow_string(ts.reactant.atoms, **change))
    line = f"pyccreact explore reactant.xyz --strings {STRINGS}"
    yield Job("`explore`", line, lambda: p.explore(reactant, n_strings=STRINGS))
    line = "pyccreact irc saddle.xyz --force --plot a.png"
    yield Job("`irc --plot`, `plot_profile`", line, lambda: p.plot_profile(ts, "a.png"))
    line = "pyccreact irc saddle.xyz --force --report a.html"
    yield Job("`irc --report`, `write_report`", line, lambda: p.write_report(ts, "a.html"))
    yield Job("`pyccreact-orca`, gradient", "pyccreact-orca job.extinp.tmp")
    yield Job("`pyccreact-gaussian`, Hessian", "pyccreact-gaussian R job.EIn job.EOu job.EMs")
    line = f"pyccreact predict smiles:{MOLECULES[size]}"
    yield Job("`predict smiles:`, `from_smiles`", line, lambda: p.from_smiles(MOLECULES[size]))
    yield Job("`from_reaction_smiles`", None, lambda: p.from_reaction_smiles(REACTIONS[size]))
    yield Job("`read`, frames", None, lambda: p.read("frames.xyz"))
    yield Job("`write`, frames", None, lambda: write("copy.xyz", frames))
    yield Job("`evaluate`", "pyccreact evaluate labels.xyz", lambda: p.evaluate("labels.xyz"))
    line = f"pyccreact train labels.xyz -o model --start ccreact --members 1 --steps {steps}"
    yield Job("`train`", line, train)
    if size == "large":
        yield Job("`read_dataset`", None, lambda: p.read_dataset(p.dataset_path()))


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run_command(line: str) -> bool:
    program, *arguments = shlex.split(line)
    folder = {"PYTHONPATH": str(Path(p.__file__).parents[1])}
    command = [sys.executable, "-m", MODULES[program], *arguments]
    return not subprocess.run(command, capture_output=True, env=os.environ | folder).returncode


def run_function(function: Callable[[], Any]) -> bool:
    try:
        result = function()
    except p.InputError:
        return False
    results = result if isinstance(result, list) else [result]
    outcomes = (getattr(r, "succeeded", getattr(r, "converged", True)) for r in results[:100])
    return all(outcomes)


def cell(run: Callable[[Any], bool], job: Any) -> str:
    """The best of as many runs as fit in about half a second, and a mark if the job failed."""
    if job is None:
        return ""
    times: list[float] = []
    while sum(times) < 0.5 and len(times) < 5:
        shutil.rmtree("model", ignore_errors=True)
        start, succeeded = cpu_seconds(), run(job)
        times.append(cpu_seconds() - start)
    text = np.format_float_positional(min(times), 2, fractional=False, trim="-")
    return text if succeeded else f"{text} (failed)"


def main() -> None:
    for module in ("matplotlib.figure", "pyccreact.training.trainer", "datasets"):
        import_module(module)
    rows: dict[str, dict[tuple[str, str], str]] = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(size)
            for job in jobs(size):
                if len(sys.argv) == 1 or any(word in job.name for word in sys.argv[1:]):
                    row = rows.setdefault(job.name, {})
                    row["Function", size] = cell(run_function, job.function)
                    row["Command", size] = cell(run_command, job.command)
    columns = [(kind, size) for kind in ("Command", "Function") for size in SIZES]
    table = [["Job", *map(", ".join, columns)], ["---"] * 5]
    table += [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    print("\n".join(f"| {' | '.join(line)} |" for line in table))


if __name__ == "__main__":
    main()
