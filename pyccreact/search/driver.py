"""Searches as generators, so that any number of them share each batched call.

A search yields the queries that it needs answered, receives the answers, and in the end returns
its result. Searches call one another with `yield from`.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from pyccreact.arrays import Floats, Ints
from pyccreact.search.surface import Point, Surface

T = TypeVar("T")
_WIDTH = 64  # searches under way at once, which bounds the memory


@dataclass(frozen=True, eq=False)
class Query:
    """A request for the Point at one geometry, or for the Hessian there."""

    numbers: Ints
    positions: Floats
    rough: bool
    hessian: bool = False


Search: TypeAlias = Generator[list[Query], list[Any], T]


def points_at(
    numbers: Ints, geometries: Iterable[Floats], *, rough: bool = False
) -> Search[list[Point]]:
    """Evaluate several geometries of one molecule in one call."""
    return (yield [Query(numbers, positions, rough) for positions in geometries])


def point_at(numbers: Ints, positions: Floats, *, rough: bool = False) -> Search[Point]:
    """Evaluate one geometry."""
    return (yield from points_at(numbers, [positions], rough=rough))[0]


def hessian_at(point: Point, *, rough: bool = False) -> Search[Floats]:
    """The Cartesian Hessian (3N, 3N) at a point."""
    answers: list[Floats] = yield [Query(point.numbers, point.positions, rough, hessian=True)]
    return answers[0]


def together(searches: Sequence[Search[T]]) -> Search[list[T]]:
    """One search that advances these in step, a few dozen at a time; their results in order."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = {}
    waiting = iter(range(len(searches)))
    while len(results) < len(searches):
        answers |= dict.fromkeys(islice(waiting, _WIDTH - len(answers)))
        asked: dict[int, list[Query]] = {}
        for index, answer in answers.items():
            try:
                asked[index] = searches[index].send(answer)
            except StopIteration as finished:
                results[index] = finished.value
        batch = [query for queries in asked.values() for query in queries]
        replies = iter((yield batch) if batch else ())
        answers = {index: list(islice(replies, len(queries))) for index, queries in asked.items()}
    return [results[index] for index in range(len(searches))]


def run(search: Search[T], surface: Surface) -> T:
    """Carry a search to its end."""
    answers: Any = None
    while True:
        try:
            queries = search.send(answers)
        except StopIteration as finished:
            result: T = finished.value
            return result
        answers = _answer(queries, surface)


def _answer(queries: list[Query], surface: Surface) -> list[Any]:
    batches = {}
    for rough in (False, True):
        if batch := [q for q in queries if q.rough == rough and not q.hessian]:
            numbers, positions = [q.numbers for q in batch], [q.positions for q in batch]
            batches[rough] = iter(surface.points(numbers, positions, rough=rough))
    return [
        surface.hessian(q.numbers, q.positions, rough=q.rough)
        if q.hessian
        else next(batches[q.rough])
        for q in queries
    ]
