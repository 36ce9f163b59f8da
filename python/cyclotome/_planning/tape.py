"""A dry run: the steps that a function takes, and their replay on the engine's noise model."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._array import EncryptedArray, Facts
from .._automorphisms import Automorphisms
from .._bounds import Bounds
from .._errors import ParameterError, RangeError
from .._evaluator import Block, Evaluator
from .._hypercube import Hypercube
from .._machine import Machine
from .._memory import usable_bytes
from .._packing.circuit import Program, Step
from .._packing.layout import Layout, Packed, power_of_two
from .._params import Params
from .._ranges import MOST_BITS, Range, hull, round_outward, show
from .._trace import active
from .inputs import Input

if TYPE_CHECKING:
    from .._keys import Context

MOST_DEPTH = 100  # more than the largest ring holds
_MOST_KEYS = 64  # beyond which the default keys compose all rotations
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

    least_budget: float
    failure: str | None  # the first operation that would trip the guard
    cost: int  # of computing, in the units of the engine's cost model
    reply_bytes: int


class Tape(Evaluator):
    """Evaluates arrays by writing down their steps. Node 0 is any fresh block."""

    planned = True
    moduli = ()
    widest = None

    def __init__(self, n: int) -> None:
        self.cube, self.n = Hypercube.of_two_rows(n), n
        self.most_blocks = usable_bytes() // (64 * n)  # by what their layouts take
        self.least_product = 1  # of the plaintext moduli
        self.least_modulus = 1
        self.input_blocks = 0
        self.replies: Counter[int] = Counter()  # by node
        self.has_sparse_reply = False
        self.counts: Counter[str] = Counter()
        self.shifts: set[int] = set()
        self.rough_cost = 0.0  # in rotations
        self._entries: dict[tuple[str, tuple[int, ...], Any], _Entry] = {}
        self._depths = [0]  # by node
        self._compacted: set[int] = set()
        self._origin = "encryption"

    @classmethod
    def of(
        cls,
        function: Callable[..., object],
        inputs: Sequence[Input],
        layouts: Sequence[Layout],
        packs_replies: bool = False,
    ) -> Tape:
        """Run a function on arrays that have a layout and a range, and no values."""
        tape = cls(layouts[0].n)
        tape.packs_replies = packs_replies
        arguments = []
        for given, layout in zip(inputs, layouts, strict=True):
            bounds = Bounds((given.low, given.high))
            tape.admit(bounds, "input")
            tape.input_blocks += layout.count
            packed = Packed(tuple(_StandIn(0) for _ in range(layout.count)), layout, 0)
            arguments.append(EncryptedArray(tape, packed, Facts(bounds)))
        traces = active.set(())
        try:
            results = list(_arrays_in(function(*arguments)))
            if not results:
                raise TypeError("A function to plan returns encrypted arrays, or a tuple of them.")
            for result in results:
                tape._close(result)
        finally:
            active.reset(traces)
        return tape

    @property
    def context(self) -> Context:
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

    def admit(self, bounds: Bounds, operation: str, points: int = 0) -> None:
        if _bits(bounds.ends) > MOST_BITS:
            raise RangeError(
                f"The {operation}{_where()} has the range {show(bounds.ends)}, and a plan holds "
                f"values of up to {MOST_BITS} bits. Narrow the inputs' ranges."
            )
        # The moduli are public, so they tell the sizes of the constants only to a power of two.
        low, high = round_outward(bounds.ends)
        if bounds.if_stored and _bits(bounds.if_stored) <= MOST_BITS:
            low, high = hull((low, high), round_outward(bounds.if_stored))
        self.least_product = max(self.least_product, 2 * max(-low, high + 1) + 1)
        self.least_modulus = max(self.least_modulus, power_of_two(points - 1) + 1)

    def run(self, program: Program, operands: Sequence[Packed[Block]], name: str) -> Packed[Block]:
        self._origin = name + _where()
        self.rough_cost += program.cost
        return super().run(program, operands, name)

    def keys(self, params: Params) -> Automorphisms:
        """Return the keys that the rotations need."""
        half = params.n // 2
        if len(self.shifts) > _MOST_KEYS:
            return Automorphisms.asked_for(params, None, [])
        return Automorphisms.asked_for(params, self.shifts - {half}, [-1] * (half in self.shifts))

    def replay(self, params: Params) -> Replay:
        """Take the steps on states alone, as the engine would take them on ciphertexts."""
        engine = _core.make_rehearsal(params._engine)
        machine = Machine(params, engine, self.keys(params), lambda _: None, tuple)
        states, cost, failure = [engine.encrypt()], 0, None
        for (name, nodes, argument), entry in self._entries.items():
            before = engine.cost
            states += getattr(machine, name)([states[node] for node in nodes], argument)
            cost += (engine.cost - before) * entry.times
            if engine.least_budget <= 0:
                failure = failure or entry.origin
        replies = (engine.moduli(states[node]) * count for node, count in self.replies.items())
        bits = sum(prime.bit_length() for primes in replies for prime in primes)
        return Replay(engine.least_budget, failure, cost, bits * params.n // 4)

    def _close(self, result: EncryptedArray) -> None:
        """Make a result a reply, which is no part of the function's counts."""
        self.joined_with(result._evaluator)
        counts = self.counts.copy()
        if not all(block.node in self._compacted for block in result._packed.blocks):
            # Room for two more bits, which being stored on its way to a sum may take.
            result._with(bounds=None) * 4
            result = result.compact()
        self.replies.update(block.node for block in result._packed.blocks)
        self.has_sparse_reply |= result._packed.layout.is_sparse
        self.counts = counts

    def _perform(self, step: Step, inputs: list[Block]) -> list[Block]:
        name, argument, nodes = step.name, step.argument, tuple(x.node for x in inputs)
        if name == "conceal":  # whose noise `compact` makes room for
            return inputs
        # In a planned run, the noise does not depend on what a plaintext holds.
        if name == "plain_sum":
            argument = (None,) * len(nodes)
        elif name in ("add_plain", "clear"):
            name, argument = "add_plain", (None, False)
        elif name == "rotate":
            self.shifts.update(argument)
        self.counts.update(_counts(name, argument, len(nodes)))

        if (entry := self._entries.get(key := (name, nodes, argument))) is None:
            depth = max(self._depths[node] for node in nodes) + (name in ("plain_sum", "products"))
            if depth > MOST_DEPTH:
                raise too_deep(self._origin, f"over {MOST_DEPTH}")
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


def _arrays_in(result: object) -> Iterator[EncryptedArray]:
    if isinstance(result, EncryptedArray):
        yield result
    elif isinstance(result, tuple | list | Mapping):
        for item in result.values() if isinstance(result, Mapping) else result:
            yield from _arrays_in(item)


def _where() -> str:
    """Name the line of the user's code that is running."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARY_FOLDERS):
        frame = frame.f_back
    code = frame.f_code
    return f" in {code.co_name} ({os.path.basename(code.co_filename)}, line {frame.f_lineno})"
