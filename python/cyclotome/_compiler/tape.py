"""A dry run: the steps that a function takes, and their replay on the engine's noise model."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base.caches import SizedCache
from .._base.dtypes import Integer
from .._base.errors import ParameterError, RangeError
from .._base.memory import usable_bytes
from .._base.ranges import MAX_BITS, Range, hull, round_outward, show
from .._base.trace import untraced
from .._engine import native
from .._engine.automorphisms import Automorphisms
from .._engine.hypercube import Hypercube
from .._engine.keys import Keys
from .._engine.parameters import Parameters
from .._engine.plan import Input
from .._ir.layout import Layout, Packed, power_of_two
from .._ir.program import Program, Step
from .._runtime.array import Array
from .._runtime.evaluator import Block, Evaluator
from .._runtime.machine import Machine

# A user's function, with its arguments and all of its encrypted results in lists.
Function = Callable[[list[Array]], list[Array]]

MAX_DEPTH = 100  # more than the largest ring holds
_MAX_KEYS = 64  # beyond which the default keys compose all rotations
_LIBRARIES = (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(np.__file__))
_LIBRARY_FOLDERS = tuple(folder + os.sep for folder in _LIBRARIES)


@dataclass(eq=False)
class _StandIn:
    """A block. All that have gone through the same steps have the same noise, and share a node."""

    node: int


@dataclass
class _Entry:
    outputs: range
    origin: str
    times: int = 0


class Replay(NamedTuple):
    """How a tape fares under some parameters."""

    min_budget: float
    failure: str | None  # the first operation that would trip the guard
    cost: int  # of computing, in the units of the engine's cost model
    reply_bytes: int


class Tape(Evaluator):
    """Evaluates arrays by writing down their steps. Node 0 is any fresh block."""

    planned = is_dry_run = True
    moduli = ()
    widest = None

    def __init__(self, n: int, cache: SizedCache[Any], gathers_replies: bool = False) -> None:
        self.cache, self.gathers_replies = cache, gathers_replies
        self.cube, self.n = Hypercube.of_two_rows(n), n
        self.max_blocks = usable_bytes() // (64 * n)  # by what their layouts take
        self.min_product = 1  # of the plaintext moduli
        self.min_modulus = 1
        self.input_blocks = 0
        self.replies: Counter[int] = Counter()  # by node
        self.has_sparse_reply = False
        self.counts: Counter[str] = Counter()
        self.shifts: set[int] = set()
        self.rough_cost = 0.0  # in rotations
        self._entries: dict[tuple[str, tuple[int, ...], Any], _Entry] = {}
        self._depths = [0]  # by node
        self._compacted: set[int] = set()
        self._with_plain_operand: set[int] = set()  # nodes that may have been stored as such
        self._origin = "encryption"

    def record(
        self, function: Function, inputs: Sequence[Input], layouts: Sequence[Layout]
    ) -> Tape:
        """Run a function on arrays that have a layout and a range, and no values."""
        arguments = []
        for given, layout in zip(inputs, layouts, strict=True):
            self.check_range(dtype := Integer((given.low, given.high)), "input")
            self.input_blocks += layout.count
            packed = Packed(tuple(_StandIn(0) for _ in range(layout.count)), layout, 0)
            arguments.append(Array(self, packed, dtype))
        with untraced():
            for result in function(arguments):
                self._close(result)
        return self

    @property
    def keys(self) -> Keys:
        raise TypeError(
            "An array in a dry run has no keys, parameters or noise, so a function that needs "
            "them, as a bootstrap does, cannot be planned. It must get all of its encrypted values "
            "as arguments."
        )

    @property
    def depth(self) -> int:
        return max(self._depths)

    def joined_with(self, other: Evaluator) -> Evaluator:
        if other is not self:
            raise TypeError("A function to plan must get all of its encrypted values as arguments.")
        return self

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        if _bits(dtype.bounds) > MAX_BITS:
            raise RangeError(
                f"The {operation}{_where()} has the range {show(dtype.bounds)}, and a plan holds "
                f"values of up to {MAX_BITS} bits. Narrow the inputs' ranges."
            )
        # The moduli are public, so they tell the sizes of the constants only to a power of two.
        low, high = round_outward(dtype.bounds)
        if dtype.if_stored and _bits(dtype.if_stored) <= MAX_BITS:
            low, high = hull((low, high), round_outward(dtype.if_stored))
        self.min_product = max(self.min_product, 2 * max(-low, high + 1) + 1)
        self.min_modulus = max(self.min_modulus, power_of_two(points - 1) + 1)

    def note_plain_operand(self, blocks: Sequence[Block]) -> None:
        self._with_plain_operand.update(block.node for block in blocks if block.node)

    def run(self, program: Program, operands: Sequence[Packed[Block]], name: str) -> Packed[Block]:
        self._origin = name + _where()
        self.rough_cost += program.cost
        return super().run(program, operands, name)

    def automorphisms(self, params: Parameters) -> Automorphisms:
        """Return the keys that the rotations need."""
        half = params.n // 2
        if len(self.shifts) > _MAX_KEYS:
            return Automorphisms.asked_for(params.cube, None, [])
        return Automorphisms.asked_for(
            params.cube, self.shifts - {half}, [-1] * (half in self.shifts)
        )

    def replay(self, params: Parameters, with_storage: bool = False) -> Replay:
        """Take the steps on the simulator, as the engine would take them on ciphertexts.

        ``with_storage`` takes the operands of each product as if they had been stored, which
        rerandomizes a value that a plain operand went into and may double its bound.
        """
        engine = native.make_simulator(params.native)
        no_plaintext: Any = None  # the steps' own count with the worst-case norm
        machine = Machine(params, engine, self.automorphisms(params), lambda _: no_plaintext)
        states, cost, failure = [engine.encrypt()], 0, None

        def operand(node: int, step: str) -> native.State:
            if with_storage and step == "products" and node in self._with_plain_operand:
                stored = engine.rerandomize(states[node], 0)
                return engine.raise_bound(stored, stored.bound + 1)
            return states[node]

        for (name, nodes, argument), entry in self._entries.items():
            before = engine.cost
            states += getattr(machine, name)([operand(node, name) for node in nodes], argument)
            cost += (engine.cost - before) * entry.times
            if engine.min_budget <= 0:
                failure = failure or entry.origin
        replies = (engine.moduli(states[node]) * count for node, count in self.replies.items())
        bits = sum(prime.bit_length() for primes in replies for prime in primes)
        return Replay(engine.min_budget, failure, cost, bits * params.n // 4)

    def _close(self, result: Array) -> None:
        """Make a result a reply, which is no part of the function's counts."""
        self.joined_with(result.evaluator)
        counts = self.counts.copy()
        if not all(block.node in self._compacted for block in result.packed.blocks):
            # Room for two more bits, which being stored on its way to a sum may take.
            result.modular() * 4
            result = result.compact()
        self.replies.update(block.node for block in result.packed.blocks)
        self.has_sparse_reply |= result.packed.layout.is_sparse
        self.counts = counts

    def _perform(self, step: Step, inputs: list[Block]) -> list[Block]:
        name, argument, nodes = step.name, step.argument, tuple(x.node for x in inputs)
        if name == "hide_trivial":  # whose noise `compact` makes room for
            return inputs
        if name == "share_bound" and len(distinct := dict.fromkeys(nodes)) < len(nodes):
            once = step._replace(outputs=range(len(distinct)))
            shared = self._perform(once, list(map(_StandIn, distinct)))
            return [_StandIn(shared[i].node) for i in map([*distinct].index, nodes)]
        # In a planned run, the noise does not depend on what a plaintext holds.
        if name == "plain_sum":
            argument = (None,) * len(nodes)
        elif name in ("add_plain", "mask"):
            name, argument = "add_plain", (None, False)
        elif name == "rotate":
            self.shifts.update(argument)
        self.counts.update(_counts(name, argument, len(nodes)))

        if (entry := self._entries.get(key := (name, nodes, argument))) is None:
            depth = max(self._depths[node] for node in nodes) + (name in ("plain_sum", "products"))
            if depth > MAX_DEPTH:
                raise too_deep(self._origin, f"over {MAX_DEPTH}")
            outputs = range(len(self._depths), len(self._depths) + len(step.outputs))
            self._depths += [depth] * len(outputs)
            entry = self._entries[key] = _Entry(outputs, self._origin)
        entry.times += 1
        if name == "compact":
            self._compacted.update(entry.outputs)
        return list(map(_StandIn, entry.outputs))


def too_deep(origin: str, depth: object) -> ParameterError:
    return ParameterError(
        "The function is too deep to plan: the noise passes what any secure parameters hold at "
        f"the {origin}. It takes {depth} multiplications in sequence. Shorten that chain, or "
        "narrow the ranges that are compared."
    )


def _bits(bounds: Range) -> int:
    return max(-bounds[0], bounds[1]).bit_length()


def _counts(name: str, argument: Any, inputs: int) -> dict[str, int]:
    if name == "products":
        return {"products": inputs // 2, "relinearizations": 1, "additions": inputs // 2 - 1}
    if name == "plain_sum":
        return {"plaintext products": inputs, "additions": inputs - 1}
    if name == "weighted_sum":
        return {"scalar products": sum(c not in (1, -1) for c in argument), "additions": inputs - 1}
    if name == "rotate":
        return {"rotations": len(argument)}
    return {"additions": int(name in ("add_scalar", "add_plain"))}


def _where() -> str:
    """Name the line of the user's code that is running."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARY_FOLDERS):
        frame = frame.f_back
    code = frame.f_code
    return f" in {code.co_name} ({os.path.basename(code.co_filename)}, line {frame.f_lineno})"
