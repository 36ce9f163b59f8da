"""What a program takes: bytes to send, memory and work."""

from __future__ import annotations

import itertools
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._base import exact
from .._base.inputs import Input, bounds_of
from .._base.source import Source
from .._base.values import Exact
from .._circuits.bootstrap_keys import key_sets
from .._engine import native
from .._engine.ckks.parameters import RealParameters
from .._engine.parameters import BaseParameters, Parameters
from .._engine.plan import Placement, PlanData, Tiling
from .._engine.sizes import (
    ciphertext_bytes,
    stored_ciphertext_bytes,
    stored_key_bytes,
)
from .._ir import costs
from .._ir.graph import Graph
from .._ir.layout import Layout
from .._ir.program import vectors_of
from .._ir.schedule import schedule
from .._runtime.executables.base import Executable
from .._runtime.keygen import bytes_of_keys

EXCESS_KEY_BYTE = 1e12  # so that keys beyond a limit are dearer than all else

# Stored beside the residues, at most: for a header, a set of parameters and each prime that it
# names, and a record.
_HEADER_BYTES, _PARAMETERS_BYTES, _PRIME_BYTES, _RECORD_BYTES = 130, 700, 20, 80
_FLOAT_BYTES = 27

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


class Usage(NamedTuple):
    """What a replay on the noise model tells of a run."""

    work: Counter[Source | None]
    primes: Sequence[int]  # the number that each wire has, under all plaintext moduli
    reply_bytes: int  # of the residues alone
    bootstraps: int


def with_cost(executable: Executable, usage: Usage, graph: Graph | None) -> Compiled:
    plan = executable.plan
    block_bytes = sum(stored_ciphertext_bytes(x, plan.input_level) for x in plan.components)
    cost = Cost(
        key_bytes=key_bytes(plan),
        input_bytes=executable.program.inputs * block_bytes
        + sum(_frame_bytes(x, plan) for x in executable.layouts),
        reply_bytes=usage.reply_bytes
        + sum(_frame_bytes(x.layout, plan) for x in executable.results),
        memory_bytes=_memory_bytes(executable, usage.primes.__getitem__),
        bootstraps=usage.bootstraps,
        work=usage.work.total(),
    )
    plan = replace(plan, reply_bytes=usage.reply_bytes, memory_bytes=cost.memory_bytes)
    return Compiled(replace(executable, plan=plan), cost, usage.work, graph)


def sending_cost(
    params: BaseParameters, inputs: int, reply_bytes: int, key_bytes: int, input_level: int = 0
) -> float:
    """Return the cost of so many fresh blocks, a reply and keys, in units of work."""
    sent = inputs * stored_ciphertext_bytes(params, input_level) + reply_bytes
    return costs.CIPHERTEXT_BYTE * sent + costs.KEY_BYTE * key_bytes


def key_bytes(plan: PlanData) -> int:
    """Return the stored size of the context, or a little more."""
    first, count = plan.components[0], len(plan.automorphisms.exponents) + 1
    sets = [(params, count) for params in plan.components]
    total = sum(map(_input_header_bytes, plan.inputs, plan.layouts))
    total += sum(len(name or "") for name in plan.names)
    for given, forms in plan.arguments:  # a form's numbers are no longer than two bounds
        total += _input_header_bytes(given, Tiling()) * (1 + len(forms))
    if bootstraps := first.bootstrap_sets:
        sets += [(params, len(exponents) + 1) for params, exponents in key_sets(first)]
        sets[1] = sets[1][0], sets[1][1] + 1  # the keys to the sparse secret, and from it
        total += _SPARSE_KEY_BITS * first.n // 8
    for params, keys in sets:
        primes = len(params.q + params.p) + _level_primes(params)
        header = _PARAMETERS_BYTES + _PRIME_BYTES * primes
        total += header * (2 if params is first or bootstraps else 1)
        total += stored_key_bytes(params, keys) + _RECORD_BYTES * (
            keys * params.native.digit_count + 1
        )
    return total


def _level_primes(params: BaseParameters) -> int:
    """Count the primes that a header names for the levels."""
    if isinstance(params, Parameters):
        return sum(map(len, params.native.level_primes))
    assert isinstance(params, RealParameters)
    return sum(len(level.primes) + 2 for level in params.native.levels)  # and two for its scale


def _input_header_bytes(given: Input, way: Tiling | Placement) -> int:
    ends = () if given.modulus else bounds_of(given)
    widths = (_FLOAT_BYTES if given.dtype is float else _hex_bytes(end) for end in ends)
    bounds = sum((end.size + 1) * width for end, width in zip(ends, widths, strict=True))
    places = len(way.places) * 4 // 3 if isinstance(way, Placement) else 0
    names = len(json.dumps(given.columns)) if given.columns else 0
    return 2 * _HEADER_BYTES + bounds + places + names


def _hex_bytes(values: Exact) -> int:
    return exact.magnitude(values).bit_length() // 4 + 5


def _frame_bytes(layout: Layout, plan: PlanData) -> int:
    places = 0 if layout.is_dense else len(layout.compressed())
    header = _HEADER_BYTES + (0 if plan.components[0].t else 2 * _FLOAT_BYTES)
    return header + places + _RECORD_BYTES * layout.count * len(plan.components)


def _memory_bytes(executable: Executable, primes: Callable[[int], int]) -> int:
    """Return what the keys, the inputs and a run add to a process."""
    plan, program, threads = executable.plan, executable.program, native.thread_count()
    row_bytes = 8 * plan.components[0].n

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
    kept = list(constants.items())[: executable.max_plaintexts // len(plan.components)]
    running = max(most, live) * row_bytes + sum(itertools.starmap(executable.encoded_bytes, kept))
    elements = sum(layout.size for layout in executable.layouts)
    total = (
        max(running, inputs * row_bytes + _ENCRYPTION_BYTES * elements) + _PLACE_BYTES * elements
    )
    total += bytes_of_keys(plan.components, plan.automorphisms) + block_bytes  # a public key's size
    first = plan.components[0]
    return total + (_TABLE_ROWS + _SCRATCH_ROWS * threads) * len(first.q + first.p) * row_bytes
