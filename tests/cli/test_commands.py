"""Each command prints and writes what the function behind it returns."""

from pathlib import Path

import numpy as np
import pytest

import pyccreact
from pyccreact import read
from pyccreact.search import TransitionState


def test_predict(run, run_json):
    expected = pyccreact.predict(read("water.xyz")[0])
    assert f"{expected.energy:.5f}" in run("predict water.xyz").stdout
    assert len(run("predict water.xyz ends.xyz").stdout.splitlines()) == 4
    first, *others = run_json("predict water.xyz ends.xyz -o out.xyz")["results"]
    assert (first["energy"], first["multiplicity"]) == (expected.energy, 1)
    assert [(other["file"], other["frame"]) for other in others] == [
        ("ends.xyz", 0),
        ("ends.xyz", 1),
    ]
    np.testing.assert_array_equal(first["forces"], expected.forces)
    np.testing.assert_allclose(read("out.xyz")[0].get_forces(), expected.forces, atol=1e-9)
    assert read("out.xyz")[0].get_potential_energy() == expected.energy
    assert run_json("predict ends.xyz --frame -1")["results"] == others[1:]


def test_model_options(run, run_json):
    model = pyccreact.load("ccreact-pretrained", dtype="float64")
    flags = "--model ccreact-pretrained --dtype float64 --threads 2 --device cpu"
    (result,) = run_json(f"predict water.xyz {flags}")["results"]
    assert result["energy"] == model.predict(read("water.xyz")[0]).energy
    info = run_json(f"info {flags}")
    assert (info["n_members"], info["dtype"], info["threads"]) == (model.n_members, "float64", 2)
    assert model.config.kind in run("info").stdout


@pytest.mark.parametrize(
    "line", ["predict squashed.xyz", "predict water.xyz squashed.xyz", "freq squashed.xyz"]
)
def test_extrapolation_is_visible(run, run_json, line):
    result = run(line)
    assert "extrapolating" in result.stdout.lower()
    assert "Warning: squashed.xyz" in result.stderr and "water" not in result.stderr
    assert run_json(line)["results"][-1]["extrapolating"] is True


def test_opt_then_freq(run, run_json):
    assert "water_opt.xyz" in run("opt water.xyz").stdout
    (relaxed,) = read("water_opt.xyz")
    assert np.abs(pyccreact.predict(relaxed).forces).max() < 0.005
    (result,) = run_json("freq water_opt.xyz")["results"]
    np.testing.assert_allclose(result["frequencies"], pyccreact.vibrations(relaxed).frequencies)
    assert f"{result['frequencies'][0]:.1f}" in run("freq water_opt.xyz").stdout
    assert "not a stationary point" in run("freq bridged.xyz").stderr


def test_opt_keeps_frozen_atoms_and_isotopes(run):
    Path("hdo.gjf").write_text("#\n\nHDO\n\n0 1\nO -1 0 0 0\nH -1 0 0 1.1\nH(Iso=2) 0 0 1.1 0\n\n")
    run("opt hdo.gjf")
    (relaxed,) = read("hdo_opt.xyz")
    np.testing.assert_allclose(relaxed.positions[:2], [[0, 0, 0], [0, 0, 1.1]])
    assert relaxed.get_distance(0, 2) < 1.05
    assert relaxed.get_masses()[2] == pytest.approx(2.0141, abs=1e-4)


def test_earlier_results_survive(run_json):
    outputs = [run_json(f"opt water.xyz {flag}")["output"] for flag in ("", "", "--force")]
    assert outputs == ["water_opt.xyz", "water_opt_2.xyz", "water_opt.xyz"]


def test_ts_then_freq_and_irc(run, run_json):
    found = run_json("ts hcn.xyz hnc.xyz")
    assert found["succeeded"] and found["converged"] and found["connects"]
    assert found["barrier"] == pyccreact.find_ts(*read("ends.xyz")).barrier
    assert read(found["output"])[0].get_potential_energy() == found["energy"]
    assert len(read(found["path_output"])) == len(found["path"]["images"])
    assert f"{found['barrier']:.3f} ±" in run("ts ends.xyz").stdout

    (modes,) = run_json("freq hcn_ts.xyz")["results"]
    assert modes["frequencies"][0] == pytest.approx(-found["imaginary_frequency"], rel=0.02)
    path = run_json("irc hcn_ts.xyz")
    assert path["converged"] and len(read(path["output"])) == len(path["energies"])
    assert max(path["energies"]) == pytest.approx(found["energy"], abs=1e-3)
    assert "H0-N2" in run("irc hcn_ts.xyz").stdout


@pytest.mark.parametrize(
    "line", ["bridged.xyz", "bridged.xyz --method dimer", "ends.xyz --guess bridged.xyz"]
)
def test_ts_from_a_guess(run_json, line):
    expected = pyccreact.find_ts(*read("ends.xyz")).energy
    assert run_json(f"ts {line}")["energy"] == pytest.approx(expected, abs=1e-3)


