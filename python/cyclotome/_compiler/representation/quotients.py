"""The methods for `Op.QUOTIENT` and `Op.REMAINDER`, which round down as Python does."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import exact
from ..._base.dtypes import Integer
from ..._base.values import Exact
from ..._circuits.tables import MAX_POINTS
from ..._ir.graph import Bounds, Node, Op
from ..._ir.layout import power_of_two
from ..._runtime.array import Array
from ..passes.ranges import quotient_bounds, whole_bounds
from .arrays import broadcast, node_of, range_of, sum_along, width_of
from .bits import BitSum, quotient_by_carries
from .congruences import Congruences
from .pairs import Cases, tabulate_pairs
from .signs import NeedsCkks, is_positive
from .tables import FEW_POINTS, SHORT_SERIES_POINTS, tabulate
from .writer import Writer

Operand = Array | Exact

_CASES_WORTH_CARRIES = 2**13
_CASES_WORTH_COMPARISONS = 4 * SHORT_SERIES_POINTS
_MIN_NARROWING = 16
_MAX_RADIX = 2**12


def floor_divide(x: int, y: int) -> int:
    """A table also has entries for a divisor of 0, if some are negative and others positive."""
    return x // (y or 1)


def remainder(x: int, y: int) -> int:
    return x % (y or 1)


FUNCTIONS = {Op.QUOTIENT: floor_divide, Op.REMAINDER: remainder}


def divide(writer: Writer, node: Node) -> Array:
    known = writer.if_known(node)
    return broadcast(_Division(writer, node).result(), node.shape) if known is None else known


class _Division:
    """A quotient and a remainder of the same operands share their work in a later pass."""

    def __init__(self, writer: Writer, node: Node) -> None:
        self._writer, self._node = writer, node
        self._tabulate = functools.partial(tabulate, writer, node)

    def result(self) -> Array:
        x, y = map(self._operand, self._node.operands)
        signs = exact.without_repeats(np.where(_bounds(y)[0] > 0, 1, -1))
        in_bits = None
        if not isinstance(y, Array) and _count(x, y) > FEW_POINTS and not self._node.is_real:
            in_bits = BitSum.of(self._writer, self._node.operands[0])
            if not in_bits and self._node.op is Op.REMAINDER and y.size == 1:
                x = self._congruent(x, abs(y.item()))
        if not in_bits and self._suits_table(x, y):
            return self._by_table(x, y, FUNCTIONS[self._node.op])
        # x // y is -x // -y, and x % y is -(-x % -y).
        size = _times(y, signs)
        if in_bits:
            quotient, rest = self._on_bits(in_bits.each(np.multiply, signs), size)
        else:
            whole = x if isinstance(x, Array) else self._writer.constant(x)
            quotient, rest = self._by_multiples(_times(whole, signs), size)
        return quotient if self._node.op is Op.QUOTIENT else _times(rest, signs)

    def _congruent(self, x: Operand, modulus: int) -> Operand:
        """Return a dividend with the same remainder, if that has a far narrower range."""
        other = Congruences(self._writer, modulus, self._tabulate).of(self._node.operands[0])
        return other if _MIN_NARROWING * width_of(other) < _cases(x).number else x

    def _operand(self, old: Node) -> Operand:
        assert old.bounds
        low, high = whole_bounds(old.bounds)
        return low if np.all(low == high) else self._writer.array(old)

    def _suits_table(self, x: Operand, y: Operand) -> bool:
        """A table on pairs has no meaning between its points, where a tie of reals may lead."""
        most = _CASES_WORTH_COMPARISONS if self._writer.is_real else MAX_POINTS
        return _count(x, y) <= most and not self._node.is_real

    def _by_table(self, x: Operand, y: Operand, function: Callable[[int, int], int]) -> Array:
        return tabulate_pairs(self._tabulate, _cases(x), _cases(y), function)

    def _on_bits(self, x: BitSum, y: Exact) -> tuple[Array, Array]:
        """Divide each weight. What that leaves has a quotient of at most the number of bits."""
        quotient, residues = x.each(np.floor_divide, y).total(), x.each(np.remainder, y)
        rest = residues.total()
        is_known = np.all(np.equal(*quotient_bounds(_bounds(rest), (y, y))))
        if is_known or self._writer.is_real or _count(rest, y) <= _CASES_WORTH_CARRIES:
            more, rest = self._by_multiples(rest, y)
            return quotient + more, rest
        more = quotient_by_carries(residues, y, self._tabulate)
        return quotient + more, rest - more * y

    def _by_multiples(self, x: Array, y: Any) -> tuple[Array, Array]:
        """Divide by a positive y."""
        least, most = quotient_bounds(_bounds(x), _bounds(y))
        count = int(np.max(exact.add(most, exact.negate(least)))) + 1
        if count == 1:
            return self._writer.constant(least), x - _times(y, least)
        if self._suits_table(x, y):
            quotient = self._by_table(x, y, floor_divide)
            return quotient, x - quotient * y
        if not self._writer.is_real:
            raise NeedsCkks(self._node)
        quotient, rest = self._long_division(x - _times(y, least), y, count)
        return quotient + least, rest

    def _long_division(self, x: Any, y: Any, count: int) -> tuple[Array, Array]:
        """For 0 <= x < count * y. Each digit of the quotient counts the multiples that x reaches.

        What goes from digit to digit is scaled to about 1, lest a bootstrap need more precision.
        """
        shape, high = np.broadcast_shapes(x.shape, y.shape), _bounds(x)[1]
        rest_unit, quotient_unit = power_of_two(exact.magnitude(high)), power_of_two(count)
        rest, digits = x * (1 / rest_unit), []
        while count > 1:
            end = exact.add(exact.multiply(_bounds(y)[1], exact.array(count)), exact.array(-1))
            place = _leading_place(count, self._writer.slots // power_of_two(math.prod(shape)))
            factors = exact.array(range(place, count, place)).reshape(-1, *[1] * len(shape))
            digit: Any = self._count_reached(x.within(0, high).within(0, end), y, factors)
            digits.append(digit * (place / quotient_unit))
            rest = rest - digit * (_multiple(y, exact.array(place), high) * (1 / rest_unit))
            x, count = rest * rest_unit, place
        return sum(digits[1:], digits[0]) * quotient_unit, x

    def _count_reached(self, x: Any, y: Operand, factors: Exact) -> Array:
        """Multiples that an element cannot reach are left out, with their errors."""
        high = _bounds(x)[1]
        reached = is_positive(x + 1 - _multiple(y, factors, high), self._node)
        may_reach = exact.multiply(_bounds(y)[0], factors) <= high
        return sum_along(reached if may_reach.all() else reached * may_reach.astype(np.int64), 0)


def _multiple(y: Operand, factors: Exact, high: Exact) -> Any:
    """A plain one beyond a dividend's highest value counts as just beyond that."""
    if isinstance(product := _times(y, factors), Array):
        return product
    return exact.array(np.minimum(product.astype(object), exact.magnitude(high) + 1))


def _leading_place(count: int, room: int) -> int:
    """Return what a quotient's first digit counts, if a ciphertext has room for so many copies."""
    bits = math.log2(count)
    digits = math.ceil(bits / math.log2(min(max(room, 2), _MAX_RADIX)))
    return -(-count // math.ceil(2 ** (bits / digits)))


def _bounds(x: Operand) -> Bounds:
    bounds = node_of(x).bounds if isinstance(x, Array) else (x, x)
    assert bounds
    return whole_bounds(bounds)


def _cases(x: Operand) -> Cases:
    return Cases.of(x.with_dtype(Integer(range_of(x))) if isinstance(x, Array) else x)


def _count(x: Operand, y: Operand) -> int:
    return _cases(x).number * _cases(y).number


def _times(x: Any, factors: Exact) -> Any:
    if not isinstance(x, Array):
        return exact.multiply(x, factors)
    return x if factors.size == 1 and factors.ndim <= x.ndim and factors == 1 else x * factors
