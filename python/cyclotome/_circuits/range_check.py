"""The check of a range under encryption. docs/internals/samples.md derives it.

A Chebyshev polynomial stays within ±1 on [-1, 1], and no other grows as fast outside. Its square is
the witness of a check: at most 1 where the value is well within its range, and above `ALARM` where
it is outside. Squares of reals cannot cancel, so the witnesses of all checks are added up.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.caches import lru_cache
from .._base.intervals import Interval
from .._base.lazy import cached_property
from .._base.progress import let_signals_in
from .._base.reals import Floats
from .._engine import native
from .._engine.ckks.protocol import R, RealEngine
from .._ir.program import Vector

ALARM = 2.0**62
MAX_PASS = ALARM / 2  # the largest slot of a witness that passes, with its flood
ROOM_BITS = 64  # that the modulus has above a witness's scale
MAX_NOISE = 1 / 2  # of the witness of one check
USUAL_GAP = 1 / 3  # of the inner radius. It is the least that takes six levels.
MIN_GAP = 2.0**-44

# Of the gap, for each of four: the dither, the value's proved error and its measured one, and the
# noise of the squarings.
_SLACK = 1 / 64
_LARGEST = 2.0**300
_MAX_AMPLITUDE = math.sqrt(2)  # that whole weights can bring down to 1


class _Squaring(NamedTuple):
    """y -> weight * y**2 - amplitude, which is T_2 up to the sizes of its input and its output."""

    weight: float  # a whole number, so that it takes no level
    amplitude: float  # of the output, within the inner radius


@dataclass(frozen=True, repr=False)
class Check:
    """Values within `inner` of the centre pass, and those beyond `outer` fail."""

    centre: float
    inner: float
    outer: float

    @property
    def passing(self) -> Interval:
        return self.centre - self.inner, self.centre + self.inner

    @property
    def ensured(self) -> Interval:
        """Where the values are if it has passed."""
        return self.centre - self.outer, self.centre + self.outer

    @property
    def slack(self) -> float:
        """The error that a value may have."""
        return _SLACK * (self.outer - self.inner)

    @property
    def is_possible(self) -> bool:
        has_gap = self.outer - self.inner >= MIN_GAP * self.inner
        return has_gap and self.inner >= 1 / _LARGEST and abs(self.centre) + self.outer <= _LARGEST

    @property
    def depth(self) -> int:
        return int(self._is_scaled) + len(self._squarings) + 1

    @property
    def products(self) -> int:
        return len(self._squarings) + 1

    def mapped(self, factor: float, offset: float) -> Check:
        """Return the same check on ``factor * x + offset``."""
        size = abs(factor)
        return Check(factor * self.centre + offset, size * self.inner, size * self.outer)

    def __repr__(self) -> str:
        return "<({:.4g}, {:.4g})>".format(*self.ensured)

    def __call__(self, x: Floats) -> Floats:
        """Return the witness of plain values."""
        y = (x - self.centre) * self._factor
        for weight, amplitude in self._squarings:
            y = weight * y * y - amplitude
        return y * y

    def witness(
        self, engine: RealEngine[R], x: R, n: int, encode: Callable[[Vector], native.CkksPlaintext]
    ) -> R:
        """Return the witness of a ciphertext of n slots, on an unguarded engine.

        Its bounds hold where the values pass.
        """

        def within(y: R, amplitude: float) -> R:
            y = engine.rescale(y)
            return engine.with_bounds(y, amplitude, y.error, True)

        dither = encode(_dither(n, math.frexp(self.slack)[1] - 1))
        y = engine.add_plain(engine.add_scalar(x, -self.centre), dither, False)
        y = engine.weighted_sum([within(y, self._radius)], [self._factor])
        y = within(y, self._radius * self._factor)
        for weight, amplitude in self._squarings:
            square = engine.weighted_sum([engine.tensor([y], [y])], [weight])
            y = within(engine.add_scalar(square, -amplitude), amplitude)
            let_signals_in()
        return engine.inner_product([y], [y], let_signals_in)

    @property
    def _radius(self) -> float:
        """Up to which the witness is at most 1."""
        return self.inner + 4 * self.slack

    @property
    def _is_scaled(self) -> bool:
        return self._radius > _MAX_AMPLITUDE

    @property
    def _factor(self) -> float:
        return 1 / self._radius if self._is_scaled else 1.0

    @cached_property
    def _squarings(self) -> list[_Squaring]:
        squarings, amplitude = [], self._radius * self._factor
        angle = math.acosh((self.outer - 4 * self.slack) / self._radius)
        while amplitude * math.cosh(angle) < math.sqrt(ALARM) or amplitude > 1:
            weight = float(max(math.floor(2 / amplitude**2), 1))
            amplitude, angle = min(weight * amplitude**2 / 2, 1), 2 * angle
            squarings.append(_Squaring(weight, amplitude))
        return squarings


@lru_cache(maxsize=8)
def _dither(n: int, exponent: int) -> Vector:
    """Return values within ±2**exponent that never repeat.

    Equal slots would make a witness of one coefficient, which could wrap around to a small one.
    """
    return Vector.of(n, np.ldexp(np.random.default_rng(0).uniform(-1, 1, n), exponent))
