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
MAX_RATIO = 2**-6  # of a value to the modulus
MAX_DEGREE, MAX_DOUBLINGS = 31, 3

_MAX_DISTANCE = 17 / 16 * MAX_RATIO  # of t from a whole number, errors included
_HALF_WIDTH = math.floor(MAX_RAISED) + 1 / 4 + _MAX_DISTANCE  # of the range of t - 1/4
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
        # Bounds on the cosine before each double angle, as t - 1/4 is far from any multiple of 1/2.
        nearest = 2 * math.pi * (1 / 4 - _MAX_DISTANCE)
        self._cosines = [math.cos(nearest / 2**i) for i in range(doublings, 0, -1)]
        # How an error grows from there on, and from the result.
        self._growths = [math.prod(4 * x for x in self._cosines[i:]) for i in range(doublings + 1)]
        self.series_error = self._truncation * self._growths[0]  # as it reaches the sine

    @classmethod
    def within(cls, error: float) -> Sine:
        """Return the one with the fewest products that has this error, in eight levels."""
        shapes = [(3, k) for k in range(8, 16)] + [(2, k) for k in range(16, MAX_DEGREE + 1)]
        sines = itertools.starmap(cls, shapes)
        return next(x for x in sines if x.series_error <= error)

    def sensitivities(self) -> list[float]:
        """Estimate how much of a rounding at each level reaches the result, from the input's on.

        The series' slope grows with the square of the frequency, and each of its levels counts
        about 0.4 of the one before.
        """
        angles = self._growths
        slope = self._frequency**2 / 2 * angles[0]
        series = [max(slope * 0.4**i, angles[0]) for i in range(self.degree.bit_length())]
        return [8 * math.pi / INPUT_GAIN, *series, *angles]

    def apply(self, engine: RealEngine[R], x: R, gain: float) -> R:
        """Return 2 * gain * sin(2 pi t), for x = `INPUT_GAIN` * t. x's noise counts as part of t.

        With y = a * cos(v), y**2 - a**2 / 2 is a**2 / 2 * cos(2 v). So no step needs a factor.
        """

        def square_minus(y: R, constant: float) -> R:
            return engine.add_scalar(engine.inner_product([y], [y], None), -constant)

        x = engine.with_bounds(engine.add_scalar(x, -INPUT_GAIN / 4), math.sqrt(2), 0, True)
        u, amplitude = square_minus(x, 1), 2 * gain ** (0.5**self.doublings)
        u = engine.with_bounds(u, 1, u.error, True)
        y = evaluate(engine, u, Series.of(amplitude * self._coefficients))
        error = y.error + amplitude * self._truncation
        for cosine in self._cosines:
            y = engine.with_bounds(y, amplitude * cosine, error, True)
            amplitude = amplitude**2 / 2
            y = square_minus(y, amplitude)
            error = y.error
        return engine.with_bounds(y, amplitude, error, True)
