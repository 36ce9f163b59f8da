"""A graph's elementwise operations, on floats."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.reals import Floats
from ..._ir.graph import Op


def elementwise(op: Op, argument: Any, xs: Sequence[Floats]) -> Any:
    x = xs[0]
    match op:
        case Op.ADD:
            return x + xs[1]
        case Op.SUBTRACT:
            return x - xs[1]
        case Op.ADD_PLAIN:
            return x + argument.astype(np.float64)
        case Op.SUBTRACT_PLAIN:
            return x - argument.astype(np.float64)
        case Op.MULTIPLY_PLAIN:
            return x * argument.astype(np.float64)
        case Op.PRODUCT:
            return functools.reduce(np.multiply, xs)
        case Op.PRODUCTS:
            return sum(map(np.multiply, xs[::2], xs[1::2]))
        case Op.POLYNOMIAL:
            return sum(float(c) * x**degree for degree, c in argument) + 0 * x
        case Op.FUNCTION:
            return argument(x)
        case Op.LESS:
            return 1.0 * (x < 0)
        case Op.EQUAL:
            return 1.0 * (x == 0)
        case Op.SELECT:
            return x * (xs[1] - xs[2]) + xs[2]
        case Op.XOR:
            return (x - xs[1]) ** 2
        case Op.QUOTIENT:
            return np.rint(x) // np.rint(xs[1])
        case Op.REMAINDER:
            return np.rint(x) % np.rint(xs[1])
        case Op.LOOKUP:
            positions = np.rint(x - argument.first).astype(np.int64)
            return np.array(argument.values, dtype=np.float64).take(positions, mode="clip")
        case Op.CHECK | Op.RESTART:
            return x
    raise TypeError(f"samples cannot be taken through a {op.value}.")
