"""`pyccreact-gaussian`, for Gaussian's `External` keyword."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from ase import Atoms

from pyccreact.adapters import exchange
from pyccreact.cli import options
from pyccreact.errors import InputError
from pyccreact.structures.formats import fields
from pyccreact.structures.formats.source import Source, load

_WIDTH = 20  # of a real number, in both directions


@exchange.adapter("pyccreact-gaussian")
@click.argument("layer", type=click.Choice(["R", "M", "S"]), metavar="LAYER")
@click.argument("request", type=options.FILE, metavar="INPUT")
@click.argument("reply", type=options.FILE, metavar="OUTPUT")
@click.argument("others", nargs=-1, type=options.FILE, metavar="[MESSAGES [FCHK MATEL]]")
def main(
    layer: str,
    request: Path,
    reply: Path,
    others: Sequence[Path],
    choice: options.ModelChoice,
    strict: bool,
) -> None:
    """Answer one request of Gaussian's, which supplies the arguments.

    \b
    # External="pyccreact-gaussian" Opt=NoMicro
    """
    with exchange.one_line_errors():
        for stale in (reply, *others[:1]):
            exchange.discard(stale, inputs=[request])
        try:
            atoms, derivatives = _read_request(load(request))
            answer = exchange.answer(atoms, choice, hessian=derivatives == 2, strict=strict)
        except InputError as error:
            _tell(others, f"pyccreact: ERROR: {error}")
            raise
        _tell(others, answer.remark)
        exchange.write_lines(reply, _reply_lines(answer, derivatives))


def _tell(others: Sequence[Path], message: str) -> None:
    """Gaussian copies the message file into its log."""
    if others:
        exchange.write_lines(others[0], [f" {line}" for line in message.splitlines()])
    else:
        click.echo(message, err=True)


def _read_request(source: Source) -> tuple[Atoms, int]:
    """The molecule, and the order of the derivatives wanted. Any connectivity is ignored."""
    with source.at(0) as line:
        if len(tokens := line.split()) != 4:
            raise ValueError("expected the atom count, derivative order, charge and multiplicity")
        count, derivatives, charge, multiplicity = map(fields.integer, tokens)
        if derivatives not in (0, 1, 2):
            raise ValueError(f"derivatives of order {derivatives} are not available")
    sites = [_site(source, row) for row in range(1, count + 1)]
    return fields.assemble(sites, charge=charge, multiplicity=multiplicity), derivatives


def _site(source: Source, row: int) -> fields.Site:
    """An atomic number, x, y and z in bohr, and a force field's charge and type."""
    with source.at(row) as line:
        if len(tokens := line.split()) < 5:
            raise ValueError("expected an atomic number, x, y, z and an MM charge")
        number = fields.integer(tokens[0])
        if number <= 0 or tokens[-1].startswith("#"):
            raise ValueError("point charges, ghost atoms and translation vectors are not supported")
        return fields.Site(number, fields.position(tokens[1:4], fields.BOHR))


def _reply_lines(answer: exchange.Answer, derivatives: int) -> list[str]:
    """The dipole, its derivatives and the polarisability are unknown, and so written as zeros."""
    rows = [[answer.energy, 0.0, 0.0, 0.0]]
    if derivatives:
        rows += answer.gradient.tolist()
    if answer.hessian is not None:
        size = len(answer.hessian)
        numbers = np.concatenate([np.zeros(6 + 3 * size), answer.hessian[np.tril_indices(size)]])
        rows += numbers.reshape(-1, 3).tolist()
    return ["".join(map(_fortran, row)) for row in rows]


def _fortran(value: float) -> str:
    """For the format D20.12, whose exponent has two digits."""
    return f"{value if abs(value) > 1e-99 else 0.0:{_WIDTH}.12E}".replace("E", "D")


if __name__ == "__main__":
    main()
