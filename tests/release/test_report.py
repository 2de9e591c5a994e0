"""The report's arithmetic on labels with known errors, and its calculations on a stand-in."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pyccreact
from dataset_builder.qm.errors import LabelError
from dataset_builder.qm.results import Composite, Term
from dataset_builder.release.report import basis, dissociation, saddles
from dataset_builder.release.report.calculations import Calculations
from dataset_builder.release.report.functionals import functional_barriers, functional_forces
from dataset_builder.release.report.labels import Labels
from dataset_builder.release.report.models import Model, held_out_barriers, held_out_labels
from pyccreact.errors import InputError
from tests.release.samples import entry, structure


@pytest.fixture(scope="module")
def model():
    shipped = Model.named("Ours", "ccreact")
    return replace(shipped, potential=shipped.potential.members([0]))


@pytest.fixture
def stand_in(model, monkeypatch):
    """The model plays coupled cluster. Gives the list of structures that were labelled."""
    calls = []

    def label(self, atoms):
        calls.append(atoms.copy())
        prediction = model.potential.predict(atoms)
        return entry(structure("H"), energy=prediction.energy, forces=prediction.forces).label

    monkeypatch.setattr(Calculations, "label", label)
    return calls


def test_double_zeta_slope():
    geometry = structure("CH3OH")
    forces = entry(geometry).label.forces
    scaled = entry(geometry, terms={"ccsd_t_dz": Term(0.0, 1.25 * forces)})
    [row] = basis.double_zeta(Labels.of([scaled, entry(structure("H2O"), reason="no: no")])).rows
    assert (row["Count"], row["Slope"]) == (1, pytest.approx(1.25))
    assert row["RMSE, eV/Å"] == pytest.approx(0.25 * np.sqrt(np.mean(forces**2)))


def test_functionals_are_compared_on_whole_reactions_only():
    methyl, lost = structure("CH3", role="minimum"), structure("CH3", 9, role="minimum")
    entries = [entry(methyl, level, energy=-10.0) for level in ("uccsdt", "pbe0")]
    entries += [entry(lost, reason="no: no"), entry(lost, "pbe0")]
    for seed, ends in enumerate([(methyl, methyl), (methyl, methyl), (methyl, lost)], start=1):
        saddle = structure("C2H6", seed, role="saddle", reactants=tuple(e.key for e in ends))
        exact = entry(saddle, energy=seed - 20.0)
        dft = entry(saddle, "pbe0", energy=1.5 * seed - 19.9, forces=exact.label.forces + 0.2)
        entries += [exact, dft]
    labels = Labels.of(entries)
    [row] = functional_barriers(labels).rows
    assert (row["Functional"], row["Reactions"]) == ("PBE0", 2)
    fit = [row[name] for name in ("Slope", "Intercept, eV", "Mean error, eV")]
    assert fit == pytest.approx([1.5, 0.1, 0.85])
    minima, tops = functional_forces(labels).rows
    assert (minima["Count"], tops["Count"], tops["RMSE, eV/Å"]) == (1, 3, pytest.approx(0.2))


def test_models_are_judged_on_the_test_split_alone(model):
    def offset(geometry, *, forces=0.0, energy=0.0):
        exact = model.potential.predict(geometry.atoms())
        energy += exact.energy + 0.5 * len(geometry.numbers)
        return entry(geometry, energy=energy, forces=exact.forces + forces)

    vinyl = structure("C2H3")
    entries = [offset(structure(name), forces=9) for name in ("H", "CH4", "CH3OH", "NH3", "H2O")]
    entries.append(offset(vinyl, forces=0.1))
    weak = offset(structure("C2H3", 1, reactants=(vinyl.key,)), forces=0.1, energy=0.3)
    sound = Composite(energy=weak.label.energy, forces=weak.label.forces)
    entries.append(replace(weak, label=replace(weak.label, accepted=False, restricted=sound)))
    labels = Labels.of(entries)
    surface, unrestricted = held_out_labels(labels, [model]).rows
    assert (surface["Count"], surface["Forces, eV/Å"]) == (2, pytest.approx(0.1))
    figures = [unrestricted[name] for name in ("Count", "Energy, eV/atom", "After a shift")]
    assert figures == pytest.approx([1, 0.5, 0], abs=1e-6)
    [row] = held_out_barriers(labels, [model], None).rows
    assert (row["Count"], row["Mean error, eV"]) == (1, pytest.approx(-0.3))


def test_true_quadruple_zeta(tmp_path, monkeypatch):
    monkeypatch.setattr(basis, "SMALLEST", ("H2",))
    monkeypatch.setattr(basis, "DISPLACEMENT", 0.0)
    row, _ = basis.quadruple_zeta(Calculations(tmp_path, ["basis"])).rows
    assert 0 < row["QZ*"] < 0.02 < row["DZ"]
    stored = Calculations(tmp_path).get("basis", "H2", pytest.fail)
    assert stored.terms["qz"].energy / 27.211386 == pytest.approx(-1.1738, abs=2e-4)  # full CI


def test_calculations_are_run_once_and_only_when_asked(model, stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(dissociation, "MOLECULES", {4: "CC", 8: "CO"})
    unasked = Calculations(tmp_path, ["hcn"])
    rows = dissociation.dissociation([model], unasked).rows
    assert [row["UCCSD(T)/QZ*"] for row in rows] == [None, None]
    assert (stand_in, set(unasked.missing)) == ([], {"dissociation"})
    for _ in range(2):
        *_, total = dissociation.dissociation(
            [model], Calculations(tmp_path, ["dissociation"])
        ).rows
        assert (total["Molecule"], total["Ours"]) == ("RMSE of 2", pytest.approx(0, abs=1e-4))
        assert len(stand_in) == 5
    (tmp_path / "dissociation-H.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match=r"dissociation-H\.json .*version"):
        dissociation.dissociation([model], unasked)


def test_a_failed_calculation_is_reported_and_not_kept(tmp_path):
    def fail():
        raise LabelError("no convergence")

    calculations = Calculations(tmp_path, ["hcn"])
    assert calculations.get("hcn", "saddle", fail) is None
    assert calculations.failures == ["hcn-saddle: no convergence"]
    assert not list(tmp_path.glob("*.json"))


def test_saddles_agree_with_the_surface_that_they_came_from(model, stand_in, tmp_path, monkeypatch):
    calculations = Calculations(tmp_path, ["hcn", "saddles"])
    reference, own = saddles.hcn_path([model], calculations).rows
    for name in ("Barrier, eV", "HNC, eV", "C–H, Å", "N–H, Å"):
        assert reference[name] == pytest.approx(own[name], abs=0.01)
    monkeypatch.setattr(saddles, "REACTIONS", {"hcn": "C#N>>[C-]#[NH+]"})
    assert saddles.found_saddles([model], calculations).rows[0]["Ours"] < 0.01
    retrained = replace(model, checksum="other")
    assert saddles.found_saddles([retrained], Calculations(tmp_path)).rows[0]["Ours"] is None


def test_the_command(released, run, monkeypatch):
    monkeypatch.setattr(dissociation, "MOLECULES", {4: "CC"})
    monkeypatch.setattr(saddles, "REACTIONS", {})
    frames = [structure("HCN", seed).atoms() for seed in (1, 2)]
    for atoms, name in zip(frames, "ab", strict=True):
        atoms.info["name"] = name
    pyccreact.structures.write("given.xyz", frames)
    Path("given.csv").write_text("stoichiometry,reference_eV\nb:1 a:-1,0.5\n")
    Path("out").mkdir()
    Path("out/functional-barriers.png").write_text("from an earlier report")
    result = run(f"report {released} --out out --barriers given.csv --json")
    assert result["missing"] == {"basis": 7, "hcn": 3, "dissociation": 3}
    first, second = (each.energy for each in pyccreact.predict(frames))
    error = result["tables"]["model-barriers"][0]["Mean error, eV"]
    assert error == pytest.approx(second - first - 0.5)
    page = Path("out/README.md").read_text()
    assert "version 0.1.0" in page and "--compute basis" in page
    pictures = {path.name for path in Path("out").glob("*.png")}
    assert pictures == {line.split("(")[-1][:-1] for line in page.splitlines() if line[:1] == "!"}

    Path("README.md").write_text("mine")
    assert "is not a report" in run(f"report {released} --out .", 2)
    assert "choose from basis" in run(f"report {released} --out out --compute all", 2)
    assert "absent" in run(f"report {released} --out out --barriers absent.csv", 2)
