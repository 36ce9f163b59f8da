"""The extra keys that a bootstrap needs, and their size."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..._engine.parameters import Parameters
from ..._engine.sizes import switching_key_bytes
from .circuit import circuit_for

MAX_KEPT_CONSTANTS = 128  # a stage with at most so many constants caches their NTTs
_WORKING_CIPHERTEXTS = 12  # modulo QP: about the sums of a stage, or the powers of a digit
_MAX_HELD_BYTES = 2**28  # of the uniform halves of one set's keys for baby steps


def key_sets(params: Parameters) -> Iterator[tuple[Parameters, dict[int, bool]]]:
    """Yield the large-modulus parameters, then any small-modulus ones, with their automorphisms.

    Those ascend, and say whether their keys expand the uniform half from its seed at each use.
    """
    if params.bootstrap:
        circuit = circuit_for(params)
        needs = (circuit.high_exponents(), circuit.low_exponents())
        for each, exponents in zip(params.bootstrap.sets, needs, strict=False):
            held = 2 * _MAX_HELD_BYTES // switching_key_bytes(each)
            seeded = sorted(exponents & circuit.baby_exponents())[held:]
            yield each, {k: k in seeded for k in sorted(exponents)}


def bytes_needed(params: Parameters) -> int:
    """Return about how much memory a bootstrap's keys, constants and working values take."""
    circuit, total = circuit_for(params), 0
    stages = [x.stage for x in circuit.to_slots]
    # The rows that a stage's constants take at each prime. They are short if they repeat.
    rows = {x: x.size * math.prod(x.periods) / x.cube.size for x in stages}
    cached = sum(rows[x] for x in stages if x.size <= MAX_KEPT_CONSTANTS)
    working = 2 * (_WORKING_CIPHERTEXTS + max(len(x.layers) for x in stages))
    for each, seeded in key_sets(params):
        halves = 2 * (len(seeded) + 2) - sum(seeded.values())
        total += halves * switching_key_bytes(each) // 2
        total += math.ceil(cached + working) * len(each.q + each.p) * 8 * params.n
    return total + math.ceil(2 * sum(rows.values())) * 8 * params.n
