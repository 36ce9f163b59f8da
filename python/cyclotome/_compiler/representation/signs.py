"""Compares a computed integer x with 0 under CKKS, by the sign of x + 1/2."""

from __future__ import annotations

import numpy as np

from ..._base import ranges
from ..._base.dtypes import Integer
from ..._base.errors import RangeError
from ..._circuits.approximations.functions import Threshold
from ..._ir.graph import Node, Op, place_of
from ..._runtime.array import Array, compute
from .arrays import range_of

MAX_BITS = 38  # of x, beside its sign. The polynomials' coefficients are float64.

_IS_POSITIVE = Threshold.of("comparison", (0, 1.0))


class NeedsCkks(Exception):
    """A node has no method under BFV and BGV."""

    def __init__(self, node: Node) -> None:
        self.node = node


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
