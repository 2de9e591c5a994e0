"""From a recipe's file to a checked recipe, with its seeds and its given structures."""

import json
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from dataset_builder.campaign.recipe import Quota, Recipe, Seeds
from dataset_builder.sampling import pool
from dataset_builder.sampling.pool import Pool, Seed, Size
from dataset_builder.sampling.samplers import seeds_for
from dataset_builder.sampling.soundness import is_sound
from dataset_builder.sampling.structure import Structure
from pyccreact.errors import InputError
from pyccreact.potential.loading import model_folder
from pyccreact.potential.weights import read_weights
from pyccreact.structures import read, validate

T = TypeVar("T")
RECIPES = Path(__file__).parents[1] / "recipes"
MAX_BYTES = 20_000_000


class RecipeError(InputError):
    """A recipe has a mistake. The message names the key."""


@dataclass(frozen=True)
class Plan:
    """A recipe with all that it refers to. `given` is by stage name."""

    recipe: Recipe
    text: str
    pool: Pool
    given: Mapping[str, list[Structure]]


def size_of(quota: Quota) -> Size:
    return Size(quota.min_heavy, quota.max_heavy, quota.max_atoms)


def seeds_of(quota: Quota, seeds: Pool) -> list[Seed]:
    return seeds_for("string" if quota.grow else quota.sampler, seeds, size_of(quota))


def read_recipe(source: str | os.PathLike[str]) -> tuple[Recipe, str]:
    """A shipped recipe by name, or a TOML file; and its text."""
    shipped = {name: RECIPES / f"{name}.toml" for name in ("paper", "release", "tiny")}
    path = shipped.get(str(source)) or Path(source)
    if not path.is_file():
        raise RecipeError(f"there is no recipe {source}: give a file, or {', '.join(shipped)}")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RecipeError(f"{path} is too large for a recipe")
        text = path.read_text(encoding="utf-8-sig")
        # Only in JSON does strict validation take lists for tuples, and tables for dataclasses.
        document = json.dumps(tomllib.loads(text), default=str)
        return Recipe.model_validate_json(document, context={"folder": path.resolve().parent}), text
    except UnicodeError:
        raise RecipeError(f"cannot read the recipe {path}: save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise RecipeError(f"cannot read the recipe {path}: {error}") from None
    except ValidationError as error:
        raise RecipeError(f"{path}: " + "; ".join(map(_in_words, error.errors()))) from None


def read_plan(source: str | os.PathLike[str]) -> Plan:
    """Read a recipe and every file that it names, so that no mistake waits until work has begun."""
    recipe, text = read_recipe(source)
    seeds, given = _pool(recipe.seeds), {}
    for name, ensemble in (("explorer", recipe.explorer), ("final", recipe.final)):
        if ensemble and ensemble.start:
            _each(
                f"{name}.start", lambda start: read_weights(model_folder(start)), [ensemble.start]
            )
    for index, stage in enumerate(recipe.stage):
        files = _each(f"stage[{index}].given", _given, stage.given)
        given[stage.name] = [structure for file in files for structure in file]
        for place, quota in enumerate(stage.sample):
            if quota.sampler != "pairs" and not seeds_of(quota, seeds):
                raise RecipeError(
                    f"stage[{index}].sample[{place}]: no seed of this size suits {quota.sampler}"
                )
    return Plan(recipe, text, seeds, given)


def _in_words(error: Any) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"unknown key {key[1:]}"
    message = error["msg"].removeprefix("Value error, ").replace("Field required", "missing")
    if error["type"] not in ("value_error", "missing"):
        message += f", not {error['input']!r:.60}"
    return f"{key[1:]}: {message}" if key else str(message)


def _each(key: str, reader: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    try:
        return [reader(item) for item in items]
    except InputError as error:
        raise RecipeError(f"{key}: {error}") from None


def _pool(seeds: Seeds) -> Pool:
    found = _each("seeds.smiles", pool.smiles_seed, dict.fromkeys(seeds.smiles))
    for file in _each("seeds.reaction_files", pool.file_seeds, seeds.reaction_files):
        found += file
    if seeds.qm9_stride:
        found += pool.qm9_seeds(seeds.qm9_stride)
    unwanted = _each("seeds.exclude", pool.smiles_seed, seeds.exclude)
    names = {pool.species(seed.molecule) for seed in unwanted}
    return Pool(
        [seed for seed in found if seed.product is None],
        [seed for seed in found if seed.product is not None],
        _each("seeds.radicals", pool.smiles_seed, seeds.radicals),
    ).without(names.union(*_each("seeds.test_sets", pool.reactants_in, seeds.test_sets)))


def _given(path: Path) -> list[Structure]:
    structures = []
    for index, atoms in enumerate(read(path)):
        validate(atoms, name=f"frame {index} of {path}")
        numbers, positions = atoms.numbers, atoms.positions
        if not is_sound((numbers, positions)):
            raise InputError(f"frame {index} of {path} has a clash, or a spin-forbidden fragment")
        origin = str(atoms.info.get("smiles", f"{path.stem}:{index}"))
        structures += [
            Structure(numbers=numbers, positions=positions, sampler="given", origin=origin)
        ]
    return structures
