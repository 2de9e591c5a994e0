import json

import ase.io
import numpy as np
import pytest
from click.testing import CliRunner

import pyccreact
from pyccreact.cli import main
from pyccreact.errors import FileFormatError
from pyccreact.training.differences import read_differences

TABLE = "id,stoichiometry,reference_eV\nfirst,m5:1 m0:-1,0.25\nsecond,m6:2 m1:-2,-0.5\n"


@pytest.fixture
def table(labelled, tmp_path):
    structures = labelled(7)
    for index, atoms in enumerate(structures):
        atoms.info["name"] = f"m{index}"
    ase.io.write(tmp_path / "set.xyz", structures)
    return tmp_path / "set.csv"


def test_the_errors_are_those_of_predict(labelled):
    structures = labelled(10, shifts={"H": 0.1})
    results = pyccreact.predict(structures)
    errors = [r.energy - a.get_potential_energy() for r, a in zip(results, structures, strict=True)]
    report = pyccreact.evaluate(structures)
    assert report.energy.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert report.energy.mean == pytest.approx(np.mean(errors))
    assert report.forces.count == 3 * sum(map(len, structures))


def test_the_command_reports_a_table_of_differences(table):
    table.write_text(TABLE)
    e = [result.energy for result in pyccreact.predict(pyccreact.read(table.with_suffix(".xyz")))]
    errors = np.array([e[5] - e[0] - 0.25, 2 * (e[6] - e[1]) + 0.5])
    result = CliRunner().invoke(main, ["evaluate", str(table), "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["differences"]["mae"] == pytest.approx(np.abs(errors).mean())


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
        TABLE.replace(",", ", ").encode() + b"\n,,\n",
        TABLE.replace(",", ";").replace("reference_eV", " Reference_EV ").encode(),
        TABLE.replace(",", "\t").replace("-0.5", "−0.5").encode(),
        TABLE.replace("first", "caf\xe9").encode("latin-1"),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(table, content):
    table.write_bytes(content)
    assert read_differences(table).references.tolist() == [0.25, -0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("m6", "m9", "row 3: 'm9:2'"),
        ("0.25", "0,25", "row 2: it has more columns"),
        ("stoichiometry", "terms", "row 2: no stoichiometry"),
        ("-0.5", "nan", "row 3: a number is NaN"),
    ],
)
def test_a_faulty_table_names_the_row(table, old, new, message):
    table.write_text(TABLE.replace(old, new))
    with pytest.raises(FileFormatError, match=message):
        read_differences(table)
