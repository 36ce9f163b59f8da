"""What a program takes: bytes to send, memory and work."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._base import exact, ranges
from .._base.dtypes import Integer
from .._base.errors import NoiseBudgetError
from .._base.inputs import Input, bounds_of
from .._base.source import Source
from .._circuits.bootstrap.keys import key_sets
from .._engine import native
from .._engine.parameters import Parameters
from .._engine.plan import Placement, PlanData, Tiling
from .._engine.sizes import (
    ciphertext_bytes,
    stored_ciphertext_bytes,
    stored_key_bytes,
)
from .._ir.graph import Graph
from .._ir.layout import Layout
from .._ir.program import Program, vectors_of
from .._ir.schedule import schedule
from .._runtime.executable import Executable
from .._runtime.keygen import bytes_of_keys
from . import bootstrap_parameters
from .noise import NoiseSummary, Replay
from .replies import Reply, with_replies
from .sizing import reply_bytes

# Stored beside the residues, at most: for a header, a set of parameters and each prime that it
# names, and a record.
_HEADER_BYTES, _PARAMETERS_BYTES, _PRIME_BYTES, _RECORD_BYTES = 130, 700, 20, 80

_SPARSE_KEY_BITS = 99

# In memory beside keys, ciphertexts and constants, as measured. For each prime: the rows of its
# tables, and those that a thread works in. For each element of an input: its place, and the copies
# that are made to encrypt it.
_TABLE_ROWS, _SCRATCH_ROWS = 5, 5
_PLACE_BYTES, _ENCRYPTION_BYTES = 8, 18


class Cost(NamedTuple):
    """What one run takes. With batched inputs, that is a run on one batch."""

    key_bytes: int
    input_bytes: int
    reply_bytes: int
    memory_bytes: int
    bootstraps: int
    work: int


@dataclass(frozen=True, eq=False, repr=False)
class Compiled:
    """The data behind `Program`."""

    executable: Executable
    cost: Cost
    work_by_line: Counter[Source | None]
    graph: Graph | None  # which is not stored


def assess(executable: Executable, graph: Graph | None = None) -> Compiled:
    """Replay a program on the noise model. One that its parameters cannot hold is refused."""
    plan, program = executable.plan, _whole(executable)
    summary = NoiseSummary(program)
    replays = _replays(plan, summary)
    if min(x.min_budget for x in replays) <= 0:
        raise NoiseBudgetError("The program's noise passes what its parameters hold.")
    params = plan.components[0]
    work = sum((x.work for x in replays), Counter[Source | None]())
    bootstraps = Counter(x.source for x in program.steps if x.name == "bootstrap")
    for source, count in bootstraps.items():
        work[source] += count * bootstrap_parameters.work_of(params)
    residues = sum(reply_bytes(program, summary, x, params.n) for x in replays)
    cost = Cost(
        key_bytes=key_bytes(plan),
        input_bytes=program.inputs * sum(map(stored_ciphertext_bytes, plan.components))
        + sum(_frame_bytes(x, plan) for x in executable.layouts),
        reply_bytes=residues + sum(_frame_bytes(x.layout, plan) for x in executable.results),
        memory_bytes=_memory_bytes(executable, summary, replays),
        bootstraps=bootstraps.total(),
        work=work.total(),
    )
    plan = replace(plan, reply_bytes=residues, memory_bytes=cost.memory_bytes)
    return Compiled(replace(executable, plan=plan), cost, work, graph)


def can_add_up(executable: Executable, count: int) -> bool:
    """Tell whether the moduli and the noise budget hold a sum of so many results."""
    plan = executable.plan
    widest = ranges.widest(math.prod(params.t for params in plan.components))
    bounds = (x.dtype.bounds for x in executable.results if isinstance(x.dtype, Integer))
    if ranges.hull(widest, *(ranges.times(count, x) for x in bounds)) != widest:
        return False
    return all(x.min_budget > 0 for x in _replays(plan, NoiseSummary(_whole(executable, count))))


def key_bytes(plan: PlanData) -> int:
    """Return the stored size of the context, or a little more."""
    first, count = plan.components[0], len(plan.automorphisms.exponents) + 1
    sets = [(params, count) for params in plan.components]
    sets += [(params, len(exponents) + 1) for params, exponents in key_sets(first)]
    total = sum(map(_input_header_bytes, plan.inputs, plan.layouts, plan.names))
    if first.bootstrap:  # the keys to the sparse secret, and from it
        sets[1] = sets[1][0], sets[1][1] + 1
        total += _SPARSE_KEY_BITS * first.n // 8
    for params, keys in sets:
        primes = len(params.q + params.p) + sum(map(len, params.native.level_primes))
        header = _PARAMETERS_BYTES + _PRIME_BYTES * primes
        total += header * (2 if params is first or first.bootstrap else 1)
        total += stored_key_bytes(params, keys) + _RECORD_BYTES * (
            keys * params.native.digit_count + 1
        )
    return total


def _input_header_bytes(given: Input, way: Tiling | Placement, name: str | None) -> int:
    ends = () if given.modulus else bounds_of(given)
    bounds = sum((end.size + 1) * (exact.magnitude(end).bit_length() // 4 + 5) for end in ends)
    places = len(way.places) * 4 // 3 if isinstance(way, Placement) else 0
    return 2 * _HEADER_BYTES + bounds + places + len(name or "")


def _whole(executable: Executable, summands: int = 1) -> Program:
    replies = (
        Reply(x.layout.count, x.has_plain_operand or summands > 1, executable.flood_bits, summands)
        for x in executable.results
    )
    return with_replies(executable.program, replies)


def _replays(plan: PlanData, summary: NoiseSummary) -> list[Replay]:
    def replay(params: Parameters) -> Replay:
        reserve = bootstrap_parameters.reserve(params.options, params.m) if params.bootstrap else 0
        return summary.replay(params, replace(plan.automorphisms, cube=params.cube), reserve)

    return list(map(replay, plan.components))


def _frame_bytes(layout: Layout, plan: PlanData) -> int:
    places = 0 if layout.is_dense else len(layout.compressed())
    return _HEADER_BYTES + places + _RECORD_BYTES * layout.count * len(plan.components)


def _memory_bytes(executable: Executable, summary: NoiseSummary, replays: list[Replay]) -> int:
    """Return what the keys, the inputs and a run add to a process."""
    plan, program, threads = executable.plan, executable.program, native.thread_count()
    row_bytes = 8 * plan.components[0].n

    def primes(wire: int) -> int:
        return sum(len(x.primes[summary.states[wire]]) for x in replays)

    inputs = live = most = 2 * sum(map(primes, range(program.inputs)))  # which the caller keeps
    block_bytes = sum(map(ciphertext_bytes, plan.components))
    for steps, dead in schedule(program, threads, block_bytes):
        live += 2 * sum(primes(wire) for step in steps for wire in step.outputs)
        most = max(most, live)
        live -= 2 * sum(primes(wire) for wire in dead if wire >= program.inputs)
    outputs = iter(program.outputs)
    for x in executable.results:
        is_masked = x.padding != 0 and not x.layout.is_full
        copies = 0.5 + is_masked + x.has_plain_operand + bool(executable.flood_bits)
        live += int(2 * copies * sum(map(primes, itertools.islice(outputs, x.layout.count))))

    constants = {x: primes(step.outputs[0]) for step in program.steps for x in vectors_of(step)}
    kept = list(constants.values())[: executable.max_plaintexts // len(plan.components)]
    running = (max(most, live) + sum(kept) + len(kept) * len(plan.components)) * row_bytes
    elements = sum(layout.size for layout in executable.layouts)
    total = (
        max(running, inputs * row_bytes + _ENCRYPTION_BYTES * elements) + _PLACE_BYTES * elements
    )
    total += bytes_of_keys(plan.components, plan.automorphisms) + block_bytes  # a public key's size
    first = plan.components[0]
    return total + (_TABLE_ROWS + _SCRATCH_ROWS * threads) * len(first.q + first.p) * row_bytes
