"""The settings of a pretraining run."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from dataset_builder.campaign.recipe import Quota
from pyccreact.training.settings import Settings

RECIPES = Path(__file__).parents[1] / "recipes"
STREAMS = """
    static dynamic validation correction light apart walls calm sampled wide steered hot refinement
""".split()


@dataclass(frozen=True, kw_only=True)
class Correction:
    ridge: float
    zero_force: float
    zero_force_calm: float
    typical_shards: int
    anchor_energy: float
    anchor_force: float
    lone_hydrogen: float
    apart: float
    bridge_energy: float = 0.0
    bridge_force: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Mix:
    shards: int
    shares: dict[str, float]
    snapshots: tuple[int, ...] = ()  # steps of dynamics after which geometries are kept
    bands: int = 0  # in each shard


@dataclass(frozen=True, kw_only=True)
class Steered:
    shards: int
    shard_size: int
    max_heavy: int
    snapshots: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Bridge:
    functional: str
    basis: str
    shards: int
    teacher_shards: int
    sample: tuple[Quota, ...]
    steered: Steered
    delta: Settings


@dataclass(frozen=True, kw_only=True)
class Training:
    scout_shards: int
    members: int
    scout: Settings
    trunk: Settings
    branches: Settings


@dataclass(frozen=True, kw_only=True)
class Refining:
    correction: Correction
    static_shards: int
    doubtful_share: float
    apart: int
    bridge_copies: int
    label_copies: int
    wall_copies: int
    n_trunks: int
    trunks: Settings
    branches: Settings
    dicarbon: int
    finish: Settings


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int
    validation_share: float
    shard_size: int
    anchor_copies: int
    apart: int
    correction: Correction
    static: Mix
    light: Mix
    walls: Mix
    calm: Mix
    dynamic: Mix
    hot: Mix
    wide: Steered
    bridge: Bridge
    training: Training
    refinement: Refining

    @classmethod
    def read(cls, path: Path) -> Self:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        training, refinement = table["training"], table["refinement"]
        stages = [(training, stage) for stage in ("scout", "trunk", "branches")]
        stages += [(refinement, "trunks"), (refinement, "branches"), (table["bridge"], "delta")]
        stages += [(refinement, "finish")]
        for offset, (section, stage) in enumerate(stages):
            section[stage] = Settings(seed=table["seed"] + offset, **section[stage])
        refinement["correction"] = Correction(**table["correction"] | refinement["correction"])
        table["correction"] = Correction(**table["correction"])
        for kind in ("static", "light", "walls", "calm", "dynamic", "hot"):
            table[kind] = Mix(**table[kind])
        table["wide"], bridge = Steered(**table["wide"]), table["bridge"]
        bridge["sample"] = tuple(Quota(**quota) for quota in bridge["sample"])
        bridge["steered"] = Steered(**bridge["steered"])
        table["bridge"] = Bridge(**bridge)
        table["training"] = Training(**training)
        table["refinement"] = Refining(**refinement)
        return cls(**table)

    def rng(self, stream: str, index: int = 0) -> Generator:
        """Each shard has its own random numbers, so shards can be made in any order."""
        return np.random.default_rng([self.seed, STREAMS.index(stream), index])
