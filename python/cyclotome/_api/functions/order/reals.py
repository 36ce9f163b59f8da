"""What hangs on the order of reals: comparisons, choices, absolute values and maxima.

All but a choice work only within a compiled function. Integers that come of reals keep their dtype.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ...._base import exact, intervals, ranges
from ...._base.dtypes import Bool, Integer, real_result
from ...._base.reals import Floats
from ...._circuits.approximations.functions import Kink, Threshold
from ...._compiler.tracing import TracedArray
from ...._ir.graph import PLAIN_ARITHMETIC, Node, Op
from ...._runtime.array import Array
from ..operands import Operand, dtype_of, read_array, read_operands
from ..reals import apply, as_reals, bounds_of, compiled, is_compiled

_MIN_EVENING, _MAX_EVENING = 2**4, 2**30  # the largest factor of `_evened_out`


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


def gap_of(x: Array) -> float:
    """Return the least difference that is no tie."""
    return 1.0 if _is_whole(x) else _tolerance(compiled(x, "comparison"))


def is_positive(difference: Array, gap: float) -> Array:
    """Return 0 up to 0, and 1 from the gap on."""
    x = compiled(difference, "comparison")
    low, high = x.node.interval if x.size else (0, 0)
    if high <= 0 or low > 0:
        return x.constant(np.full(x.shape, int(low > 0))).with_dtype(Bool((0, 1)))
    return apply(Threshold.of("comparison", (0, gap)), x, Bool((0, 1)))


def less(a: object, b: object) -> Array:
    x, y = _operands("comparison", a, b)
    difference = _minus(y, x)
    return is_positive(_evened_out(difference, x, y), gap_of(difference))


def _evened_out(difference: TracedArray, *operands: Operand) -> Array:
    """Scale up the small columns of an input, which narrows their ties at no cost.

    The circuit is sized for the widest element anyway. A computed value is left as it is, since
    its error would be scaled up too.
    """
    if _is_whole(difference) or not difference.size or not _is_of_one_input(difference.node):
        return difference
    ends = (np.abs(end) for x in (difference, *operands) for end in bounds_of(x))
    sizes = exact.without_repeats(functools.reduce(np.maximum, ends))
    widest = intervals.magnitude(difference.node.interval)
    ratios = np.divide(widest, sizes, out=np.ones(sizes.shape), where=sizes > 0)
    factors = np.exp2(np.floor(np.log2(np.clip(ratios, 1, _MAX_EVENING))))
    return difference * factors if factors.max() >= _MIN_EVENING else difference


def _is_of_one_input(node: Node) -> bool:
    while node.op in (Op.VIEW, Op.TAKE, *PLAIN_ARITHMETIC):
        (node,) = node.operands
    return node.op is Op.INPUT


def sign(a: object) -> Array:
    (x,) = _operands("sign", a)
    low, high = x.node.interval if x.size else (0, 0)
    if _is_whole(x) or low >= 0 or high <= 0:
        result = less(0, x) - less(x, 0)
    else:
        tolerance = _tolerance(x)
        result = apply(Threshold.of("sign", (-tolerance, tolerance)), x) * 2 - 1
    return result if _is_whole(x) else as_reals(result)


def select(condition: Any, x: Any, y: Any) -> Array:
    """At a tie, the condition is between 0 and 1, and so the result is between x and y."""
    gap = _minus(x, y)
    blend: Array = (gap * condition if isinstance(gap, Array) else condition * gap) + y
    if not is_compiled(blend):
        return blend.with_dtype(real_result("where", ranges.hull, dtype_of(x), dtype_of(y)))
    (low, high), (its_low, its_high) = bounds_of(x), bounds_of(y)
    return _within(blend, (np.minimum(low, its_low), np.maximum(high, its_high)), x, y)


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


def absolute(a: object) -> Array:
    x = read_array(a)
    result = _kink(x, -1, 1, "absolute value")
    return _within(result, bounds_of(result), x)


def extreme(pick: np.ufunc, a: object, b: object) -> Array:
    """Return ``pick(a, b)``, which is np.maximum or np.minimum."""
    x, y = _operands(pick.__name__, a, b)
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


def clip(a: object, lower: object, upper: object) -> Array:
    """Between plain ends, the two kinks are independent, and so take the levels of one."""
    x, floor, ceiling = _operands("clip", a, lower, upper)
    low, high = bounds_of(x)
    start, end = (np.clip(z, floor, ceiling) for z in (low.min(), high.max()))
    result = _kink(x - start, 0, 1, "clip") - _kink(x - end, 0, 1, "clip") + start
    return _within(result, (np.clip(low, start, end), np.clip(high, start, end)), x, floor, ceiling)
