"""Entries with made-up numbers, of every kind that a campaign's store holds."""

from dataclasses import replace

import numpy as np
from ase.build import molecule

from dataset_builder.campaign.entry import Entry
from dataset_builder.campaign.store import Store
from dataset_builder.qm.results import Composite, Label, Reference, Term
from dataset_builder.qm.stages import SIGNS
from dataset_builder.sampling.structure import Structure
from pyccreact.structures import multiplicity

# CH3OH is in the validation split and C2H3 in the test split.
MOLECULES = ("H", "H2O", "CH3", "HCN", "CH3OH", "C2H3")


def structure(name, seed=0, **fields):
    atoms = molecule(name)
    positions = atoms.positions + np.random.default_rng(seed).normal(0, 0.02, (len(atoms), 3))
    fields = {"sampler": "thermal", "origin": name} | fields
    return Structure(numbers=atoms.numbers, positions=positions, **fields)


def composite(geometry, seed=0, reason=None):
    random = np.random.default_rng([seed, int(geometry.key, 16)])

    def term():
        energy = -130.0 * geometry.numbers.sum() + random.normal()
        return Term(float(energy), random.normal(size=geometry.positions.shape))

    reference = Reference(
        energy=-1.0, s2=0.3, restricted=False, lowest_eigenvalue=0.1, overlap=1.0, response=0.2
    )
    return Composite(
        **vars(term()),
        accepted=reason is None,
        reason=reason,
        terms={name: term() for name in SIGNS},
        references=dict.fromkeys(("dz", "tz", "qz"), reference),
        t1_diagnostic=0.01,
    )


def entry(geometry, level="uccsdt", *, reason=None, restricted=False, failure=None, **numbers):
    label = Label(
        **vars(composite(geometry, len(level), reason)) | numbers,
        level=level,
        multiplicity=multiplicity(geometry.numbers),
        settings={"frozen_cores": 1},
        versions={"pyscf": "2.15.1"},
        timings={"dz": 1.5},
        retries=("once",),
        restricted=composite(geometry, 99) if restricted else None,
    )
    if level != "uccsdt":
        label = replace(label, terms={}, references={}, t1_diagnostic=None)
    return Entry(
        structure=geometry,
        level=level,
        stage="first",
        round=1,
        estimate=2.0,
        seconds=1.5,
        label=None if failure else label,
        failure=failure,
    )


def every_kind(seed=0):
    """Per molecule, an accepted label and two of DFT; and four special cases, all of water."""
    plain = [
        entry(structure(name, seed), level)
        for name in MOLECULES
        for level in ("uccsdt", "wb97x", "pbe0")
    ]
    waters = [structure("H2O", 100 + 10 * seed + index) for index in range(4)]
    return [
        *plain,
        entry(waters[0], restricted=True),
        entry(waters[1], restricted=True, reason="mixed symmetry: in some bases"),
        entry(waters[2], reason="spin spread: 0.1/0.5"),
        entry(waters[3], failure="timeout: after 10 s"),
    ]


def campaign(folder, entries):
    with Store(folder, create=True) as store:
        store.add(entries)
    return folder
