"""How the passes compute on constants and bounds: exactly, or in float64 with its errors known."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..._base.intervals import EPSILON
from ..._base.reals import Floats
from ..._base.values import EXACT_FLOATS

Numbers = NDArray[Any]

_SPLITTER = 2.0**27 + 1
_LEAST_EXACT_PRODUCT = 2.0**-900  # below which the error of a product may underflow


class Arithmetic(Protocol):
    """The module `exact` has these for integers."""

    def array(self, values: Any, /) -> Numbers: ...
    def negate(self, a: Numbers, /) -> Numbers: ...
    def add(self, a: Numbers, b: Numbers, /) -> Numbers: ...
    def multiply(self, a: Numbers, b: Numbers, /) -> Numbers: ...
    def matmul(self, a: Numbers, b: Numbers, /) -> Numbers: ...


class Directed:
    """Floats, rounded towards one infinity. A result that float64 holds stays as it is."""

    def __init__(self, towards: float) -> None:
        self._towards = towards

    def array(self, values: Any) -> Floats:
        return self._rounded(*_nearest(values))

    def negate(self, a: Floats) -> Floats:
        return np.asarray(0.0 - a)

    def add(self, a: Floats, b: Floats) -> Floats:
        return self._rounded(*_two_sum(a, b))

    def multiply(self, a: Floats, b: Floats) -> Floats:
        return self._rounded(*_two_product(a, b))

    def matmul(self, a: Floats, b: Floats) -> Floats:
        product, error = _matmul(a, b)
        return self.add(product, np.copysign(error, self._towards))

    def _rounded(self, nearest: Floats, error: Floats) -> Floats:
        """``error`` is what the exact result has more, or NaN if that is unknown."""
        if not np.any(error):
            return np.asarray(nearest)
        is_short = ~(error * math.copysign(1, self._towards) <= 0)
        moved = np.where(is_short, np.nextafter(nearest, self._towards), nearest)
        return np.where(np.isnan(moved), self._towards, moved)


class Balls:
    """Constants that have been rounded: each is a midpoint, and a radius that holds the exact one.

    The radii are kept as imaginary parts, so that they follow through any view.
    """

    def array(self, values: Any) -> Numbers:
        return _ball(*_nearest(values))

    def negate(self, a: Numbers) -> Numbers:
        return _ball(-a.real, a.imag)

    def add(self, a: Numbers, b: Numbers) -> Numbers:
        total, error = _two_sum(a.real, b.real)
        return _ball(total, abs(error) + a.imag + b.imag)

    def multiply(self, a: Numbers, b: Numbers) -> Numbers:
        product, error = _two_product(a.real, b.real)
        error = np.where(np.isnan(error), np.spacing(abs(product)), abs(error))
        return _ball(product, error + _inherited(np.multiply, a, b))

    def matmul(self, a: Numbers, b: Numbers) -> Numbers:
        product, error = _matmul(a.real, b.real)
        return _ball(product, error + _inherited(np.matmul, a, b))


DOWN, UP, BALLS = Directed(-math.inf), Directed(math.inf), Balls()


def _ball(midpoints: Floats, errors: Floats) -> Numbers:
    return np.asarray(midpoints + 1j * abs(errors) if np.any(errors) else midpoints)


def _inherited(product: Any, a: Numbers, b: Numbers) -> Any:
    """Return the part of a product's radius that comes from those of its factors."""
    if not np.iscomplexobj(a) and not np.iscomplexobj(b):
        return 0.0
    return product(abs(a.real) + a.imag, b.imag) + product(a.imag, abs(b.real))


def _nearest(values: Any) -> tuple[Floats, Floats]:
    """Return floats, integers or fractions as float64, and what each has more than that."""
    given = np.asarray(values)
    nearest = given.astype(np.float64, copy=False)
    if given.dtype.kind == "f" or (given.dtype != object and np.all(abs(nearest) < EXACT_FLOATS)):
        return nearest, np.zeros(())
    pairs = zip(given.ravel().tolist(), nearest.ravel().tolist(), strict=True)
    return nearest, np.reshape([float(x - Fraction(near)) for x, near in pairs], given.shape)


@np.errstate(all="ignore")
def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the rounded sum and its error (Knuth)."""
    total = a + b
    of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


@np.errstate(all="ignore")
def _two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the rounded product and its error (Dekker), or NaN near overflow and underflow."""
    a_high, b_high = (x * _SPLITTER - (x * _SPLITTER - x) for x in (a, b))
    a_low, b_low, product = a - a_high, b - b_high, a * b
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    is_tiny = (abs(product) < _LEAST_EXACT_PRODUCT) & (a != 0) & (b != 0)
    return product, np.where(is_tiny, np.nan, error)


@np.errstate(all="ignore")
def _matmul(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the rounded product, and a bound on its error in any order of summation."""
    gross = abs(a) @ abs(b)
    is_exact = np.all(gross < EXACT_FLOATS) and all(
        np.array_equal(x, np.rint(x)) for x in sorted((a, b), key=np.size)
    )
    return a @ b, gross * (0 if is_exact else a.shape[-1] * EPSILON)
