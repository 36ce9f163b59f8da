"""The steps of a compiled program, on slots in the clear."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._base.values import Exact, Integers
from .._engine.hypercube import Hypercube, Shift
from .._ir.program import Matrix, Vector, nonzero_terms


class ClearMachine:
    """Does as `Machine` does, modulo one t. A value is one period of a block's slots."""

    def __init__(self, cube: Hypercube, t: int) -> None:
        self._cube, self._t = cube, t
        self._dtype = np.int64 if t < 2**31 else object
        self._origins: dict[int | Shift, Integers] = {}

    def reduce(self, row: Exact) -> Exact:
        return np.asarray(row % self._t, dtype=self._dtype)

    def weighted_sum(self, xs: Sequence[Exact], scalars: Sequence[int]) -> list[Exact]:
        return [self._dot(xs, [self.reduce(np.array([c % self._t])) for c in scalars])]

    def weighted_sums(self, xs: Sequence[Exact], matrix: Matrix) -> list[Exact]:
        return [y for terms in nonzero_terms(xs, matrix.rows) for y in self.weighted_sum(*terms)]

    def plain_sum(self, xs: Sequence[Exact], vectors: Sequence[Vector]) -> list[Exact]:
        return [self._dot(xs, [self.reduce(x.expand(x.period)) for x in vectors])]

    def products(self, xs: Sequence[Exact], _: bool) -> list[Exact]:
        return [self._dot(xs[::2], xs[1::2])]

    def add_scalar(self, xs: Sequence[Exact], scalar: int) -> list[Exact]:
        return [(xs[0] + scalar % self._t) % self._t]

    def add_plain(self, xs: Sequence[Exact], term: tuple[Vector, bool]) -> list[Exact]:
        vector, subtract = term
        row = self.reduce(vector.expand(vector.period))
        return self.weighted_sum([xs[0], row], [1, -1 if subtract else 1])

    def rotate(self, xs: Sequence[Exact], steps: Sequence[int | Shift]) -> list[Exact]:
        cube, (x,) = self._cube, xs
        for step in set(steps) - self._origins.keys():
            k = cube.exponent(cube.shift_of(step))
            self._origins[step] = cube.slots_of(cube.exponents() * k % cube.m)
        return [x[self._origins[step][: len(x)] % len(x)] for step in steps]

    def drop_to_level(self, xs: Sequence[Exact], _: object) -> list[Exact]:
        return list(xs)

    drop_before_product = bootstrap = drop_to_level

    def _dot(self, xs: Sequence[Exact], ys: Sequence[Exact]) -> Exact:
        total = np.zeros(math.lcm(*map(len, xs), *map(len, ys)), dtype=self._dtype)
        for pair in zip(xs, ys, strict=True):
            short, long = sorted(pair, key=len)
            term = (long.reshape(-1, len(short)) * short % self._t).ravel()
            total.reshape(-1, len(term))[:] += term
        return total % self._t
