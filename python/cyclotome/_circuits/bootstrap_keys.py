"""The extra keys that a bootstrap needs in any scheme, and their size."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._engine.ckks.parameters import RealParameters
from .._engine.parameters import BaseParameters, Parameters
from .._engine.sizes import switching_key_bytes
from .bootstrap.circuit import circuit_for
from .bootstrap.raising import sparse_weight
from .bootstrap.stages import MAX_KEPT_CONSTANTS
from .real_bootstrap.circuit import high_exponents, low_exponents
from .real_bootstrap.sine import SPARSE_WEIGHT
from .real_bootstrap.stages import cut_into_stages

_WORKING_CIPHERTEXTS = 12  # modulo QP: about the sums of a stage, or the powers of a polynomial
_MAX_HELD_BYTES = 2**28  # of the uniform halves of one set's keys for baby steps


class Needs(NamedTuple):
    """What a bootstrap's circuit needs. Constants count in rows, which are short if they repeat."""

    exponents: Sequence[set[int]]  # the automorphisms under each of `bootstrap_sets`
    babies: set[int]  # those of baby steps, which are used less often than the others
    sparse_weight: int
    constants: float  # in each direction
    cached_constants: float  # those that are kept at every prime
    layers: int  # the most results that a stage has


@functools.singledispatch
def needs_of(params: BaseParameters) -> Needs:
    """Return the needs of parameters that have a bootstrap."""
    raise NotImplementedError(params.scheme)


@needs_of.register
def _exact_needs(params: Parameters) -> Needs:
    assert params.bootstrap
    circuit = circuit_for(params)
    stages = [x.stage for x in circuit.to_slots]
    rows = {x: x.size * math.prod(x.periods) / x.cube.size for x in stages}
    return Needs(
        (circuit.high_exponents(), circuit.low_exponents()),
        circuit.baby_exponents(),
        sparse_weight(params.m, params.bootstrap.failure_bits),
        sum(rows.values()),
        sum(rows[x] for x in stages if x.size <= MAX_KEPT_CONSTANTS),
        max(len(x.layers) for x in stages),
    )


@needs_of.register
def _real_needs(params: RealParameters) -> Needs:
    assert params.bootstrap
    n, period = params.n, params.bootstrap.period
    stages = cut_into_stages(n, period)
    exponents = (high_exponents(n, period), low_exponents(n, period))
    babies = {k for stage in stages for k in stage.baby_exponents()}
    rows = sum(len(stage.shifts) * stage.size for stage in stages) / params.slots
    return Needs(exponents, babies, min(SPARSE_WEIGHT, n // 2), rows, rows, 1)


def key_sets(params: BaseParameters) -> Iterator[tuple[BaseParameters, dict[int, bool]]]:
    """Yield the large-modulus parameters, then any small-modulus ones, with their automorphisms.

    Those ascend, and say whether their keys expand the uniform half from its seed at each use.
    """
    if params.bootstrap_sets:
        needs = needs_of(params)
        for each, exponents in zip(params.bootstrap_sets, needs.exponents, strict=False):
            held = 2 * _MAX_HELD_BYTES // switching_key_bytes(each)
            seeded = sorted(exponents & needs.babies)[held:]
            yield each, {k: k in seeded for k in sorted(exponents)}


def bytes_needed(params: BaseParameters) -> int:
    """Return about how much memory a bootstrap's keys, constants and working values take."""
    needs, total = needs_of(params), 0
    working = 2 * (_WORKING_CIPHERTEXTS + needs.layers)
    for each, seeded in key_sets(params):
        halves = 2 * (len(seeded) + 2) - sum(seeded.values())
        total += halves * switching_key_bytes(each) // 2
        total += math.ceil(needs.cached_constants + working) * len(each.q + each.p) * 8 * params.n
    return total + math.ceil(2 * needs.constants) * 8 * params.n
