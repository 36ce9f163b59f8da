"""The extra keys that a bootstrap needs, and their size."""

from __future__ import annotations

from collections.abc import Iterator

from ..._engine.parameters import Parameters
from ..._engine.sizes import switching_key_bytes
from .circuit import circuit_for

MAX_KEPT_CONSTANTS = 128  # a stage with at most so many constants caches their NTTs


def key_sets(params: Parameters) -> Iterator[tuple[Parameters, list[int]]]:
    """Yield the large-modulus parameters, then any small-modulus ones, with their automorphisms."""
    if params.bootstrap:
        circuit, (low, high) = circuit_for(params), params.bootstrap
        yield high, sorted(circuit.high_exponents())
        if low:
            yield low, sorted(circuit.low_exponents())


def bytes_needed(params: Parameters) -> int:
    """Return about how much memory a bootstrap's keys and constants take."""
    sets = list(key_sets(params))
    keys = sum((len(exponents) + 2) * switching_key_bytes(each) for each, exponents in sets)
    circuit, primes = circuit_for(params), len(sets[0][0].q) + len(params.q)
    kept = sum(x.stage.size for x in circuit.to_slots if x.stage.size <= MAX_KEPT_CONSTANTS)
    layers = 2 * max(len(x.stage.layers) for x in circuit.to_slots)
    return keys + (2 * circuit.constants + (kept + layers) * primes) * 8 * params.n
