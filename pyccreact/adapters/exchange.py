"""What the adapters share: one request in, and its answer in atomic units out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from ase import Atoms

from pyccreact.arrays import Floats
from pyccreact.cli import BadInput, options
from pyccreact.errors import InputError, StructureError
from pyccreact.structures.formats.fields import BOHR
from pyccreact.structures.writing import replacing

HARTREE = 27.211386245981  # eV


@dataclass(frozen=True)
class Answer:
    energy: float  # hartree
    gradient: Floats  # (N, 3), hartree/bohr
    hessian: Floats | None  # (3N, 3N), hartree/bohr²
    remark: str  # for the host program's log
    extrapolating: bool


def adapter(name: str) -> Callable[[options.Callback], click.Command]:
    """A command with the model options and --strict.

    It defaults to float64: hosts converge on changes of energy that float32 cannot resolve.
    """
    strict = click.option(
        "--strict", is_flag=True, help="Fail at a geometry outside the training data."
    )
    settings: dict[str, Any] = {
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "default_map": {"dtype": "float64"},
    }
    command = click.command(name, context_settings=settings)
    return lambda callback: command(strict(options.model_options(callback)))


def answer(atoms: Atoms, choice: options.ModelChoice, *, hessian: bool, strict: bool) -> Answer:
    model = choice.load()
    prediction = model.predict(atoms)
    remark = (
        f"pyccreact: {choice.source}, uncertainty {prediction.energy_uncertainty / HARTREE:.1e} Eh"
    )
    if prediction.warning:
        if strict:
            raise StructureError(prediction.warning)
        remark += f"\npyccreact: WARNING: {prediction.warning}"
    curvature = model.evaluate_hessian(atoms.numbers, atoms.positions) if hessian else None
    return Answer(
        energy=prediction.energy / HARTREE,
        gradient=-prediction.forces * BOHR / HARTREE,
        hessian=None if curvature is None else curvature * BOHR**2 / HARTREE,
        remark=remark,
        extrapolating=prediction.extrapolating,
    )


def discard(reply: Path, *, inputs: Sequence[Path]) -> None:
    """Remove the last step's reply, which the host could take for this one's if this one fails."""
    if reply.resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{reply} is an input, and is never overwritten")
    try:
        reply.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {reply}: {error.strerror}") from None


def write_lines(path: Path, lines: Sequence[str]) -> None:
    with replacing(path) as partial:
        partial.write_text("\n".join(lines) + "\n", encoding="utf-8")


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadInput(f"pyccreact: {error}") from None
