"""The pretrained and the fine-tuned model on held-out labels and barriers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from dataset_builder.qm.results import Composite
from dataset_builder.release.report.labels import Labels
from dataset_builder.release.report.section import (
    Comparison,
    Record,
    Section,
    parity_figure,
    root_mean_square,
)
from dataset_builder.release.splits import split_of
from pyccreact.arrays import Floats
from pyccreact.potential import Evaluation, Potential, load
from pyccreact.potential.loading import model_folder
from pyccreact.training.differences import read_differences
from pyccreact.training.frames import Frames

_DIFFERENCE = (
    "Its pretrained model saw only DFT, while the shipped one has seen coupled-cluster data "
    "through its teacher."
)


@dataclass(frozen=True)
class Model:
    """A model, and the start of its weights' checksum."""

    title: str
    checksum: str
    potential: Potential

    @classmethod
    def named(cls, title: str, source: str | Path) -> Self:
        folder = model_folder(source)
        potential = load(folder)
        checksum = json.loads((folder / "config.json").read_bytes())["sha256"]
        return cls(title, checksum[:12], potential)

    def run(self, frames: Frames) -> Evaluation:
        return self.potential.evaluate_packed(frames.numbers, frames.positions, frames.offsets)


def held_out_labels(labels: Labels, models: Sequence[Model]) -> Section:
    surfaces = ("Training surface", _training(labels)), ("Unrestricted", labels.accepted())
    rows: list[Record] = []
    panels: dict[str, Comparison] = {}
    for name, surface in surfaces:
        train, test = (_frames(labels, surface, split) for split in ("train", "test"))
        for model in models if len(test) else ():
            result = model.run(test)
            forces = Comparison(result.forces.ravel(), test.forces.ravel(), len(test))
            panels.setdefault(model.title, forces)
            errors = result.energies - test.energies
            rows.append(
                {"Labels": name, "Model": model.title, "Count": len(test)}
                | {"Forces, eV/Å": forces.rmse}
                | {"Energy, eV/atom": root_mean_square(errors / test.sizes)}
                | {"After a shift": _shifted(model, train, test, errors)}
            )
    return Section(
        name="model-forces",
        title="The models on the test split (figure 6)",
        text="RMSE on formulas that are absent from the training split, though not from the "
        "teacher's data in pretraining. The last column first "
        "removes one constant for each element, fitted on the training split, because a "
        "pretrained model has its own zero of energy.",
        rows=rows,
        absent="The test split has no labels yet.",
        paper="About 0.18 eV/Å and 0.0134 eV/atom fine-tuned, and nearly twice that force error "
        "pretrained. Its force test holds stationary points only; ours holds every sampler's "
        f"structures. {_DIFFERENCE}",
        figure=parity_figure(panels, "Training surface", "eV/Å"),
    )


def _training(labels: Labels) -> dict[str, Composite]:
    return {key: chosen for key, each in labels.composites.items() if (chosen := each.training)}


def _frames(labels: Labels, surface: Mapping[str, Composite], split: str | None) -> Frames:
    keys = [key for key in surface if split in (None, split_of(labels.structures[key].numbers))]
    structures = (labels.structures[key] for key in keys)
    return replace(
        Frames.unlabelled((each.numbers, each.positions) for each in structures),
        energies=np.array([surface[key].energy for key in keys]),
        forces=np.concatenate([np.empty((0, 3)), *(surface[key].forces for key in keys)]),
    )


def _shifted(model: Model, train: Frames, test: Frames, errors: Floats) -> float | None:
    if not len(train):
        return None
    offsets = model.run(train).energies - train.energies
    shifts = np.linalg.lstsq(train.compositions(), offsets)[0]
    return root_mean_square((errors - test.compositions() @ shifts) / test.sizes)


def held_out_barriers(labels: Labels, models: Sequence[Model], table: Path | None) -> Section:
    panels = {}
    if table is not None:
        given = read_differences(table)
        for model in models:
            values = given.combine(model.run(given.frames).energies)
            panels[table.stem, model.title] = Comparison(values, given.references, len(given))
    surface = _training(labels)
    reference = labels.barriers({key: each.energy for key, each in surface.items()})
    tested = [key for key in reference if split_of(labels.structures[key].numbers) == "test"]
    for model in models if tested else ():
        energies = model.run(_frames(labels, surface, None)).energies
        own = labels.barriers(dict(zip(surface, energies.tolist(), strict=True)))
        panels["Test split", model.title] = Comparison.of([(own[k], reference[k]) for k in tested])
    return Section(
        name="model-barriers",
        title="The models' barriers (figure 7)",
        text="Single points at the reference geometries. The test split's references are on the "
        "training surface.",
        rows=[
            {"Reactions": source, "Model": title, "Count": each.count}
            | {"RMSE, eV": each.rmse, "Mean error, eV": each.mean}
            for (source, title), each in panels.items()
        ],
        absent="The test split has no whole reaction yet, and `--barriers` was not given.",
        paper="0.252 eV fine-tuned and 0.377 eV pretrained, against UCCSD(T)/QZ* on RDB7 "
        "reactions of its own choice. RDB7's references are restricted CCSD(T)-F12a, and the "
        f"shipped models have learnt from its other barriers. {_DIFFERENCE}",
        figure=parity_figure({f"{m}: {s}": c for (s, m), c in panels.items()}, "Reference", "eV"),
    )
