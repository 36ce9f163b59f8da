"""Reciprocals, powers and logarithms over ranges that come close to 0.

In the t of its window, the argument is proportional to a + t, with a just above 1. A series would
need a degree of 1 / sqrt(a - 1). But a + t = (a' + t') / (w * (a + 2v - t)), for
t' = top - w * (t - v)**2 and a' = w * (a + v)**2 - top. With a whole weight w that takes one level.
Its t' is in [-1, 1] again, and its a' is further from 1.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._base.intervals import EPSILON, Interval
from ..._base.reals import Floats
from ..._ir.builder import Builder
from ..._ir.program import Wire
from .fitting import Fit, fit
from .methods import Approximation, Bound, Window, assume, chebyshev, twice_real_part
from .series import Series

_REACH = 1 / 16  # of the least argument
_MIN_DISTANCE = 2.0**-45  # of a from 1
_ROUNDING = 4 * EPSILON  # the change in t that makes up for one stage's rounded constants
_LEAST_NOISE = 6 * EPSILON  # of t, which comes of rounded multipliers, whatever the scale


def _product(builder: Builder, factors: Sequence[Wire]) -> Wire:
    """Each factor is ready one level after the one before."""
    return functools.reduce(lambda a, b: builder.products([(a, b)]), factors)


@dataclass(frozen=True, eq=False, repr=False)
class Goldschmidt(Approximation):
    """1 / x, with w = 2, v = 0 and top = 1.

    Each stage gives the factor 2 * (a - t), and takes a at least 4 times as far from 1. In the end,
    1 / (a + t) is 1 / a to a relative error of 1 / a.
    """

    distances: tuple[float, ...]  # a - 1, at each stage
    constant: float

    @classmethod
    def on(cls, domain: Interval, accuracy: float) -> Goldschmidt | None:
        reach = _REACH * domain[0]
        window = Window.around((domain[0] - reach, domain[1] + reach))
        low = window.centre - window.radius
        if (distance := low / window.radius) < _MIN_DISTANCE:
            return None
        distances = [distance]
        while (distance := 2 * distance * (distance + 2)) < min(2 / accuracy / low, 1 / EPSILON):
            distances.append(distance)
        error = (1 / distance + len(distances) * _ROUNDING * (1 + 1 / distances[0])) / low
        if error > accuracy:
            return None
        constant = distance / (distance + 1) / low
        return cls(window, Bound(error, 1 / low / low, reach), tuple(distances), constant)

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        t, factors = assume(builder, t, 1), list[Wire]()
        for i, distance in enumerate(self.distances):
            if i:
                square = builder.products([(t, t)])
                t = builder.add_scalar(builder.weighted_sum([(square, -2)]), 1)
            # (a - t) / (a + 1) is at most 1. The last factor has the constant.
            weight = (factor * self.constant if i == len(self.distances) - 1 else 1) / (
                distance + 2
            )
            term = builder.weighted_sum([(t, -weight)])
            factors.append(builder.add_scalar(term, weight * (distance + 1)))
        return _product(builder, factors)


# For other functions w = 1, and v keeps each divisor above 0.8, where its powers and its logarithm
# are smooth. A stage then takes a 2.8 times as far from 1.
_TOP = 1 - 2**-8  # which leaves room for noise
_VERTEX = math.sqrt(1 + _TOP) - 1
_LAST_DISTANCES = (1 / 32, 2)  # between which it may stop
_MAX_STAGE_DEGREE = 255


class _Stage(NamedTuple):
    series: Series  # of the divisor or, in the last stage, of a + t
    margin: float  # the noise that its t may have


@dataclass(frozen=True, eq=False, repr=False)
class _Reduced(Approximation):
    """Each stage starts from a real part, so that its noise has only the weight that it truly has.

    The slopes' product would be far more, for a root. The wire holds t / 4, and so t / 2 after
    that, whose square again has a whole weight.
    """

    stages: tuple[_Stage, ...]

    def _terms(self, builder: Builder, quarter: Wire, factors: Sequence[float]) -> list[Wire]:
        terms = list[Wire]()
        for stage, factor in zip(self.stages, factors, strict=True):
            half = twice_real_part(builder, quarter, stage.margin / 2, 0.5)
            t = builder.weighted_sum([(half, 2)])
            terms.append(chebyshev(builder, t, stage.series.times(factor)))
            if len(terms) < len(self.stages):
                shifted = builder.add_scalar(half, -_VERTEX / 2)
                square = builder.products([(shifted, shifted)])
                quarter = builder.add_scalar(builder.weighted_sum([(square, -1)]), _TOP / 4)
        return terms


@dataclass(frozen=True, eq=False, repr=False)
class ReducedPower(_Reduced):
    """x ** p. A range that comes too close to 0, for p > 0, is shifted away from it."""

    exponent: float

    @classmethod
    def on(cls, domain: Interval, accuracy: float, p: float) -> Iterator[ReducedPower]:
        low, high = ends = np.array(domain)
        shift = 0.0
        if p > 0:
            allowed = np.float64(accuracy / 2)
            needed = allowed ** (1 / p) if p < 1 else allowed / p / (2 * high) ** (p - 1)
            shift = 0.0 if low > needed else float(np.clip(needed, _MIN_DISTANCE * high, high))
        moved = float(((ends + shift) ** p - ends**p).max())
        ladder = _Ladder((low + shift, high + shift), max(abs(p), 1))
        slopes = abs(p) * ladder.arguments ** (p - 1)
        for count in ladder.counts():
            if (share := ladder.share(count, slopes, accuracy - moved)) <= 0:
                continue
            fits = _factors(ladder.functions(count), p, ladder.radius, share)
            margins, effect = ladder.margins(count, slopes, share)
            if fits and (error := moved + effect + fits[1]) <= accuracy:
                bound = Bound(error, float(slopes.max()), ladder.reach)
                window = Window(ladder.centre - shift, 4 * ladder.radius)
                yield cls(window, bound, tuple(map(_Stage, fits[0], margins)), p)

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        return _product(builder, self._terms(builder, t, [1] * (len(self.stages) - 1) + [factor]))


def _factors(
    bases: Sequence[Callable[[Floats], Floats]], p: float, radius: float, share: float
) -> tuple[list[Series], float] | None:
    """Fit a power of each, scaled to at most 1. The last gets the constant. Bound the product."""
    sizes = [float((base(np.array([-1.0, 1.0])) ** p).max()) for base in bases]
    constant = np.float64(radius) ** p * math.prod(sizes)

    def fit_one(base: Callable[[Floats], Floats], size: float) -> Fit | None:
        accuracy = min(share / constant, 2**-6)
        return fit(lambda t: base(t) ** p / size, accuracy, max_degree=_MAX_STAGE_DEGREE)

    fits = list(filter(None, map(fit_one, bases, sizes)))
    if len(fits) < len(bases):
        return None
    *early, last = (x.series for x in fits)
    return [*early, last.times(constant)], constant * math.expm1(sum(x.error for x in fits))


class ReducedLogarithm(_Reduced):
    @classmethod
    def on(cls, domain: Interval, accuracy: float, shift: float) -> Iterator[ReducedLogarithm]:
        """Yield ways to take log(x + shift)."""
        ladder = _Ladder((domain[0] + shift, domain[1] + shift), 1)
        slopes = 1 / ladder.arguments

        def fit_one(base: Callable[[Floats], Floats], share: float) -> Fit | None:
            return fit(lambda t: np.log(base(t)), share, max_degree=_MAX_STAGE_DEGREE)

        for count in ladder.counts():
            if (share := ladder.share(count, slopes, accuracy)) <= 0:
                continue
            fits = [x for base in ladder.functions(count) if (x := fit_one(base, share))]
            margins, effect = ladder.margins(count, slopes, share)
            if len(fits) == count and (error := effect + sum(x.error for x in fits)) <= accuracy:
                *early, last = (x.series for x in fits)
                series = [*early, last.times(1, math.log(ladder.radius))]
                bound = Bound(error, float(slopes.max()), ladder.reach)
                window = Window(ladder.centre - shift, 4 * ladder.radius)
                yield cls(window, bound, tuple(map(_Stage, series, margins)))

    def write(self, builder: Builder, t: Wire, factor: float) -> Wire:
        return builder.add(*self._terms(builder, t, [factor] * len(self.stages)))


class _Ladder:
    """The values of a, for a range of positive arguments.

    Its window starts at 3/4 of the least, so that deviation and noise leave t within [-1, 1].
    """

    def __init__(self, domain: Interval, steepness: float) -> None:
        (low, high), self._steepness = map(float, domain), steepness
        self.reach = _REACH * low
        self.centre, self.radius = Window.around((low - low / 4, high + low / 4))
        self.arguments = np.geomspace(low - self.reach, high + self.reach, 1024)
        self._poles = [self.centre / self.radius]
        while _MIN_DISTANCE < (a := self._poles[-1]) - 1 < _LAST_DISTANCES[1]:
            self._poles.append((a + _VERTEX) ** 2 - _TOP)

    def counts(self) -> list[int]:
        """Return the numbers of stages that are worth trying."""
        return [i + 1 for i, a in enumerate(self._poles[:-1]) if i and a - 1 > _LAST_DISTANCES[0]]

    def functions(self, count: int) -> list[Callable[[Floats], Floats]]:
        """Return the functions of each stage's t whose product is the first a + t."""

        def reciprocal_of_divisor(a: float) -> Callable[[Floats], Floats]:
            return lambda t: 1 / (a + 2 * _VERTEX - t)

        *early, last = self._poles[:count]
        return [*map(reciprocal_of_divisor, early), lambda t: last + t]

    def share(self, count: int, slopes: Floats, accuracy: float) -> float:
        """Return what the roundings leave of an accuracy for each stage's series, and its noise."""
        roundings = (_ROUNDING + _LEAST_NOISE) * sum(self._weights(count, slopes))
        return (accuracy - roundings) / (2 * count + 1)

    def margins(self, count: int, slopes: Floats, share: float) -> tuple[list[float], float]:
        """Return the noise that each t may have, and what all of it does to the result.

        Half of the shares go by weight. That favours the first stage, whose margin is the
        narrowest, and must also hold the roundings of all that came before.
        """
        margins, effect, weights = [], 0.0, list(self._weights(count, slopes))
        for a, weight in zip(self._poles, weights, strict=False):
            by_share = share / 2 * (1 / weight + count / sum(weights))
            own = min(by_share, (a - 1) / (16 * count * self._steepness))
            margins.append(min(_LEAST_NOISE + own, 1 - _TOP))
            effect += weight * (margins[-1] + _ROUNDING)
        return margins, effect

    def _weights(self, count: int, slopes: Floats) -> Iterator[float]:
        """Yield the result's slope by each stage's t.

        A relative change in any stage's a + t acts as the same in the argument. The 1.5 allows
        for the changes before it, and for the space between the `arguments`.
        """
        sums = self.arguments / self.radius
        for a in self._poles[:count]:
            yield 1.5 * float((slopes * self.arguments / sums).max())
            sums = sums * (2 * (a + _VERTEX) - sums)
