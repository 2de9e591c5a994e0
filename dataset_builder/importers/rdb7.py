"""RDB7 (Spiekermann, Pattanaik and Green, Sci. Data 9, 417; Zenodo record 6618262).

`ccsdtf12_dz.tar.gz` holds Molpro outputs as qm_logs/rxnK/{r,ts,p}K.log. Where a reaction has
several products, pK_0.log, pK_1.log and so on follow the pieces of `psmi` in `ccsdtf12_dz.csv`, and
list their atoms in the order in which that SMILES string writes them.
"""

import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.units import Hartree, kcal, mol
from rdkit import Chem, rdBase

from dataset_builder.importers.reactions import Collection, Imported
from pyccreact.errors import FileFormatError, InputError
from pyccreact.structures.alignment import aligned, spread_apart
from pyccreact.training.differences import read_table

LARGEST_ZERO_POINT_CHANGE = 1.0  # eV; the set's own reach about 0.4
PRODUCT_GAP = 3.0  # Å
_COLUMNS = ("idx", "rsmi", "psmi", "dE0", "dHrxn298")
_LOG = re.compile(r"(?:^|/)rxn\d+/((?:r|ts|p)\d+(?:_\d+)?)\.log$")
_GEOMETRY = re.compile(r"geometry=\{angstrom;([^}]*)\}")
_ENERGY = re.compile(r"!CCSD\(T\)-F12a total energy +(-?\d+\.\d+)\s")


def read_rdb7(logs: Path, table: Path) -> Collection:
    """Electronic CCSD(T)-F12a energies and geometries, from the archive or its unpacked folder."""
    rows = _rows(table)
    excerpts = {name: _excerpt(text) for name, text in _logs(logs)}
    if not excerpts:
        raise FileFormatError(f"{logs} has no rxn000000/r000000.log or the like")
    collection = Collection([], {})
    for key, row in rows.items():
        try:
            collection.reactions.append(_reaction(key, row, excerpts))
        except ValueError as error:
            collection.skipped[f"rxn{key}"] = str(error)
    return collection


def _rows(table: Path) -> dict[str, dict[str, str]]:
    try:
        listed = read_table(table)
    except OSError as error:
        raise InputError(f"cannot read {table}: {error.strerror}") from None
    rows: dict[str, dict[str, str]] = {}
    for line, row in enumerate(listed, start=2):
        if not any(row.values()):
            continue
        if missing := [name for name in _COLUMNS if not row.get(name.lower())]:
            raise FileFormatError(
                f"{table}, row {line}: no {', '.join(missing)}; give ccsdtf12_dz.csv as downloaded"
            )
        key = row["idx"].strip().zfill(6)
        if None in row or not re.fullmatch("[0-9]+", key) or rows.setdefault(key, row) is not row:
            raise FileFormatError(
                f"{table}, row {line}: it needs one value a column, and an idx that is a new number"
            )
    return rows


def _logs(source: Path) -> Iterator[tuple[str, str]]:
    """Each output's name and text. The archive is read in one pass, and never unpacked."""
    try:
        if source.is_dir():
            for path in source.rglob("*.log"):
                if match := _LOG.search(path.as_posix()):
                    yield match[1], path.read_text(errors="replace")
            return
        with tarfile.open(source, "r:*") as archive:
            for member in archive:
                match = _LOG.search(member.name)
                if match and (stream := archive.extractfile(member)):
                    yield match[1], stream.read().decode(errors="replace")
    except (OSError, EOFError, KeyError, tarfile.TarError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole tar archive"
        raise FileFormatError(f"cannot read {source}: {cause}") from None


def _excerpt(text: str) -> tuple[str, float] | None:
    geometry, energy = _GEOMETRY.search(text), _ENERGY.search(text)
    return (geometry[1], float(energy[1]) * Hartree) if geometry and energy else None


def _reaction(
    key: str, row: dict[str, str], excerpts: dict[str, tuple[str, float] | None]
) -> Imported:
    def point(name: str) -> tuple[Atoms, float]:
        if (excerpt := excerpts.get(name)) is None:
            raise ValueError(f"{name}.log is missing, or has no geometry and CCSD(T)-F12a energy")
        words = np.array(excerpt[0].split()).reshape(-1, 4)
        try:
            return Atoms(words[:, 0].tolist(), words[:, 1:].astype(float)), excerpt[1]
        except KeyError as error:
            raise ValueError(f"{name}.log has the unknown element {error}") from None

    (reactant, start), (saddle, top) = point(f"r{key}"), point(f"ts{key}")
    rsmi, psmi = row["rsmi"].strip(), row["psmi"].strip()
    _check_numbering(rsmi, saddle)
    _check_numbering(psmi, saddle)
    if len(pieces := psmi.split(".")) == 1:
        product, end = point(f"p{key}")
    else:
        parts = [point(f"p{key}_{index}") for index in range(len(pieces))]
        product = _assembled([atoms for atoms, _ in parts], pieces, saddle)
        end = sum(energy for _, energy in parts)
    barrier, enthalpy = (float(row[name]) * kcal / mol for name in ("de0", "dhrxn298"))
    if not abs(top - start - barrier) < LARGEST_ZERO_POINT_CHANGE:
        raise ValueError("the outputs' barrier is not the table's")
    return Imported(
        key=key,
        points=(reactant, saddle, product),
        energies=(start, top, end),
        rsmi=rsmi,
        psmi=psmi,
        published={"barrier_with_zpe_eV": barrier, "dH298_eV": enthalpy},
    )


def _check_numbering(smiles: str, saddle: Atoms) -> None:
    options = Chem.SmilesParserParams()
    options.removeHs = False
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles, options)
    atoms = molecule.GetAtoms() if molecule else ()
    numbered = sorted((atom.GetAtomMapNum(), atom.GetAtomicNum()) for atom in atoms)
    if numbered != list(enumerate(saddle.numbers.tolist(), start=1)):
        raise ValueError("the table's SMILES do not number the atoms of the outputs")


def _assembled(molecules: list[Atoms], pieces: list[str], saddle: Atoms) -> Atoms:
    """Products that were optimised apart, each laid on its atoms in the saddle and moved out."""
    indices = [np.array(re.findall(r":(\d+)\]", piece), int) - 1 for piece in pieces]
    positions = np.empty_like(saddle.positions)
    for molecule, own in zip(molecules, indices, strict=True):
        if molecule.numbers.tolist() != saddle.numbers[own].tolist():
            raise ValueError("a product's atoms are not in the order of its SMILES")
        positions[own] = aligned(molecule.positions, saddle.positions[own])
    return Atoms(saddle.numbers, spread_apart(positions, indices, PRODUCT_GAP))
