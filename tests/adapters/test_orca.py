"""The test plays ORCA: it writes the request, and reads the reply as ORCA's format says."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ase.units import Bohr, Hartree
from scipy.optimize import minimize

import pyccreact
from pyccreact.adapters.orca import main

REQUEST, REPLY = "job_EXT.extinp.tmp", Path("job_EXT.engrad")


def ask(atoms, *values, comment="Coordinates from ORCA-job job"):
    rows = [f"  {a.symbol} {a.x:22.14f}{a.y:22.14f}{a.z:22.14f}\n" for a in atoms]
    Path("job_EXT.xyz").write_text(f"{len(atoms)}\n{comment}\n{''.join(rows)}")
    lines = ["job_EXT.xyz", *(values or (0, 1, 1, 1))]
    Path(REQUEST).write_text("".join(f"{line} # a remark: 0 or 1\n" for line in lines))


def reply():
    """By position, as ORCA 5 does."""
    lines = REPLY.read_text().splitlines()
    assert all(line.startswith("#") for line in lines[:3] + lines[4:7] + lines[8:11])
    return int(lines[3]), float(lines[7]), np.array(lines[11:], dtype=float)


def test_hartree_and_the_gradient_per_bohr(run, water, model):
    ask(water, comment="Coordinates from ORCA-job cation triplet")
    run(main, REQUEST)
    count, energy, gradient = reply()
    expected = model.predict(water)
    assert count == 3 and energy == pytest.approx(expected.energy / Hartree, abs=1e-6)
    np.testing.assert_allclose(gradient, -expected.forces.ravel() * Bohr / Hartree, atol=1e-8)
    ask(water, 0, 1, 4, 0)
    run(main, REQUEST)
    assert reply()[1] == energy and not reply()[2].size


def test_an_optimiser_in_atomic_units_finds_the_minimum(run, water, model):
    def energy_and_gradient(bohrs):
        water.positions = bohrs.reshape(-1, 3) * Bohr
        ask(water)
        run(main, REQUEST)
        return reply()[1:]

    expected = pyccreact.optimize(water, model=model).energy
    found = minimize(energy_and_gradient, water.positions.ravel() / Bohr, jac=True, tol=1e-4)
    assert found.success and found.fun * Hartree == pytest.approx(expected, abs=1e-4)


def test_the_hessian_file(run, water, model):
    ask(water, 0, 1, 1, 1, "", 1)
    run(main, REQUEST)
    lines = Path("job_EXT.hess").read_text().splitlines()
    assert lines[:4] == ["$orca_hessian_file", "", "$hessian", "9"] and lines[-2:] == ["", "$end"]
    assert lines[14].split() == ["5", "6", "7", "8"]
    hessian = np.hstack([np.loadtxt(lines[start : start + 9])[:, 1:] for start in (5, 15)])
    np.testing.assert_allclose(hessian, model.hessian(water) * Bohr**2 / Hartree, atol=1e-7)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ((1, 2, 1, 1), "charge of +1"),
        ((0, 3, 1, 1), "multiplicity 3"),
        ((0, 1, 1, 1, "job.pc"), "line 6: point charges"),
        ((0, 1, 1, 2), "line 5: expected 0 or 1"),
        (("zero", 1, 1, 1), "line 2"),
        ((0, 1), "gradient flag"),
    ],
)
def test_a_refusal_leaves_no_stale_reply(run, water, values, cause):
    REPLY.write_text("the last step's")
    ask(water, *values)
    assert cause in run(main, REQUEST, status=2).stderr
    assert not REPLY.exists()


def test_extrapolation_warns_or_fails(run, water):
    water.positions[1] = 0, 0, 0.4
    ask(water)
    assert "outside the training data" in run(main, REQUEST).stderr and REPLY.exists()
    assert "outside the training data" in run(main, REQUEST, "--strict", status=2).stderr
    assert not REPLY.exists()


def test_the_adapters_import_nothing_slow(water, folder):
    ask(water)
    code = (
        "import sys; from pyccreact.adapters import gaussian, orca\n"
        "orca.main(sys.argv[1:], standalone_mode=False)\n"
        "print({'scipy', 'torch', 'ase.io', 'huggingface_hub', 'rdkit'} & sys.modules.keys())"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(pyccreact.__file__).parents[1])}
    command = [sys.executable, "-c", code, folder / REQUEST]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd="/")
    assert done.stdout.splitlines()[-1:] == ["set()"] and REPLY.exists(), done.stderr
