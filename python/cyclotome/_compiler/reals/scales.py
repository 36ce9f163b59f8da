"""The scales that a circuit needs.

A result's error is a sum over the scales, each term a weight over that scale, and the modulus is
about the product of the scales. It is least when each term has an equal share of the tolerance. One
proof with a row for each scale gives the weights.
"""

from __future__ import annotations

import math
import statistics
from typing import Any

import numpy as np

from ..._base.errors import ParameterError
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._engine.ckks.parameters import Chain, RealParameters
from ..._engine.options import complete
from ..._ir.program import Step
from ..._runtime.machines.reals import Refresh
from ..._runtime.proofs.slots import MIN_TERMS_FOR_HULL
from ..bootstrap_parameters.reals import MAX_RANGE_BITS, choose_for_chain
from .circuit import Circuit, Outcome, bits_for
from .levels import level_of, levels_with_products, stages_of
from .proof import TRIAL_BITS, Sources
from .replies import max_scale_bits

MIN_SCALE_BITS = 16

_LINEAR = 2.0**-300  # see `Sources.factor`
# A scale that is not in the modulus, since only the next level's plain scale follows it, is cheap.
_CHEAP_SCALE = 0.1
_MAX_WEIGHED_SLOTS = 2**28  # in all rows, beyond which neighbouring scales share one
_MAX_CORRECTION_BITS = 12  # in one pass, since errors that are too large also multiply each other
_ROOM_FOR_ERRORS = 1.05  # in the magnitudes of the values that are bootstrapped
_MIN_BOOTSTRAP_BITS = 6  # of its relative precision


class Imprecise(ParameterError):
    """No scales make a circuit precise enough. The text is a clause."""


