"""The bools that comparisons of reals give, with NumPy's meaning."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.dtypes import Integer
from ..._runtime.array import Array
from .operands import as_number, is_bool, read_array, read_operands
from .order import as_bool, truth
from .reals import as_reals
from .reductions import Axes, prod
from .registry import LOGIC, REALS


def on_bools(function: Callable[..., Array]) -> Callable[..., Array]:
    """Make a bitwise operation of a logical one."""

    def apply(*operands: object) -> Array:
        if not all(map(is_bool, operands)):
            raise TypeError(
                "On encrypted arrays, &, |, ^ and ~ take only bools. Put each comparison in "
                "brackets, as in (x > 0) & (x < 1)."
            )
        return function(*operands)

    return apply


def _truths(a: object, b: object) -> list[Any]:
    """The encrypted one comes first."""
    return sorted(map(truth, read_operands(a, b)), key=lambda x: not isinstance(x, Array))


@LOGIC.answers(np.logical_and, cost="1 level", needs=REALS)
def logical_and(a: object, b: object) -> Array:
    x, y = _truths(a, b)
    return as_bool(x * y)


@LOGIC.answers(np.logical_or, cost="1 level", needs=REALS)
def logical_or(a: object, b: object) -> Array:
    x, y = _truths(a, b)
    return as_bool(x + y - x * y)


@LOGIC.answers(np.logical_xor, cost="1 level", needs=REALS)
def logical_xor(a: object, b: object) -> Array:
    x, y = _truths(a, b)
    return as_bool(x + y - x * y * 2)


@LOGIC.answers(np.logical_not, cost="no level", needs=REALS)
def logical_not(a: object) -> Array:
    return as_bool(1 - truth(read_array(a)))


LOGIC.answers(np.bitwise_and, cost="1 level", needs=REALS)(on_bools(logical_and))
LOGIC.answers(np.bitwise_or, cost="1 level", needs=REALS)(on_bools(logical_or))
LOGIC.answers(np.bitwise_xor, cost="1 level", needs=REALS)(on_bools(logical_xor))
LOGIC.answers(np.invert, cost="no level", needs=REALS)(on_bools(logical_not))


@LOGIC.answers(np.all, cost="log2(L) levels", needs=REALS)
def all_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return as_bool(prod(truth(read_array(a)), axis, keepdims=keepdims))


@LOGIC.answers(np.any, cost="log2(L) levels", needs=REALS)
def any_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return logical_not(all_(logical_not(a), axis, keepdims=keepdims))


def astype(a: object, dtype: Any) -> Array:
    x, kind = read_array(a), np.dtype(dtype)
    if kind == np.float64 and x.evaluator.has_reals:
        return as_reals(x)
    if kind == np.bool_ and x.evaluator.has_reals:
        result: Array = truth(x)
        return result
    if kind == np.int64 and isinstance(x.dtype, Integer):
        return as_number(x)
    raise TypeError(
        f"An encrypted array of {x.decrypted_dtype} cannot become {kind}. With a tolerance, "
        "integers and bools become float64, bools become int64, and any becomes bool."
    )
