"""The test plays Gaussian: it writes the request, and reads the reply in Fortran's columns."""

from pathlib import Path

import numpy as np
import pytest
from ase.units import Bohr, Hartree

from pyccreact.adapters.gaussian import main

ARGUMENTS = ["R", *(f"Gau-1.{end}" for end in ("EIn", "EOu", "EMs", "EFC", "EUF"))]
REQUEST, REPLY, MESSAGES = map(Path, ARGUMENTS[1:4])


def ask(atoms, derivatives, charge=0, multiplicity=1):
    lines = [f"{len(atoms):10d}{derivatives:10d}{charge:10d}{multiplicity:10d}"]
    for number, position in zip(atoms.numbers, atoms.positions / Bohr, strict=True):
        lines.append(f"{number:10d}" + "".join(f"{value:20.12f}" for value in (*position, 0)))
    REQUEST.write_text("\n".join([*lines, "Connectivity", " 1 2 1.0 3 1.0", " 2", " 3", "", ""]))


def reply():
    lines = REPLY.read_text().replace("D", "E").splitlines()
    assert [len(line) for line in lines] == [80] + [60] * (len(lines) - 1)
    return [float(line[at : at + 20]) for line in lines for at in range(0, len(line), 20)]


@pytest.mark.parametrize(("derivatives", "count"), [(0, 4), (1, 13), (2, 13 + 6 + 27 + 45)])
def test_each_order_of_derivative(run, water, model, derivatives, count):
    ask(water, derivatives)
    run(main, *ARGUMENTS)
    prediction, hessian = model.predict(water), model.hessian(water) * Bohr**2 / Hartree
    expected = [prediction.energy / Hartree, 0, 0, 0, *(-prediction.forces * Bohr / Hartree).flat]
    expected += [0] * 33 + [hessian[i, j] for i in range(9) for j in range(i + 1)]
    np.testing.assert_allclose(reply(), expected[:count], rtol=1e-7, atol=1e-9)
    assert "uncertainty" in MESSAGES.read_text()


def test_the_hessian_is_the_derivative_of_the_gradient(run, water):
    replies = []
    for _ in range(3):
        ask(water, 2)
        run(main, "--threads", "1", *ARGUMENTS[:3])
        replies.append(np.array(reply()))
        water.positions[2, 2] += 1e-3 * Bohr
    np.testing.assert_allclose((replies[2] - replies[0])[4:13] / 2e-3, replies[1][-9:], atol=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("         0         1\n", "        -1         2\n", "charge of -1"),
        ("         0         1\n", "         0         3\n", "multiplicity 3"),
        ("\n         8", "\n        16", "element S"),
        ("\n         8", "\n         0", "line 2: point charges"),
        ("         3         1", "         4         1", "line 5"),
        ("         3         1", "         3         3", "order 3"),
    ],
)
def test_a_refusal_reaches_the_log_and_leaves_no_stale_reply(run, water, old, new, cause):
    ask(water, 1)
    run(main, *ARGUMENTS)
    REQUEST.write_text(REQUEST.read_text().replace(old, new))
    assert cause in run(main, *ARGUMENTS, status=2).stderr
    assert cause in MESSAGES.read_text() and not REPLY.exists()


def test_extrapolation_reaches_the_log(run, water):
    water.positions[1] = 0, 0, 0.4
    ask(water, 1)
    run(main, *ARGUMENTS)
    assert "WARNING" in MESSAGES.read_text()


def test_the_request_is_never_overwritten(run, water):
    ask(water, 1)
    assert "is an input" in run(main, "R", str(REQUEST), str(REQUEST), status=2).stderr
    assert REQUEST.exists()
