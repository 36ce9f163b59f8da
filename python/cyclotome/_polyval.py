"""Polynomials by Paterson and Stockmeyer's method, at the least depth.

A polynomial of degree at most 2h, for a power of two h, is low(x) + x**h * high(x). Both parts
have degree at most h and no constant term, so both fit the depth of x**h. The splitting stops at
the baby step, where a part is a sum of scalar multiples of shared powers.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import Generic

import numpy as np

from ._encrypted import E, Encrypted
from ._errors import EncodingError
from ._progress import Progress
from ._values import read_operand

_MOST_COEFFICIENTS = 2**20
_Terms = dict[int, int]  # the non-zero coefficients, by degrees from 1


def polyval(coefficients: object, x: E) -> E:
    """Evaluate a polynomial with plain integer coefficients, lowest first.

    Degree d takes depth ``ceil(log2(d))`` and about ``2 * sqrt(d)`` products of ciphertexts, or
    fewer if the polynomial is sparse.

    The sums count as one of ``sum(abs(coefficients))`` terms, with each coefficient centred modulo
    t. They cost at most about log2 of that many bits of budget, once and not at each level, and
    ``spare_bits`` pays for what ``additions`` leaves. The defaults hold any coefficients modulo
    65537 up to degree 64.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.polyval([1, 0, 0, 2], ctx.encrypt([0, 1, 10])))
    array([   1,    3, 2001])
    """
    if not isinstance(x, Encrypted):
        raise TypeError(f"polyval works on encrypted values, but got {type(x).__name__}.")
    constant, *others = _read_coefficients(coefficients, x.params.t)
    terms = {degree: value for degree, value in enumerate(others, start=1) if value}
    with Progress("Terms", len(terms)) as progress:
        total = _Powers(x, progress).combine(terms, _choose_baby_step(terms)) if terms else x * 0
    return total + constant if constant else total


def _read_coefficients(coefficients: object, t: int) -> list[int]:
    if isinstance(coefficients, np.poly1d):
        raise EncodingError(
            "np.poly1d lists the highest coefficient first, and polyval takes the lowest first. "
            "Give p.coeffs[::-1]."
        )
    limit = f"polyval takes {_MOST_COEFFICIENTS} coefficients"
    values = read_operand(coefficients, t, _MOST_COEFFICIENTS, limit) % t
    if values.ndim != 1 or values.size == 0:
        raise EncodingError(f"polyval needs a list of coefficients, not the shape {values.shape}.")
    return list(map(int, values))


def _half(degree: int) -> int:
    """Return the largest power of two below a degree of 2 or more."""
    return 1 << (degree - 1).bit_length() - 1


def _count_products(degrees: Iterable[int], baby_step: int) -> int:
    """Count the products of ciphertexts that `_Powers.combine` takes."""
    powers, splits = {1}, set()
    for degree in degrees:
        offset = (degree - 1) // baby_step * baby_step
        needed = [degree - offset]
        while offset and offset not in splits:  # each set bit is one split's giant step
            splits.add(offset)
            needed.append(offset & -offset)
            offset &= offset - 1
        while needed:
            if (power := needed.pop()) not in powers:
                powers.add(power)
                needed += [_half(power), power - _half(power)]
    return len(powers) - 1 + len(splits)


def _choose_baby_step(terms: _Terms) -> int:
    """Take the fewest products, and then the largest step, whose scalars come latest."""
    depth = (max(terms) - 1).bit_length()
    steps = (1 << exponent for exponent in range(depth, -1, -1))
    return min(steps, key=lambda step: _count_products(terms, step))


class _Powers(Generic[E]):
    """The powers of one value, each computed when it is first needed, at the least depth."""

    def __init__(self, x: E, progress: Progress) -> None:
        self._known = {1: x}
        self._progress = progress

    def power(self, degree: int) -> E:
        # Not multiply_onward: in BGV a scalar must come before the drop, which then divides it.
        if degree not in self._known:
            half = _half(degree)
            self._known[degree] = self.power(half) * self.power(degree - half)
        return self._known[degree]

    def combine(self, terms: _Terms, baby_step: int) -> E:
        """Return the sum of one or more terms."""
        if max(terms) <= baby_step:
            multiples = (self.power(k) if a == 1 else self.power(k) * a for k, a in terms.items())
            total = functools.reduce(operator.add, multiples)
            self._progress(len(terms))
            return total
        half = _half(max(terms))
        low = {k: a for k, a in terms.items() if k <= half}
        high = {k - half: a for k, a in terms.items() if k > half}
        # Scalars meet only one side of each product, so their cost adds up and never compounds.
        upper = self.power(half) * self.combine(high, baby_step)
        return self.combine(low, baby_step) + upper if low else upper
