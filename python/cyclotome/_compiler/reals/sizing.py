"""Fits parameters to a circuit: the scales that it needs, and then a proof that they hold."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.errors import ParameterError
from ..._circuits.bootstrap_keys import key_sets
from ..._engine.ckks.parameters import RealParameters
from ..._engine.key_switching import Hybrid
from ..._engine.sizes import stored_key_bytes
from ..cost import EXCESS_KEY_BYTE, sending_cost
from ..request import Options
from .circuit import Circuit, Outcome
from .scales import Imprecise, Scales

_PASSES = 4
_MAX_DIGITS = 4  # that are tried for smaller keys


class Sized(NamedTuple):
    circuit: Circuit
    params: RealParameters
    outcome: Outcome
    cost: float

    @property
    def work(self) -> int:
        return self.outcome.proof.work.total()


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
    simulator, total = outcome.proof.simulator, 0
    for result, target, proved in zip(
        circuit.results, circuit.targets, outcome.proved, strict=True
    ):
        primes = simulator.moduli(target.sent(simulator, proved))
        total += result.layout.count * sum(prime.bit_length() for prime in primes)
    if circuit.program.checks:  # each has a copy of the witness
        primes = simulator.moduli(outcome.proof.states[circuit.whole.outputs[-1]])
        total += len(circuit.results) * sum(prime.bit_length() for prime in primes)
    return total * circuit.n // 4


def upload_cost(circuit: Circuit, params: RealParameters) -> float:
    """Return that of sending the inputs and the keys, in units of work."""
    key_bytes = _key_bytes(circuit, params)
    return sending_cost(params, circuit.program.inputs, 0, key_bytes, circuit.input_level)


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
            params = scales.parameters(given, bits)
        if not params:
            return None
        if circuit.holds(outcome := circuit.prove(params)):
            return Sized(circuit, params, outcome, _cost(circuit, params, outcome, options))
        bits = scales.corrected(bits + attempt, outcome)
    raise Imprecise("it magnifies the roundings of its constants to float64 beyond that")


def _key_bytes(circuit: Circuit, params: RealParameters) -> int:
    sets = [(params, circuit.keys.exponents), *key_sets(params)]
    return sum(stored_key_bytes(each, len(exponents) + 1) for each, exponents in sets)


def _cost(circuit: Circuit, params: RealParameters, outcome: Outcome, options: Options) -> float:
    key_bytes = _key_bytes(circuit, params)
    sent = circuit.program.inputs, reply_bytes(circuit, outcome), key_bytes
    cost = sending_cost(params, *sent, circuit.input_level)
    cost += outcome.proof.work.total()
    excess = max(key_bytes - options.max_key_residue_bytes, 0)
    return cost + EXCESS_KEY_BYTE * excess
