"""Reading structure files."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ase import Atoms

from pyccreact.errors import FileFormatError
from pyccreact.structures.formats import smiles, xyz
from pyccreact.structures.formats.bohr import evidently_bohr
from pyccreact.structures.formats.source import Source, load, plain_name

Parser = Callable[[Source], Iterator[Atoms]]


def read(path: str | os.PathLike[str]) -> list[Atoms]:
    """Every frame of a structure file, in Å. See docs/files.md for the formats.

    In place of a file, "smiles:CCO" gives one molecule and "A>>B" the two ends of a reaction.
    A declared charge or multiplicity is put in `info`. Energies and forces of extended XYZ and of
    trajectories are given by `get_potential_energy` and `get_forces`. A file that cannot be read
    without guessing raises FileFormatError with its name, the line and the cause.
    """
    if not isinstance(path, str | os.PathLike):
        raise FileFormatError(f"expected the path of a file, not a {type(path).__name__}")
    if (text := smiles.inline(path)) is not None:
        return smiles.structures(text)
    path = Path(path).expanduser()
    smiles.refuse_unmarked(path)
    if path.suffix.lower() == ".traj":
        from pyccreact.structures.formats.trajectory import read_trajectory

        frames, plain_xyz = read_trajectory(path), False
    else:
        source = load(path)
        parser = _choose_parser(source)
        frames = list(parser(source))
        plain_xyz = parser is xyz.read_xyz and not xyz.is_extended(source)
    if not frames:
        raise FileFormatError(f"{path} holds no geometry")
    stated = any(str(atoms.info.get("units")) == "angstrom" for atoms in frames)
    if not stated and evidently_bohr(frames, format_fixes_unit=not plain_xyz):
        raise FileFormatError(
            f"{path}: the coordinates seem to be in bohr, since in Å no two atoms would be bonded; "
            "convert them, or put units=bohr or units=angstrom in the XYZ comment line"
        )
    return frames


def _choose_parser(source: Source) -> Parser:
    """Go by the content, because .log, .out, .inp and .com each belong to many programs."""
    suffix = plain_name(source.path).suffix.lower()
    if suffix in (".xyz", ".extxyz", ".allxyz"):
        return xyz.read_xyz
    if smiles.holds_smiles(source.path):
        return smiles.read_smiles
    from pyccreact.structures.formats import gaussian, gaussian_output, molfile, orca, pdb

    signatures: list[tuple[str, tuple[str, ...], Parser]] = [
        (
            r"Entering Gaussian System|Gaussian, Inc\.|^ +\w+ orientation:",
            (),
            gaussian_output.read_output,
        ),
        (r"\* O   R   C   A \*|^CARTESIAN COORDINATES \(ANGSTROEM", (), orca.read_output),
        (r"V[23]000 *$|^M  END", (".mol", ".sdf", ".sd"), molfile.read_molfile),
        (r"^(ATOM  |HETATM)", (".pdb", ".ent"), pdb.read_pdb),
        (r"(?i:^[ \t]*(\*[ \t]*(xyz|int|gzmt|pdbfile)|% *coords))", (), orca.read_input),
        (
            r"\A(\s*[%!].*\n)*\s*#.*\n(?s:.*?)\n[ \t]*\n *[+-]?\d+[ ,]+\d",
            (".gjf", ".com", ".gau"),
            gaussian.read_input,
        ),
    ]
    head = "\n".join(line[:500] for line in source.lines[:2000])
    by_content = (parser for pattern, _, parser in signatures if re.search(pattern, head, re.M))
    by_suffix = (parser for _, suffixes, parser in signatures if suffix in suffixes)
    return next(by_content, None) or next(by_suffix, xyz.read_xyz)
