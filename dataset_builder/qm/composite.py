"""UCCSD(T)/QZ* = CCSD(T)/DZ + (CCSD/TZ − CCSD/DZ) + (MP2/QZ − MP2/TZ)."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from dataset_builder.qm.basis import Molecule
from dataset_builder.qm.calculation import Calculation
from dataset_builder.qm.checkpoints import Checkpoints
from dataset_builder.qm.filter import rejection
from dataset_builder.qm.hints import Hint
from dataset_builder.qm.numerics import Numerics
from dataset_builder.qm.provenance import versions
from dataset_builder.qm.results import Composite, Label
from dataset_builder.qm.stages import SIGNS, STAGES, Branch, Record

LEVEL = "uccsdt"


def composite_label(
    molecule: Molecule, numerics: Numerics, *, budget: float, checkpoints: Checkpoints | None
) -> Label:
    """Run, or read back, each basis in turn. `budget` is in bytes."""
    records: list[Record] = []
    hints: dict[bool, Hint] = {}
    for stage in STAGES:
        record = checkpoints.load(stage) if checkpoints else None
        if record is None:
            record = Calculation(molecule, stage, numerics, budget, hints).run(records)
            if checkpoints:
                checkpoints.save(stage, record)
        records.append(record)

    failure, restricted = records[-1].restricted_failure, None
    if failure is None and any(record.restricted for record in records):
        restricted = _combine([r.restricted or r.stable for r in records], restricted=True)
    return Label(
        **vars(_combine([record.stable for record in records])),
        level=LEVEL,
        multiplicity=molecule.multiplicity,
        settings={"frozen_cores": molecule.cores, "density_fitting": True, **asdict(numerics)},
        versions=versions(),
        timings={key: value for record in records for key, value in record.timings.items()},
        iterations={key: value for record in records for key, value in record.iterations.items()},
        retries=tuple(retry for record in records for retry in record.retries),
        restricted=restricted,
        restricted_failure=failure,
    )


def _combine(branches: Sequence[Branch], *, restricted: bool = False) -> Composite:
    terms = {name: term for branch in branches for name, term in branch.terms.items()}
    composite = Composite(
        energy=sum(sign * terms[name].energy for name, sign in SIGNS.items()),
        forces=np.sum([sign * terms[name].forces for name, sign in SIGNS.items()], axis=0),
        terms=terms,
        references={s.name: b.reference for s, b in zip(STAGES, branches, strict=True)},
        t1_diagnostic=branches[1].t1_diagnostic,
    )
    reason = rejection(composite, restricted=restricted)
    return replace(composite, accepted=reason is None, reason=reason)
