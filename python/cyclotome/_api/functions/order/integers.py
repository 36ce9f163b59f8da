"""What hangs on the order of integers, exactly.

Outside a compiled function, each is a table on a difference. Within one, a comparison is a node,
for which `_compiler/representation` chooses the method.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...._base import exact, ranges
from ...._base.dtypes import Integer, result_dtype
from ...._base.ranges import Range
from ...._base.values import Exact
from ...._compiler.representation.comparisons import takes_table
from ...._compiler.representation.differences import RELATIONS
from ...._compiler.tracing import TracedArray
from ...._ir.graph import Bounds, Op
from ...._runtime.array import Array, compute
from ..operands import Operand, dtype_of, is_exact, range_of
from ..tables import recorded, tabulate


def less(x: Operand, y: Operand) -> Array:
    """Return 0 or 1. A plain operand may have fractions, as in `equal`."""
    return _compare(Op.LESS, "less", _rounded(x, math.floor), _rounded(y, math.ceil))


def equal(x: Any, y: Any) -> Array:
    x, y = (x, y) if isinstance(x, Array) else (y, x)
    if not is_exact(y):  # a fraction equals no more than an integer beyond the range does
        beyond = np.array(range_of(x, "equal")[1] + 1, dtype=object)
        y = exact.array(np.where(y % 1 == 0, _rounded(y, math.floor), beyond))
    return _compare(Op.EQUAL, "equal", x, y)


def nonzero(x: Array) -> Array:
    if x.evaluator.compiles:
        return 1 - equal(x, exact.array(0))
    return _by_table("comparison with 0", x, lambda z: int(z != 0))


def _rounded(x: Any, rounding: Callable[[float], int]) -> Any:
    return x if is_exact(x) else exact.array(np.frompyfunc(rounding, 1, 1)(x))


def _compare(op: Op, name: str, x: Operand, y: Operand) -> Array:
    def compared() -> Array:
        a, b, sign = (x, y, 1) if isinstance(x, Array) else (y, x, -1)
        difference, bounds = _difference(name, a, b)
        if not difference.evaluator.compiles:
            return tabulate(name, difference, bounds, lambda z: int(RELATIONS[op](sign * z, 0)))
        return compute(op, [difference if sign > 0 else -difference], None, Integer((0, 1)), name)

    return recorded(name, compared, x, y)


def _difference(name: str, x: Any, y: Operand) -> tuple[Array, Range]:
    """Return x - y and its range. Plain values far outside x's range count as just outside it."""
    low, high = range_of(x, name)
    if not isinstance(y, Array):
        y = exact.clip(y, low - 1, high + 1)
    bounds = ranges.combine(operator.sub, (low, high), range_of(y, name))
    return _modular(x) - _modular(y), bounds


def _takes_table(difference: Array) -> bool:
    """One table does the work of a comparison and a choice, where that would take one anyway."""
    if not isinstance(difference, TracedArray) or not difference.evaluator.compiles:
        return True
    may_take = difference.size > 0 and not difference.evaluator.has_reals
    return may_take and takes_table(difference.node)


def select(condition: Operand, x: Operand, y: Operand) -> Array:
    """Return x where a condition is 1, and y where it is 0."""
    for operand in (x, y):
        if not isinstance(dtype_of(operand), Integer):
            range_of(operand, "where")  # which names the fault
    dtype = result_dtype("where", ranges.hull, dtype_of(x), dtype_of(y))
    like = next(z for z in (condition, x, y) if isinstance(z, Array))
    if like.evaluator.compiles and all(map(is_exact, (condition, x, y))):
        operands = [z if isinstance(z, Array) else like.constant(z) for z in (condition, x, y)]
        like.evaluator.check_room_for(np.broadcast_shapes(*(z.shape for z in operands)))
        return compute(Op.SELECT, operands, None, dtype, "where")
    if not isinstance(x, Array) and not isinstance(y, Array):
        x = np.asarray(x, dtype=object)
    result: Array = _modular(condition) * (_modular(x) - _modular(y)) + _modular(y)
    return result.astype(dtype, "where")


def extreme(pick: np.ufunc, x: Any, y: Any) -> Array:
    """Return ``pick(x, y)``, which is np.maximum or np.minimum."""
    name, choose = pick.__name__, max if pick is np.maximum else min
    step = choose(-1, 1)

    def ends(a: Range, b: Range) -> Range:
        return choose(a[0], b[0]), choose(a[1], b[1])

    def chosen() -> Array:
        a, b = (x, y) if isinstance(x, Array) else (y, x)
        bounds = ends(range_of(a, name), range_of(b, name))
        if not isinstance(b, Array):  # a value that is never chosen acts as the end of a's range
            b = exact.clip(b, *bounds)
        dtype = result_dtype(name, ends, dtype_of(a), dtype_of(b))
        difference, domain = _difference(name, a, b)
        if _takes_table(difference):
            excess = tabulate(name, difference, domain, lambda z: choose(z, 0))
            result: Array = excess.modular() + _modular(b)
        elif choose(*ranges.combine(operator.sub, range_of(b, name), range_of(a, name))) == step:
            # As in np.maximum(count, 1), b is chosen only where it is one step from a.
            result = a.modular() + less(*(a, b)[::step]).modular() * step
        else:
            result = select(less(a, b), *((b, a) if pick is np.maximum else (a, b)))
        if isinstance(result, TracedArray) and result.evaluator.compiles:
            result = result.within(*map(pick, _bounds(a), _bounds(b)))
        return result.astype(dtype, name)

    return recorded(name, chosen, x, y)


def clip(x: Array, floor: Exact, ceiling: Exact) -> Array:
    """Between plain ends, both comparisons are with x, and so take the levels of one."""
    low, high = range_of(x, "clip")
    start, end = (
        exact.array(np.minimum(np.maximum(z, floor.astype(object)), ceiling.astype(object)))
        for z in map(exact.array, (low, high))
    )
    if start.size == end.size == 1 and _takes_table(x):
        first, last = start.item(), end.item()
        x = x.reshape(np.broadcast_shapes(x.shape, start.shape, end.shape))
        return _by_table("clip", x, lambda z: min(max(z, first), last))
    result = select(less(end, x), end, extreme(np.maximum, x, start))
    return result.with_dtype(Integer(ranges.hull(*map(ranges.of_values, (start, end)))))


def absolute(x: Array) -> Array:
    low, high = range_of(x, "abs")
    if low >= 0 or high <= 0:
        return x if low >= 0 else -x
    if _takes_table(x):
        return _by_table("abs", x, abs)
    result = select(less(x, exact.array(0)), -x, x)
    assert isinstance(result, TracedArray)
    return result.within(0, max(-low, high))


def sign(x: Array) -> Array:
    range_of(x, "sign")
    if _takes_table(x):
        return _by_table("sign", x, lambda z: (z > 0) - (z < 0))
    zero = exact.array(0)
    return less(zero, x) - less(x, zero)


def _by_table(name: str, x: Array, function: Callable[[int], int]) -> Array:
    return recorded(name, lambda: tabulate(name, x, range_of(x, name), function), x)


def _bounds(x: Operand) -> Bounds:
    ends = x.node.bounds if isinstance(x, TracedArray) else (x, x)
    assert ends
    return exact.array(ends[0]), exact.array(ends[1])


def _modular(x: Operand) -> Any:
    return x.modular() if isinstance(x, Array) else x
