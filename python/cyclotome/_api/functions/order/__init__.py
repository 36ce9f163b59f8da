"""NumPy's functions that hang on an order: comparisons, choices, absolute values and maxima.

Each reads its operands, and leaves the work to `integers` or to `reals`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...._base import ranges
from ...._base.dtypes import Bool, Integer, Real
from ...._base.errors import EncodingError, RangeError
from ...._base.reals import read_reals
from ...._engine.value import unwrap
from ...._runtime.array import Array
from ..operands import (
    Operand,
    as_number,
    dtype_of,
    is_bool,
    is_exact,
    range_of,
    read_array,
    read_operands,
)
from ..reals import as_reals, bounds_of, compiled
from ..registry import ORDER, REALS
from . import integers, reals

_COMPARISON = "a comparison"


def _ordered(*given: object) -> list[Any]:
    """Read operands whose circuit depends on their ranges."""
    check_ranges(*(operands := read_operands(*given)))
    return operands


def check_ranges(*operands: Operand) -> None:
    if any(isinstance(x, Array) and x.dtype.public_range is None for x in operands):
        raise TypeError(
            "These arrays cannot be compared without a range, here or by cy.less and cy.equal. "
            "Declare it, as in ctx.encrypt(values, range=(0, 255)), or use cy.compile with a low "
            "and a high for each cy.Input."
        )


def _compared(a: object, b: object) -> list[Any]:
    """Integers are compared exactly with plain fractions, which need no tolerance."""
    try:
        return _ordered(a, b)
    except EncodingError:
        x, y = map(unwrap, (a, b))
        (like,) = _ordered(x if isinstance(x, Array) else y)
        plain = read_reals(y if like is x else x, *like.evaluator.element_limit)
        return [like, plain] if like is x else [plain, like]


def _are_exact(*operands: Operand) -> bool:
    return all(is_exact(x) for x in operands if isinstance(x, Array))


def as_bool(x: Array) -> Array:
    """Take values that are known to be 0 or 1, ties apart."""
    is_known = isinstance(x.dtype, Integer) and x.dtype.public_range in ((0, 0), (1, 1))
    return x.with_dtype(Bool(range_of(x, "comparison") if is_known else (0, 1)))


def _like(result: Array, *given: object) -> Array:
    """Give a value that is chosen from some operands their dtype."""
    return as_bool(result) if all(map(is_bool, given)) else as_number(result)


# Comparisons


@ORDER.answers(np.less, cost=_COMPARISON)
def less(a: object, b: object) -> Array:
    x, y = _compared(a, b)
    return as_bool(integers.less(x, y) if _are_exact(x, y) else reals.less(x, y))


@ORDER.answers(np.greater, cost=_COMPARISON)
def greater(a: object, b: object) -> Array:
    return less(b, a)


@ORDER.answers(np.greater_equal, cost=_COMPARISON)
def greater_equal(a: object, b: object) -> Array:
    return as_bool(1 - less(a, b))


@ORDER.answers(np.less_equal, cost=_COMPARISON)
def less_equal(a: object, b: object) -> Array:
    return as_bool(1 - less(b, a))


@ORDER.answers(np.equal, cost=_COMPARISON)
def equal(a: object, b: object) -> Array:
    x, y = _compared(a, b)
    if is_bool(x) and is_bool(y):  # both encrypted, as plain ones have been read as integers
        return as_bool(1 - (x - y) ** 2)
    if _are_exact(x, y):
        return as_bool(integers.equal(x, y))
    return as_bool(1 - (reals.less(y, x) + reals.less(x, y)))


@ORDER.answers(np.not_equal, cost=_COMPARISON)
def not_equal(a: object, b: object) -> Array:
    x, y = _compared(a, b)
    if isinstance(x, Array) and not isinstance(y, Array) and not y.ndim and y == 0:
        return truth(x)  # type: ignore[no-any-return]
    return as_bool(1 - equal(x, y))


def is_indicator(x: Operand) -> bool:
    """Tell integers that are known to be 0 or 1."""
    dtype = dtype_of(x)
    return isinstance(dtype, Integer) and ranges.hull(dtype.bounds, (0, 1)) == (0, 1)


def truth(x: Operand) -> Any:
    """Return 1 where x is not 0."""
    if not isinstance(x, Array):
        return np.asarray(x != 0, dtype=np.int64)
    check_ranges(x)
    if is_indicator(x):
        return as_bool(x)
    return as_bool(integers.nonzero(x) if is_exact(x) else 1 - equal(x, 0))


@ORDER.answers(np.sign, cost=_COMPARISON)
def sign(a: object) -> Array:
    (x,) = _ordered(a)
    if is_bool(x):
        raise TypeError("Bools have no sign. Give x.astype(int).")
    return integers.sign(x) if is_exact(x) else reals.sign(x)


# Choices


@ORDER.answers(np.where, cost="1 level")
def where(condition: object, x: object = None, y: object = None) -> Array:
    if x is None or y is None:
        raise TypeError(
            "On encrypted arrays, np.where takes a condition and both choices, as in "
            "np.where(mask, x, 0). The number of a condition's indices would depend on the values."
        )
    c, a, b = read_operands(condition, x, y)
    if isinstance(c, Array) and isinstance(c.dtype, Real) and not c.evaluator.compiles:
        _check_real_condition(c.dtype)
    else:
        c = truth(c)
    if any(isinstance(dtype_of(z), Real) for z in (c, a, b)):
        return reals.select(c, a, b)
    return _like(integers.select(c, a, b), x, y)


def _check_real_condition(dtype: Real) -> None:
    if not dtype.is_indicator:
        raise RangeError(
            "cy.where needs a condition of 0s and 1s, and this real one may hold other values. "
            "That is known only of an array as it was encrypted, in the same process. If you know "
            "it of this one, write c * x + (1 - c) * y, or else use cy.compile."
        )


@ORDER.answers(np.absolute, cost=_COMPARISON)
def absolute(a: object) -> Array:
    (x,) = _ordered(a)
    return integers.absolute(x) if is_exact(x) else reals.absolute(x)


ORDER.answers(np.fabs, cost=_COMPARISON, needs=REALS)(lambda x: as_reals(absolute(x)))


@ORDER.answers(np.maximum, np.fmax, cost=_COMPARISON)
def maximum(a: object, b: object) -> Array:
    return _extreme(np.maximum, a, b)


@ORDER.answers(np.minimum, np.fmin, cost=_COMPARISON)
def minimum(a: object, b: object) -> Array:
    return _extreme(np.minimum, a, b)


def _extreme(pick: np.ufunc, a: object, b: object) -> Array:
    x, y = _ordered(a, b)
    if is_exact(x) and is_exact(y):
        return _like(integers.extreme(pick, x, y), a, b)
    if not _are_exact(x, y):
        return reals.extreme(pick, x, y)
    result = where(less(x, y), *((y, x) if pick is np.maximum else (x, y)))
    return compiled(result, pick.__name__).within(*map(pick, bounds_of(x), bounds_of(y)))


@ORDER.answers(np.clip, cost=_COMPARISON)
def clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Array:
    lower, upper = a_min if min is None else min, a_max if max is None else max
    if not any(end is None or isinstance(unwrap(end), Array) for end in (lower, upper)):
        x, floor, ceiling = _ordered(a, lower, upper)
        if not is_exact(x):
            return reals.clip(x, floor, ceiling)
        if is_exact(floor) and is_exact(ceiling):
            return _like(integers.clip(x, floor, ceiling), a, lower, upper)
        result = where(less(ceiling, x), ceiling, maximum(x, np.minimum(floor, ceiling)))
        return compiled(result, "clip").within(*(np.clip(z, floor, ceiling) for z in bounds_of(x)))
    for end, pick in ((lower, np.maximum), (upper, np.minimum)):
        if end is not None:
            is_plain = not any(isinstance(unwrap(z), Array) for z in (a, end))
            a = pick(a, end) if is_plain else _extreme(pick, a, end)
    return read_array(a)


# Along axes


def by_halves(rows: Array, combine: Callable[[Array, Array], Array]) -> Array:
    """Reduce each row to one column, by an idempotent operation: an element may go in twice."""
    while (length := rows.shape[1]) > 1:
        rows = combine(rows[:, : (length + 1) // 2], rows[:, length // 2 :])
    return rows
