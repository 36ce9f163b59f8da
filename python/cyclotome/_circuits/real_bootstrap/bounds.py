"""The error and the cost of one pass. docs/internals/real-bootstrapping.md derives each term.

The simulator gives the noise that a step adds to a slot. The stages that follow average many slots,
whose noise is independent, so k of them divide it by sqrt(k).
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._base.caches import lru_cache
from ..._engine import native
from ..._engine.ckks.parameters import RealBootstrapParameters, RealParameters
from ..._engine.ckks.plaintext import encoder_for
from .circuit import Factor, RealCircuit, circuit_for
from .sine import INPUT_GAIN, MAX_RAISED, SPARSE_WEIGHT
from .stages import DftStage

_FAILURE = 2**-43  # of one tail bound, as in the engine
_HIGHER_ORDERS = 1.01  # covers the products of two errors
_DOUBLES = 2**-49  # the relative error of a diagonal's entries


class Analysis(NamedTuple):
    relative_error: float  # of each real or imaginary part, if all are within 1
    shared_cost: int  # of the linear maps
    sine_cost: int  # for each part


class Meter:
    """Measures the errors and the costs of steps on one set of parameters."""

    def __init__(self, params: RealParameters) -> None:
        self.params, self.engine = params, native.make_ckks_simulator(params.native).unguarded()

    def added(
        self, level: int, step: Callable[[native.CkksState], native.CkksState], magnitude: float = 0
    ) -> float:
        """Return the error of a step on an exact value of this magnitude."""
        return step(self.engine.state(2 * level, magnitude, 0, 2, False)).error

    def rounding(self, level: int) -> float:
        levels = self.params.details.levels
        at_second = self.engine.rescale(self.engine.state(1, 0, 0)).error
        return at_second * float(levels[1].scale / levels[level].scale)

    def key_switch(self, level: int) -> float:
        return self.added(
            level, lambda x: self.engine.automorphisms(x, [self.params.m - 1], None)[0]
        )

    def stage(self, level: int, factor: Factor) -> float:
        stage, _, gain = factor
        constant = encoder_for(self.params.n).encode(
            np.full(stage.size, 1j * gain), factor.magnitude
        )
        return self.added(level, lambda x: stage.apply(self.engine, x, lambda *_: constant))

    def diagonal(self, level: int, factor: Factor) -> float:
        """Bound the root mean square of an encoded diagonal's error, over its entries' size."""
        scale = float(self.params.details.levels[level].plain_scale)
        return rounding_of(factor.stage) / (scale * factor.gain) + _DOUBLES


def rounding_of(stage: DftStage) -> float:
    """Return the 2-norm of a diagonal's roundings, at worst: 1/2 for each of its coefficients.

    The encoder keeps its FFT's error within an eighth of that.
    """
    return 9 / 8 * math.sqrt(stage.size / 2)


def growth_to_coefficients(stage: DftStage) -> float:
    """Return a coefficient's error for a unit error in the diagonals, by Cauchy and Schwarz."""
    return len(stage.shifts) * math.sqrt(2 * stage.stride)


def growth_to_slots(stage: DftStage, n: int) -> float:
    """Return t's error for a unit error in the diagonals, by Hoeffding's bound on c0 and on c1."""
    tail = math.sqrt(math.log(4 * n / _FAILURE) / 6)
    return (SPARSE_WEIGHT + 1) * tail * math.sqrt(2 * len(stage.shifts))


@lru_cache(maxsize=64)
def analyze(params: RealBootstrapParameters, period: int) -> Analysis:
    """Analyze a pass over slots of one of the circuit's periods."""
    circuit, low, high = circuit_for(params), Meter(params.low), Meter(params.high)
    t_error = params.ratio * _error_to_coefficients(circuit, low, period)
    t_error += _error_to_slots(circuit, high, period)
    shared_cost, before = low.engine.cost + high.engine.cost, high.engine.cost
    x = high.engine.state(2 * len(circuit.periods), 1, 0)
    sine_error = 2 * math.pi * t_error + circuit.sine.apply(high.engine, x, 1).error / 2
    angle = 2 * math.pi * params.ratio
    error = angle**2 / 24 + angle**4 / 32 + sine_error / circuit.slope
    return Analysis(_HIGHER_ORDERS * error, shared_cost, high.engine.cost - before)


def _error_to_coefficients(circuit: RealCircuit, low: Meter, period: int) -> float:
    """Bound a coefficient's error before the raise, for real and imaginary parts within 1."""
    factors, levels = circuit.to_coefficients(period), low.params.details.levels
    unit = circuit.params.ratio * float(levels[-1].capacity)  # what stands for 1
    noise = 4 * low.rounding(0) + low.key_switch(0)
    diagonals = 0.0
    for level, factor in enumerate(factors):
        noise += low.stage(level, factor) / math.sqrt(factor.stage.size)
        diagonals += low.diagonal(level, factor) * growth_to_coefficients(factor.stage)
    noise += low.added(len(factors), lambda x: low.engine.drop_to_level(x, len(levels) - 1), unit)
    return noise / unit + diagonals


def _error_to_slots(circuit: RealCircuit, high: Meter, period: int) -> float:
    """Bound the error of t, from the switch to the sparse secret to the input of the sine."""
    n, factors, count = circuit.n, circuit.to_slots(period), len(circuit.periods)
    # The way back to the dense secret is a key switch. The trace doubles the value at each step.
    switches = high.key_switch(0) + sum(
        high.key_switch(0) * len(route) / math.sqrt(2 ** (i + 1))
        for i, route in enumerate(circuit.trace_routes(period))
    )
    error = (switches / circuit.raised_gain + native.ckks_raising(n).error) / math.sqrt(n / 2)

    gain = 1 / circuit.trace_gain(period)  # what stands for t
    if len(factors) < count:
        skip = functools.partial(circuit.skip_stages, high.engine, period=period)
        noise = high.added(0, skip)
        error += noise / math.sqrt(period) + high.added(0, skip, gain * MAX_RAISED) - noise
        gain = 1
    for level, factor in enumerate(factors, count - len(factors)):
        gain *= factor.gain * factor.stage.radix
        error += high.stage(level, factor) / gain / math.sqrt(factor.stage.stride)
        error += high.diagonal(level, factor) * growth_to_slots(factor.stage, n)
    return error + high.key_switch(count) / INPUT_GAIN
