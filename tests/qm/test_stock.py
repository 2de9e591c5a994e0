"""The composite against unmodified PySCF with exact integrals."""

import json
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms

from dataset_builder import label

LINES = Path(__file__).with_name("stock_pyscf.jsonl").read_text().splitlines()


@pytest.mark.parametrize("stock", list(map(json.loads, LINES)), ids=lambda stock: stock["name"])
def test_matches_unmodified_pyscf(stock):
    atoms = Atoms(numbers=stock["atomic_numbers"], positions=stock["positions"])
    result = label(atoms)

    assert result.accepted, result.reason
    assert not result.retries
    assert result.energy == pytest.approx(stock["energy"], abs=0.003 * len(atoms))
    np.testing.assert_allclose(result.forces, stock["forces"], atol=0.004)
    assert result.terms.keys() == stock["terms"].keys()
    for name, term in stock["terms"].items():
        assert result.terms[name].energy == pytest.approx(term["energy"], abs=0.006)
        np.testing.assert_allclose(result.terms[name].forces, term["forces"], atol=0.015)
    for name, expected in stock["references"].items():
        reference = result.references[name]
        assert reference.s2 == pytest.approx(expected["s2"], abs=0.001)
        assert reference.lowest_eigenvalue == pytest.approx(expected["lowest_eigenvalue"], abs=5e-4)
        assert reference.restricted == (expected["s2"] == 0)
    weakly_broken = result.multiplicity == 1 and 0 < stock["references"]["dz"]["s2"] < 0.8
    assert (result.restricted is not None) == weakly_broken
