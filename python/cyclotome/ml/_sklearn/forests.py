"""Sums of decision trees, with no branch on a value.

A plain table walks down each tree. An encrypted one takes each distinct comparison once, and the
trees are then polynomials in those bits. The comparisons are the dear part, and next is each copy
of a bit. So the form with fewer copies is taken: `_select` for shallow trees, `_add_leaves` for
deep ones. Both are linear in each bit, so a tie gives a result between its two answers.

Arrays have the samples on their last axis, so that a copy of a bit is one rotation for all of them.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._api.compiling import tie_width
from .reader import Array, Function
from .ties import LikelyValues

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
Path = tuple[tuple[int, bool], ...]  # the splits above a node, each with its outcome

_WIDEST_TIE = 2.0**-12  # of the farthest that a feature can be from its threshold


class Tree(NamedTuple):
    """Arrays with an entry for each node. The root is the first, and a leaf's children are -1."""

    if_true: Indices
    if_false: Indices
    features: Indices
    bounds: Floats
    values: NDArray[Any]  # a row for each node
    first_output: int = 0  # the column of the forest's result at which its values start

    def leaves(self) -> Iterator[tuple[int, Path]]:
        """Skip the splits at infinity, which only set missing values apart."""
        waiting: list[tuple[int, Path]] = [(0, ())]
        while waiting:
            node, path = waiting.pop()
            if self.if_true[node] < 0:
                yield node, path
            elif self.bounds[node] == np.inf:
                waiting.append((self.if_false[node], path))
            else:
                waiting.append((self.if_true[node], (*path, (node, True))))
                waiting.append((self.if_false[node], (*path, (node, False))))


class _Test(NamedTuple):
    """Whether ``sign * (x[feature] - bound) > 0``. Its ties lie just on the side where it holds."""

    feature: int
    bound: float  # whole for integers, which then have no ties
    sign: int


class _Leaf(NamedTuple):
    tree: int
    path: Path  # with the numbers of the forest's comparisons
    value: NDArray[Any]


