"""`freq` and `rate`, SMILES in place of files, and the options for pictures."""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest

import pyccreact
from pyccreact import read
from pyccreact.cli import options


def test_freq_gives_the_thermochemistry_of_the_function(run, run_json):
    run("opt water.xyz")
    flags = "-T 300:500:100 -T 1000,2000K --pressure 2 --low-modes truhlar --symmetry-number 1"
    (result,) = run_json(f"freq water_opt.xyz {flags}")["results"]
    expected = pyccreact.thermochemistry(
        read("water_opt.xyz")[0], [300, 400, 500, 1000, 2000], pressure=2e5, low_modes="truhlar",
        symmetry_number=1,
    )  # fmt: skip
    assert [state["gibbs"] for state in result["thermochemistry"]] == [s.gibbs for s in expected]
    text = run(f"freq water_opt.xyz {flags}").stdout
    assert "at 2 bar" in text and f"{expected[0].entropy * 96485.332:.2f}" in text
    assert "cal/(mol K)" in run("freq water_opt.xyz --unit kcal/mol").stdout


def test_freq_relaxes_only_when_asked_or_given_a_smiles(run, run_json):
    assert "No thermochemistry: this is not a stationary" in run("freq bridged.xyz").stdout
    for line in ("bridged.xyz --opt", "smiles:C#N"):
        (result,) = run_json(f"freq {line}")["results"]
        assert result["linear"] and result["thermochemistry"][0]["is_minimum"]


def test_rate(run, run_json):
    expected = pyccreact.rate(pyccreact.find_ts(read("ends.xyz")), 900, tunnelling="wigner")
    record = run_json("rate hcn.xyz hnc.xyz -T 600,900 --tunnelling wigner")
    assert record["succeeded"] and record["results"][1]["rate_constant"] == expected.rate_constant
    assert record["results"][1]["reverse"]["rate_constant"] == expected.reverse.rate_constant
    text = run("rate ends.xyz -T 900 --tunnelling wigner --report rate.html").stdout
    assert f"{expected.rate_constant:.2e}" in text
    assert f"{expected.rate_constant:.2e}" in Path("rate.html").read_text()
    (again,) = run_json(f"rate {record['output']} -T 900 --tunnelling wigner")["results"]
    assert again["rate_constant"] == pytest.approx(expected.rate_constant, rel=0.02)


def test_rate_of_several_steps_and_of_none(run, run_json, monkeypatch):
    there, back = (pyccreact.find_ts(read("ends.xyz")[::order]) for order in (1, -1))
    found = replace(there, steps=(there, back))
    monkeypatch.setattr("pyccreact.cli.rate.find_ts", lambda *ends, **settings: found)
    first, second = run_json("rate ends.xyz -T 900")["results"]
    assert second["rate_constant"] == pytest.approx(first["reverse"]["rate_constant"], rel=0.02)
    found = replace(there, barrierless=True, path=None)
    result = run("rate ends.xyz -o last.xyz --plot last.png", 1)
    assert "barrierless" in result.stderr and "no path to draw" in result.stderr
    assert Path("last.xyz").exists() and not Path("last.png").exists()


def test_rate_follows_the_isotope_that_the_product_shows(run):
    moves = "[2H:4][CH2:1][CH:2]=[O:3]>>[CH2:1]=[CH:2][O:3][2H:4]"
    stays = "[2H:4][CH2:1][CH:2]=[O:3]>>[2H:4][CH:1]=[CH:2][OH:3]"
    run(f"rate '{moves}' --no-map-atoms")
    wrong = pyccreact.find_ts(read(moves), map_atoms=False)
    with patch("pyccreact.cli.rate.find_ts", return_value=wrong):
        assert "isotopes elsewhere" in run(f"rate '{stays}'", 1).stderr


def test_smiles_stand_for_files(run, run_json):
    (result,) = run_json("predict smiles:C/C=C/C")["results"]
    assert result["energy"] == pyccreact.predict(pyccreact.from_smiles("C/C=C/C")).energy
    for _ in range(2):
        found = run_json("ts 'C#N>>[C-]#[NH+]' --force")
        assert found["connects"] and found["output"] == "CHN_ts.xyz"
    assert "charge of -1" in run("opt smiles:[OH-]", 2).stderr
    assert "write 'smiles:CO'" in run("predict CO", 2).stderr


@pytest.mark.parametrize(
    "line", ["ts ends.xyz", "neb ends.xyz", "irc saddle.xyz", "scan water.xyz 1 0 2"]
)
def test_pictures(run_json, line):
    if "saddle" in line:
        run_json("ts bridged.xyz -o saddle.xyz")
    run_json(f"{line} --plot a.svg --report a.html")
    assert "<svg" in Path("a.svg").read_text()
    assert f"From {line.split()[1]}, with the model ccreact" in Path("a.html").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ts ends.xyz --plot a.jpg", "must end in"),
        ("neb ends.xyz --report a.txt", "must end in .html"),
        ("ts ends.xyz --report old.html", "--force"),
        ("ts ends.xyz --report absent/a.html", "cannot write"),
        ("ts ends.xyz --pairs consecutive --report a.html", "one reaction"),
        ("rate ends.xyz --plot a.png", "pyccreact[plot]"),
        ("rate ends.xyz -T -5", "temperature"),
        ("rate ends.xyz -T 298,15", "298.15"),
        ("freq water.xyz -T 500:300:100", "FIRST:LAST:STEP"),
        ("freq water.xyz -T 300:inf:1", "FIRST:LAST:STEP"),
        ("freq water.xyz -T warm", "neither a temperature"),
        ("freq water.xyz --pressure 0", "--pressure"),
    ],
)
def test_refusals_come_before_any_work(run, monkeypatch, line, cause):
    monkeypatch.setattr(options.ModelChoice, "load", lambda _: pytest.fail("work began"))
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    Path("old.html").write_text("an earlier report")
    assert cause in run(line, 2).stderr
    assert Path("old.html").read_text() == "an earlier report"
