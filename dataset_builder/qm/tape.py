"""Reverse-mode differentiation of tensor contractions.

The coupled-cluster equations are written once, forwards. Their transposes, which are the Λ
equations and the densities, come from walking that record backwards at the converged amplitudes.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import prod
from typing import Any, TypeAlias

import numpy as np

from pyccreact.arrays import Floats

Pullback: TypeAlias = Callable[[Floats], Floats]


class _Node:
    """A step of the record. It holds no value, so arrays live only if a pullback needs them."""

    def __init__(self, parents: Sequence[tuple["_Node", Pullback]]) -> None:
        self.parents = parents


class Tensor:
    """An array that remembers how it was made. Neither values nor adjoints are ever modified."""

    def __init__(self, value: Floats, *parents: tuple["Tensor", Pullback]) -> None:
        self.value = value
        self.node: _Node = _Node([(parent.node, pullback) for parent, pullback in parents])

    def __add__(self, other: "Tensor") -> "Tensor":
        return Tensor(np.add(self.value, other.value, order="C"), (self, _same), (other, _same))

    def __sub__(self, other: "Tensor") -> "Tensor":
        difference = np.subtract(self.value, other.value, order="C")
        return Tensor(difference, (self, _same), (other, np.negative))

    def __rmul__(self, factor: float) -> "Tensor":
        return self.scaled(factor)

    def scaled(self, factor: float | Floats) -> "Tensor":
        """Multiply by a constant that broadcasts to this shape."""
        return Tensor(factor * self.value, (self, lambda adjoint: factor * adjoint))

    def __getitem__(self, index: Any) -> "Tensor":
        """Select entries, each at most once."""
        return Tensor(self.value[index], (self, partial(_placed, self.value.shape, index)))

    def placed(self, shape: tuple[int, ...], index: Any) -> "Tensor":
        """Zeros of `shape`, with this tensor at `index`."""
        return Tensor(_placed(shape, index, self.value), (self, lambda adjoint: adjoint[index]))

    def packed(self) -> "Tensor":
        """The same tensor in C order, for one that many products will read."""
        return Tensor(np.ascontiguousarray(self.value), (self, _same))

    def to(self, indices: str) -> "Tensor":
        """Reorder the axes, as in "iajb->jaib"."""
        source, target = indices.split("->")
        view = _reorder(self.value, source, target)
        return Tensor(view, (self, lambda adjoint: _reorder(adjoint, target, source)))


def contract(indices: str, first: Tensor, second: Tensor) -> Tensor:
    """A pairwise `einsum` without batch indices, as one matrix product.

    Nothing is copied if each operand has its summed indices together at one end.
    """
    left, right, out = indices.replace("->", ",").split(",")
    if out and out[0] in right:
        left, right, first, second = right, left, second, first
    sizes = dict(zip(left + right, first.value.shape + second.value.shape, strict=True))
    larger = left if first.value.size >= second.value.size else right
    summed = "".join(index for index in larger if index not in out)
    rows, columns = ("".join(index for index in side if index in out) for side in (left, right))

    def fold(array: Floats, source: str, down: str, across: str) -> Floats:
        shape = [prod(sizes[index] for index in group) for group in (down, across)]
        return _reorder(array, source, down + across).reshape(shape)

    def unfold(matrix: Floats, source: str, target: str) -> Floats:
        return _reorder(matrix.reshape([sizes[index] for index in source]), source, target)

    a, b = fold(first.value, left, rows, summed), fold(second.value, right, summed, columns)

    def to_first(adjoint: Floats) -> Floats:
        return unfold(_like(a, fold(adjoint, out, rows, columns), b.T), rows + summed, left)

    def to_second(adjoint: Floats) -> Floats:
        return unfold(_like(b, a.T, fold(adjoint, out, rows, columns)), summed + columns, right)

    return Tensor(unfold(a @ b, rows + columns, out), (first, to_first), (second, to_second))


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along an axis, into a C-ordered one."""
    ends = np.cumsum([part.value.shape[axis] for part in parts])

    def piece(position: int, adjoint: Floats) -> Floats:
        return np.split(adjoint, ends, axis)[position]

    joined = np.ascontiguousarray(np.concatenate([part.value for part in parts], axis))
    return Tensor(joined, *((part, partial(piece, k)) for k, part in enumerate(parts)))


def backward(seeds: Iterable[tuple[Tensor, Floats]], inputs: Sequence[Tensor]) -> list[Floats]:
    """The derivatives of Σ ⟨seed, tensor⟩ with respect to `inputs`, which were made from no others.

    Branches that lead to none of `inputs` are not walked.
    """
    leads = {tensor.node: True for tensor in inputs}
    order: list[_Node] = []
    adjoints: dict[_Node, Floats] = {}

    def add(node: _Node, adjoint: Floats) -> None:
        adjoints[node] = np.add(adjoints[node], adjoint, order="C") if node in adjoints else adjoint

    for tensor, seed in seeds:
        if _visit(tensor.node, leads, order):
            add(tensor.node, seed)
    for node in reversed(order):
        adjoint = adjoints.pop(node)
        for parent, pullback in node.parents:
            if leads[parent]:
                add(parent, pullback(adjoint))
    return [adjoints[x.node] if x.node in adjoints else np.zeros_like(x.value) for x in inputs]


def _visit(node: _Node, leads: dict[_Node, bool], order: list[_Node]) -> bool:
    """Whether `node` leads to an input; those that do are appended to `order`, parents first."""
    if node not in leads:
        found = [_visit(parent, leads, order) for parent, _ in node.parents]
        leads[node] = any(found)
        if leads[node]:
            order.append(node)
    return leads[node]


def _same(adjoint: Floats) -> Floats:
    return adjoint


def _placed(shape: tuple[int, ...], index: Any, values: Floats) -> Floats:
    array = np.zeros(shape, values.dtype)
    array[index] = values
    return array


def _reorder(array: Floats, source: str, target: str) -> Floats:
    return array.transpose([source.index(index) for index in target])


def _like(model: Floats, a: Floats, b: Floats) -> Floats:
    """a @ b, in the memory order of `model`."""
    return a @ b if model.flags.c_contiguous else (b.T @ a.T).T
