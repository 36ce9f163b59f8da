"""Polynomials by Paterson and Stockmeyer's method, at the least depth.

A polynomial of degree at most 2h, for a power of two h, is low(x) + x**h * high(x). Both parts
have degree at most h and no constant term, so both fit the depth of x**h. The splitting stops at
the baby step, where a part is a sum of scalar multiples of shared powers. A coefficient that is no
whole number takes a level, so a part is split further where that would add to the depth.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

from .._ir.program import is_fractional

X = TypeVar("X")  # has +, and * by its own kind and by a coefficient
Terms = Mapping[int, Any]  # the non-zero coefficients, by degrees from 1


def _depth(factors: int) -> int:
    """Return the depth of a balanced product."""
    return (factors - 1).bit_length()


def _half(degree: int) -> int:
    """Return the largest power of two below a degree of 2 or more."""
    return 1 << _depth(degree) - 1


def _count_products(degrees: Iterable[int], baby_step: int) -> int:
    """Count the products of ciphertexts that `Powers` takes."""
    powers, splits = {1}, set()
    for degree in degrees:
        offset = (degree - 1) // baby_step * baby_step
        needed = [degree - offset]
        while offset and offset not in splits:  # clearing the lowest bit undoes a split
            splits.add(offset)
            needed.append(offset & -offset)
            offset &= offset - 1
        while needed:
            if (power := needed.pop()) not in powers:
                powers.add(power)
                needed += [_half(power), power - _half(power)]
    return len(powers) - 1 + len(splits)


def _choose_baby_step(terms: Terms) -> int:
    """Minimize the products. Ties go to the largest step, which applies the scalars latest."""
    steps = (1 << exponent for exponent in range(_depth(max(terms)), -1, -1))
    return min(steps, key=lambda step: _count_products(terms, step))


class Powers(Generic[X]):
    """The powers of one value, each computed when it is first needed, at the least depth."""

    def __init__(self, x: X, progress: Callable[[int], None] = lambda _: None) -> None:
        self._known: dict[int, Any] = {1: x}
        self._progress = progress

    def power(self, degree: int) -> Any:
        # Not multiply_then_drop: in BGV, a modulus switch after the scalar also divides its noise.
        if degree not in self._known:
            half = _half(degree)
            self._known[degree] = self.power(half) * self.power(degree - half)
        return self._known[degree]

    def evaluate(self, terms: Terms) -> X:
        """Return the sum of one or more terms."""
        factors = max(k + is_fractional(a) for k, a in terms.items())
        total: X = self._combine(terms, _choose_baby_step(terms), _depth(factors))
        return total

    def _combine(self, terms: Terms, baby_step: int, depth: int) -> Any:
        fits = (_depth(k) + is_fractional(a) <= depth for k, a in terms.items())
        if max(terms) <= baby_step and all(fits):
            multiples = (self.power(k) if a == 1 else self.power(k) * a for k, a in terms.items())
            total = functools.reduce(operator.add, multiples)
            self._progress(len(terms))
            return total
        half = _half(max(terms))
        low = {k: a for k, a in terms.items() if k <= half}
        high = {k - half: a for k, a in terms.items() if k > half}
        # Only one factor of each product has scalars, so their noise growth is never squared.
        upper = self.power(half) * self._combine(high, baby_step, depth - 1)
        return self._combine(low, baby_step, depth) + upper if low else upper
