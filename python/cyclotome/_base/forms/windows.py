"""Evenly spaced elements of an array, as slices, transposes and broadcasts select them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import Input
from ..values import Integers, Shape


class Window(NamedTuple):
    """Its element i is the one at ``start + i @ strides`` in the flattened array."""

    start: int
    shape: Shape
    strides: tuple[int, ...]

    @classmethod
    def of(cls, positions: Integers, given: Input) -> Window | None:
        """Return the one that has these positions in an input, if there is one."""
        start = int(positions.flat[0])
        strides = [
            int(positions.flat[math.prod(positions.shape[axis + 1 :])]) - start if length > 1 else 0
            for axis, length in enumerate(positions.shape)
        ]
        if given.batched and positions.shape[:1] == (1,):
            strides[0] = math.prod(given.shape[1:])
        window = cls(start, positions.shape, tuple(strides))
        return window if window.fits(given) and (window.positions == positions).all() else None

    @classmethod
    def around(cls, positions: Integers, given: Input) -> Window:
        """Return the least slice of an input that holds these positions, and all batched rows."""
        ends = [(x.start, x.stop - 1) for x in box_around(positions, given.shape)]
        if given.batched:
            ends[0] = 0, given.shape[0] - 1
        strides = tuple(math.prod(given.shape[axis + 1 :]) for axis in range(len(ends)))
        start = sum(first * stride for (first, _), stride in zip(ends, strides, strict=True))
        return cls(start, tuple(last - first + 1 for first, last in ends), strides)

    @classmethod
    def whole(cls, given: Input) -> Window:
        return cls.around(np.array([0, math.prod(given.shape) - 1]), given)

    @property
    def positions(self) -> Integers:
        terms = zip(np.indices(self.shape, sparse=True), self.strides, strict=True)
        return np.asarray(sum((index * stride for index, stride in terms), self.start))

    def fits(self, given: Input) -> bool:
        """Tell whether it lies within an input, and has a row for each row that is batched."""
        first = int(given.batched)  # the axes before it run across rows
        size = math.prod(given.shape[first:])
        if given.batched and (self.shape[:1], self.strides[:1]) != (given.shape[:1], (size,)):
            return False
        pairs = zip(self.shape[first:], self.strides[first:], strict=True)
        reaches = [(length - 1) * stride for length, stride in pairs]
        low, high = (self.start + sum(pick(x, 0) for x in reaches) for pick in (min, max))
        return 0 not in self.shape and low >= 0 and high < size

    def with_rows(self, rows: int) -> Window:
        return self._replace(shape=(rows, *self.shape[1:]))

    def pick(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(values.ravel()[self.positions], dtype=values.dtype)


def box_around(positions: Integers, shape: Shape) -> tuple[slice, ...]:
    """Return the least slice along each axis that holds these positions."""
    indices = np.unravel_index(positions.ravel(), shape) if shape else ()
    return tuple(slice(int(index.min()), int(index.max()) + 1) for index in indices)
