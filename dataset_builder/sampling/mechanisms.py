"""Textbook mechanisms, as patterns of atoms with the bonds that they make and break."""

from dataclasses import dataclass

LOST = 9  # the label of a hydrogen atom that is taken away, to leave a radical


@dataclass(frozen=True)
class Mechanism:
    """A dot in `smarts` parts molecules. A bond is the two digits that label its atoms there."""

    smarts: str
    made: str = ""
    broken: str = ""
    share: float = 1.0


_DONOR = "[N,O;+0:{}][#1:{}]"


def _relay(size: int) -> Mechanism:
    """A ring of donors, each of which hands a proton to the next."""
    donors = [(2 * n + 1, 2 * n + 2) for n in range(size)]
    return Mechanism(
        ".".join(_DONOR.format(*donor) for donor in donors),
        " ".join(f"{proton}{(proton + 1) % (2 * size)}" for _, proton in donors),
        " ".join(f"{atom}{proton}" for atom, proton in donors),
        share=0.6,
    )


CLOSED_SHELL = (
    Mechanism("*", share=6),  # no reaction: conformers
    Mechanism("a", share=2),
    # Cycloadditions
    Mechanism("[*:1]=[#6,#7]-[#6,#7]=[*:2].[#6,#7:3]=,#[*:4]", "13 24", share=3),
    Mechanism("[c:1]1cc[c:2][o,n]1.[#6:3]=,#[#6,#7:4]", "13 24"),
    Mechanism("[*-:1]~[#7+,#8+]=,#[*:2].[#6:3]=,#[#6,#7:4]", "13 24", share=2),
    Mechanism("[#6:1]=[*:2].[#6:3]=[*:4]", "13 24", share=0.5),
    Mechanism("[#6:1]=[#6]-[*:2][#1:3].[*:4]=,#[*:5]", "14 35", "23"),
    # Cycloreversions and retro-ene reactions
    Mechanism("[A:1]1-[A:2]~[A]~[A:3]-[A:4]1", "", "12 34", share=1.5),
    Mechanism("[*:1]1-[*:2]~[*]~[*:3]-[*:4]~1", "", "12 34"),
    Mechanism("[*:1]1-[*:2]-[*]=[*]-[*:3]-[*:4]~1", "", "12 34", share=1.5),
    Mechanism("[*:1]=,#[*]-[*:2]-[*:3]-[*:4][#1:5]", "15", "23 45"),
    # Sigmatropic and electrocyclic reactions
    Mechanism("[*:1]=[*]-[*:2]-[*:3]-[*]=[*:4]", "14", "23", share=1.5),
    Mechanism("[*:1]=[*]-[*]=[*]-[*:2][#1:3]", "13", "23"),
    Mechanism("[*:1]=[*]-[*]=[*:2]", "12", share=0.5),
    Mechanism("[*:1]=[*]-[*]=[*]-[*]=[*:2]", "12", share=0.5),
    Mechanism("[A:1]1-[A:2]-[*]=,:[*]1", "", "12", share=0.5),
    Mechanism("[A:1]1-[A:2]-[*]=[*]-[*]=[*]1", "", "12", share=0.5),
    Mechanism("[*:1]-@[*:2]", "", "12"),
    # Additions and proton transfers, alone and through a second donor
    Mechanism(f"{_DONOR.format(1, 2)}.[#6:3]=,#[*:4]", "13 24", "12"),
    Mechanism(f"{_DONOR.format(1, 2)}.[#6:3]=,#[N,O:4].[OH2:5][#1:6]", "13 25 46", "12 56"),
    Mechanism("[#1:1][*:2]-[*]=[N,O:3]", "13", "12", share=0.5),
    Mechanism(f"[#1:1][*:2]-[*]=[N,O:3].{_DONOR.format(4, 5)}", "14 35", "12 45", share=1.5),
    *map(_relay, (2, 3, 4)),
)

_RADICAL = f"[#1:{LOST}][*:1]"
OPEN_SHELL = (
    Mechanism("*", share=1.5),  # no reaction: what the radicals come from
    Mechanism(_RADICAL, share=1.5),
    Mechanism(f"{_RADICAL}.[#1:2][*:3]", "12", "23", share=6),  # abstraction
    Mechanism(f"{_RADICAL}.[*:2]=,#[*]", "12", share=4),  # addition
    Mechanism(f"{_RADICAL}-[*:2]-[*:3]", "", "23", share=1.5),  # β-scission
    Mechanism(f"{_RADICAL}~*~*=,#[*:2]", "12", share=0.3),  # ring closure
    *(Mechanism(f"{_RADICAL}{'~*' * n}~[*:3][#1:2]", "12", "23", share=0.4) for n in range(4)),
)
