"""The importers, on made-up reactions of formaldehyde and HCN in the downloads' layouts."""

import io
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from ase import Atoms
from ase.units import Hartree

from dataset_builder.importers.reactions import Imported, cut_test_set
from dataset_builder.sampling.seeds import read_reactions
from pyccreact.structures.bonds import bond_graph, bond_list, distances
from pyccreact.training.differences import read_differences, read_table

POINTS = {  # with energies in hartree
    "r000000": (Atoms("CNH", [[0, 0, 0], [0, 0, 1.15], [0, 0, -1.07]]), -93.30),
    "ts000000": (Atoms("CNH", [[0, 0, 0], [0, 0, 1.19], [0, 1.15, 0.3]]), -93.22),
    "p000000": (Atoms("CNH", [[0, 0, 0], [0, 0, 1.17], [0, 0, 2.17]]), -93.28),
    "r000007": (Atoms("COHH", [[0, 0, 0], [0, 0, 1.2], [0, 0.9, -0.6], [0, -0.9, -0.6]]), -114.40),
    "ts000007": (Atoms("COHH", [[0, 0, 0], [0, 0, 1.2], [0, 0.3, -1.1], [0, 1.5, -0.7]]), -114.26),
    "p000007_0": (Atoms("HH", [[0, 0, 0], [0.74, 0, 0]]), -1.17),
    "p000007_1": (Atoms("OC", [[0, 0, 0], [1.13, 0, 0]]), -113.22),
}
HCN, HNC = "[C:1](#[N:2])[H:3]", "[C-:1]#[N+:2][H:3]"
TABLE = f"""idx,rsmi,psmi,dE0,dHrxn298,rmg_family
0,{HCN},{HNC},47.0,12.0,
7,[C:1](=[O:2])([H:3])[H:4],[H:3][H:4].[O+:2]#[C-:1],82.0,1.0,Some_Family
"""


def molpro(atoms, energy):
    rows = "\n".join(f" {a.symbol} {a.x:14.8f} {a.y:14.8f} {a.z:14.8f}" for a in atoms)
    return (
        f" ***,name\n geometry={{angstrom;\n{rows}}}\n\n basis=cc-pvdz-f12\n"
        f" !CCSD(T)-F12a total energy  {energy:.12f}\n !CCSD(T)-F12b total energy  {energy + 1}\n"
    )


def download(table=TABLE, **changed):
    logs = {name: molpro(*point) for name, point in POINTS.items()} | changed
    with tarfile.open("logs.tar.gz", "w:gz") as archive:
        for name, text in (logs | {"._r000000": "a resource fork"}).items():
            member = tarfile.TarInfo(f"qm_logs/rxn{name.lstrip('._rtsp')[:6]}/{name}.log")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    Path("table.csv").write_text(table)


def test_rdb7(run):
    download()
    assert run("import rdb7 logs.tar.gz table.csv --out a.csv --json")["written"] == {"a.csv": 2}
    np.testing.assert_allclose(read_differences("a.csv").references / Hartree, [0.08, 0.14], 1e-5)
    _, split = read_reactions(Path("a.csv"))
    np.testing.assert_allclose(split.saddle, POINTS["ts000007"][0].positions)
    assert bond_list(bond_graph(split.numbers, split.product)) == ((0, 1), (2, 3))
    lengths = distances(split.product)
    assert (lengths[0, 1], lengths[2, 3]) == pytest.approx((1.13, 0.74))
    assert lengths[0, 2] < lengths[1, 2]  # the carbon still faces the hydrogens
    row = read_table(Path("a.csv"))[1]
    assert (row["id"], row["reactant"], row["n_products"]) == ("rxn000007", "C=O", "2")
    assert float(row["reaction_energy_eV"]) == pytest.approx(0.01 * Hartree, abs=1e-5)
    assert float(row["barrier_with_zpe_eV"]) == pytest.approx(3.5559, abs=1e-4)

    with tarfile.open("logs.tar.gz") as archive:
        for member in archive:
            Path("unpacked", member.name).parent.mkdir(parents=True, exist_ok=True)
            Path("unpacked", member.name).write_bytes(archive.extractfile(member).read())
    run("import rdb7 unpacked table.csv --out b.csv")
    assert Path("b.xyz").read_text() == Path("a.xyz").read_text()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"p000007_1": " geometry={angstrom;"}, "p000007_1.log is missing, or has no"),
        ({"p000007_1": molpro(POINTS["p000007_1"][0][::-1], -113.22)}, "order of its SMILES"),
        ({"r000007": molpro(POINTS["r000007"][0][::-1], -114.4)}, "other atoms"),
        ({"table": TABLE.replace("82.0", "20.0")}, "not the table's"),
        ({"table": TABLE.replace("[H:3][H:4].", "[H:3][H:5].")}, "do not number the atoms"),
    ],
)
def test_a_bad_reaction_is_left_out_and_named(changes, reason, run):
    download(**changes)
    result = run("import rdb7 logs.tar.gz table.csv --out a.csv --json")
    assert result["written"] == {"a.csv": 1}
    assert reason in result["skipped"]["rxn000007"]