@dataclass(frozen=True)
class Forest:
    """Adds up its trees' values. A split tests ``compare(x[feature], bound)``."""

    trees: Sequence[Tree]
    scaling: Function  # which the table's columns have been through
    compare: np.ufunc = np.greater  # or np.less. Equal reals are no tie under either.

    @property
    def outputs(self) -> int:
        return max(int(x.first_output + x.values.shape[1]) for x in self.trees)

    def __call__(self, x: Array) -> Array:
        return self._walk(x) if isinstance(x, np.ndarray) else self._without_branches(x)

    def _walk(self, x: Floats) -> NDArray[Any]:
        total = np.zeros((len(x), self.outputs), self.trees[0].values.dtype)
        for tree in self.trees:
            nodes = np.zeros(len(x), np.intp)
            while (rows := np.flatnonzero(tree.if_true[nodes] >= 0)).size:
                at = nodes[rows]
                holds = self.compare(x[rows, tree.features[at]], tree.bounds[at])
                nodes[rows] = np.where(holds, tree.if_true[at], tree.if_false[at])
            total[:, tree.first_output :][:, : tree.values.shape[1]] += tree.values[nodes]
        return total

    def _without_branches(self, x: Array) -> Array:
        tests, leaves = self._number_comparisons(x)
        if not tests:
            return x[:, :1] * 0 + self._walk(np.zeros((1, x.shape[1])))
        bits = _compare(x, tests)
        depth = max(len(leaf.path) for leaf in leaves)
        leaves_that_count = [leaf for leaf in leaves if leaf.value.any()] or leaves
        copies = len(leaves_that_count) * depth
        if self.trees[0].values.shape[1] == 1 and len(self.trees) * (2**depth - 1) <= copies:
            return self._select(bits, leaves, depth)
        return self._add_leaves(bits, leaves_that_count, depth)

    def _number_comparisons(self, x: Array) -> tuple[list[_Test], list[_Leaf]]:
        likely = LikelyValues(x, self.scaling)

        @functools.cache
        def test_of(feature: int, bound: float) -> _Test:
            if x.dtype.kind != "f":
                return _Test(feature, self._sign * math.floor(self._sign * bound), self._sign)
            needs_ties_below = likely.is_nearest_above(feature, bound)
            return _Test(feature, bound, -1 if needs_ties_below else self._sign)

        def branch(tree: Tree, node: int, outcome: bool) -> tuple[_Test, bool]:
            test = test_of(tree.features[node], tree.bounds[node])
            return test, outcome == (test.sign == self._sign)

        found = [
            (i, [branch(tree, *split) for split in path], tree.values[leaf])
            for i, tree in enumerate(self.trees)
            for leaf, path in tree.leaves()
        ]
        tests = sorted({test for _, path, _ in found for test, _ in path})
        numbers = {test: number for number, test in enumerate(tests)}
        return tests, [
            _Leaf(i, tuple((numbers[test], outcome) for test, outcome in path), value)
            for i, path, value in found
        ]

    @property
    def _sign(self) -> int:
        return 1 if self.compare is np.greater else -1

    def _select(self, bits: Array, leaves: Sequence[_Leaf], depth: int) -> Array:
        """Make the trees complete, and halve their leaves level by level, from the bottom up.

        Bit d of a node's place is the outcome at depth d, so siblings are half a level apart.
        """
        count = len(self.trees)
        splits = [_any_of(bits, 2**d * count).reshape(-1, count) for d in range(depth)]
        values: Array = np.zeros((2**depth, count, 1), leaves[0].value.dtype)
        for tree, path, value in leaves:
            place = 0
            for d, (number, outcome) in enumerate(path):
                splits[d][place, tree] = number
                place += outcome << d
            values[place :: 2 ** len(path), tree] = value
        for level in reversed(splits):
            values = np.where(bits[level], values[len(level) :], values[: len(level)])
        outputs = np.array([tree.first_output for tree in self.trees])
        if self.outputs == 1:
            return values.sum(axis=1).T
        return (np.eye(self.outputs, dtype=np.int64)[:, outputs] @ values[0]).T

    def _add_leaves(self, bits: Array, leaves: Sequence[_Leaf], depth: int) -> Array:
        """Weigh each leaf by the product of a bit, or its complement, for each split above it."""
        numbers = np.tile(_any_of(bits, len(leaves)), (depth, 1))
        signs = np.zeros_like(numbers)
        values = np.zeros((len(leaves), self.outputs), leaves[0].value.dtype)
        for i, (tree, path, value) in enumerate(leaves):
            for d, (number, outcome) in enumerate(path):
                numbers[d, i], signs[d, i] = number, 1 if outcome else -1
            values[i, self.trees[tree].first_output :][: len(value)] = value
        is_reached = 1
        for number, sign in zip(numbers, signs[..., None], strict=True):
            is_reached = is_reached * (bits[number] * sign + (sign <= 0))
        return (values.T @ is_reached).T


def _compare(x: Array, tests: Sequence[_Test]) -> Array:
    """A tolerance is chosen for the results, and may be coarse for the features. So scale those."""
    features, bounds, signs = map(np.array, zip(*tests, strict=True))
    if x.dtype.kind != "f":  # all of one sign, and in the form in which inputs go by their digits
        return (np.greater if signs[0] > 0 else np.less)(x.T[features], bounds[:, None])
    gaps = (x.T[features] - bounds[:, None]) * signs[:, None]
    widest = max(map(abs, gaps.range)) or 1
    return gaps * max(tie_width(x) / (_WIDEST_TIE * widest), 1) > 0


def _any_of(bits: Array, count: int) -> Indices:
    """Number bits for places where they do not matter. A run of them is copied by one rotation."""
    return np.arange(count) % len(bits)


def last_that_rounds_to(values: NDArray[np.float32]) -> Floats:
    """Return the largest float64 that becomes each float32, as a tree's features do."""
    with np.errstate(over="ignore"):
        middles = (values.astype(np.float64) + np.nextafter(values, np.float32(np.inf))) / 2
    return np.where(middles.astype(np.float32) == values, middles, np.nextafter(middles, -np.inf))
