"""What the rules do with the traced arrays of the new graph, beyond arithmetic."""

from __future__ import annotations

import numpy as np

from ..._base import ranges
from ..._base.dtypes import Integer
from ..._base.ranges import Range
from ..._base.values import Shape
from ..._circuits.approximations.tables import Tabulated
from ..._circuits.tables import Table
from ..._ir.graph import Node, Op
from ..._runtime.array import Array, compute
from ..tracing import TracedArray


def node_of(x: Array) -> Node:
    assert isinstance(x, TracedArray)
    return x.node


def range_of(x: Array) -> Range:
    return node_of(x).range or (0, 0)


def width_of(x: Array) -> int:
    low, high = range_of(x)
    return high - low


def broadcast(x: Array, shape: Shape) -> Array:
    """Do so by a sum, which leaves the layout to the lowering."""
    return x if x.shape == shape else x + np.zeros(shape, dtype=np.int64)


def sum_along(x: Array, axis: int) -> Array:
    places = np.moveaxis(x.places, axis, -1)
    rows = x.view(places.reshape(-1, x.shape[axis]))
    dtype = Integer(ranges.times(x.shape[axis], range_of(x)))
    return compute(Op.SUM, [rows], None, dtype).reshape(places.shape[:-1])


def as_bit(x: Array) -> Array:
    """Pass 0s and 1s through a table that keeps them, so that CKKS's proof learns their range."""
    assert isinstance(x, TracedArray)
    return compute(Op.FUNCTION, [x.within(0, 1)], Tabulated.of(Table(0, (0, 1))), Integer((0, 1)))


def blend(condition: Array, x: Array, y: Array) -> Array:
    """Return x where a condition is 1, and y where it is 0."""
    return (x - y) * condition + y


def pick(weights: Array, x: Array) -> Array:
    """Return x where one-hot weights have their 1, along their last axis. x may have more."""
    tail = (1,) * (x.ndim - weights.ndim)
    return sum_along(weights.reshape(weights.shape + tail) * x, weights.ndim - 1)
