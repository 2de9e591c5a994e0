"""`pyccreact-data label`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from ase import Atoms

import dataset_builder
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.results import Label
from pyccreact.cli import options, outputs, printing
from pyccreact.cli.inputs import Frame, read_frames
from pyccreact.errors import InputError


@click.command("label")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.frame_option
@click.option("--level", type=click.Choice(["uccsdt", "wb97x", "pbe0", "b3lyp"]), default="uccsdt")
@click.option("--basis", help="The basis of a DFT level.  [default: 6-31g(d)]")
@click.option("--unrestricted", is_flag=True, help="Let DFT singlets break spin symmetry.")
@click.option("--memory", type=options.PositiveFloat(), help="Budget in GB.  [default: up to 16]")
@click.option("--threads", type=click.IntRange(min=1), default=1)
@click.option("--checkpoints", type=options.FILE, metavar="FOLDER", help="Keep terms, and resume.")
@options.output_options("Write the labels that are fit for training as extended XYZ.")
@options.json_option
def command(
    files: Sequence[Path],
    indices: Sequence[int],
    level: str,
    basis: str | None,
    unrestricted: bool,
    memory: float | None,
    threads: int,
    checkpoints: Path | None,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Reference energy and forces of every frame in FILES, by default at UCCSD(T)/QZ*.

    A frame whose calculation fails is reported with the reason, and the others go on.
    """
    frames = read_frames(files, indices)
    destination = output and outputs.reserve(output, inputs=files, ending="labels", force=force)
    settings: dict[str, Any] = {"memory_gb": memory, "threads": threads, "checkpoints": checkpoints}
    settings |= _level(level, basis, unrestricted, frames, memory)
    records, failures, labelled = [], [], []
    for frame in frames:
        try:
            result = dataset_builder.label(frame.atoms, **settings)
        except LabelError as error:
            failures.append(f"{frame.label}: {error}")
            records.append(frame.record() | {"failure": str(error)})
            continue
        records.append(frame.record() | {"failure": None} | printing.as_record(result))
        labelled += _for_training(frame.atoms, result)
        if not as_json:
            _print(frame, result)
    if destination:
        destination.save(labelled)
    if as_json:
        printing.print_result_json(records)
    printing.exit_if_failed(failures)


def _level(
    name: str, basis: str | None, unrestricted: bool, frames: Sequence[Frame], memory: float | None
) -> dict[str, Any]:
    """The `level` option, once it is known that no frame will be refused halfway through."""
    from dataset_builder.qm.labelling import check_memory

    if name != "uccsdt":
        return {
            "level": dataset_builder.Dft(name, basis or dataset_builder.Dft.basis, unrestricted)
        }
    if basis or unrestricted:
        raise InputError("--basis and --unrestricted belong to the DFT levels; choose a --level")
    for frame in {frame.atoms.get_chemical_formula(): frame for frame in frames}.values():
        check_memory(frame.atoms, memory_gb=memory)
    return {"level": name}


def _for_training(atoms: Atoms, result: Label) -> list[Atoms]:
    if (chosen := result.training) is None:
        return []
    copy = outputs.labelled(
        atoms,
        energy=chosen.energy,
        level=result.level,
        multiplicity=result.multiplicity,
        restricted_composite=chosen is result.restricted,
    )
    copy.arrays["forces"] = chosen.forces
    return [copy]


def _print(frame: Frame, result: Label) -> None:
    references, other = result.references.values(), result.restricted
    printing.print_fields(
        {
            "Structure": frame.title,
            "Level": result.level,
            "Multiplicity": result.multiplicity,
            "Energy": f"{result.energy:.5f} eV",
            "Filter": f"REJECTED ({result.reason})" if result.reason else "accepted",
            "S^2 (DZ, TZ, QZ)": ", ".join(f"{each.s2:.3f}" for each in references) or None,
            "T1 diagnostic": None
            if result.t1_diagnostic is None
            else f"{result.t1_diagnostic:.4f}",
            "Restricted composite": result.restricted_failure
            or (other and f"{other.energy:.5f} eV ({other.reason or 'accepted'})"),
            "CPU time": f"{result.cpu_seconds:.1f} s",
        }
    )
    rows = zip(frame.atoms.get_chemical_symbols(), result.forces, strict=True)
    printing.print_table(
        ["Forces, eV/Å", "x", "y", "z"],
        ([f"{symbol}{i}", *(f"{x:.5f}" for x in force)] for i, (symbol, force) in enumerate(rows)),
    )
    click.echo()
