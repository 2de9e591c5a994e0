"""The settings of a pretraining run."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from pyccreact.training.settings import Settings

RECIPES = Path(__file__).parents[1] / "recipes"
STREAMS = ("static", "dynamic", "validation", "correction", "light", "apart", "walls", "calm")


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


@dataclass(frozen=True, kw_only=True)
class Mix:
    shards: int
    shares: dict[str, float]
    snapshots: tuple[int, ...] = ()  # steps of dynamics after which geometries are kept
    bands: int = 0  # in each shard


@dataclass(frozen=True, kw_only=True)
class Training:
    scout_shards: int
    members: int
    scout: Settings
    trunk: Settings
    branches: Settings
    label_share: float
    fine_tuning: Settings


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
    training: Training

    @classmethod
    def read(cls, path: Path) -> Self:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        training = table["training"]
        for offset, stage in enumerate(("scout", "trunk", "branches", "fine_tuning")):
            training[stage] = Settings(seed=table["seed"] + offset, **training[stage])
        table["correction"] = Correction(**table["correction"])
        table |= {
            kind: Mix(**table[kind]) for kind in ("static", "light", "walls", "calm", "dynamic")
        }
        table["training"] = Training(**training)
        return cls(**table)

    def rng(self, stream: str, index: int = 0) -> Generator:
        """Each shard has its own random numbers, so shards can be made in any order."""
        return np.random.default_rng([self.seed, STREAMS.index(stream), index])
