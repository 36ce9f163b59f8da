"""One pass through a bootstrap's two parameter sets: the linear maps, and the sine between them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..._base.caches import lru_cache
from ..._engine import native
from ..._engine.ckks.parameters import RealBootstrapParameters
from ..._engine.ckks.protocol import R, RealEngine
from ..._engine.hoisting import Route, follow
from ..._engine.hypercube import Hypercube, Shift
from .sine import INPUT_GAIN, Sine
from .stages import DftStage, cut_into_stages


class Factor(NamedTuple):
    """A stage in one direction, with entries of this size."""

    stage: DftStage
    inverse: bool
    gain: float

    @property
    def magnitude(self) -> float:
        """A bound on the entries as doubles."""
        return self.gain * (1 + 2**-48)


# For a factor, the function from a diagonal's giant and baby steps to its plaintext.
Constants = Callable[[Factor], Callable[[Shift, Shift], native.CkksPlaintext]]


class RealCircuit:
    """The circuit for one set of parameters. `circuit_for` caches it.

    Slots of a shorter ``period`` than the parameters' need only the stages up to that size. A trace
    takes the place of the others, on their keys.
    """

    def __init__(self, params: RealBootstrapParameters) -> None:
        self.params, self.n = params, params.high.n
        self.sine = Sine(params.doublings, params.degree)
        self.raised_modulus = native.ckks_raising(self.n).modulus
        top_scale = params.high.details.levels[0].scale
        self.multiplier = max(1, round(top_scale / self.raised_modulus))
        # The raised ciphertext holds t times this, where t is its phase over the old modulus.
        self.raised_gain = float(Fraction(self.multiplier * self.raised_modulus) / top_scale)
        factors = inverse_factors(self.n, params.period, self.raised_gain)
        self._to_slots = {
            x.stage.size: [x._replace(stage=x.stage.wrapped()), *factors[i + 1 :]]
            for i, x in enumerate(factors)
        }
        self.periods = sorted(self._to_slots)
        self._keys = high_exponents(self.n, params.period)

    def to_coefficients(self, period: int) -> list[Factor]:
        return [Factor(x.stage, False, 1) for x in reversed(self.to_slots(period))]

    def to_slots(self, period: int) -> list[Factor]:
        return self._to_slots[period]

    def trace_gain(self, period: int) -> float:
        """Return the factor that leaves t's coefficients, after the raise and the trace."""
        return 2 * period / self.n / self.raised_gain

    def trace_routes(self, period: int) -> list[Route]:
        """Return the rotations by the period times each power of two, on the stages' keys."""
        cube, routes = Hypercube.of_complex_slots(self.n), list[Route]()
        for step in _doublings(period, self.n):
            exponent = cube.exponent([step])
            routes.append((exponent,) if exponent in self._keys else 2 * routes[-1])
        return routes

    def slots_to_coefficients(
        self, low: RealEngine[R], x: R, period: int, constants: Constants
    ) -> R:
        """Put both parts of one period's slots into coefficients, at the last level."""
        for factor in self.to_coefficients(period):
            x = factor.stage.apply(low, x, constants(factor))
        return low.drop_to_level(x, len(self.periods))

    def trace(self, high: RealEngine[R], x: R, period: int) -> R:
        """Sum the repeats of the period, which clears all coefficients but those of its subring."""
        for route in self.trace_routes(period):
            x = high.add(x, follow(high, x, [route], None)[0], False)
        return x

    def skip_stages(self, high: RealEngine[R], x: R, period: int) -> R:
        """Go to the level of the first stage that a short period needs."""
        if skipped := len(self.periods) - len(self.to_slots(period)):
            return high.drop_to_level(high.weighted_sum([x], [self.trace_gain(period)]), skipped)
        return x

    def coefficients_to_slots(
        self, high: RealEngine[R], x: R, period: int, constants: Constants
    ) -> R:
        x = self.skip_stages(high, self.trace(high, x, period), period)
        for factor in self.to_slots(period):
            x = factor.stage.apply(high, x, constants(factor))
        return x

    def conjugate(self, engine: RealEngine[R], x: R) -> R:
        return engine.automorphisms(x, [2 * self.n - 1], None)[0]

    def join(self, engine: RealEngine[R], xs: Sequence[R], is_real: bool) -> R:
        """Return twice a complex value, or twice the real parts of one or two, as x + i * y.

        The imaginary noise of one real value thus stays out of the other.
        """
        if not is_real:
            return engine.weighted_sum(xs, [2])
        mirrored = self.conjugate(engine, engine.weighted_sum(xs, [1, -1j][: len(xs)]))
        return engine.weighted_sum([mirrored, *xs], [1, 1, 1j][: len(xs) + 1])

    def split(self, high: RealEngine[R], x: R, count: int) -> list[R]:
        """Return twice the real part, and twice the imaginary part if the count is 2."""
        pair = [x, self.conjugate(high, x)]
        return [high.weighted_sum(pair, weights) for weights in ([1, 1], [-1j, 1j])[:count]]

    @property
    def slope(self) -> float:
        """The c for which c * w stays nearest to sin(2 * pi * ratio * w), for w within 1."""
        angle = 2 * math.pi * self.params.ratio
        return angle / (1 + angle**2 / 8)


circuit_for = lru_cache(maxsize=16)(RealCircuit)


def inverse_factors(n: int, period: int, raised_gain: float) -> list[Factor]:
    """Return the factors of coefficients-to-slots, in their order."""
    stages = cut_into_stages(n, period)[::-1]
    gains = [1 / stage.radix for stage in stages]
    gains[0] *= 2 * period / n / raised_gain
    gains[-1] *= INPUT_GAIN / 2  # adding the conjugate doubles it
    return [Factor(stage, True, gain) for stage, gain in zip(stages, gains, strict=True)]


def low_exponents(n: int, period: int) -> set[int]:
    """Return the automorphisms of the stages, and conjugation."""
    return {2 * n - 1}.union(*(stage.exponents() for stage in cut_into_stages(n, period)))


def high_exponents(n: int, period: int) -> set[int]:
    """Return those of `low_exponents`, and of the trace."""
    cube = Hypercube.of_complex_slots(n)
    return low_exponents(n, period) | {cube.exponent([step]) for step in _doublings(period, n)}


def _doublings(period: int, n: int) -> list[int]:
    return [period << i for i in range((n // 2 // period).bit_length() - 1)]
