"""Functions of one real: their ranges, and the ways to approximate each."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._base.errors import TRY_SAMPLES, RangeError
from ..._base.intervals import EPSILON, Interval, magnitude, of_values, show
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from .fitting import fit
from .methods import Approximation, Bound, Jump, Squarings, TimesSign, Window
from .reductions import Goldschmidt, ReducedLogarithm, ReducedPower
from .saturation import Saturating
from .series import MAX_DEGREE, Series, grid

_CELLS = 2**15  # of the search for turning points, which is 6 for each that a series can have
_ZOOMS, _ZOOM_POINTS = 16, 17
# Where special functions have poles, kinks and peaks, which the grid of a wide range would miss.
_LANDMARKS = np.arange(-256, 257) / 4
_SQUARINGS = (1, 2, 3, 4, 6)
_MAX_DEGREE_BEFORE_SQUARING = 255
_MAX_REDUCED_EXPONENT = 8
_MARGINS, _MAX_DEGREE_WHEN_WIDENED = 16.0 ** -np.arange(1, 6), 3
_TOO_STEEP = (
    "Near the end of its domain, it magnifies the rounding of so wide a range in float64 beyond "
    "that. Adding a constant to the argument keeps it away from there."
)


@dataclass(frozen=True, repr=False)
class RealFunction:
    """Any function of one real. What is known of it comes from its values in float64."""

    name: str = field(compare=False)
    formula: Callable[[Floats], Any]

    is_smooth = True  # and so worth fusing with others into one series
    is_continuous = True

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.formula(x), dtype=np.float64)

    def __repr__(self) -> str:
        return self.name

    def image(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Return its least and its greatest value on each of some intervals."""
        low, high = np.broadcast_arrays(low, high)
        turns = self.turning_points((float(low.min()), float(high.max())))
        # Pairs of indices enclose the turning points within each interval.
        spans = np.column_stack([turns.searchsorted(end.ravel()) for end in (low, high)])
        has_turn = (spans[:, 0] < spans[:, 1]).reshape(low.shape)
        at_ends, at_turns = (self(low), self(high)), np.append(self(turns), 0)

        def extreme(of: np.ufunc) -> Floats:
            inner = of.reduceat(at_turns, spans.ravel())[::2].reshape(low.shape)
            return np.asarray(of(of(*at_ends), np.where(has_turn, inner, at_ends[0])))

        return extreme(np.minimum), extreme(np.maximum)

    def turning_points(self, domain: Interval) -> Floats:
        """Return where it may have a least or a greatest value, in order.

        Raises `RangeError` unless it is finite on the whole domain.
        """
        if domain not in self._turning_points:
            self._turning_points[domain] = _find_turning_points(self, domain)
        return self._turning_points[domain]

    @cached_property
    def _turning_points(self) -> dict[Interval, Floats]:
        return {}

    def approximate(self, domain: Interval, accuracy: float) -> Approximation | None:
        """Return the cheapest circuit with this accuracy, if there is one."""
        with np.errstate(all="ignore"):  # a bound that overflows only rules its method out
            if self.is_smooth and (wider := self._on_wider_range(domain, accuracy)):
                return wider
            found = filter(None, self._candidates(domain, accuracy))
            return min(found, key=lambda x: x.cost, default=None)

    def obstacle(self, domain: Interval) -> str:
        """Say why it may have no approximation."""
        return "The range is too wide for that, or holds a vertical tangent, a pole or a jump."

    def as_series(
        self, domain: Interval, accuracy: float, max_degree: int = MAX_DEGREE
    ) -> Squarings | None:
        window = Window.around(domain)
        points = np.append(self.turning_points(domain), _landmarks_in(domain))
        probes = (points - window.centre) / window.radius
        found = fit(functools.partial(self._in_window, domain), accuracy, probes, max_degree)
        return found and Squarings.of(window, *found)

    def _on_wider_range(self, domain: Interval, accuracy: float) -> Squarings | None:
        """Widen a narrow range, as long as a short series still serves.

        The argument may leave a window only by a fraction of its width. In a loop that converges,
        that would ask ever more accuracy of each round before.
        """
        (low, high), size = domain, max(magnitude(domain), 1)
        for margin in size * _MARGINS[size * _MARGINS > 16 * (high - low)]:
            with contextlib.suppress(RangeError):
                wider = low - margin, high + margin
                if series := self.as_series(wider, accuracy, _MAX_DEGREE_WHEN_WIDENED):
                    return series
        return None

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        if series := self.as_series(domain, accuracy):
            yield series
        else:
            points = np.union1d(_points_in(domain), self.turning_points(domain))
            yield from Saturating.on(self, points, accuracy)

    def _in_window(self, domain: Interval, t: Floats) -> Floats:
        """Evaluate at a window's t. The ends are exact, lest a root's argument round below 0."""
        (low, high), (centre, radius) = domain, Window.around(domain)
        x = np.clip(centre + radius * t, low, high)
        return self(np.where(t == -1, low, np.where(t == 1, high, x)))


