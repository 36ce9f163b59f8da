"""A convolution, as a sparse matrix whose weights are shared between positions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.lazy import cached_property
from .._base.values import Integers
from .program import Vector

PADDING = -1  # the tap that reads a zero

_MAX_GATHERED = 2**16  # elements of windows at a time, which stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """Maps each row x of a matrix to y[g, p, o] = sum of x[taps[g, p, k]] * weights[g, k, o].

    That is for each group g, position p and output channel o, and y is flat. Strides, dilation and
    padding are all in the taps, so any number of axes is the same to it.
    """

    taps: Integers
    weights: NDArray[Any]
    inputs: int  # the length of a row

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of one row's result, before it is made flat."""
        return len(self.taps), self.taps.shape[1], self.weights.shape[2]

    @property
    def outputs(self) -> int:
        return math.prod(self.shape)

    @property
    def window(self) -> int:
        return int(self.taps.shape[2])

    @cached_property
    def is_sum(self) -> bool:
        """Whether it only adds up whole windows, as a pool does, which takes no level."""
        return self.shape[2] == 1 and bool((self.weights == 1).all() and self.taps.min() >= 0)

    def with_weights(self, weights: NDArray[Any]) -> Kernel:
        return replace(self, weights=weights)

    def apply(
        self, x: NDArray[Any], weights: NDArray[Any], matmul: Callable[..., Any] = np.matmul
    ) -> NDArray[Any]:
        """Map plain rows along the last axis, which may broadcast, with any such weights."""
        leading = x.shape[:-1]
        # As columns, each tap copies a run of memory. The last is the padding.
        columns = np.zeros((self.inputs + 1, math.prod(leading)), dtype=x.dtype)
        columns[:-1] = x.reshape(-1, x.shape[-1]).T
        filters = np.ascontiguousarray(weights.swapaxes(1, 2)[:, None])
        count = min(self.taps.size * columns.shape[1] // _MAX_GATHERED + 1, self.shape[1])
        runs = np.array_split(self.taps, count, axis=1)
        y = np.concatenate([matmul(filters, columns.take(taps, axis=0)) for taps in runs], axis=1)
        return y.reshape(self.outputs, -1).T.reshape(*leading, self.outputs)

    def __repr__(self) -> str:
        groups, positions, channels = self.shape
        return f"<{groups * channels} x {self.window} at {positions}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        weights = Vector.of(self.weights.size, self.weights.ravel())
        return self.shape, self.inputs, self.weights.dtype, weights, self.taps.tobytes()
