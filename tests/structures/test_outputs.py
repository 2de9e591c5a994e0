"""Gaussian's and ORCA's outputs, in the layouts that those programs print."""

import numpy as np
import pytest

from pyccreact.errors import FileFormatError

WATER = [("O", 0.0, 0.0, 0.0), ("H", 0.0, 0.0, 0.97), ("H", 0.94, 0.0, -0.24)]
DUMMY = ("X", 0.0, 1.0, 0.0)


def gaussian_job(echo, atoms=WATER, origin="Symbolic Z-matrix:", table="Input"):
    numbers = {"O": 8, "H": 1, "X": -1}
    rule = " " + "-" * 69
    rows = [
        f"{n:7d}{numbers[symbol]:11d}{'' if symbol == 'X' else 0:>12}{x:16.6f}{y:12.6f}{z:12.6f}"
        for n, (symbol, x, y, z) in enumerate(atoms, start=1)
    ]
    lines = [" Entering Gaussian System, Link 0=g16", f" {origin}", " Charge =  0 Multiplicity = 1"]
    lines += [*(f" {line}" for line in echo), " ", f"{table:>31} orientation:     ", rule]
    lines += [" Center     Atomic      Atomic", " Number     Number       Type", rule]
    return "\n".join([*lines, *rows, rule, " SCF Done:  E(RHF) =  -76.0", ""])


def orca_geometry(atoms=WATER, nuclei=((8, 15.999), (1, 1.008), (1, 1.008))):
    lines = ["-" * 33, "CARTESIAN COORDINATES (ANGSTROEM)", "-" * 33]
    lines += [f"  {symbol:3}{x:12.6f}{y:12.6f}{z:12.6f}" for symbol, x, y, z in atoms]
    lines += ["", "-" * 28, "CARTESIAN COORDINATES (A.U.)", "-" * 28, "  NO LB      ZA    FRAG"]
    for n, ((symbol, *_), (charge, mass)) in enumerate(zip(atoms, nuclei, strict=True)):
        lines.append(f"{n:4d} {symbol:3}{charge:9.4f}    0{mass:10.3f}    0.000000    0.0    0.0")
    return "\n".join([*lines, "", ""])


def test_gaussian_isotopes_last_for_their_job_and_its_continuation(read_text):
    z_matrix = ["O", "X    1    1.", "H(Iso=2)    1    R    2    90.", "H  1  R  2  90.  3  D"]
    z_matrix += ["      Variables:", " R     0.97", " D     104."]
    text = gaussian_job(z_matrix, [WATER[0], DUMMY, *WATER[1:]], table="Z-Matrix")
    restart = ["Redundant internal coordinates found in file.  (old form).", "O,0,0.,0.,0."]
    text += gaussian_job(restart, origin='Structure from the checkpoint file:  "a.chk"')
    text += gaussian_job(["O   0. 0. 0.", "H   0. 0. 0.97", "H   0.94 0. -0.24"])
    frames = read_text(text, "job.log")
    masses = [atoms.get_masses().round().tolist() for atoms in frames]
    assert masses == [[16, 2, 1], [16, 2, 1], [16, 1, 1]]
    np.testing.assert_allclose(frames[0].positions, frames[2].positions)


def test_gaussian_ghost_atoms_are_refused(read_text):
    with pytest.raises(FileFormatError, match="line 5: ghost"):
        read_text(gaussian_job(["O  0. 0. 0.", "H-Bq  0. 0. 0.97", "H  0.94 0. -0.24"]), "job.log")


@pytest.mark.parametrize("label", ["-", "XX"])
def test_orca_dummy_atoms_and_isotopes(read_text, label):
    atoms = [WATER[0], (label, *DUMMY[1:]), *WATER[1:]]
    text = "|  5> *xyz 0 1\n" + orca_geometry(atoms, [(8, 15.999), (0, 0), (1, 2.014), (1, 1.008)])
    (frame,) = read_text(text, "job.out")
    assert frame.get_masses().round(3).tolist() == [15.999, 2.014, 1.008]


def test_orca_ghost_atoms_are_refused(read_text):
    text = "|  5> *xyz 0 1\n" + orca_geometry(nuclei=[(8, 15.999), (0, 1.008), (1, 1.008)])
    with pytest.raises(FileFormatError, match="ghost"):
        read_text(text, "job.out")


def test_orca_without_an_scf_takes_the_state_from_its_input(read_text):
    frames = read_text("|  5> *xyz 1 2\n" + 3 * orca_geometry(), "job.out")
    assert [atoms.info["charge"] for atoms in frames] == [1, 1, 1]
    with pytest.raises(FileFormatError, match="no single charge"):
        read_text("|  5> *xyz 0 1\n| 12> * xyz 1 2\n" + 2 * orca_geometry(), "job.out")