def _find_turning_points(function: RealFunction, domain: Interval) -> Floats:
    """Look for changes of direction on a grid, and zoom in on each."""
    _finite_values(function, np.array(domain), domain)
    points = _points_in(domain)
    values = _finite_values(function, points, domain)
    rises = np.diff(values)
    moves = np.flatnonzero(np.abs(rises) > 4 * EPSILON * np.abs(values[1:]))  # beyond rounding
    turns = np.flatnonzero(np.diff(np.sign(rises[moves])))
    directions = np.sign(rises[moves[turns]])[:, None]
    left, right = points[moves[turns]], points[moves[turns + 1] + 1]
    rows = np.arange(len(turns))
    for _ in range(_ZOOMS):
        near = np.linspace(left, right, _ZOOM_POINTS, axis=1)
        best = (directions * _finite_values(function, near, domain)).argmax(axis=1)
        left, right = (near[rows, np.clip(best + step, 0, _ZOOM_POINTS - 1)] for step in (-1, 1))
    # The ends of each plateau, and 0, are kept as they are: a zoom only comes close to them.
    exact = np.append(points[moves[turns] + 1], np.clip(0, *domain))
    return np.unique(np.append(near[rows, best], exact))


def _points_in(domain: Interval) -> Floats:
    centre, radius = Window.around(domain)
    points = np.clip(centre + radius * grid(_CELLS), *domain)
    return np.unique(np.concatenate([points, domain, _landmarks_in(domain)]))


def _landmarks_in(domain: Interval) -> Floats:
    return _LANDMARKS[(domain[0] <= _LANDMARKS) & (domain[1] >= _LANDMARKS)]


def _finite_values(function: RealFunction, points: Floats, domain: Interval) -> Floats:
    if not np.isfinite(domain).all():
        raise RangeError(
            f"This {function.name} has an argument in the range {show(domain)}, which float64 "
            "cannot hold. Narrow the inputs' ranges."
        )
    values = function(points)
    if len(faults := points[~np.isfinite(values)]):
        x = faults[np.abs(faults).argmin()]
        raise RangeError(
            f"This {function.name} has an argument in the range {show(domain)}, and at {x:.6g} it "
            f"is {function(np.array(x))}. Narrow the inputs' ranges, or keep the argument away "
            f"from there by np.clip or by adding a constant.{TRY_SAMPLES}"
        )
    return values


class _Elementary(RealFunction):
    """Monotonic on each side of 0, and so finite wherever it is so at 0 and at both ends."""

    def turning_points(self, domain: Interval) -> Floats:
        nearest_to_zero = np.clip([0.0], *domain)
        _finite_values(self, np.append(nearest_to_zero, domain), domain)
        return np.asarray(nearest_to_zero)

    def obstacle(self, domain: Interval) -> str:
        return "The range is too wide for that accuracy."


