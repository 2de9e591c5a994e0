"""The composite's three bases, and the record that finishing one of them leaves."""

from dataclasses import dataclass

from dataset_builder.qm.results import Reference, Term
from pyccreact.arrays import Floats


@dataclass(frozen=True)
class Stage:
    """A basis and the methods run in it. Its terms are named `<method>_<name>`."""

    name: str
    methods: tuple[str, ...]

    @property
    def basis(self) -> str:
        return f"cc-pv{self.name}"

    @property
    def mean_field_fitting(self) -> str:
        return f"{self.basis}-jkfit"

    @property
    def correlation_fitting(self) -> str:
        return f"{self.basis}-ri"


STAGES = (Stage("dz", ("ccsd", "ccsd_t")), Stage("tz", ("mp2", "ccsd")), Stage("qz", ("mp2",)))
SIGNS = {"ccsd_t_dz": 1, "ccsd_tz": 1, "ccsd_dz": -1, "mp2_qz": 1, "mp2_tz": -1}


@dataclass(frozen=True)
class Branch:
    """The terms on one reference, with its occupied orbitals (n, k) per spin for the next basis."""

    terms: dict[str, Term]
    reference: Reference
    t1_diagnostic: float | None
    occupied: list[Floats]


@dataclass(frozen=True, kw_only=True)
class Record:
    """One finished basis. `restricted` is there only if it differs from `stable` and is wanted."""

    stable: Branch
    restricted: Branch | None
    restricted_failure: str | None
    timings: dict[str, float]
    iterations: dict[str, int]
    retries: list[str]
