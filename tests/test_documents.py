"""The shell and Python blocks of the manual's worked pages run as written, in order."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import pyccreact

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["tutorial.md", "kinetics.md", "pictures.md", "programs.md"])
def test_the_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
    assert blocks
    prelude = f'pyccreact() {{ {shlex.quote(sys.executable)} -m pyccreact "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(Path(pyccreact.__file__).parents[1])}
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            command = ["sh", "-ec", prelude + code]
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            assert done.returncode == 0, code + done.stdout + done.stderr
