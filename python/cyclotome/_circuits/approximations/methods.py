"""The circuits that approximate functions. docs/internals/functions.md has their bounds."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.intervals import Interval, magnitude
from ..._base.lazy import cached_property
from ..._engine.hypercube import Hypercube
from ..._ir import costs
from ..._ir.builder import Builder, Setting
from ..._ir.packed import Packed
from ..._ir.program import ArrayProgram, Wire
from .series import Series
from .signs import Sign, sign, sign_for_absolute

_MIN_RADIUS = 2.0**-200
_ROOM = 1 / 64  # of the range of |x|: for the argument's deviation, and again for its noise


class Window(NamedTuple):
    """An interval of a function's argument x, on which t = (x - centre) / radius is in [-1, 1]."""

    centre: float
    radius: float

    @classmethod
    def around(cls, domain: Interval) -> Window:
        """One that is narrow beside its centre is widened, lest rounding move t far."""
        low, high = domain
        centre = low / 2 + high / 2
        radius = max(high / 2 - low / 2, 2**-34 * abs(centre))
        return cls(centre, radius if radius > _MIN_RADIUS else 1.0)


class Bound(NamedTuple):
    """For an argument that is off by at most `reach`, the result is off by error + slope * that."""

    error: float
    slope: float
    reach: float


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(ABC):
    """A circuit that takes the t of a window, and gives a function of x."""

    window: Window
    bound: Bound

    keeps_zero = False  # whether t = 0 gives exactly 0
    # Four sources of deviation are bounded apart, and share the reach. This part is for earlier
    # approximations, and the rest for float64, folded constants and the client's centring.
    reach_share = 1 / 4

    @abstractmethod
    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        """Return the function times a factor, which takes no level of its own."""

    @cached_property
    def program(self) -> ArrayProgram:
        """Its steps on one block, by which it is costed."""
        builder = Builder(Setting(Hypercube.of_complex_slots(16), planned=True), [0])
        block = self.write(builder, 0, 1.0)
        return builder.finish(Packed.of_block(block, builder.n))

    @property
    def cost(self) -> float:
        return self.program.cost + costs.APPROXIMATION_LEVEL * self.program.depth

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of depth {self.program.depth}>"


def assume(builder: Builder, t: Wire, end: float) -> Wire:
    """Tell the proof that the exact values lie within ±end, which its own intervals may miss."""
    return builder.emit("assume", [t], float(end))[0]


def twice_real_part(builder: Builder, z: Wire, noise: float, end: float = 1) -> Wire:
    """Return z + conj(z). The proof checks that this has no more noise, and then takes it as exact.

    So the circuit must allow for any real change of that size, and keep it within ±end.
    """
    return assume(builder, builder.emit("real_part", [z], noise / 2)[0], end)


def chebyshev(builder: Builder, t: Wire, series: Series) -> Wire:
    return builder.emit("chebyshev", [t], series)[0]


@dataclass(frozen=True, eq=False, repr=False)
class Squarings(Approximation):
    """A series, which is then squared so many times. That reduces the range of exp."""

    series: Series
    squarings: int

    @classmethod
    def of(cls, window: Window, series: Series, error: float, squarings: int = 0) -> Squarings:
        radius = series.radius
        slope = series.slope_within(radius)
        size = max(map(abs, series.image)) + error + slope * radius
        for _ in range(squarings):
            error, slope, size = 2 * size * error, 2 * size * slope, size * size
        bound = Bound(error, slope / window.radius, radius * window.radius)
        return cls(window, bound, series, squarings)

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        series = self.series.times(abs(factor) ** 0.5**self.squarings)
        y = chebyshev(builder, assume(builder, t, 1 + self.series.radius), series)
        for _ in range(self.squarings):
            y = builder.products([(y, y)])
        return builder.weighted_sum([(y, -1 if factor < 0 else 1)])


@dataclass(frozen=True, eq=False, repr=False)
class _BySign(Approximation):
    """Its window is twice as wide as the range, since the real part comes doubled."""

    sign: Sign
    margin: float  # the noise that 2t may have

    def _sign(self, builder: Builder, t: Wire, factor: float, plus: float = 0) -> Wire:
        *early, last = self.sign.stages
        t = twice_real_part(builder, t, self.margin)
        for stage in early:
            half = chebyshev(builder, t, stage.series.times(0.5))
            t = twice_real_part(builder, half, stage.margin)
        return chebyshev(builder, t, last.series.times(factor, plus))


class Jump(_BySign):
    """(1 + sign(t)) / 2."""

    reach_share = 3 / 4  # as its gap is far above float64's roundings

    @classmethod
    def between(cls, ends: Interval, domain: Interval, accuracy: float) -> Jump | None:
        """Return one that is 0 up to the first of two ends, and 1 from the second."""
        centre, width = sum(ends) / 2, ends[1] - ends[0]
        radius = max(domain[1] - centre, centre - domain[0]) + width
        # Of the half of the width on each side, the argument's deviation and its noise take a part.
        reach, noise = width / 8, width / 16
        gap = (width / 2 - reach - noise) / radius
        if not (found := sign(_rounded_down(gap), _rounded_down(2 * accuracy))):
            return None
        bound = Bound(found.error / 2, 0, reach)
        return cls(Window(centre, 2 * radius), bound, found, noise / radius)

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        return self._sign(builder, t, factor / 2, factor / 2)


@dataclass(frozen=True, eq=False, repr=False)
class TimesSign(_BySign):
    """x * (mean + swing * sign(x)), which has the slope mean ± swing on the two sides of 0.

    Where the sign is unsure, x is small. So the slope of the sign does not count.
    """

    mean: float
    swing: float

    keeps_zero = True

    @classmethod
    def on(cls, domain: Interval, accuracy: float, left: float, right: float) -> TimesSign | None:
        radius, swing = magnitude(domain) / (1 - 2 * _ROOM), (right - left) / 2
        relative = _rounded_down(accuracy / radius / abs(swing))
        noise = min(relative / 16, _ROOM)
        if not (found := sign_for_absolute(relative, noise)):
            return None
        error = found.error_of_absolute(noise) * radius * abs(swing)
        bound = Bound(error, magnitude((left, right)), _ROOM * radius)
        return cls(Window(0, 2 * radius), bound, found, noise, (left + right) / 2, swing)

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        t, size = assume(builder, t, 0.5), factor * self.window.radius
        return builder.products([(t, self._sign(builder, t, size * self.swing, size * self.mean))])


def _rounded_down(x: float) -> float:
    """Round to a power of sqrt(2) of at most 1/4, so that like requests share their stages."""
    return float(2 ** min(math.floor(2 * math.log2(x)) / 2, -2)) if x else 0


class Application(NamedTuple):
    """The argument of `Op.APPROXIMATION`: a multiple of a function, whose operand is its t."""

    approximation: Approximation
    image: Interval  # of the exact result
    factor: float = 1

    @property
    def bound(self) -> Bound:
        """That of the approximation, from t to the result."""
        error, slope, reach = self.approximation.bound
        size, radius = abs(self.factor), self.approximation.window.radius
        return Bound(size * error, size * slope * radius, reach / radius)

    def __repr__(self) -> str:
        return repr(self.approximation)
