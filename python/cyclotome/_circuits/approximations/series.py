"""Chebyshev series, and bounds on them.

A noisy slot is a complex number near [-1, 1]. Within a distance r of that interval, |T_k| is at
most T_k(1 + r): such a point lies inside the ellipse with the foci ±1 through 1 + r.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from ..._base.intervals import EPSILON, Interval
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from .schedule import Schedule, cheapest_schedule

MAX_DEGREE = 2**13 - 1
_POINTS_PER_DEGREE = 32
_MAX_EXPONENT = 300  # at which bounds stop growing, long after they have become useless


@dataclass(frozen=True, repr=False)
class Series:
    """The polynomial sum(coefficients[k] * T_k(x)), for x in [-1, 1]."""

    coefficients: tuple[float, ...]

    @classmethod
    def of(cls, coefficients: Floats) -> Series:
        """Drop the zeros at the end, but keep a degree of at least 1."""
        degree = np.flatnonzero(coefficients).max(initial=1)
        return cls(tuple(np.append(coefficients, 0.0)[: degree + 1].tolist()))

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def depth(self) -> int:
        """The levels that it takes: ceil(log2(degree + 1))."""
        return self.degree.bit_length()

    @cached_property
    def schedule(self) -> Schedule:
        return cheapest_schedule(np.array(self.coefficients), self.depth)

    @property
    def cost(self) -> float:
        """In rotations."""
        return self.schedule.cost

    @property
    def radius(self) -> float:
        """How far an exact input may lie from [-1, 1], and a noisy one from that.

        No T_k is then above 2.2.
        """
        return min(0.5 / self.degree**2, 2**-8)

    def __call__(self, x: Any) -> Floats:
        return np.asarray(chebyshev.chebval(x, self.coefficients))

    def __repr__(self) -> str:
        return f"<series of degree {self.degree}>"

    def times(self, factor: float, plus: float = 0) -> Series:
        first, *others = (factor * c for c in self.coefficients)
        return Series((first + plus, *others))

    @cached_property
    def image(self) -> Interval:
        """Bounds on its values over [-1, 1]."""
        return _image(np.array(self.coefficients))

    @cached_property
    def slope(self) -> float:
        """A bound on its derivative over [-1, 1]."""
        return max(map(abs, _image(self._derivative)))

    def slope_within(self, radius: float) -> float:
        """Bound its derivative within a radius of [-1, 1], by the second one, term by term."""
        sizes = self._second_derivative_sizes
        return self.slope + radius * float(sizes @ growth(np.arange(len(sizes)), radius))

    @cached_property
    def _derivative(self) -> Floats:
        return np.asarray(chebyshev.chebder(self.coefficients))

    @cached_property
    def _second_derivative_sizes(self) -> Floats:
        return np.asarray(np.abs(chebyshev.chebder(self._derivative)))


def growth(degree: Any, radius: float) -> Any:
    """Return T_degree(1 + radius), the bound on that polynomial within a radius of [-1, 1]."""
    angle = 2 * math.asinh(math.sqrt(radius / 2))  # acosh(1 + radius), also for a tiny one
    return np.cosh(np.minimum(degree * angle, _MAX_EXPONENT))


def grid(cells: int) -> Floats:
    """Return the points cos(pi * j / cells), from 1 down to -1. They are exactly symmetric."""
    return np.asarray(np.sin(np.pi / (2 * cells) * np.arange(cells, -cells - 1, -2)))


def values_on_grid(coefficients: Floats, cells: int) -> Floats:
    return np.fft.rfft(coefficients, 2 * cells).real


def interpolate(values: Floats) -> Floats:
    """Return the coefficients of the series that has these values on a `grid`."""
    coefficients = 2 * np.fft.irfft(values)[: len(values)]
    coefficients[[0, -1]] /= 2
    return coefficients


def _image(coefficients: Floats) -> Interval:
    """On [-1, 1], a polynomial of degree d is at most 1 / cos(pi * d / 2N) times its largest size
    on a grid of N cells (Ehlich and Zeller). This applies that to its distance from the middle."""
    cells = _POINTS_PER_DEGREE << len(coefficients).bit_length()
    values = values_on_grid(coefficients, cells)
    low, high = float(values.min()), float(values.max())
    excess = (high - low) / 2 * (1 / math.cos(math.pi * (len(coefficients) - 1) / (2 * cells)) - 1)
    excess += cells.bit_length() * EPSILON * float(np.abs(coefficients).sum())
    return low - excess, high + excess
