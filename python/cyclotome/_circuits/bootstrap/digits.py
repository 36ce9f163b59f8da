"""Digit removal: rounds away the low base-p digits of the integer in each slot (Chen and Han)."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.caches import lru_cache
from ..._base.errors import ParameterError
from ..._base.lazy import cached_property
from ..._engine.ciphertext import Ctxt
from ..levels import divide, sum_across_levels, times
from ..powers import Powers
from .raising import raising_error

_MAX_T = 2**46  # for p**total: well below the prime that modulus raising scales from
_MAX_ERROR = 650  # a larger error needs polynomials of too high a degree


class DigitRemoval(NamedTuple):
    """Slots hold ``p**low * message + error`` modulo ``p**total``, with |error| <= max_error."""

    p: int
    low: int
    total: int
    max_error: int
    min_budget: float  # the noise budget, in bits, that the input needs for that bound to hold

    @classmethod
    def needed(cls, m: int, p: int, t: int, failure_bits: int) -> DigitRemoval:
        """Choose the fewest low digits that hold the rounding error of modulus raising."""
        for low in range(1, 60):
            if t * p**low > _MAX_T:
                break
            error, largest = raising_error(m, t * p**low, failure_bits)
            if error > _MAX_ERROR:
                break
            room = (p**low - 1) // 2
            if error < room + 0.5:
                max_error = room if p == 2 else largest
                budget = math.log2(p**low / 2 / (max_error + 1 - error))
                return cls(p, low, low + round(math.log(t, p)), max_error, budget)
        raise ParameterError(
            f"t={t} is too large to bootstrap, which works modulo t times a power of {p}, and "
            "within 2^46. Give a smaller one, such as t=65537, 257 or 2**16."
        )

    def remove(self, x: Ctxt) -> Ctxt:
        """Return the message, modulo ``p**(total - low)``.

        Digit i is the lowest digit of (x - digits below i) / p**i. For that, the lower digits need
        only be right modulo p**(i + 1), which takes polynomials of lower degree.
        """
        x = x + 2 ** (self.low - 1) if self.p == 2 else x  # so that the error is not negative
        rest, found = x, []
        for place in range(1, self.low + 1):
            found.append(_Digit(rest, self.p, self.total - place + 1, self._largest(place - 1)))
            end = self.total if place == self.low else place + 1
            terms = [(digit.to_precision(end - i), -1) for i, digit in enumerate(found)]
            rest = divide(sum_across_levels([(x, 1), *terms]), self.p**place)
        return rest

    def _largest(self, place: int) -> int:
        """Return a bound on the absolute value of the error's digit at this place."""
        unit = self.p**place
        return min(self.p // 2, (self.max_error + unit // 2) // unit)


class _Sum:
    """A lazy linear combination of ciphertexts: it is summed only when a product needs it."""

    def __init__(self, terms: Iterable[tuple[Ctxt, int]]) -> None:
        self.terms = list(terms)

    @cached_property
    def operand(self) -> Ctxt:
        return sum_across_levels(self.terms, then_drop=True)

    def __add__(self, other: _Sum) -> _Sum:
        return _Sum(self.terms + other.terms)

    def __mul__(self, other: _Sum | int) -> _Sum:
        if isinstance(other, _Sum):
            return _Sum([(times(self.operand, other.operand, then_drop=False), 1)])
        return _Sum((x, scalar * other) for x, scalar in self.terms)


class _Digit:
    """The lowest digit of x, modulo any p**k. The polynomials for all k share the powers of x."""

    def __init__(self, x: Ctxt, p: int, places: int, largest: int) -> None:
        self._powers = Powers(_Sum([(x, 1)]))
        self._polynomials = {k: lowest_digit(p, k, largest) for k in range(2, places + 1)}
        self._known: dict[int, Ctxt] = {}

    def to_precision(self, places: int) -> Ctxt:
        """Return the digit modulo ``p**places``, or a higher power if that takes no more depth."""
        depths = {k: (max(terms) - 1).bit_length() for k, terms in self._polynomials.items()}
        places = max(k for k, depth in depths.items() if depth == depths[places])
        if places not in self._known:
            terms = self._powers.evaluate(self._polynomials[places]).terms
            self._known[places] = (
                terms[0][0] if [a for _, a in terms] == [1] else sum_across_levels(terms)
            )
        return self._known[places]


@lru_cache(maxsize=256)
def lowest_digit(p: int, places: int, largest: int) -> dict[int, int]:
    """Return the terms, by degree, that map x to its lowest digit modulo ``p**places``.

    For p = 2 the polynomial is even. Otherwise it is odd, digits are centred, and it is right only
    where |digit| <= ``largest``. Its degree is minimal.
    """
    if p == 2:
        squares = [(x * x, x % 2) for x in range(places + 1)]
        return {2 * i: c for i, c in enumerate(_interpolate(squares, 2**places)) if c}
    digits = range(-largest, largest + 1)
    points = [(digit + p * j, digit) for j in range(places) for digit in digits]
    return {i: c for i, c in enumerate(_interpolate(points, p**places)) if c and i % 2}


def _interpolate(points: list[tuple[int, int]], modulus: int) -> list[int]:
    """Newton interpolation modulo a power of p.

    The points must be in a p-ordering (Bhargava): each minimizes the power of p in the product of
    its differences from those before. Then every division is possible, if any polynomial fits.
    """
    total, basis = [0] * len(points), [1]

    def at(polynomial: list[int], x: int) -> int:
        return functools.reduce(lambda value, c: (value * x + c) % modulus, polynomial[::-1])

    for x, y in points:
        common = math.gcd(slope := at(basis, x), modulus)
        inverse = pow(slope // common, -1, modulus // common)
        weight = (y - at(total, x)) // common * inverse % (modulus // common)
        for i, c in enumerate(basis):
            total[i] = (total[i] + weight * c) % modulus
        basis = [(a - x * b) % modulus for a, b in zip([0, *basis], [*basis, 0], strict=True)]
    return total
