"""Interval arithmetic on reals. It is exact, on fractions, and each result is rounded outward."""

from __future__ import annotations

import math
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from .errors import EncodingError, ParameterError
from .reals import Floats, read_reals

Interval = tuple[float, float]  # both ends included; infinite if float64 cannot hold them
Fractions = tuple[Fraction, Fraction]

UNIT: Interval = (-1.0, 1.0)
EVERYTHING: Interval = (-math.inf, math.inf)
EPSILON = sys.float_info.epsilon  # twice the relative error of one rounding

_MAX_EXACT_EXPONENT = 64
_MAX_SAMPLED_DEGREE, _POINTS_PER_DEGREE = 512, 32


def read_interval(ends: object) -> Interval:
    """Return a range of reals as users give it."""
    try:
        pair = read_reals(ends, 2, "a range has two")
    except EncodingError:
        pair = np.empty(0)
    if pair.shape != (2,) or pair[0] > pair[1]:
        raise ParameterError(
            f"A range is two finite numbers (low, high), both included and in that order, not "
            f"{reprlib.repr(ends)}."
        )
    return of_values(pair)


def of_values(values: NDArray[Any]) -> Interval:
    return (float(values.min()) + 0.0, float(values.max()) + 0.0) if values.size else (0.0, 0.0)


def magnitude(bounds: Interval) -> float:
    return max(abs(bounds[0]), abs(bounds[1]))


def apply(rule: Callable[..., Any], *operands: Interval) -> Interval:
    """Return the least interval of floats around what a rule makes of exact ends."""
    if any(abs(end) == math.inf for ends in operands for end in ends):
        return EVERYTHING
    low, high = rule(*((Fraction(low), Fraction(high)) for low, high in operands))
    return 0.0 - _round_up(-low), _round_up(high)


def _round_up(x: Fraction | float) -> float:
    if not -sys.float_info.max <= x <= sys.float_info.max:
        return math.inf if x > 0 else -sys.float_info.max
    return float(x) + 0.0 if float(x) >= x else math.nextafter(float(x), math.inf)


def round_outward(bounds: Interval) -> Interval:
    """Return the smallest enclosing interval of the form (0 or -2**i, 0 or 2**j)."""
    return 0.0 - _power_of_two_above(-bounds[0]), _power_of_two_above(bounds[1])


def _power_of_two_above(x: float) -> float:
    if x <= 0:
        return 0.0
    mantissa, exponent = math.frexp(x)
    return math.inf if x > 2.0**1023 else math.ldexp(1, exponent - (mantissa == 0.5))


def as_rounded_to(dtypes: Iterable[np.dtype[Any]], low: Any, high: Any) -> tuple[Floats, Floats]:
    """Widen ends to hold what shorter floats make of them: np.float32(0.1) is above 0.1."""
    shorter = [dtype for dtype in dtypes if dtype.itemsize < 8]

    def widen(end: Any, outermost: np.ufunc) -> Floats:
        widened = exact = np.array(end, dtype=np.float64)
        for dtype in shorter:
            with np.errstate(over="ignore", under="ignore"):
                rounded = exact.astype(dtype).astype(np.float64)
            widened = outermost(widened, np.where(np.isfinite(rounded), rounded, exact))
        return widened

    return widen(low, np.minimum), widen(high, np.maximum)


def power(bounds: Fractions, exponent: int) -> tuple[Any, Any]:
    """Return the range of a power. That of a high one reaches to 0."""
    low, high = bounds
    if exponent <= _MAX_EXACT_EXPONENT:
        values = [x**exponent for x in (low, high, min(max(Fraction(0), low), high))]
        return min(values), max(values)

    def raised(x: Fraction) -> float:
        if abs(x) in (0, 1):
            return float(x ** (2 - exponent % 2))
        with np.errstate(over="ignore", under="ignore"):
            size = float(np.float64(_round_up(abs(x))) ** float(min(exponent, 2**80)))
        size = size * (1 + 4 * EPSILON) + sys.float_info.min
        return -size if x < 0 and exponent % 2 else size

    return min(0.0, raised(low), raised(high)), max(0.0, raised(low), raised(high))


def of_polynomial(terms: Mapping[int, float], bounds: Fractions) -> tuple[Any, Any]:
    """Return the range of a polynomial, to about a thousandth of its width if its degree is low."""
    low, high = map(float, bounds)
    degree = max(terms, default=0)
    coefficients = np.zeros(degree + 1)
    coefficients[list(terms)] = list(terms.values())
    with np.errstate(all="ignore"):
        # Horner's rule is off by at most 2d roundings of this, and a point's rounding moves the
        # value by at most d of them.
        largest = float(polyval(max(-low, high), np.abs(coefficients)))
    slack = 16 * (degree + 1) * EPSILON * largest
    if not largest + slack < sys.float_info.max / 4:
        return EVERYTHING
    if degree > _MAX_SAMPLED_DEGREE:
        return -largest - slack, largest + slack

    # On an interval, |p - c| is at most its largest value at the N roots of a Chebyshev polynomial,
    # over cos(pi d / 2N) (Ehlich and Zeller).
    count = _POINTS_PER_DEGREE * (degree + 1)
    roots = np.cos(np.pi * (np.arange(count) + 0.5) / count)
    least, most = of_values(
        polyval(low / 2 + high / 2 + (high / 2 - low / 2) * roots, coefficients)
    )
    slack += (most - least) / 2 * (1 / math.cos(math.pi * degree / (2 * count)) - 1)
    least, most = least - slack, most + slack
    if degree > _MAX_EXACT_EXPONENT:
        return least, most
    # The terms' own ranges add up to the exact one if they all have their extremes together.
    parts = [sorted(Fraction(a) * end for end in power(bounds, k)) for k, a in terms.items()]
    return max(least, sum(x for x, _ in parts)), min(most, sum(x for _, x in parts))


def of_plain_product(bounds: Fractions, weights: Floats) -> Interval:
    """Return the range of ``x @ weights``, by the signs of each column's weights."""
    low, high = map(float, bounds)
    with np.errstate(all="ignore"):
        above, below = (weights.sum(axis=0, where=sign) for sign in (weights > 0, weights < 0))
        ends = []
        for a, b in ((low * above, high * below), (high * above, low * below)):
            # A sum of k terms of one sign is off by less than k roundings, and 0 is exact.
            slack = (len(weights) + 2) * EPSILON * (np.abs(a) + np.abs(b))
            ends += [a + b - slack, a + b + slack]
    return of_values(every) if np.isfinite(every := np.concatenate(ends)).all() else EVERYTHING


def show(bounds: Interval) -> str:
    return "({:.6g}, {:.6g})".format(*bounds)
