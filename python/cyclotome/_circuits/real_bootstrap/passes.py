"""How many passes refresh a value, and the gains that take it into each and out again.

A pass has a fixed relative error. Where that is too much, the next pass refreshes the difference
between the value and the result so far (META-BTS, ePrint 2022/1167).
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ..._base.caches import lru_cache
from ..._base.errors import ParameterError
from ..._engine.ckks.parameters import RealParameters
from .bounds import Meter, analyze
from .circuit import circuit_for

_DOUBLES = 2**-49  # the relative error of a pass's gains


class Pass(NamedTuple):
    """The input is multiplied by 2 * `entry_gain`, and twice the sine by 2 * `exit_gain`."""

    entry_gain: float  # a whole number
    sine_gain: float  # below 2. From 1 on, a larger one only makes the sine more precise.
    exit_gain: float  # a whole number


class Passes(NamedTuple):
    passes: list[Pass]
    period: int  # one of the circuit's
    error: float  # that they add to a slot


class Planner:
    """Plans the passes for one set of parameters. `planner_for` caches it."""

    def __init__(self, params: RealParameters) -> None:
        assert params.bootstrap
        self._own, self._params = Meter(params), params.bootstrap
        self.simulator = self._own.engine
        self._circuit = circuit_for(params.bootstrap)
        own, low, high = (x.details.levels for x in (params, *reversed(params.bootstrap.sets)))
        # A switch of parameters keeps a value's ratio to the modulus.
        entry = low[0].capacity / low[-1].capacity / own[params.native.depth].capacity
        exit_factor = float(own[0].capacity / high[-1].capacity)
        # The values that a pass maps to 1, if its entry gain or its exit gain is 1.
        self.max_range = params.bootstrap.ratio / float(2 * entry)
        self._min_range = 4 * self._circuit.slope * exit_factor
        conjugation = Meter(params.bootstrap.high).key_switch(len(high) - 1)
        self._exit_noise = self._own.rounding(0) + conjugation * exit_factor

    def drop_error(self, magnitude: float) -> float:
        """Return the error of the drop from the first level to the one at which a pass starts."""
        own, depth = self._own, self._own.params.native.depth
        return own.added(0, lambda x: own.engine.drop_to_level(x, depth), magnitude)

    def plan(self, magnitude: float, period: int, is_real: bool, leeway: float = 0) -> Passes:
        """Return the cheapest passes that keep to the parameters' error, or else the most precise.

        The magnitude bounds the noisy value. Beyond `max_range`, the result is wrong. A larger
        ``leeway`` takes the place of that error.
        """
        magnitude = min(magnitude, self.max_range)
        magnitude += self.drop_error(magnitude)
        allowed = max(self._params.error, leeway) - self.drop_error(magnitude)
        if period > self._params.period:
            raise ParameterError(
                f"These slots repeat after {period}, and the keys bootstrap those that repeat "
                f"after {self._params.period}. Compile the whole computation."
            )
        # Only a pass over all slots corrects noise that does not repeat with the period.
        full = self._params.high.slots
        for each in (x for x in self._circuit.periods if x >= period):
            plan = self._plan(magnitude, each, is_real, allowed if each == full else math.inf)
            if plan.error <= allowed:
                break
        return plan

    def _plan(self, magnitude: float, period: int, is_real: bool, allowed: float) -> Passes:
        relative = analyze(self._params, period).relative_error + _DOUBLES
        passes, roundings = [], 0.0
        while True:
            entry_gain = max(1, math.floor(self.max_range / max(magnitude, self._min_range)))
            reach = self.max_range / entry_gain
            exit_gain = max(1, math.floor(reach / self._min_range))
            passes.append(
                Pass(float(entry_gain), reach / self._min_range / exit_gain, float(exit_gain))
            )
            left = relative * max(reach, self._min_range) * (1 if is_real else math.sqrt(2))
            roundings += self._exit_noise
            drop = self.drop_error(reach + left)
            gains_little = 2 * left > magnitude or left <= 2 * (drop + self._exit_noise)
            if left + roundings <= allowed or gains_little:
                return Passes(passes, period, left + roundings)
            magnitude, roundings = left + self._exit_noise + drop, roundings + drop


planner_for = lru_cache(maxsize=16)(Planner)
