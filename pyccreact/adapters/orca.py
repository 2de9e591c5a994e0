"""`pyccreact-orca`, for ORCA's `! ExtOpt`."""

from dataclasses import dataclass
from pathlib import Path

import click
from ase import Atoms

from pyccreact.adapters import exchange
from pyccreact.arrays import Floats
from pyccreact.cli import options
from pyccreact.errors import FileFormatError
from pyccreact.structures.formats import fields
from pyccreact.structures.formats.source import Source, load
from pyccreact.structures.formats.xyz import read_xyz

_FIELDS = ("XYZ file", "charge", "multiplicity", "core count", "gradient flag")
_HESSIAN_COLUMNS = 5


@dataclass(frozen=True)
class Request:
    atoms: Atoms
    gradient: bool
    hessian: bool


@exchange.adapter("pyccreact-orca")
@click.argument("file", type=options.FILE, metavar="BASENAME.extinp.tmp")
def main(file: Path, choice: options.ModelChoice, strict: bool) -> None:
    """Answer one request of ORCA's, in BASENAME.engrad and, if it asks, BASENAME.hess.

    \b
    ! ExtOpt Opt
    %method
      ProgExt "/full/path/to/pyccreact-orca"
    end
    """
    with exchange.one_line_errors():
        source = load(file)
        geometry = _geometry_file(source)
        engrad, hess = geometry.with_suffix(".engrad"), geometry.with_suffix(".hess")
        exchange.discard(engrad, inputs=[file, geometry])
        request = _read_request(source, geometry)
        if request.hessian:
            exchange.discard(hess, inputs=[file, geometry])
        answer = exchange.answer(request.atoms, choice, hessian=request.hessian, strict=strict)
        if answer.hessian is not None:
            exchange.write_lines(hess, _hessian_lines(answer.hessian))
        exchange.write_lines(engrad, _engrad_lines(answer, gradient=request.gradient))
    # ORCA discards standard output after the first step, so a warning must go elsewhere.
    click.echo(answer.remark, err=answer.extrapolating)


def _value(source: Source, row: int) -> str:
    """Lines go by position, since the one for point charges may be blank."""
    value = source.lines[row].partition("#")[0].strip() if row < len(source.lines) else ""
    if not value and row < len(_FIELDS):
        raise source.error(row, f"expected the {_FIELDS[row]}")
    return value


def _geometry_file(source: Source) -> Path:
    """ORCA writes the geometry beside the request, though it may name it from its own folder."""
    name = Path(_value(source, 0))
    if name.suffix.lower() != ".xyz":
        raise source.error(0, "expected the name of an .xyz file, as in ORCA's .extinp.tmp")
    return source.path.parent / name.name


def _read_request(source: Source, geometry: Path) -> Request:
    if _value(source, 5):
        raise source.error(5, "point charges are not supported: the model knows no environment")
    numbers = []
    for row in (1, 2, 4, 6):
        with source.at(min(row, len(source.lines) - 1)):
            numbers.append(fields.integer(_value(source, row) or "0"))
            if row > 2 and numbers[-1] not in (0, 1):
                raise ValueError("expected 0 or 1")
    charge, multiplicity, gradient, hessian = numbers
    xyz = load(geometry)
    # The comment holds the job's name, in which a word such as "cation" declares nothing.
    frames = list(read_xyz(Source(geometry, [xyz.lines[0], "", *xyz.lines[2:]])))
    if len(frames) != 1:
        raise FileFormatError(f"{geometry} must hold one geometry, not {len(frames)}")
    frames[0].info.update(charge=charge, multiplicity=multiplicity)
    return Request(frames[0], bool(gradient), bool(hessian))


def _engrad_lines(answer: exchange.Answer, *, gradient: bool) -> list[str]:
    """ORCA 5 needs exactly three lines of comment before each entry."""
    lines = ["#", "# Number of atoms", "#", str(len(answer.gradient))]
    lines += ["#", "# Total energy in Eh", "#", f"{answer.energy:.12f}"]
    if gradient:
        lines += ["#", "# Gradient in Eh/bohr", "#", *(f"{g:.12f}" for g in answer.gradient.flat)]
    return lines


def _hessian_lines(hessian: Floats) -> list[str]:
    lines = ["$orca_hessian_file", "", "$hessian", str(len(hessian))]
    for start in range(0, len(hessian), _HESSIAN_COLUMNS):
        block = hessian[:, start : start + _HESSIAN_COLUMNS]
        lines.append("  " + "".join(f"{start + column:19d}" for column in range(block.shape[1])))
        for row, values in enumerate(block.tolist()):
            lines.append(f"{row:5d}   " + "".join(f"{value:19.10E}" for value in values))
    return [*lines, "", "$end"]


if __name__ == "__main__":
    main()
