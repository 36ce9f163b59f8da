"""Interval arithmetic on integers. `hull`, `combine`, `product` and `times` take fractions too."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import ParameterError
from .integers import whole_number
from .values import show_value

Range = tuple[int, int]  # both ends included

MAX_BITS = 1024  # of a value that a plan can hold
_MAX_EVALUATIONS = 2**20


def read_range(ends: object) -> Range:
    """Return a range as users give it."""
    pair = isinstance(ends, tuple | list) or (isinstance(ends, np.ndarray) and ends.ndim == 1)
    low, high = map(whole_number, ends) if pair and len(ends) == 2 else (None, None)  # type: ignore[arg-type, call-overload]
    if low is None or high is None or low > high:
        raise ParameterError(
            f"A range is two integers (low, high), both included and in that order, not "
            f"{reprlib.repr(ends)}."
        )
    return low, high


def show(bounds: Range) -> str:
    return f"({show_value(bounds[0])}, {show_value(bounds[1])})"


def magnitude(bounds: Range) -> int:
    return max(abs(bounds[0]), abs(bounds[1]))


def widest(t: int) -> Range:
    """Return the integers that decrypt to themselves modulo t."""
    return -((t - 1) // 2), t // 2


def least_modulus(bounds: Range) -> int:
    """Return the least t whose `widest` range holds this one."""
    return max(2 * bounds[1], 1 - 2 * bounds[0])


def round_outward(bounds: Range) -> Range:
    """Return the smallest enclosing range of the form (0 or -2**i, 2**j - 1)."""
    low, high = bounds
    return -(1 << (-low - 1).bit_length()) if low < 0 else 0, (1 << max(high, 0).bit_length()) - 1


def of_values(values: NDArray[Any]) -> Range:
    return (int(values.min()), int(values.max())) if values.size else (0, 0)


def hull(*ranges: Range) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def combine(operation: Callable[[int, int], int], a: Range, b: Range) -> Range:
    """Return the range of a sum, a difference or a product."""
    corners = [operation(x, y) for x in a for y in b]
    return min(corners), max(corners)


def product(a: Range, b: Range, is_square: bool) -> Range:
    if is_square:
        least, most = max(a[0], -a[1], 0), magnitude(a)
        return least * least, most * most
    return combine(operator.mul, a, b)


def times(count: int, bounds: Range) -> Range:
    return combine(operator.mul, bounds, (count, count))


def power(bounds: Range, exponent: int) -> Range:
    """Return the range of a power. Huge exponents are capped, with results still over MAX_BITS."""
    if exponent == 0:
        return 1, 1

    def raised(x: int) -> int:
        most = 16 * MAX_BITS // max(x.bit_length() - 1, 1) + 2
        return int(x ** (exponent if exponent <= most else most + (most + exponent) % 2))

    low, high = bounds
    values = [raised(x) for x in (low, high, min(max(0, low), high))]
    return min(values), max(values)


def of_polynomial(terms: Mapping[int, int], bounds: Range) -> Range:
    """Return the exact range if trying every value is quick, and else the sum of term ranges."""
    low, high = bounds
    degree = max(terms, default=0)
    largest = max(-low, high)
    if largest <= 1:
        odd = sum(value for k, value in terms.items() if k % 2)
        at_one = sum(terms.values())
        values = (at_one - 2 * odd, terms.get(0, 0), at_one)[low + 1 : high + 2]
        return min(values), max(values)
    bits = degree * largest.bit_length()
    if (high - low + 1) * (degree + 1) <= _MAX_EVALUATIONS and bits <= 16 * MAX_BITS:
        x = np.array(range(low, high + 1), dtype=object)
        total = 0 * x
        for k in range(degree, -1, -1):
            total = total * x + terms.get(k, 0)
        return of_values(total)
    if degree * (largest.bit_length() - 1) > 16 * MAX_BITS:
        # The leading term far exceeds MAX_BITS. `power` caps such terms, so they could cancel.
        _, vast = power((largest, largest), degree)
        return -vast, vast
    parts = [times(value, power(bounds, k)) for k, value in terms.items()]
    return sum(low for low, _ in parts), sum(high for _, high in parts)


def of_plain_product(bounds: Range, weights: NDArray[Any]) -> Range:
    """Return the range of ``x @ weights``, by the signs of each column's weights."""
    smallest, largest = of_values(weights)
    if max(-smallest, largest) * len(weights) >= 2**63:
        weights = weights.astype(object)
    above = np.maximum(weights, 0).sum(axis=0).astype(object)
    below = np.minimum(weights, 0).sum(axis=0).astype(object)
    low, high = bounds
    return of_values(np.concatenate([low * above + high * below, high * above + low * below]))