def test_barrierless_is_a_success_without_a_saddle(run, monkeypatch):
    result = TransitionState(
        converged=False, barrierless=True, message="downhill", extrapolating=False, multiplicity=1,
        atoms=read("hnc.xyz")[0], energy=-1.0, energy_uncertainty=0.0, max_force=1.0,
    )  # fmt: skip
    monkeypatch.setattr("pyccreact.cli.ts.find_ts", lambda *ends, **settings: result)
    assert "not a saddle" in run("ts ends.xyz").stdout
    assert read("ends_ts.xyz")[0].info["barrierless"] is True


def test_neb(run, run_json):
    band = run_json("neb ends.xyz --images 9")
    assert band["converged"]
    assert [image.get_potential_energy() for image in read(band["output"])] == band["energies"]
    assert len(band["energies"]) == 9
    assert f"{band['barrier']:.3f} ±" in run("neb ends.xyz --images 9").stdout
    again = run_json("neb ends_neb.xyz --frame 0 --frame -1 --images 9")
    assert again["barrier"] == pytest.approx(band["barrier"], abs=0.01)


@pytest.mark.parametrize(
    "line", ["opt bridged.xyz", "neb ends.xyz", "ts ends.xyz", "ts bridged.xyz"]
)
def test_failed_search_keeps_its_last_state(run, run_json, line):
    line += " --max-steps 1 --fmax 1e-4"
    assert "The last state is in last.xyz" in run(f"{line} -o last.xyz", 1).stderr
    assert all(atoms.info["converged"] is False for atoms in read("last.xyz"))
    assert Path(run_json(line, 1)["output"]).is_file()


def test_one_failure_does_not_stop_the_others(run_json):
    run_json("opt water.xyz --fmax 0.001")
    results = run_json("opt bridged.xyz water_opt.xyz --max-steps 1", 1)["results"]
    assert [result["converged"] for result in results] == [False, True]
    assert len(read("bridged_opt.xyz")) == 2


@pytest.mark.parametrize(("unit", "factor"), [("kcal/mol", 23.0605), ("kJ/mol", 96.4853)])
def test_barriers_and_their_spreads_in_other_units(run, unit, factor):
    result = pyccreact.find_ts(*read("ends.xyz"))
    expected = f"{result.barrier * factor:.1f} ± {result.barrier_uncertainty * factor:.1f} {unit}"
    assert expected in run("ts ends.xyz").stdout
    assert f"  {expected}\n" in run(f"ts ends.xyz --unit {unit}").stdout


def test_many_reactions_go_on_past_a_bad_one(run, run_json):
    Path("hf.xyz").write_text("2\n\nH 0 0 0\nF 0 0 1\n")
    line = "ts ends.xyz hf.xyz hf.xyz hnc.xyz hcn.xyz --pairs consecutive"
    forward, refused, back = run_json(line, 1)["results"]
    assert forward["connects"] and not refused["succeeded"] and "element F" in refused["message"]
    assert back["barrier"] == pytest.approx(forward["reverse_barrier"], abs=1e-3)
    assert [saddle.info["reaction"] for saddle in read("ends_ts.xyz")] == [0, 2]
    assert {image.info["reaction"] for image in read("ends_ts_path.xyz")} == {0, 2}
    shown = run(line, 1)
    assert f"{back['barrier']:.3f} ±" in shown.stdout and "reaction 1 (hf.xyz" in shown.stderr


def test_reactants_in_one_file_and_products_in_another(run_json):
    Path("others.xyz").write_text(Path("hnc.xyz").read_text() + Path("hcn.xyz").read_text())
    forward, back = run_json("ts ends.xyz others.xyz --pairs across")["results"]
    assert forward["reaction_energy"] == pytest.approx(-back["reaction_energy"], abs=1e-3)
    assert [frame["file"] for frame in back["inputs"]] == ["ends.xyz", "others.xyz"]


@pytest.mark.parametrize("flag", ["--relax", "--rigid"])
def test_scan(run, run_json, flag):
    line = f"scan water.xyz 1 0 2 --range 90 120 --points 4 {flag}"
    values = [90, 100, 110, 120]
    expected = pyccreact.scan(read("water.xyz")[0], (1, 0, 2), values, relax=flag == "--relax")
    assert run_json(line)["energies"] == expected.energies.tolist()
    assert [frame.info["value"] for frame in read("water_scan.xyz")] == values
    assert f"{np.diff(expected.energies)[0] * 96.4853:.1f} ±" in run(f"{line} --unit kJ/mol").stdout


def test_a_scan_into_the_wall_fails_but_keeps_every_point(run):
    assert "training data" in run("scan water.xyz 0 1 --range 0.4 1 --points 2 --rigid", 1).stderr
    assert [frame.info["trusted"] for frame in read("water_scan.xyz")] == [False, True]


def test_explore(run, run_json):
    found = run_json("explore hcn.xyz")
    (reaction,) = found["reactions"]
    assert reaction["barrier"] == pytest.approx(run_json("ts ends.xyz")["barrier"], abs=1e-3)
    assert read(found["output"])[0].get_potential_energy() == reaction["energy"]
    assert "C-NH" in run("explore hcn.xyz").stdout
    assert run_json("explore hcn.xyz --max-barrier 0.1")["reactions"] == []
