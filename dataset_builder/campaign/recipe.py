"""A campaign's recipe, as its TOML file spells it. docs/campaigns.md explains each key."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from pyccreact.potential.config import NetworkConfig
from pyccreact.potential.loading import SHIPPED
from pyccreact.training.settings import Settings

Level: TypeAlias = Literal["uccsdt", "wb97x", "pbe0", "b3lyp"]
Sampler: TypeAlias = Literal[
    "pairs", "stationary", "dimer", "neb", "string", "bonds", "radical", "thermal"
]


def _beside_recipe(path: Path, info: ValidationInfo) -> Path:
    assert info.context is not None
    found: Path = info.context["folder"] / path.expanduser()
    if not found.exists():
        raise ValueError(f"there is no file {found}")
    return found


def _model(source: str, info: ValidationInfo) -> str:
    named = source in SHIPPED or source.startswith("hf:")
    return source if named else str(_beside_recipe(Path(source), info))


File = Annotated[Path, AfterValidator(_beside_recipe)]
ModelSource = Annotated[str, AfterValidator(_model)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
Count = Annotated[int, Field(ge=1, le=10_000_000)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


class Seeds(Table):
    smiles: tuple[str, ...] = ()
    radicals: tuple[str, ...] = ("[H]", "[OH]", "[CH3]", "[NH2]")
    reaction_files: tuple[File, ...] = ()
    qm9_stride: Count | None = None
    test_sets: tuple[File, ...] = ()
    exclude: tuple[str, ...] = ()


class Quota(Table):
    """What one sampler may add in each round."""

    sampler: Sampler
    count: Count
    min_heavy: int = Field(default=0, ge=0)
    max_heavy: int = Field(default=9, ge=0)
    max_atoms: int = Field(default=16, ge=1, le=100)
    steps: int = Field(default=20, ge=1, le=1000)
    grow: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_heavy > min(self.max_heavy, self.max_atoms):
            raise ValueError("min_heavy is above max_heavy or max_atoms")
        if self.grow and self.sampler not in ("stationary", "dimer", "neb"):
            raise ValueError("grow belongs to the samplers stationary, dimer and neb")
        return self

    @property
    def needs_model(self) -> bool:
        return self.grow or self.sampler in ("stationary", "dimer", "string")


class Selection(Table):
    spread: Literal["energy", "forces"] = "energy"
    threshold: float = Field(default=0.0, ge=0)
    cost_exponent: float = Field(default=1.0, ge=0, le=4)
    candidates: int = Field(default=5, ge=1, le=1000)


class Stage(Table):
    name: Name
    level: Level
    rounds: int = Field(default=1, ge=1, le=10_000)
    sample: tuple[Quota, ...] = ()
    selection: Selection = Selection()
    core_hours: Positive | None = None
    given: tuple[File, ...] = ()
    compare: tuple[Level, ...] = ()
    compare_share: Share = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.sample or self.given or self.compare):
            raise ValueError("a stage needs sample, given or compare")
        for index, quota in enumerate(self.sample):
            for other in self.sample[:index]:
                apart = other.max_heavy < quota.min_heavy or quota.max_heavy < other.min_heavy
                if other.sampler == quota.sampler and not apart:
                    raise ValueError(f"two quotas of {quota.sampler} share a count of heavy atoms")
        return self


class Ensemble(Table):
    start: ModelSource | None = None
    network: NetworkConfig | None = None
    members: int = Field(default=4, ge=2, le=64)
    pretraining: Settings = Settings()
    fine_tuning: Settings = Settings(steps=500, rate=3e-4)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.start and self.network:
            raise ValueError("give start or network: a start model keeps its own architecture")
        return self


class JobClass(Table):
    """One kind of batch job. A task goes to the first class whose memory is enough."""

    memory_gb: Positive
    workers: Count = 1
    max_jobs: Count = 1
    queue: str | None = None
    options: str = ""


class Cluster(Table):
    scheduler: Literal["local", "slurm", "pbs"]
    classes: tuple[JobClass, ...] = Field(min_length=1)
    address: str = "127.0.0.1"
    account: str | None = None
    wall_minutes: Count = 240
    drain_minutes: float = Field(default=30.0, ge=0)
    worker_init: str = ""
    heartbeat_seconds: Count = 30

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.drain_minutes >= self.wall_minutes:
            raise ValueError("drain_minutes must be less than wall_minutes")
        return self


class Execution(Table):
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    memory_gb: Positive | None = None
    patience: Positive = 30.0
    overlap: Share = 0.15
    training_device: str = Field(default="cpu", pattern=r"^(cpu|cuda(:\d+)?)$")
    parsl: Cluster | None = None


class Recipe(Table):
    format_version: Literal[1] = 1
    name: Name
    random_seed: int = Field(default=0, ge=0)
    seeds: Seeds = Seeds()
    explorer: Ensemble = Ensemble()
    stage: tuple[Stage, ...] = Field(min_length=1)
    final: Ensemble | None = None
    execution: Execution = Execution()

    @property
    def levels(self) -> list[Level]:
        """The stages' levels of theory, in the order in which a model learns them."""
        return list(dict.fromkeys(stage.level for stage in self.stage))

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [stage.name for stage in self.stage]
        if len(set(names)) < len(names):
            raise ValueError(f"two stages are named {max(names, key=names.count)!r}")
        places = [self.levels.index(stage.level) for stage in self.stage]
        if places != sorted(places):
            raise ValueError("the stages of one level must follow one another")
        early = [q.sampler for q in self.stage[0].sample if q.needs_model]
        if early and not self.explorer.start:
            raise ValueError(
                f"the sampler {early[0]} needs a model: put it in a later stage, or give "
                "explorer.start"
            )
        return self
