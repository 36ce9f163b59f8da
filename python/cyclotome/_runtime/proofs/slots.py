"""What each kind of step does to the intervals and errors of the slots, before its own noise."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._base.intervals import EPSILON
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._circuits.approximations.series import Series
from ..._circuits.range_check import Check
from ..._ir.program import Matrix, Vector

# A sum of so many plain products is proved on one period of its weights, for all their repeats.
MIN_TERMS_FOR_HULL = 16


@dataclass(frozen=True)
class Slots:
    """One period of a block: each slot's exact value is within `radius` of its `centre`.

    `error` bounds how far the ciphertext's slot lies from that. It has a row for each source of
    noise, so that the sources can be weighed.
    """

    centre: Floats
    radius: Floats
    error: Floats

    @classmethod
    def between(cls, low: Floats, high: Floats, error: Floats) -> Slots:
        centre = low / 2 + high / 2
        return cls(centre, np.maximum(high - centre, centre - low) * (1 + EPSILON), error)

    @property
    def low(self) -> Floats:
        return self.centre - self.radius

    @property
    def high(self) -> Floats:
        return self.centre + self.radius

    @cached_property
    def magnitude(self) -> Floats:
        return abs(self.centre) + self.radius

    @cached_property
    def size(self) -> Floats:
        """A bound on what the ciphertext holds, with its error."""
        return np.asarray(self.magnitude + self.error.sum(axis=0))

    @cached_property
    def largest(self) -> float:
        return float(self.size.max())

    def clipped(self, low: float, high: float) -> Slots:
        return Slots.between(self.low.clip(low, high), self.high.clip(low, high), self.error)

    def with_period(self, period: int) -> Slots:
        if (repeats := period // len(self.centre)) <= 1:
            return self
        return Slots(*(np.tile(x, repeats) for x in (self.centre, self.radius, self.error)))

    def folded(self, period: int) -> Slots:
        """Return bounds on each slot's mean over the repeats of this period."""
        if len(self.centre) <= period:
            return self
        error = self.error.reshape(len(self.error), -1, period).max(axis=1)
        lows, highs = (end.reshape(-1, period) for end in (self.low, self.high))
        return Slots.between(lows.min(axis=0), highs.max(axis=0), error)

    def hull(self, period: int) -> Slots:
        """Return bounds that hold in all repeats of this period. Many sums may ask for them."""
        if period not in self._hulls:
            self._hulls[period] = self.folded(period)
        return self._hulls[period]

    @cached_property
    def _hulls(self) -> dict[int, Slots]:
        return {}


