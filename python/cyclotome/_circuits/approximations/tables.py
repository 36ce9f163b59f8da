"""A table as a function of reals, for an argument that is whole.

The polynomial through k evenly spaced points swings by up to 2**k between them. The sum of cosines
through them swings only by a factor of about log(k), and has at most half a period from one point
to the next. So a Chebyshev series for that has a degree of about 1.6 * k.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from ..._base.intervals import Interval
from ..._base.reals import Floats
from ..tables import Table
from .fitting import fit
from .functions import RealFunction
from .methods import Approximation, Squarings, Window
from .series import Series, interpolate

MAX_SERIES_POINTS = 2**12 + 1

_MAX_POLYNOMIAL_POINTS, _MAX_SWING = 16, 2.0**32


@dataclass(frozen=True, repr=False)
class Tabulated(RealFunction):
    """A smooth function through a table's points, of which there are at least two."""

    formula: Callable[[Floats], Any] = field(compare=False)
    table: Table

    is_smooth = False

    @classmethod
    def of(cls, table: Table) -> Tabulated:
        curve, (centre, radius) = _through(np.array(table.values, float)), _window(table)
        return cls("table", lambda x: curve((x - centre) / radius), table)

    def image(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return np.array(min(self.table.values), float), np.array(max(self.table.values), float)

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        """The error that counts is that at the table's points."""
        values = np.array(self.table.values, float)
        points = np.linspace(-1, 1, len(values))
        if self.table.values == (0, 1):  # whose line has no error at all
            yield Squarings.of(_window(self.table), Series.of(np.array([0.5, 0.5])), 0.0)
        elif found := fit(_through(values), accuracy / 2):
            error = found.error + float(np.abs(found.series(points) - values).max())
            approximation = Squarings.of(_window(self.table), found.series, error)
            yield approximation if error <= accuracy else None


def _window(table: Table) -> Window:
    radius = (len(table.values) - 1) / 2
    return Window(table.first + radius, radius)


def _through(values: Floats) -> Callable[[Floats], Floats]:
    """Return a function that takes these values at evenly spaced points of [-1, 1]."""
    count = len(values)
    if count <= _MAX_POLYNOMIAL_POINTS and 2**count * np.abs(values).max() <= _MAX_SWING:
        basis = chebyshev.chebvander(np.linspace(-1, 1, count), count - 1)
        return Series.of(np.asarray(np.linalg.solve(basis, values), float))
    cosines = Series.of(interpolate(values))  # whose `grid` is the image of those points
    return lambda t: cosines(-np.sin(np.pi / 2 * t))
