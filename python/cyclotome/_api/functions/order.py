"""What hangs on the order of reals: comparisons, choices, absolute values and maxima.

All of it works only within a compiled function. Integers there keep their dtype.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.dtypes import Bool, Integer
from ..._base.reals import Floats
from ..._circuits.approximations.functions import Kink, Threshold
from ..._compiler.tracing import TracedArray
from ..._engine.value import unwrap
from ..._runtime.array import Array
from .operands import Operand, read_array, read_operands
from .reals import apply, as_reals, bounds_of, compiled
from .reductions import Axes, as_rows
from .registry import ORDER, REALS


def _operands(name: str, *given: object) -> list[Any]:
    return [compiled(x, name) if isinstance(x, Array) else x for x in read_operands(*given)]


def _is_whole(x: Operand) -> bool:
    return isinstance(x.dtype, Integer) if isinstance(x, Array) else x.dtype.kind != "f"


def _within(result: Array, bounds: tuple[Floats, Floats], *operands: Operand) -> Array:
    """Give a result the bounds that its formula hides, and the dtype of what it is chosen from."""
    x = compiled(result, "choice").within(*bounds)
    if not all(map(_is_whole, operands)):
        return as_reals(x)
    kind = Bool if all(isinstance(y.dtype, Bool) for y in operands) else Integer
    return x.with_dtype(kind(x.node.range or (0, 0)))


# Comparisons


def _tolerance(x: TracedArray) -> float:
    assert x.evaluator.tolerance
    return x.evaluator.tolerance


def _is_positive(difference: Array, is_whole: bool) -> Array:
    """Return 0 up to 0, and 1 from the tolerance on, or from 1 on for integers."""
    x = compiled(difference, "comparison")
    step = 1.0 if is_whole else _tolerance(x)
    low, high = x.node.interval if x.size else (0, 0)
    if high <= 0 or low > 0:
        return as_bool(x.constant(np.full(x.shape, int(low > 0))))
    return apply(Threshold.of("comparison", (0, step)), x, Bool((0, 1)))


def as_bool(x: Array) -> Array:
    """Take values that are known to be 0 or 1, ties apart."""
    return compiled(x, "comparison").with_dtype(Bool((0, 1)))


@ORDER.answers(np.greater, cost="a comparison", needs=REALS)
def greater(a: object, b: object) -> Array:
    x, y = _operands("comparison", a, b)
    return _is_positive(_minus(x, y), _is_whole(x) and _is_whole(y))


@ORDER.answers(np.less, cost="a comparison", needs=REALS)
def less(a: object, b: object) -> Array:
    return greater(b, a)


@ORDER.answers(np.greater_equal, cost="a comparison", needs=REALS)
def greater_equal(a: object, b: object) -> Array:
    return as_bool(1 - less(a, b))


@ORDER.answers(np.less_equal, cost="a comparison", needs=REALS)
def less_equal(a: object, b: object) -> Array:
    return as_bool(1 - greater(a, b))


@ORDER.answers(np.not_equal, cost="a comparison", needs=REALS)
def not_equal(a: object, b: object) -> Array:
    return as_bool(greater(a, b) + less(a, b))


@ORDER.answers(np.equal, cost="a comparison", needs=REALS)
def equal(a: object, b: object) -> Array:
    return as_bool(1 - not_equal(a, b))


def truth(x: Operand) -> Any:
    """Return 1 where x is not 0."""
    if not isinstance(x, Array):
        return np.asarray(x != 0, dtype=np.int64)
    low, high = compiled(x, "condition").node.interval if x.size else (0, 0)
    return as_bool(x) if _is_whole(x) and low >= 0 and high <= 1 else not_equal(x, 0)


@ORDER.answers(np.sign, cost="a comparison", needs=REALS)
def sign(a: object) -> Array:
    (x,) = _operands("sign", a)
    low, high = x.node.interval if x.size else (0, 0)
    if _is_whole(x) or low >= 0 or high <= 0:
        result = greater(x, 0) - less(x, 0)
    else:
        tolerance = _tolerance(x)
        result = apply(Threshold.of("sign", (-tolerance, tolerance)), x) * 2 - 1
    return result if _is_whole(x) else as_reals(result)


@ORDER.answers(np.where, cost="1 level", needs=REALS)
def where(condition: object, x: object, y: object) -> Array:
    """At a tie, the condition is between 0 and 1, and so the result is between x and y."""
    c, a, b = _operands("where", condition, x, y)
    gap = _minus(a, b)
    blend = (gap * truth(c) if isinstance(gap, Array) else truth(c) * gap) + b
    (low, high), (its_low, its_high) = bounds_of(a), bounds_of(b)
    return _within(blend, (np.minimum(low, its_low), np.maximum(high, its_high)), a, b)


def _minus(x: Any, y: Any) -> Any:
    """Subtract, without asking a plain array to take an encrypted one."""
    return y.__rsub__(x) if isinstance(y, Array) and not isinstance(x, Array) else x - y


# Kinks


def _kink(x: Array, left: int, right: int, name: str) -> Array:
    """Return left * x below 0, and right * x above."""
    low, high = compiled(x, name).node.interval if x.size else (0, 0)
    if low >= 0 or high <= 0:
        return x * (right if low >= 0 else left)
    return apply(Kink.of(name, left, right), x)


@ORDER.answers(np.absolute, cost="a comparison", needs=REALS)
def absolute(a: object) -> Array:
    x = read_array(a)
    result = _kink(x, -1, 1, "absolute value")
    return _within(result, bounds_of(result), x)


ORDER.answers(np.fabs, cost="a comparison", needs=REALS)(lambda x: absolute(x * 1.0))


@ORDER.answers(np.maximum, np.fmax, cost="a comparison", needs=REALS)
def maximum(a: object, b: object) -> Array:
    return _extreme(np.maximum, *_operands("maximum", a, b))


@ORDER.answers(np.minimum, np.fmin, cost="a comparison", needs=REALS)
def minimum(a: object, b: object) -> Array:
    return _extreme(np.minimum, *_operands("minimum", a, b))


def _extreme(pick: np.ufunc, x: Any, y: Any) -> Array:
    x, y = (x, y) if isinstance(x, Array) else (y, x)
    name, is_maximum = pick.__name__, pick is np.maximum
    (low, high), (its_low, its_high) = bounds_of(x), bounds_of(y)
    if isinstance(y, Array):  # in this form, half of each one's error counts twice
        half_gap = _kink(x - y, -1, 1, name) * (0.5 if is_maximum else -0.5)
        result = (x + y) * 0.5 + half_gap
    else:
        # A bound outside the range of x acts as one at its end, which costs less.
        nearest = pick(y, low.min() if is_maximum else high.max())
        result = _kink(x - nearest, int(not is_maximum), int(is_maximum), name) + nearest
    return _within(result, (pick(low, its_low), pick(high, its_high)), x, y)


@ORDER.answers(np.clip, cost="a comparison", needs=REALS)
def clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Array:
    lower, upper = a_min if min is None else min, a_max if max is None else max
    if any(end is None or isinstance(unwrap(end), Array) for end in (lower, upper)):
        raised = a if lower is None else np.maximum(a, lower)
        return read_array(raised if upper is None else np.minimum(raised, upper))
    # Between plain ends, the two kinks are independent, and so take the levels of one.
    x, floor, ceiling = _operands("clip", a, lower, upper)
    low, high = bounds_of(x)
    start, end = (np.clip(z, floor, ceiling) for z in (low.min(), high.max()))
    result = _kink(x - start, 0, 1, "clip") - _kink(x - end, 0, 1, "clip") + start
    return _within(result, (np.clip(low, start, end), np.clip(high, start, end)), x, floor, ceiling)


# Along axes


def by_halves(rows: Array, combine: Callable[[Array, Array], Array]) -> Array:
    """Reduce each row to one column, by an operation to which a repeated element is no matter."""
    while (length := rows.shape[1]) > 1:
        rows = combine(rows[:, : (length + 1) // 2], rows[:, length // 2 :])
    return rows


def _of_rows(name: str, a: object, axis: Axes, keepdims: bool) -> tuple[TracedArray, Any]:
    rows, shape = as_rows(compiled(read_array(a), name), axis, keepdims)
    if not rows.shape[1]:
        raise ValueError(f"An empty axis has no {name}.")
    return compiled(rows, name), shape


@ORDER.answers(np.max, np.amax, cost="log2(L) comparisons in sequence", needs=REALS)
def max_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = _of_rows("maximum", a, axis, keepdims)
    column = compiled(by_halves(rows, maximum), "maximum")
    if column is not rows and rows.size:
        rows.evaluator.maxima.note(column.node, rows.node)
    return column.reshape(shape)


@ORDER.answers(np.min, np.amin, cost="log2(L) comparisons in sequence", needs=REALS)
def min_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = _of_rows("minimum", a, axis, keepdims)
    return by_halves(rows, minimum).reshape(shape)
