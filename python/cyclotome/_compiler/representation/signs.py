"""Compares a computed integer x with 0 under CKKS, by the sign of x + 1/2."""

from __future__ import annotations

import numpy as np

from ..._base import ranges
from ..._base.dtypes import Integer
from ..._base.errors import RangeError
from ..._base.ranges import Range
from ..._circuits.approximations.functions import Threshold
from ..._ir.graph import Node, Op, place_of
from ..._runtime.array import Array, compute
from ..tracing import TracedArray

MAX_BITS = 38  # of x, beside its sign. The polynomials' coefficients are float64.

_IS_POSITIVE = Threshold.of("comparison", (0, 1.0))


class NeedsCkks(Exception):
    """A node has no method under BFV and BGV."""

    def __init__(self, node: Node) -> None:
        self.node = node


def node_of(x: Array) -> Node:
    assert isinstance(x, TracedArray)
    return x.node


def range_of(x: Array) -> Range:
    return node_of(x).range or (0, 0)


def is_positive(x: Array, purpose: Node) -> Array:
    """Return 0 or 1, for a program on reals. An error names the node that this is for."""
    low, high = bounds = range_of(x)
    if high <= 0 or low > 0:
        return x.constant(np.full(x.shape, int(low > 0)))
    if max(-low, high) > 2**MAX_BITS:
        raise RangeError(
            f"This {purpose.op.value} must compare computed integers whose difference has the "
            f"range {ranges.show(bounds)}, and those can be told apart within ±2^{MAX_BITS}. "
            "Narrow the ranges. Or work on the inputs themselves: at any width, they can be "
            f"compared, and divided by plain numbers.{place_of(purpose)}"
        )
    return compute(Op.FUNCTION, [x], _IS_POSITIVE, Integer((0, 1)))


def sum_along(x: Array, axis: int) -> Array:
    places = np.moveaxis(x.places, axis, -1)
    rows = x.view(places.reshape(-1, x.shape[axis]))
    dtype = Integer(ranges.times(x.shape[axis], range_of(x)))
    return compute(Op.SUM, [rows], None, dtype).reshape(places.shape[:-1])