class _Exponential(_Elementary):
    def image(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """It may overflow, since a sigmoid or a softmax that takes its place does not."""
        return np.minimum(self(low), np.finfo(float).max), self(high)

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        yield (whole := self.as_series(domain, accuracy))
        if whole and whole.series.degree < _MAX_DEGREE_BEFORE_SQUARING // 2:
            return
        largest = max(of_values(self(np.array(domain)))[1], accuracy)
        for count in _SQUARINGS:
            # exp(x) is exp(x / 2**count), squared count times. Each doubles the relative error.
            share = 0.5**count
            root = RealFunction(self.name, functools.partial(_exp_of_multiple, share))
            needed = accuracy / 2 * share * largest ** (share - 1)
            if found := root.as_series(domain, needed, _MAX_DEGREE_BEFORE_SQUARING):
                squared = Squarings.of(found.window, found.series, found.bound.error, count)
                yield squared if squared.bound.error <= accuracy else None


def _exp_of_multiple(factor: float, x: Floats) -> Floats:
    return np.exp(factor * x)


def _comes_near_zero(low: float, high: float) -> bool:
    return 0 <= low < high / 1024


@dataclass(frozen=True, repr=False)
class _Logarithm(_Elementary):
    shift: float

    def obstacle(self, domain: Interval) -> str:
        is_steep = _comes_near_zero(domain[0] + self.shift, domain[1] + self.shift)
        return _TOO_STEEP if is_steep else super().obstacle(domain)

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        yield self.as_series(domain, accuracy)
        yield from ReducedLogarithm.on(domain, accuracy, self.shift)


@dataclass(frozen=True, repr=False)
class Power(_Elementary):
    formula: Callable[[Floats], Any] = field(compare=False)
    exponent: float

    @classmethod
    def of(cls, name: str, exponent: float) -> Power:
        return cls(name, lambda x: np.power(x, exponent), exponent)

    def __repr__(self) -> str:
        return f"x ** {self.exponent}"

    def obstacle(self, domain: Interval) -> str:
        is_steep = self.exponent < 1 and _comes_near_zero(*domain)
        return _TOO_STEEP if is_steep else super().obstacle(domain)

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        yield self.as_series(domain, accuracy)
        if self.exponent == -1 and domain[0] > 0:
            yield Goldschmidt.on(domain, accuracy)
        elif 0 <= domain[0] < domain[1] and abs(self.exponent) <= _MAX_REDUCED_EXPONENT:
            yield from ReducedPower.on(domain, accuracy, self.exponent)


@dataclass(frozen=True, repr=False)
class Kink(_Elementary):
    """Two straight lines that meet at the origin."""

    formula: Callable[[Floats], Any] = field(compare=False)
    slopes: tuple[float, float]

    is_smooth = False

    @classmethod
    def of(cls, name: str, left: float, right: float) -> Kink:
        return cls(name, lambda x: x * np.where(x < 0, left, right), (left, right))

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        if domain[0] < 0 < domain[1]:
            yield TimesSign.on(domain, accuracy, *self.slopes)
        else:
            yield self.as_series(domain, accuracy)


@dataclass(frozen=True, repr=False)
class Threshold(RealFunction):
    """0 up to the first of two ends, and 1 from the second. Between them it is anything between."""

    formula: Callable[[Floats], Any] = field(compare=False)
    ends: Interval

    is_smooth = is_continuous = False

    @classmethod
    def of(cls, name: str, ends: Interval) -> Threshold:
        return cls(name, lambda x: x > sum(ends) / 2, ends)

    def image(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return np.asarray(low >= self.ends[1], float), np.asarray(high > self.ends[0], float)

    def obstacle(self, domain: Interval) -> str:
        return f"The range is too wide to tell values apart that differ by {np.ptp(self.ends):.2g}."

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        yield Jump.between(self.ends, domain, accuracy)


@dataclass(frozen=True, repr=False)
class Estimate(RealFunction):
    """A series whose value only steers a computation, so that any within `slack` of it would do.

    Whatever the program makes of it counts as exact, and its argument's deviation ends here.
    """

    circuit: Squarings

    is_smooth = False

    @classmethod
    def of(cls, name: str, series: Series, radius: float, slack: float) -> Estimate:
        """Take a series on ±radius."""
        circuit = Squarings.of(Window(0, radius), series, 0)
        _, slope, reach = circuit.bound
        bound = Bound(0, 0, min(reach, slack / slope) if slope else reach)
        return cls(name, lambda x: series(x / radius), replace(circuit, bound=bound))

    def _candidates(self, domain: Interval, accuracy: float) -> Iterator[Approximation | None]:
        yield self.circuit


EXP = _Exponential("exp", np.exp)
SIGMOID = _Elementary("sigmoid", lambda x: 1 / (1 + np.exp(-x)))
LOG = _Logarithm("log", np.log, 0)
LOG1P = _Logarithm("log1p", np.log1p, 1)
