"""A declared charge is refused by every command, from every kind of file."""

from pathlib import Path

import pytest

import pyccreact

ROWS = "O 0 0 0\nH 0 0 0.97\n"
MOL = """
  program           3D

  2  1  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 O   0  0
    0.0000    0.0000    0.9700 H   0  0
  1  2  1  0
M  CHG  1   1  -1
M  END
"""
FILES = {
    "a.xyz": f"2\ncharge=-1\n{ROWS}",
    "b.xyz": f"2\nOH-\n{ROWS}",
    "a.extxyz": "2\nProperties=species:S:1:pos:R:3:initial_charges:R:1\nO 0 0 0 -1\nH 0 0 1 0\n",
    "a.gjf": f"# hf\n\ntitle\n\n-1 1\n{ROWS}\n",
    "a.inp": f"! hf\n* xyz -1 1\n{ROWS}*\n",
    "a.mol": MOL,
    "a.smi": "[OH-]\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_route(run, name):
    Path(name).write_text(FILES[name])
    lines = ["predict {}", "opt {}", "freq {}", "ts {}", "irc {}", "rate {}", "explore {}"]
    for line in [*lines, "neb {0} {0}", "scan {} 0 1"]:
        assert "charge of -1" in run(line.format(name), 2).stderr
    (atoms,) = pyccreact.read(name)
    for function in ("predict", "optimize", "vibrations", "thermochemistry", "find_ts", "rate"):
        with pytest.raises(ValueError, match="charge of -1"):
            getattr(pyccreact, function)(atoms)
