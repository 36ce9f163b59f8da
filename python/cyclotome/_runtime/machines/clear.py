"""The steps of a compiled program, on slots in the clear."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.values import Integers
from ..._circuits.approximations.series import Series
from ..._circuits.range_check import Check
from ..._engine.hypercube import Hypercube, Shift
from ..._ir.program import Matrix, Scalar, Vector, nonzero_terms

Slots = NDArray[Any]  # one period of a block's


class _ClearSteps(ABC):
    """Does as a machine on ciphertexts does, in the arithmetic that `reduce` defines."""

    def __init__(self, cube: Hypercube) -> None:
        self._cube = cube
        self._origins: dict[int | Shift, Integers] = {}

    @abstractmethod
    def reduce(self, row: Slots) -> Slots:
        """Return numbers as the slots hold them."""

    @abstractmethod
    def _constant(self, scalar: Any) -> Slots:
        """Return a scalar in every slot."""

    def weighted_sum(self, xs: Sequence[Slots], scalars: Sequence[Scalar]) -> list[Slots]:
        return [self._dot(xs, list(map(self._constant, scalars)))]

    def weighted_sums(self, xs: Sequence[Slots], matrix: Matrix) -> list[Slots]:
        return [y for terms in nonzero_terms(xs, matrix.rows) for y in self.weighted_sum(*terms)]

    def plain_sum(self, xs: Sequence[Slots], vectors: Sequence[Vector]) -> list[Slots]:
        return [self._dot(xs, [self.reduce(x.expand(x.period)) for x in vectors])]

    def products(self, xs: Sequence[Slots], _: object) -> list[Slots]:
        return [self._dot(xs[::2], xs[1::2])]

    tensor = products

    def add_scalar(self, xs: Sequence[Slots], scalar: Scalar) -> list[Slots]:
        return [self.reduce(xs[0] + self._constant(scalar))]

    def add_plain(self, xs: Sequence[Slots], term: tuple[Vector, bool]) -> list[Slots]:
        vector, subtract = term
        row = self.reduce(vector.expand(vector.period))
        return self.weighted_sum([xs[0], row], [1, -1 if subtract else 1])

    def rotate(self, xs: Sequence[Slots], steps: Sequence[int | Shift]) -> list[Slots]:
        cube, (x,) = self._cube, xs
        for step in set(steps) - self._origins.keys():
            k = cube.exponent(cube.shift_of(step))
            self._origins[step] = cube.slots_of(cube.exponents() * k % cube.m)
        return [x[self._origins[step][: len(x)] % len(x)] for step in steps]

    def drop_to_level(self, xs: Sequence[Slots], _: object) -> list[Slots]:
        return list(xs)

    drop_before_product = rescale = bootstrap = drop_to_level

    def _dot(self, xs: Sequence[Slots], ys: Sequence[Slots]) -> Slots:
        total = np.zeros(math.lcm(*map(len, xs), *map(len, ys)), dtype=ys[0].dtype)
        for pair in zip(xs, ys, strict=True):
            short, long = sorted(pair, key=len)
            term = self.reduce(long.reshape(-1, len(short)) * short).ravel()
            total.reshape(-1, len(term))[:] += term
        return self.reduce(total)


class ClearMachine(_ClearSteps):
    """Computes modulo one t."""

    def __init__(self, cube: Hypercube, t: int) -> None:
        super().__init__(cube)
        self._t = t
        self._dtype = np.int64 if t < 2**31 else object

    def reduce(self, row: Slots) -> Slots:
        return np.asarray(row % self._t, dtype=self._dtype)

    def _constant(self, scalar: Scalar) -> Slots:
        return np.array([scalar % self._t], dtype=self._dtype)


class ClearRealMachine(_ClearSteps):
    """Computes in float64."""

    def reduce(self, row: Slots) -> Slots:
        return np.asarray(row, dtype=np.float64)

    def _constant(self, scalar: float) -> Slots:
        return np.array([scalar], dtype=np.float64)

    def chebyshev(self, xs: Sequence[Slots], series: Series) -> list[Slots]:
        return [series(xs[0])]

    def real_part(self, xs: Sequence[Slots], _: float) -> list[Slots]:
        return [2 * xs[0]]

    def assume(self, xs: Sequence[Slots], _: object) -> list[Slots]:
        return list(xs)

    confine = restart = assume

    def witness(self, xs: Sequence[Slots], check: Check) -> list[Slots]:
        return [check(xs[0])]
