"""The samplers by name, and the seeds that each one draws."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from dataset_builder.sampling import distortions, paths, radicals
from dataset_builder.sampling.bench import Bench, Group
from dataset_builder.sampling.pool import Pool, Seed, Size
from dataset_builder.sampling.soundness import is_sound
from pyccreact.errors import StructureError

_FROM_SEEDS: dict[str, Callable[[Bench, Seed], Iterator[Group]]] = {
    "stationary": paths.stationary,
    "dimer": paths.dimer,
    "neb": paths.neb,
    "string": paths.string,
    "bonds": distortions.bonds,
    "thermal": distortions.thermal,
    "radical": radicals.radical,
}


def seeds_for(sampler: str, pool: Pool, size: Size) -> list[Seed]:
    """The seeds from which a sampler can make structures of this size."""
    if sampler == "radical":
        hosts = [seed for seed in pool.molecules if len(seed.numbers) > 1]
        guests = [np.empty(0, np.int64), *(guest.numbers for guest in pool.radicals)]
        return [
            h for h in hosts if any(size.allows(np.concatenate([h.numbers, z])) for z in guests)
        ]
    if sampler in ("dimer", "neb"):
        seeds = pool.reactions
    else:
        seeds = [*pool.molecules, *(pool.reactions if sampler == "stationary" else ())]
    least = 2 if sampler == "stationary" else 3  # diatomics are left to `pairs`
    return [seed for seed in seeds if len(seed.numbers) >= least and size.allows(seed.numbers)]


def sample(bench: Bench, seeds: list[Seed], wanted: int) -> list[Group]:
    """Up to `wanted` sound groups, from one attempt on each seed in turn; or all of `pairs`."""
    if bench.sampler == "pairs":
        return [group for group in distortions.pairs(bench) if _usable(bench, group)]
    groups = (group for seed in seeds for group in _attempt(bench, seed))
    return list(islice((group for group in groups if _usable(bench, group)), wanted))


def _attempt(bench: Bench, seed: Seed) -> Iterator[Group]:
    # A half-trained model may wreck a geometry, and that ends only this attempt.
    with suppress(StructureError, np.linalg.LinAlgError):
        for start in paths.grown_reactions(bench, seed) if bench.grow else [seed]:
            yield from _FROM_SEEDS[bench.sampler](bench, start)


def _usable(bench: Bench, group: Group) -> bool:
    main = group[-1]
    if len(main.numbers) < 3 and bench.sampler not in ("pairs", "stationary"):
        return False
    return bench.size.allows(main.numbers) and all(
        is_sound((s.numbers, s.positions)) for s in group
    )
