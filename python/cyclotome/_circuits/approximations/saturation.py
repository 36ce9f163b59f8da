"""Functions that are flat outside a narrow core, as a sigmoid is on a wide range.

One series would need a degree in proportion to the range over the core. But f(x) = h(tanh(x / c)),
for h(y) = f(c * artanh(y)), and with c between the two widths each series needs about the root of
that degree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..._base.intervals import Interval
from ..._base.reals import Floats
from ..._ir.builder import Builder
from ..._ir.program import Wire
from .fitting import fit
from .methods import Approximation, Bound, Squarings, Window, assume, chebyshev
from .series import Series

_MAX_CORE = 1 / 16  # of the range
_WIDTHS = (1 / 8, 1 / 2, 2)  # for c, over the geometric mean of the core's and the range's radii
_FLAT_SHARE, _OUTER_SHARE, _INNER_SHARE = 1 / 8, 1 / 2, 1 / 4  # of the accuracy


@dataclass(frozen=True, eq=False, repr=False)
class Saturating(Approximation):
    inner: Series  # for the tanh
    outer: Series

    @classmethod
    def on(
        cls, function: Callable[[Floats], Floats], points: Floats, accuracy: float
    ) -> Iterator[Saturating]:
        """The points ascend over the range, and the function is monotonic between any two."""
        domain, flatness = (float(points[0]), float(points[-1])), _FLAT_SHARE * accuracy
        if not (core := _core(points, function(points), flatness)):
            return
        window = Window.around(domain)
        for factor in _WIDTHS if core.radius < _MAX_CORE * window.radius else ():
            width = max(factor * np.sqrt(core.radius * window.radius), core.radius)
            if found := cls._through(Window(core.centre, width), function, points, accuracy):
                yield found

    @classmethod
    def _through(
        cls, tanh: Window, function: Callable[[Floats], Floats], points: Floats, accuracy: float
    ) -> Saturating | None:
        domain: Interval = points[0], points[-1]
        window = Window.around(domain)

        def squeeze(x: Floats) -> Floats:
            return np.tanh((x - tanh.centre) / tanh.radius)

        def of_squeezed(y: Floats) -> Floats:
            return function(np.clip(tanh.centre + tanh.radius * np.arctanh(y), *domain))

        if not (outer := fit(of_squeezed, _OUTER_SHARE * accuracy, np.unique(squeeze(points)))):
            return None
        last = Squarings.of(Window(0, 1), *outer).bound
        needed = min(_INNER_SHARE * accuracy / last.slope, last.reach / 2)
        if not (inner := fit(lambda t: squeeze(window.centre + window.radius * t), needed)):
            return None
        first = Squarings.of(window, *inner).bound
        # Where the tanh rounds to ±1, any two values of a flat side are taken for each other.
        error = last.error + last.slope * first.error + 2 * _FLAT_SHARE * accuracy
        reach = min(first.reach, last.reach / 2 / first.slope)
        return cls(window, Bound(error, last.slope * first.slope, reach), inner[0], outer[0])

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        for series in (self.inner, self.outer.times(factor)):
            t = chebyshev(builder, assume(builder, t, 1 + series.radius), series)
        return t


def _core(points: Floats, values: Floats, flatness: float) -> Window | None:
    """Return an interval outside which the values are so close to the first, or to the last."""
    leaves, arrives = (np.flatnonzero(np.abs(values - end) > flatness) for end in values[[0, -1]])
    if not (len(leaves) and len(arrives)):
        return None
    return Window.around(tuple(sorted(points[[leaves[0] - 1, arrives[-1] + 1]])))
