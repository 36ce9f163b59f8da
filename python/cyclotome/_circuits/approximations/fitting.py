"""Finds the series of least degree that is close enough to a function on all of [-1, 1].

The function is interpolated at many more points than the degree, and that series is cut short.
This is within a small factor of the best approximation (Trefethen, Approximation Theory and
Approximation Practice, chapter 16).
"""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ..._base.intervals import EPSILON
from ..._base.reals import Floats
from .series import MAX_DEGREE, Series, grid, interpolate, values_on_grid

_POINTS_PER_DEGREE = 16
_USUAL_DEGREE = 255  # up to which a small grid is enough
_NO_PROBES = np.empty(0)


class Fit(NamedTuple):
    series: Series
    error: float


def fit(
    function: Callable[[Floats], Floats],
    accuracy: float,
    probes: Floats = _NO_PROBES,
    max_degree: int = MAX_DEGREE,
) -> Fit | None:
    """Return a series within the accuracy, if there is one.

    ``probes`` are points at which the function may have a feature that is narrower than the grid.
    """
    for limit in sorted({min(_USUAL_DEGREE, max_degree), max_degree}):
        if found := _Samples(function, limit, probes).shortest(accuracy):
            return found
    return None


class _Samples:
    """A function on a grid that is fine enough for series up to some degree."""

    def __init__(self, function: Callable[[Floats], Floats], limit: int, probes: Floats) -> None:
        self._limit, self._cells = limit, _POINTS_PER_DEGREE << limit.bit_length()
        self._values = function(grid(self._cells))
        self._probes, self._probed = probes, function(probes)

    def shortest(self, accuracy: float) -> Fit | None:
        if not np.isfinite(self._values).all():
            return None
        coefficients = interpolate(self._values)
        # No coefficient that is left out is above twice the error.
        least = int(np.flatnonzero(np.abs(coefficients) > 2 * accuracy).max(initial=1))
        # Half of the terms are negligible if the function is odd or even, but for a constant.
        for half in (coefficients[1::2], coefficients[2::2]):
            if np.abs(half).sum() < accuracy / 16:
                half[:] = 0

        @functools.cache
        def on_grid(degree: int) -> float:
            return self._error_on_grid(coefficients[: degree + 1])

        @functools.cache
        def everywhere(degree: int) -> float:
            at_probes = self._probed - chebyshev.chebval(self._probes, coefficients[: degree + 1])
            return float(np.abs(at_probes).max(initial=on_grid(degree)))

        # The probes take longer, and seldom ask for more.
        for error in (on_grid, everywhere):
            least = _least_within(accuracy, error, least, self._limit)
        if least > self._limit:
            return None
        return Fit(Series.of(coefficients[: least + 1]), everywhere(least))

    def _error_on_grid(self, coefficients: Floats) -> float:
        """Between two points, allow for as large a change as any two neighbours show."""
        residuals = self._values - values_on_grid(coefficients, self._cells)
        rounding = EPSILON * np.abs(self._values).max()
        return float(np.abs(residuals).max() + np.abs(np.diff(residuals)).max() + rounding)


def _least_within(accuracy: float, error: Callable[[int], float], least: int, limit: int) -> int:
    """Search by ever longer strides, and then by halves. Pass the limit if no degree will do."""
    most, stride = least, 1
    while least <= limit and not error(most) <= accuracy:
        least, most, stride = most + 1, min(most + stride, limit), 4 * stride
    return bisect.bisect_left(range(most), True, lo=least, key=lambda d: error(d) <= accuracy)
