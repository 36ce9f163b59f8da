"""Evaluates a Chebyshev series on ciphertexts, at the least depth.

For a power of two h, a series of degree below 2h is q * T_h + r, with q and r of degree below h
(Paterson and Stockmeyer). The quotient q has one level less. The remainder r is split again, until
it is a weighted sum of baby steps that leaves a level for its weights (Bossuat et al., ePrint
2020/1203). All products of one chain of remainders are added before they are relinearized.

The noise needs no formula of its own. The noisy input counts as the exact one, and each T_k gets
its true bound as its magnitude. The engine's bound on the result is then the noise that was added.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple

import numpy as np

from ..._base.intervals import EPSILON, magnitude
from ..._base.progress import let_signals_in
from ..._base.reals import Floats
from ..._engine.ckks.protocol import R, RealEngine
from ..._ir import costs
from .series import Series, growth


class _Part(NamedTuple):
    """constant + sum(c * T_k for k, c in terms) + sum(q * T_h for h, q in products)."""

    constant: float
    terms: dict[int, float]
    products: dict[int, _Part]

    def with_descendants(self) -> Iterator[_Part]:
        yield self
        for quotient in self.products.values():
            yield from quotient.with_descendants()


def _split(coefficients: Floats, depth: int, baby_steps: int) -> _Part:
    terms, products = {}, {}
    while (degree := _degree(coefficients)) > min(baby_steps, 1 << depth - 1):
        # T_(h+j) = 2 * T_j * T_h - T_(h-j)
        h = 1 << degree.bit_length() - 1
        upper, coefficients = coefficients[h + 1 : degree + 1], coefficients[: h + 1].copy()
        coefficients[h - len(upper) : h] -= upper[::-1]
        if len(upper):
            products[h] = _split(np.append(coefficients[h], 2 * upper), depth - 1, baby_steps)
        else:
            terms[h] = float(coefficients[h])
        coefficients = coefficients[:h]
    terms |= {k: c for k, c in enumerate(coefficients.tolist()) if k and c}
    return _Part(float(coefficients[0]), terms, products)


def _degree(coefficients: Floats) -> int:
    return int(np.flatnonzero(coefficients).max(initial=0))


def _factors(k: int) -> tuple[int, int]:
    """Return a and b for T_k = 2 * T_a * T_b - T_(a-b). An odd k needs no even one but a."""
    a = 1 << (k - 1).bit_length() - 1
    return a, k - a


def _needed_for(degrees: Iterable[int]) -> set[int]:
    """Return the degrees above 1 that must be computed for these."""
    needed, waiting = set(), list(degrees)
    while waiting:
        if (k := waiting.pop()) > 1 and k not in needed:
            needed.add(k)
            a, b = _factors(k)
            waiting += [a, b, a - b]
    return needed


class Schedule(NamedTuple):
    root: _Part
    products: int
    relinearizations: int
    cost: float  # in rotations

    @classmethod
    def of(cls, root: _Part) -> Schedule:
        parts = list(root.with_descendants())
        powers = len(_needed_for(k for part in parts for k in (*part.terms, *part.products)))
        sums = [1] * powers + [len(part.products) for part in parts if part.products]
        cost = sum(costs.STEPS["products"].total(2 * count, 1) for count in sums)
        cost += sum(costs.STEPS["weighted_sum"].total(len(part.terms), 1) for part in parts)
        return cls(root, sum(sums), len(sums), cost)


@functools.lru_cache(maxsize=256)
def schedule(series: Series) -> Schedule:
    """Choose the number of baby steps, which is about the root of the degree."""
    coefficients, middle = np.array(series.coefficients), series.depth // 2
    splits = (_split(coefficients, series.depth, 1 << middle + i) for i in range(3))
    return min(map(Schedule.of, splits), key=lambda x: x.cost)


class _Evaluation(Generic[R]):
    """The polynomials T_k of one value, each computed when it is first needed."""

    def __init__(self, engine: RealEngine[R], x: R, radius: float) -> None:
        self._engine, self._radius = engine, radius
        self._known = {1: engine.with_bounds(x, 1 + radius, 0.0, x.is_real)}
        self._dropped: dict[tuple[int, int], R] = {}

    def total(self, part: _Part, level: int) -> R:
        """Return a part's value at a level. The higher that is, the fewer primes are at work."""
        engine = self._engine
        xs, weights = list(map(self._basis, part.terms)), list(part.terms.values())
        if part.products:
            quotients = [self.total(q, level - 1) for q in part.products.values()]
            xs.append(engine.tensor(quotients, [self._at(h, level - 1) for h in part.products]))
            weights.append(1)
        y = engine.weighted_sum(xs or [self._basis(1)], weights or [0])
        let_signals_in(1)
        y = engine.add_scalar(y, part.constant) if part.constant else y
        return engine.rescale(y) if part.products else engine.drop_to_level(y, level)

    def _basis(self, k: int) -> R:
        if k not in self._known:
            engine, (a, b) = self._engine, _factors(k)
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
    y = _Evaluation(engine, x, radius).total(schedule(series).root, x.level + series.depth)
    # Each level of splitting rounds coefficients whose sizes add up to no more than the magnitude.
    error = y.error + series.depth * EPSILON * y.magnitude
    return engine.with_bounds(y, magnitude(series.image), error, y.is_real)


def evaluate(engine: RealEngine[R], x: R, series: Series) -> R:
    """Do as `sum_series` does, for exact values in [-1, 1], and count x's own error too."""
    x = engine.rescale(x)
    y = sum_series(engine, x, series, x.error)
    error = y.error + series.slope_within(x.error) * x.error
    return engine.with_bounds(y, y.magnitude, error, y.is_real)