class Scales:
    """A chain's scales: one at each level, and a plain one unless the level has products.

    Their sizes are an array of bits.
    """

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._max_bits = max_scale_bits(circuit.terms.sharing)
        self.depth = level_of(max(stages_of(circuit.whole)))
        self._products = levels_with_products(circuit.whole)
        # The stage that stands for each scale, and for each stage the number of its scale.
        every = range(2 * self.depth + 1)
        self._stages = [x for x in every if x % 2 == 0 or x // 2 not in self._products]
        self._numbers = np.searchsorted(self._stages, every, side="right") - 1
        self._divide_noise = np.array(self._stages) % 2 == 0  # the others are plain scales
        in_modulus = [(x % 2 or x // 2 in self._products) + (x == 0) for x in self._stages]
        self._prices = np.maximum(in_modulus, _CHEAP_SCALE)
        self._rows = np.arange(len(self._stages)) * self._affordable_rows // len(self._stages)

    @cached_property
    def trial(self) -> Outcome:
        """The weights, under parameters with no limit on their modulus and no bootstrap."""
        circuit = self._circuit
        if min(*circuit.allowed_noise, *circuit.allowed_fresh_noise) <= 0:
            raise Imprecise("float64 is too coarse for values of this size")
        extra = self._divide_noise * circuit.terms.noise_weight_bits(circuit.n)
        chain = self._chain(TRIAL_BITS + extra)
        return self._weigh(RealParameters.choose(circuit.options, chain), _LINEAR)

    @cached_property
    def estimate(self) -> Floats:
        """The bits that each needs, by the trial."""
        bits = self._needed(self.trial, _LINEAR)
        ties = self._circuit.terms.tie_bits
        if not bits.max() <= self._max_bits + (-ties if ties else math.log2(len(bits))):
            raise Imprecise(f"it would take a scale of over {self._max_bits} bits")
        return bits

    @property
    def modulus_bits(self) -> float:
        return float(self.estimate @ np.floor(self._prices)) + self._circuit.magnitude_bits

    def parameters(self, options: dict[str, Any], bits: Floats) -> RealParameters:
        chain = self._chain(bits + self._divide_noise * self._circuit.terms.tie_bits)
        if (lacking := self._circuit.witness_bits - chain.magnitude_bits) > 0:
            # A reserved level has the witness's room, so that the results can leave it behind.
            reserved = chain.last_scale_bits, max(lacking, MIN_SCALE_BITS)
            chain = chain._replace(levels=[*chain.levels, reserved])
        return RealParameters.choose(options, chain)

    def corrected(self, bits: Floats, failure: Outcome) -> Floats:
        """Return the sizes to try after these have failed."""
        needed = np.nan_to_num(self._needed(self._weigh(failure.proof.params, 1), 1), nan=np.inf)
        return np.asarray(np.clip(needed, bits, bits + _MAX_CORRECTION_BITS))

    def _weigh(self, params: RealParameters, factor: float) -> Outcome:
        sources = Sources(self._rows[self._numbers].tolist(), int(self._rows[-1]), factor)
        return self._circuit.prove(params, sources)

    def _needed(self, outcome: Outcome, factor: float) -> Floats:
        """Return the bits with which each scale's noise would keep to its share."""
        shares = np.bincount(self._rows, self._prices) / self._prices.sum()
        with np.errstate(divide="ignore"):
            lacking = np.log2(outcome.loads / factor / shares)[self._rows]
        return self._rounded_up(self._sizes_in(outcome.proof.params) + lacking)

    def _rounded_up(self, bits: Floats) -> Floats:
        return np.asarray(np.maximum(np.ceil(bits), MIN_SCALE_BITS))

    def _sizes_in(self, params: RealParameters) -> list[float]:
        levels = params.native.levels
        return [
            levels[x // 2].log_plain_scale if x % 2 else levels[x // 2].log_scale
            for x in self._stages
        ]

    def _chain(self, bits: Floats) -> Chain:
        by_stage = np.minimum(bits, self._max_bits)[self._numbers].tolist()
        levels = [
            (by_stage[2 * level], None if level in self._products else by_stage[2 * level + 1])
            for level in range(self.depth)
        ]
        # Each level has room for values as much larger than the next level's as its plain scale.
        largest_input = max(bits_for(x.magnitude) for x in self._circuit.arguments) + 1
        room = max(self._circuit.magnitude_bits, largest_input - sum(by_stage[1::2]))
        return Chain(levels, by_stage[-1], room, depth=self.depth)

    @property
    def _affordable_rows(self) -> int:
        circuit = self._circuit
        longest = max(circuit.periods)

        def slots(step: Step) -> int:
            is_hull = step.name == "plain_sum" and len(step.inputs) >= MIN_TERMS_FOR_HULL
            period = max(x.period for x in step.argument) if is_hull else longest
            return (len(step.inputs) + len(step.outputs)) * period

        rows = _MAX_WEIGHED_SLOTS // (sum(map(slots, circuit.whole.steps)) + longest)
        return min(max(rows, 4), len(self._stages))


class BootstrapScales(Scales):
    """The precision of the bootstraps is one more, and the last. It gets 2/3 of the tolerance."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit)
        self._prices = np.append(self._prices, 2 * self._prices.sum())
        self._rows = np.append(self._rows, self._rows[-1] + 1)

    def parameters(self, options: dict[str, Any], bits: Floats) -> RealParameters:
        return self._with_bootstrap(options, self._chain(bits), bits[-1])

    def parameters_like(self, options: dict[str, Any], depth: int) -> RealParameters:
        """Return those that a like circuit would have, with another number of levels."""
        chain = self._chain(self.estimate)
        usual = float(np.mean([plain or scale for scale, plain in chain.levels]))
        levels: list[tuple[float, float | None]] = [(usual, None)] * depth
        return self._with_bootstrap(options, chain._replace(levels=levels), self.estimate[-1])

    def _with_bootstrap(self, options: dict[str, Any], chain: Chain, bits: float) -> RealParameters:
        if self._magnitude_bits + bits > MAX_RANGE_BITS:
            raise Imprecise(f"its bootstraps would need over {MAX_RANGE_BITS} bits of precision")
        period = max((x.period for x in self._circuit.bootstraps), default=1)
        needs = 2.0**self._magnitude_bits, float(2**-bits), period, self._circuit.witness_bits
        return choose_for_chain(
            complete("ckks", options),
            chain.levels,
            chain.last_scale_bits,
            *needs,
            [(_size_of(x), x.leeway) for x in self.trial.proof.refreshes],
        )

    def corrected(self, bits: Floats, failure: Outcome) -> Floats:
        """The trial's magnitudes had no errors."""
        self._magnitude_bits += not failure.proof.largest_refreshed <= 2.0**self._magnitude_bits
        return super().corrected(bits, failure)

    @cached_property
    def _magnitude_bits(self) -> float:
        """Of all values that are bootstrapped, with room for their errors."""
        if not math.isfinite(largest := self.trial.proof.largest_refreshed):
            raise Imprecise("its values grow too large to bootstrap")
        return _in_eighths(math.log2(max(_ROOM_FOR_ERRORS * largest, 1)))

    @cached_property
    def usual_magnitude(self) -> float:
        """That which most bootstraps keep within, with the same room."""
        return statistics.median_high(map(_size_of, self.trial.proof.refreshes))

    def _rounded_up(self, bits: Floats) -> Floats:
        least = _MIN_BOOTSTRAP_BITS - self._magnitude_bits
        return np.append(super()._rounded_up(bits[:-1]), max(_in_eighths(bits[-1]), least))

    def _sizes_in(self, params: RealParameters) -> list[float]:
        own = -math.log2(params.bootstrap.error) if params.bootstrap else TRIAL_BITS
        return [*super()._sizes_in(params), own]


def _size_of(refresh: Refresh) -> float:
    return max(_ROOM_FOR_ERRORS * max(refresh.magnitudes), 1)


def _in_eighths(bits: float) -> float:
    """Round up finely, since a whole bit may take a further pass."""
    return float(np.ceil(8 * bits) / 8)


def scales_for(circuit: Circuit) -> Scales:
    return BootstrapScales(circuit) if circuit.bootstraps else Scales(circuit)