class Prover:
    """A machine on `Slots`. A step that holds only for a small error says so with `require`."""

    def __init__(self, sources: int) -> None:
        self.load = 0.0  # the largest share of its limit that any error has
        self.loads = np.zeros(sources)  # the same, for each source alone

    def require(self, error: Floats, limit: float) -> None:
        """Note that the scales must be so large that an error is within this limit."""
        shares = np.nan_to_num(error / limit, nan=np.inf)
        self.load = max(self.load, float(shares.sum(axis=0).max()))
        self.loads = np.maximum(self.loads, shares.max(axis=1))

    def weighted_sum(self, xs: Sequence[Slots], scalars: Sequence[Any]) -> list[Slots]:
        return [_dot(xs, map(float, scalars), max(len(x.centre) for x in xs))]

    def weighted_sums(self, xs: Sequence[Slots], matrix: Matrix) -> list[Slots]:
        xs, rows = _aligned(xs), matrix.rows.astype(np.float64)
        slack = len(xs) * EPSILON
        centres = rows @ np.array([x.centre for x in xs])
        radii = abs(rows) @ np.array([x.radius + slack * x.magnitude for x in xs])
        errors = np.tensordot(abs(rows), np.array([x.error for x in xs]), 1)
        return list(map(Slots, centres, radii, errors))

    def plain_sum(self, xs: Sequence[Slots], vectors: Sequence[Vector]) -> list[Slots]:
        if len(vectors) >= MIN_TERMS_FOR_HULL:
            period = max(x.period for x in vectors)
            xs = [x.hull(period) for x in xs]
        period = max(*(len(x.centre) for x in xs), *(x.period for x in vectors))
        return [
            _dot(xs, (x.expand(period).astype(np.float64, copy=False) for x in vectors), period)
        ]

    def add_scalar(self, xs: Sequence[Slots], scalar: Any) -> list[Slots]:
        return [_shifted(xs[0], float(scalar))]

    def add_plain(self, xs: Sequence[Slots], term: tuple[Vector, bool]) -> list[Slots]:
        vector, subtract = term
        x = xs[0].with_period(vector.period)
        values = vector.expand(len(x.centre)).astype(np.float64, copy=False)
        return [_shifted(x, -values if subtract else values)]

    def products(self, xs: Sequence[Slots], _: object) -> list[Slots]:
        terms = [_product(a, b) for a, b in zip(xs[::2], xs[1::2], strict=True)]
        return self.weighted_sum(terms, [1] * len(terms))

    tensor = products

    def rotate(self, xs: Sequence[Slots], steps: Sequence[int]) -> list[Slots]:
        parts = xs[0].centre, xs[0].radius, xs[0].error
        return [Slots(*(np.roll(part, -step, axis=-1) for part in parts)) for step in steps]

    def rescale(self, xs: Sequence[Slots], _: object) -> list[Slots]:
        return list(xs)

    drop_to_level = drop_before_product = rescale

    def chebyshev(self, xs: Sequence[Slots], series: Series) -> list[Slots]:
        (x,), radius = xs, series.radius
        if not x.magnitude.max() <= (1 + radius) * (1 + 4 * EPSILON):
            raise ValueError("A series has an operand that may lie outside [-1, 1].")
        self.require(x.error, radius)
        slope = series.slope_within(2 * radius)
        low, high = (np.full_like(x.centre, end) for end in series.image)
        return [Slots.between(low - slope * radius, high + slope * radius, slope * x.error)]

    def real_part(self, xs: Sequence[Slots], limit: float) -> list[Slots]:
        """The noisy real part counts as exact from here on. The circuit has a margin for that."""
        (x,) = xs
        self.require(x.error, limit)
        return [Slots(2 * x.centre, 2 * (x.radius + limit), np.zeros_like(x.error))]

    def add_error(self, xs: Sequence[Slots], error: float) -> list[Slots]:
        return [Slots(x.centre, x.radius + error, x.error + error) for x in xs]

    def assume(self, xs: Sequence[Slots], end: float) -> list[Slots]:
        return [xs[0].clipped(-end, end)]

    def witness(self, xs: Sequence[Slots], check: Check) -> list[Slots]:
        """The operand's noise is within the check's margin, and so has no effect on a pass."""
        (x,) = xs
        self.require(x.error, check.slack)
        half = np.full_like(x.centre, 0.5)
        return [Slots(half, half, np.zeros_like(x.error))]

    def confine(self, xs: Sequence[Slots], check: Check) -> list[Slots]:
        """From here on, the proof is for a run whose witness passes."""
        return [xs[0].clipped(*check.ensured)]

    def restart(self, xs: Sequence[Slots], limit: float) -> list[Slots]:
        """What noise within this limit does from here on has been allowed for."""
        (x,) = xs
        self.require(x.error, limit)
        return [replace(x, error=np.zeros_like(x.error))]


def _aligned(xs: Sequence[Slots]) -> list[Slots]:
    period = max(len(x.centre) for x in xs)
    return [x.with_period(period) for x in xs]


def _dot(xs: Sequence[Slots], weights: Iterable[Any], period: int) -> Slots:
    centre, spread, error = np.zeros(period), np.zeros(period), np.zeros((len(xs[0].error), period))
    gross = np.zeros(period)
    for x, given in zip(xs, weights, strict=True):
        repeats = (-1, len(x.centre))  # a row for each of x's periods
        weight = given.reshape(repeats) if np.ndim(given) else given
        size = abs(weight)
        centre.reshape(repeats)[:] += weight * x.centre
        spread.reshape(repeats)[:] += size * x.radius
        gross.reshape(repeats)[:] += size * x.magnitude
        error.reshape(len(error), *repeats)[:] += size * x.error[:, None]
    return Slots(centre, spread + len(xs) * EPSILON * gross, error)


def _shifted(x: Slots, values: float | Floats) -> Slots:
    centre = x.centre + values
    return replace(x, centre=centre, radius=x.radius + EPSILON * abs(centre))


def _product(x: Slots, y: Slots) -> Slots:
    a, b = _aligned([x, y])
    error = a.magnitude * b.error + b.size * a.error
    if x is y:
        return Slots.between(np.maximum(abs(a.centre) - a.radius, 0) ** 2, a.magnitude**2, error)
    corners = np.array([p * q for p in (a.low, a.high) for q in (b.low, b.high)])
    return Slots.between(corners.min(axis=0), corners.max(axis=0), error)
