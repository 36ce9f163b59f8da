"""Reduction modulo 1, by a sine: a Chebyshev series for a slower cosine, and double angles."""

from __future__ import annotations

import itertools
import math

import numpy as np
from numpy.polynomial import chebyshev

from ..._engine.ckks.protocol import R, RealEngine
from ..approximations.evaluation import evaluate
from ..approximations.series import Series

SPARSE_WEIGHT = 32
MAX_RAISED = (SPARSE_WEIGHT + 1) / 2  # of c0 + c1 * s over the modulus, for any centred c0 and c1
MAX_RATIO = 2**-6  # of a value to the modulus, and so of t's distance from a whole number
MAX_DEGREE, MAX_DOUBLINGS = 31, 3

_HALF_WIDTH = math.floor(MAX_RAISED) + 1 / 4 + 2 * MAX_RATIO  # of the range of t - 1/4
INPUT_GAIN = math.sqrt(2) / _HALF_WIDTH
_ROUNDING = 2**-44  # of the coefficients and the scalars, which are doubles


class Sine:
    """sin(2 pi t) = cos(2 pi (t - 1/4)), for t near a whole number within `MAX_RAISED`.

    The cosine of the angle over 2**doublings is even in x = (t - 1/4) / _HALF_WIDTH. So it is a
    series of this degree in u = 2 x**2 - 1.
    """

    def __init__(self, doublings: int, degree: int) -> None:
        frequency = 2 * math.pi * _HALF_WIDTH / 2**doublings
        coefficients = chebyshev.chebinterpolate(
            lambda u: np.cos(frequency * np.sqrt((u + 1) / 2)), MAX_DEGREE + 8
        )
        self.doublings, self.degree = doublings, degree
        self.depth, self._frequency = 1 + degree.bit_length() + doublings, frequency
        self._coefficients = coefficients[: degree + 1]
        self._truncation = float(np.abs(coefficients[degree + 1 :]).sum()) + _ROUNDING

    @classmethod
    def within(cls, error: float) -> Sine:
        """Return the one with the fewest products that has this error, in eight levels."""
        shapes = [(3, k) for k in range(8, 16)] + [(2, k) for k in range(16, MAX_DEGREE + 1)]
        for sine in itertools.starmap(cls, shapes):
            if sine._truncation * 4**sine.doublings <= error:
                break
        return sine

    def sensitivities(self) -> list[float]:
        """Estimate how much of a rounding at each level reaches the result, from the input's on.

        A double angle multiplies an error by up to 4. The series' slope grows with the square of
        the frequency, and each of its levels is about a third of the one before.
        """
        angles = [4.0**i for i in range(self.doublings, -1, -1)]
        slope = self._frequency**2 / 2 * angles[0]
        series = [max(slope / 3**i, angles[0]) for i in range(self.degree.bit_length())]
        return [8 * math.pi / INPUT_GAIN, *series, *angles]

    def apply(self, engine: RealEngine[R], x: R, gain: float) -> R:
        """Return 2 * gain * sin(2 pi t), for x = `INPUT_GAIN` * t. x's noise counts as part of t.

        With y = a * cos(v), y**2 - a**2 / 2 is a**2 / 2 * cos(2 v). So no step needs a factor.
        """

        def double_angle(y: R, amplitude: float, error: float) -> R:
            y = engine.with_bounds(y, amplitude, error, True)
            return engine.add_scalar(engine.inner_product([y], [y], None), -(amplitude**2) / 2)

        u = double_angle(engine.add_scalar(x, -INPUT_GAIN / 4), math.sqrt(2), 0)
        amplitude = 2 * gain ** (0.5**self.doublings)
        u = engine.with_bounds(u, 1, u.error, True)
        y = evaluate(engine, u, Series.of(amplitude * self._coefficients))
        error = y.error + amplitude * self._truncation
        for _ in range(self.doublings):
            y = double_angle(y, amplitude, error)
            amplitude, error = amplitude**2 / 2, y.error
        return engine.with_bounds(y, amplitude, error, True)