def test_bad_downloads_and_outputs(run):
    download()
    Path("cut.tar.gz").write_bytes(Path("logs.tar.gz").read_bytes()[:200])
    Path("other.csv").write_text("idx,smiles\n0,C\n")
    Path("taken.xyz").write_text("mine")
    cases = {
        "rdb7 cut.tar.gz table.csv --out a.csv": "not a whole tar archive",
        "rdb7 logs.tar.gz absent.csv --out a.csv": "cannot read absent.csv",
        "rdb7 logs.tar.gz other.csv --out a.csv": "row 2: no rsmi",
        "rdb7 logs.tar.gz table.csv --out table.csv --force": "is an input",
        "rdb7 logs.tar.gz table.csv --out taken.csv": "taken.xyz exists",
        "rdb7 logs.tar.gz table.csv --out a.csv --test-share 1e-9": "leaves one side",
        "transition1x table.csv --out a.csv": "Transition1x's HDF5",
    }
    for line, message in cases.items():
        assert message in run(f"import {line}", 2)
    assert not Path("a.csv").exists()


def test_transition1x(run):
    broken = Atoms("COHH", [[0, 0, 0], [0, 0, 1.13], [0, 0, -4], [0, 0, 5]]), -114.0
    reactions = {
        "train/CHN/rxn0003": [POINTS[f"{role}000000"] for role in ("r", "ts", "p")],
        "data/CHN/rxn0003": [POINTS[f"{role}000000"] for role in ("r", "ts", "p")],
        "test/CH2O/rxn0012": [POINTS["r000007"], POINTS["ts000007"], broken],
        "test/CH2O/rxn0013": [POINTS["r000007"]],
    }
    with h5py.File("t1x.h5", "w") as file:
        for name, points in reactions.items():
            roles = ("reactant", "transition_state", "product")
            for role, (atoms, energy) in zip(roles, points, strict=False):
                file[f"{name}/{role}/atomic_numbers"] = atoms.numbers.astype("i4")
                file[f"{name}/{role}/positions"] = atoms.positions[None]
                file[f"{name}/{role}/wB97x_6-31G(d).energy"] = [energy * Hartree]
    assert "left out rxn0013" in run("import transition1x t1x.h5 --out a.csv")
    np.testing.assert_allclose(read_differences("a.csv").references / Hartree, [0.08, 0.14], 1e-5)
    np.testing.assert_allclose(read_reactions(Path("a.csv"))[1].product, broken[0].positions)
    first, second = read_table(Path("a.csv"))
    assert (first["reactant"], first["rsmi"], first["psmi"]) == ("C#N", HCN, HNC)
    assert (second["reactant"], second["n_products"]) == ("C=O", "3")
    result = run("import transition1x t1x.h5 --split train --out b.csv --json")
    assert result == {"written": {"b.csv": 1}, "reverses": 0, "skipped": {}}


def test_a_test_set_shares_no_reactant_and_no_reverse():
    chains = ["C" * length for length in range(1, 21)]
    points = (POINTS["r000000"][0],) * 3
    reactions = [
        Imported(key="0", points=points, energies=(0, 1, 0), rsmi=first, psmi=second)
        for first in chains
        for second in chains[:5]
    ]
    train, test = ({(r.rsmi, r.psmi) for r in side} for side in cut_test_set(reactions, 0.4))
    assert train and test and len(train) + len(test) < len(reactions)
    assert not {first for first, _ in train} & {first for first, _ in test}
    assert not train & {pair[::-1] for pair in test}
