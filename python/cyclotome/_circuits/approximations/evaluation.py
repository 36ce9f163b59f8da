"""Evaluates a Chebyshev series on ciphertexts.

The noise needs no formula of its own. The noisy input counts as the exact one, and each T_k gets
its true bound as its magnitude. The engine's bound on the result is then the noise that was added.
"""

from __future__ import annotations

from typing import Generic

from ..._base.intervals import EPSILON, magnitude
from ..._base.progress import let_signals_in
from ..._engine.ckks.protocol import R, RealEngine
from .schedule import Part, factors
from .series import Series, growth


class _Evaluation(Generic[R]):
    """The polynomials T_k of one value, each computed when it is first needed."""

    def __init__(self, engine: RealEngine[R], x: R, radius: float) -> None:
        self._engine, self._radius = engine, radius
        self._known = {1: engine.with_bounds(x, 1 + radius, 0.0, x.is_real)}
        self._dropped: dict[tuple[int, int], R] = {}

    def total(self, part: Part, level: int) -> R:
        """Return a part's value at a level. Working as late as it can takes the fewest primes."""
        engine = self._engine
        xs, weights = list(map(self._basis, part.terms)), list(part.terms.values())
        if part.products:
            quotients = [self.total(q, level - 1) for q in part.products.values()]
            xs.append(engine.tensor(quotients, [self._at(h, level - 1) for h in part.products]))
            weights.append(1)
        y = engine.weighted_sum(xs or [self._basis(1)], weights or [0])
        let_signals_in()
        y = engine.add_scalar(y, part.constant) if part.constant else y
        return engine.rescale(y) if part.products else engine.drop_to_level(y, level)

    def _basis(self, k: int) -> R:
        if k not in self._known:
            engine, (a, b) = self._engine, factors(k)
            larger = self._basis(a)
            product = engine.tensor([larger], [self._at(b, larger.level)])
            if a == b:
                y = engine.add_scalar(engine.weighted_sum([product], [2]), -1)
            else:
                y = engine.weighted_sum([product, self._basis(a - b)], [2, -1])
            y = engine.rescale(y)
            self._known[k] = engine.with_bounds(y, growth(k, self._radius), y.error, y.is_real)
        return self._known[k]

    def _at(self, k: int, level: int) -> R:
        if (k, level) not in self._dropped:
            self._dropped[k, level] = self._engine.drop_to_level(self._basis(k), level)
        return self._dropped[k, level]


def sum_series(engine: RealEngine[R], x: R, series: Series, radius: float) -> R:
    """Return a series of x, whose noisy slots lie within a radius of [-1, 1].

    The engine is an unguarded one. The result is rescaled, `series.depth` levels below x. Its
    error is just what the evaluation adds to the series of those noisy slots.
    """
    x = engine.rescale(x)
    y = _Evaluation(engine, x, radius).total(series.schedule.root, x.level + series.depth)
    # Each level of splitting rounds coefficients whose sizes add up to no more than the magnitude.
    error = y.error + series.depth * EPSILON * y.magnitude
    return engine.with_bounds(y, magnitude(series.image), error, y.is_real)


def evaluate(engine: RealEngine[R], x: R, series: Series) -> R:
    """Do as `sum_series` does, for exact values in [-1, 1], and count x's own error too."""
    x = engine.rescale(x)
    y = sum_series(engine, x, series, x.error)
    error = y.error + series.slope_within(x.error) * x.error
    return engine.with_bounds(y, y.magnitude, error, y.is_real)
