"""``//``, ``%`` and shifts, which round down as Python's do.

Outside a compiled function, each is one table. Within one, it is a node, for which
`_compiler/representation` chooses the method.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ...._base import exact, ranges
from ...._base.dtypes import Integer, Real
from ...._base.errors import EncodingError, RangeError
from ...._base.ranges import MAX_BITS
from ...._base.trace import traced
from ...._base.values import Exact
from ...._circuits.tables import MAX_POINTS
from ...._compiler.passes.ranges import whole_bounds
from ...._compiler.representation.origins import span_of
from ...._compiler.representation.pairs import Cases, tabulate_pairs
from ...._compiler.representation.quotients import FUNCTIONS
from ...._compiler.tracing import TracedArray
from ...._ir.graph import Op
from ...._runtime.array import Array, compute
from ..operands import Operand, as_number, dtype_of, is_exact, range_of, read_operands
from ..order import equal
from ..reductions import sum_
from ..registry import INTEGERS
from ..tables import recorded, tabulate

_COST = "a table, or long division"
_FEW_DIVISORS = 32  # up to which an input is divided by each value that an encrypted one may have


@INTEGERS.answers(np.floor_divide, cost=_COST)
def floor_divide(a: object, b: object) -> Array:
    return _divide(Op.QUOTIENT, *_with_ranges("//", a, b))


@INTEGERS.answers(np.remainder, cost=_COST)
def remainder(a: object, b: object) -> Array:
    return _divide(Op.REMAINDER, *_with_ranges("%", a, b))


@INTEGERS.answers(np.divmod, cost=_COST)
def divmod_(a: object, b: object) -> tuple[Array, Array]:
    return floor_divide(a, b), remainder(a, b)


@INTEGERS.answers(np.right_shift, cost="1 level for an input, else as `//`")
def right_shift(a: object, b: object) -> Array:
    x, count = _with_ranges(">>", a, b)
    low, high = range_of(x, "shift")
    return _divide(Op.QUOTIENT, x, _powers_of_two(count, most=max(~low, high).bit_length()))


@INTEGERS.answers(np.left_shift, cost="a product")
@traced("shift")
def left_shift(a: object, b: object) -> Array:
    x, count = _integers("<<", a, b)
    if (most := range_of(count, "shift")[1]) > MAX_BITS:
        raise RangeError(f"A shift to the left is by at most {MAX_BITS} bits, not by {most}.")
    factor = _powers_of_two(count, most)
    product: Array = x * factor if isinstance(x, Array) else factor * x
    return product


def _integers(symbol: str, a: object, b: object) -> list[Operand]:
    operands = read_operands(a, b)
    for x in operands:
        if isinstance(dtype_of(x), Real) or (isinstance(x, Array) and x.is_in_field):
            raise TypeError(f"On encrypted arrays, {symbol} takes only integers. Reals have /.")
    return [as_number(x) if isinstance(x, Array) else x for x in operands]


def _with_ranges(symbol: str, a: object, b: object) -> list[Operand]:
    operands = _integers(symbol, a, b)
    if any(isinstance(x, Array) and x.dtype.public_range is None for x in operands):
        raise TypeError(
            f"There is no division ({symbol}) of encrypted arrays without a range. Declare it, as "
            "in ctx.encrypt(values, range=(0, 255)), or give each cy.Input a low and a high."
        )
    return operands


def _powers_of_two(count: Operand, most: int) -> Any:
    """A count beyond the most is taken as that."""
    if (bounds := range_of(count, "shift"))[0] < 0:
        raise RangeError(f"A shift's count must not be negative, and it may be {bounds[0]}.")

    def power(bits: int) -> int:
        return 1 << min(bits, most)

    if not isinstance(count, Array):
        return exact.array(np.frompyfunc(power, 1, 1)(count))
    _check_scheme("shift", count)
    return recorded("shift", lambda: tabulate("shift", count, bounds, power), count)


def _divide(op: Op, x: Operand, y: Operand) -> Array:
    like = x if isinstance(x, Array) else y
    assert isinstance(like, Array)
    name, shape = op.value, np.broadcast_shapes(x.shape, y.shape)
    _check_divisor(name, y)
    reach = ranges.magnitude(range_of(x if op is Op.QUOTIENT else y, name))
    dtype = Integer((-reach, reach))

    def divided() -> Array:
        like.evaluator.check_room_for(shape)
        if 0 in shape:
            return like.zeros(shape)
        if not like.evaluator.compiles:
            return _by_table(op, x, y)
        if (shorter := _on_digits(op, x, y)) is not None:
            return shorter
        operands = [z if isinstance(z, Array) else like.constant(z) for z in (x, y)]
        return compute(op, operands, None, dtype)

    _check_scheme(name, like)
    return recorded(name, divided, x, y)


def _on_digits(op: Op, x: Operand, y: Operand) -> Array | None:
    """Write it as divisions of an input by plain numbers, which work at any width, if it can be."""
    if not isinstance(x, TracedArray):
        return None
    if isinstance(y, Array):
        return _by_each_divisor(op, x, y) if _has_few_divisors(x, y) else None
    return _of_quotient(op, x, y) if x.node.op is Op.QUOTIENT else None


def _of_quotient(op: Op, x: TracedArray, y: Exact) -> Array | None:
    """For a plain a and a positive y, (z // a) // y is z // (a * y)."""
    dividend, divisor = x.node.operands
    assert divisor.bounds
    if (y < 0).any() or not (span_of(dividend) and np.all(np.equal(*divisor.bounds))):
        return None
    z = TracedArray(x.evaluator, dividend, Integer(dividend.range or (0, 0)))
    quotient = _divide(Op.QUOTIENT, z, exact.multiply(whole_bounds(divisor.bounds)[0], y))
    if op is Op.QUOTIENT:
        return quotient
    return (x - quotient * y).with_dtype(Integer((0, int(y.max()) - 1)))


def _has_few_divisors(x: TracedArray, y: Array) -> bool:
    """Tell whether `_by_each_divisor` can serve, where one table cannot."""
    dividends, divisors = Cases.of(x).number, Cases.of(y).number
    is_worth_it = divisors <= _FEW_DIVISORS and dividends * divisors > MAX_POINTS
    return is_worth_it and is_exact(y) and span_of(x.node) is not None


def _by_each_divisor(op: Op, x: Array, y: Array) -> Array:
    """Divide by each value that y may have, and pick the result for the one that it has."""
    divisors = exact.array([value for value in Cases.of(y).values if value])
    each = _divide(op, x[..., None], divisors)
    return sum_(each * equal(y[..., None], divisors), -1).with_dtype(each.dtype)


def _by_table(op: Op, x: Operand, y: Operand) -> Array:
    rows, columns = Cases.of(x), Cases.of(y)
    if rows.number * columns.number > MAX_POINTS:
        shown = " by ".join(ranges.show(range_of(z, op.value)) for z in (x, y))
        raise RangeError(
            f"This {op.value}, of the ranges {shown}, has over {MAX_POINTS} cases, which no table "
            "holds. Narrow the ranges."
        )
    result = tabulate_pairs(functools.partial(tabulate, op.value), rows, columns, FUNCTIONS[op])
    return result if isinstance(x, Array) and isinstance(y, Array) else result.with_plain_operand()


def _check_divisor(name: str, y: Operand) -> None:
    if not isinstance(y, Array):
        if not y.all():
            raise EncodingError(f"This {name} is a division by zero.")
        return
    low, high = map(exact.array, range_of(y, name))
    if isinstance(y, TracedArray) and y.evaluator.compiles and y.node.bounds:
        low, high = whole_bounds(y.node.bounds)
    if y.size and np.any((low <= 0) & (high >= 0)):
        raise RangeError(
            f"This {name} has an encrypted divisor whose range, {ranges.show(range_of(y, name))}, "
            "holds 0. Declare a range without it, or divide by np.maximum(y, 1)."
        )


def _check_scheme(name: str, x: Array) -> None:
    if not is_exact(x) and not x.evaluator.compiles:
        raise TypeError(f"Under CKKS, this {name} works only within cy.compile.")
