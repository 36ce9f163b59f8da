"""The sign of a real in [-1, 1], by composed minimax polynomials (Lee et al., ePrint 2020/834).

Each stage is the odd polynomial that is closest to 1 on [gap, 1]. One of degree d widens the gap
around 0 almost d times. Between two stages the value gains noise, and the next stage's interval has
a margin for that. So the stages' slopes do not multiply, and noise within the margins has no effect
on the bound.

The stages oscillate, and so they would amplify imaginary noise. Each therefore gives half of its
value, and the next starts by adding the conjugate.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ..._base.intervals import EPSILON
from ..._base.reals import Floats
from .series import Series

MIN_GAP = 2.0**-44
MIN_ERROR = 2.0**-44

_STAGE_DEPTH = 4  # at most, but for the last stage, which gains the most from a high degree
_LAST_DEPTHS = (4, 5)
_MAX_DEPTH = 64
_MARGIN = 1 / 32  # of the gap or, once that is above 1/2, of what it lacks of 1
_REMEZ_ROUNDS = 8
_GAPS_PER_ERROR = (11, 8, 6, 4, 3, 2, 1)  # that |x| tries. The last is sure to be narrow enough.


class Stage(NamedTuple):
    series: Series
    turns: Floats  # every point of [0, 1] at which it may have a least or a greatest value
    margin: float  # the noise that its result may have

    def least_from(self, starts: Floats) -> Floats:
        """Return the least value on [start, 1], with that noise, for starts of at least -1."""
        turns = np.append(-self.turns, self.turns)
        later = np.where(turns >= starts[:, None], self.series(turns), np.inf).min(axis=1)
        return np.asarray(np.minimum(self.series(starts), later) - self.margin)


class Sign(NamedTuple):
    """Stages whose result is within `error` of 1 on [gap, 1], and never above 1 + error."""

    stages: tuple[Stage, ...]
    error: float

    def error_of_absolute(self, noise: float) -> float:
        """Bound |x * sign(x + noise) - |x||, on cells that are each 1% wider than the last."""
        ends = np.geomspace(self.error / 4, 1, round(100 * math.log(4 / self.error)))
        least = ends[:-1] - noise
        for stage in self.stages:
            least = np.maximum(stage.least_from(least), -1 - self.error)
        return max(float((ends[1:] * (1 - least)).max()), self.error)


@functools.lru_cache(maxsize=256)
def sign(gap: float, accuracy: float) -> Sign | None:
    """Return the shallowest composition with this gap and accuracy."""
    if gap < MIN_GAP or accuracy < MIN_ERROR:
        return None
    candidates = (_compose(gap, depths) for depths in _splits(gap))
    return next((x for x in candidates if x.error <= accuracy), None)


@functools.lru_cache(maxsize=256)
def sign_for_absolute(accuracy: float, noise: float) -> Sign | None:
    """Return the shallowest with which x * sign(x) has this accuracy. Its gap may be wider."""
    if accuracy < MIN_ERROR:
        return None
    gaps = [min(factor * accuracy, 0.5) for factor in _GAPS_PER_ERROR]
    for depths in _splits(gaps[0]):
        for gap in gaps:
            if (found := _compose(gap, depths)).error > accuracy:
                break  # a narrower gap would only add to that
            if found.error_of_absolute(noise) <= accuracy:
                return found
    return None


def _splits(gap: float) -> Iterator[tuple[int, ...]]:
    """Yield the stages' depths, for ever more levels in all. A level at most doubles the gap."""
    totals = range(max(2, math.ceil(-math.log2(gap))), _MAX_DEPTH)
    for total, last in itertools.product(totals, _LAST_DEPTHS):
        if (early := max(total - last, 0)) != 1:  # a degree of 1 would gain nothing
            count = math.ceil(early / _STAGE_DEPTH)
            yield (*((early + i) // count for i in range(count)), total - early)


def _compose(gap: float, depths: tuple[int, ...]) -> Sign:
    stages = []
    for depth in depths[:-1]:
        stage, low, high = _minimax(gap, 2**depth - 1)
        margin = _MARGIN * min(low, high - low) / high
        factor = (1 - margin) / high
        stages.append(Stage(stage.series.times(factor), stage.turns, margin))
        gap = max(low * factor - margin, 0)
    stage, low, high = _minimax(gap, 2 ** depths[-1] - 1)
    return Sign((*stages, stage), max(high - 1, 1 - low))


@functools.lru_cache(maxsize=1024)
def _minimax(gap: float, degree: int) -> tuple[Stage, float, float]:
    """Run Remez's algorithm. Also return the least value on [gap, 1], and the greatest size."""
    count = (degree + 1) // 2
    # The polynomial is x times one in x**2, which starts from Chebyshev's points on [gap**2, 1].
    nodes = np.sqrt(gap**2 + (1 - gap**2) * np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2)
    coefficients = np.zeros(degree + 1)
    for _ in range(_REMEZ_ROUNDS):
        signs = (-1.0) ** np.arange(count + 1)
        system = np.column_stack([chebyshev.chebvander(nodes, degree)[:, 1::2], signs])
        coefficients[1::2] = np.linalg.lstsq(system, np.ones(count + 1), rcond=None)[0][:-1]
        roots = chebyshev.chebroots(chebyshev.chebder(coefficients))
        inner = np.sort(roots.real[(roots.imag == 0) & (roots.real > gap) & (roots.real < 1)])
        if len(inner) != count - 1:  # the error is down to rounding
            break
        nodes = np.concatenate([[gap], inner, [1]])
    turns = np.append(np.minimum(np.abs(roots.real), 1), nodes)
    stage = Stage(Series.of(coefficients), turns, 0)
    rounding = 4 * EPSILON * float(np.abs(coefficients).sum())
    low, high = stage.least_from(np.array([gap]))[0], np.abs(stage.series(turns)).max()
    return stage, float(low) - rounding, float(high) + rounding
