"""The scales for a circuit, and the primes that have them.

A result's error is a sum over the scales, each term a weight over that scale, and the modulus is
about the product of the scales. It is least when each term has an equal share of the tolerance. One
proof with a row for each scale gives the weights, and another verifies the parameters.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._base.errors import ParameterError
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._engine.ckks.parameters import Chain, RealParameters
from ..._engine.key_switching import Hybrid
from ..._engine.sizes import stored_key_bytes
from ..cost import EXCESS_KEY_BYTE, sending_cost
from ..request import Options
from .circuit import Circuit, Outcome, bits_for
from .levels import level_of, levels_with_products, stages_of
from .proof import Sources
from .replies import MAX_SCALE_BITS

MIN_SCALE_BITS = 16

_TRIAL_BITS = 44
_LINEAR = 2.0**-300  # see `Sources.factor`
_PASSES = 4
# A scale that is not in the modulus, since only the next level's plain scale follows it, is cheap.
_CHEAP_SCALE = 0.1
_MAX_WEIGHED_SLOTS = 2**28  # in all rows, beyond which neighbouring scales share one
_MAX_DIGITS = 4  # that are tried for smaller keys


class Imprecise(ParameterError):
    """No scales make a circuit precise enough. The text is a clause."""


class Sized(NamedTuple):
    circuit: Circuit
    params: RealParameters
    outcome: Outcome
    cost: float

    @property
    def work(self) -> int:
        return self.outcome.proof.work.total()


class Scales:
    """A chain's scales: one at each level, and a plain one unless the level has products."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self.depth = level_of(max(stages_of(circuit.whole)))
        self._products = levels_with_products(circuit.whole)
        # The stage that stands for each scale, and for each stage the number of its scale.
        every = range(2 * self.depth + 1)
        self._stages = [x for x in every if x % 2 == 0 or x // 2 not in self._products]
        self._numbers = np.searchsorted(self._stages, every, side="right") - 1
        in_modulus = [(x % 2 or x // 2 in self._products) + (x == 0) for x in self._stages]
        self._prices = np.maximum(in_modulus, _CHEAP_SCALE)

    @cached_property
    def estimate(self) -> Floats:
        """The bits that each needs, by a trial with no limit on the modulus."""
        circuit = self._circuit
        if min(*circuit.allowed_noise, *circuit.allowed_fresh_noise) <= 0:
            raise Imprecise("float64 is too coarse for values of this size")
        trial = self.chain(np.full(len(self._stages), _TRIAL_BITS))
        bits = self.needed(RealParameters.choose(circuit.options, trial))
        if not bits.max() <= MAX_SCALE_BITS + math.log2(len(bits)):
            raise Imprecise(f"it would take a scale of over {MAX_SCALE_BITS} bits")
        return bits

    def modulus_bits(self, bits: Floats) -> float:
        return float(bits @ np.floor(self._prices)) + self._circuit.magnitude_bits

    def needed(self, params: RealParameters) -> Floats:
        """Weigh each scale's noise under these parameters, and return the bits for its share."""
        count = len(self._stages)
        groups = np.arange(count) * (rows := min(count, self._affordable_rows)) // count
        sources = Sources(groups[self._numbers].tolist(), _LINEAR)
        loads = self._circuit.prove(params, sources).loads / _LINEAR
        shares = np.bincount(groups, self._prices, rows) / self._prices.sum()
        levels = params.native.levels
        own = [
            levels[x // 2].log_plain_scale if x % 2 else levels[x // 2].log_scale
            for x in self._stages
        ]
        with np.errstate(divide="ignore"):
            return np.asarray(
                np.maximum(np.ceil(own + np.log2(loads / shares)[groups]), MIN_SCALE_BITS)
            )

    def chain(self, bits: Floats) -> Chain:
        by_stage = np.minimum(bits, MAX_SCALE_BITS)[self._numbers].tolist()
        levels = [
            (by_stage[2 * level], None if level in self._products else by_stage[2 * level + 1])
            for level in range(self.depth)
        ]
        # Each level has room for values as much larger than the next level's as its plain scale.
        largest_input = max(bits_for(x.magnitude) for x in self._circuit.arguments) + 1
        room = max(self._circuit.magnitude_bits, largest_input - sum(by_stage[1::2]))
        return Chain(levels, by_stage[-1], room, first_level=0, depth=self.depth)

    @property
    def _affordable_rows(self) -> int:
        circuit = self._circuit
        terms = sum(len(x.inputs) + len(x.outputs) for x in circuit.whole.steps) + 1
        period = max(
            max(x.layout.period for x in xs) for xs in (circuit.arguments, circuit.results)
        )
        return max(_MAX_WEIGHED_SLOTS // (terms * period), 4)


def size_parameters(circuit: Circuit, scales: Scales, options: Options) -> Sized | None:
    """Return None if the circuit's ring has no room for its modulus."""
    best = None
    for given in _engine_options(circuit, options):
        if found := _verified(circuit, scales, given, options):
            best = min(best or found, found, key=lambda x: x.cost)
        if not best or _key_bytes(best.circuit, best.params) <= options.max_key_residue_bytes:
            break
    return best


def reply_bytes(circuit: Circuit, outcome: Outcome) -> int:
    """Return the stored size of the residues of all results."""
    outputs, proof = circuit.whole.outputs, outcome.proof
    compact = proof.simulator.compact(proof.states[outputs[0]])
    bits = sum(prime.bit_length() for prime in proof.simulator.moduli(compact))
    return len(outputs) * bits * circuit.n // 4


def _engine_options(circuit: Circuit, options: Options) -> Iterator[dict[str, Any]]:
    """Yield the engine's own choice of key switching, and then those with smaller keys."""
    yield (given := circuit.options | {"security": options.security})
    yield from (given | {"key_switching": Hybrid(k)} for k in range(1, _MAX_DIGITS + 1))


def _verified(
    circuit: Circuit, scales: Scales, given: dict[str, Any], options: Options
) -> Sized | None:
    bits = scales.estimate
    for attempt in range(_PASSES):
        params = None
        with contextlib.suppress(ParameterError):
            params = RealParameters.choose(given, scales.chain(bits))
        if not params:
            return None
        if circuit.holds(outcome := circuit.prove(params)):
            return Sized(circuit, params, outcome, _cost(circuit, params, outcome, options))
        bits = np.maximum(bits + attempt, scales.needed(params))
    raise Imprecise("the errors of its constants alone would pass it")


def _key_bytes(circuit: Circuit, params: RealParameters) -> int:
    return stored_key_bytes(params, len(circuit.keys.exponents) + 1)


def _cost(circuit: Circuit, params: RealParameters, outcome: Outcome, options: Options) -> float:
    reply, keys = reply_bytes(circuit, outcome), len(circuit.keys.exponents)
    cost = outcome.proof.work.total() + sending_cost(params, circuit.program.inputs, reply, keys)
    excess = max(_key_bytes(circuit, params) - options.max_key_residue_bytes, 0)
    return cost + EXCESS_KEY_BYTE * excess
