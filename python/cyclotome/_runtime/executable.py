"""A compiled function, and its runs: on encrypted arrays, or in the clear."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._base import caches
from .._base.containers import Structure
from .._base.dtypes import DType, Integer
from .._base.errors import EncodingError, KeyMismatchError, MissingKeyError
from .._base.lazy import cached_property
from .._base.progress import sole_progress
from .._base.trace import untraced
from .._base.values import Exact
from .._engine import native
from .._engine.keys import BaseKeys, Keys
from .._engine.plan import PlanData
from .._ir.layout import Layout, Packed, concatenate
from .._ir.program import Program, Vector
from .array import evaluator_of
from .clear import ClearMachine
from .encryption import reconstruct
from .executor import Block, Executor, ThreadedExecutor
from .inputs import check_argument, input_layout, read_input
from .keyed import KeyedEvaluator
from .keygen import check_room_for_program
from .machine import KeyedMachine, encode_vector
from .packed import PackedArray

MAX_CONSTANT_BYTES = 2**30  # of the plaintexts that a program keeps. It encodes the rest each time.


class Result(NamedTuple):
    """One of a function's results. Its blocks are the next ones among the program's outputs."""

    layout: Layout
    padding: int | None
    dtype: DType
    has_plain_operand: bool
    is_batched: bool


class Constants:
    """A program's plain vectors, each encoded at its first use. They serve any key pair."""

    def __init__(self) -> None:
        self._plaintexts: dict[tuple[int, Vector], native.Plaintext] = {}
        caches.register(self)

    def encoder(self, keys: Keys, most: int) -> Callable[[Vector], native.Plaintext]:
        def encode(vector: Vector) -> native.Plaintext:
            if (plaintext := self._plaintexts.get((keys.params.t, vector))) is None:
                plaintext = encode_vector(keys, vector)
                if len(self._plaintexts) < most:
                    self._plaintexts[keys.params.t, vector] = plaintext
            return plaintext

        return encode

    def cache_clear(self) -> None:
        self._plaintexts.clear()


@dataclass(frozen=True, eq=False, repr=False)
class Executable:
    """The inputs of its program are the blocks of each of the plan's inputs in turn."""

    plan: PlanData
    program: Program
    results: tuple[Result, ...]
    structure: Structure
    flood_bits: int

    @cached_property
    def layouts(self) -> list[Layout]:
        return [input_layout(self.plan, i) for i in range(len(self.plan.inputs))]

    @property
    def max_plaintexts(self) -> int:
        """How many it keeps, each with its transform modulo every prime."""
        params = self.plan.components[0]
        return MAX_CONSTANT_BYTES // (8 * params.n * (len(params.q) + 1))

    @cached_property
    def _constants(self) -> Constants:
        return Constants()

    def __call__(self, arguments: Sequence[PackedArray]) -> list[PackedArray]:
        """Return the results, ready to send."""
        with untraced(), sole_progress("Running", self._length(arguments)) as progress:
            return list(map(self.reply, self._run(arguments, progress)))

    def run(self, arguments: Sequence[PackedArray]) -> list[PackedArray]:
        """Return the results, which are not yet ready to send, and so can be added up."""
        with untraced(), sole_progress("Running", self._length(arguments)) as progress:
            return self._run(arguments, progress)

    def reply(self, result: PackedArray) -> PackedArray:
        """Hide, flood and compact a result. Its range stays exact until it is stored."""
        x = result.rerandomize(self.flood_bits) if self.flood_bits else result.outgoing()
        dtype = result.dtype
        if isinstance(dtype, Integer) and result.has_plain_operand:
            dtype = replace(dtype, from_constants=True)
        return x.each_block("compact", "compact").with_dtype(dtype)

    def simulate(self, values: Sequence[object]) -> list[Exact]:
        """Take the same steps on plain values."""
        components = self.plan.components
        machines = [ClearMachine(params.cube, params.t) for params in components]

        def block(row: Exact) -> Block:
            return tuple(machine.reduce(row) for machine in machines)

        def packed(position: int) -> Packed[Block]:
            array = read_input(self.plan, position, values[position], sys.maxsize, "too many")
            layout = self.layouts[position]
            if array.shape != layout.shape:
                layout, _ = layout.for_rows(len(array))
            return Packed(tuple(map(block, layout.scatter(array))), layout, 0)

        def collect(x: Packed[Block]) -> Exact:
            rows = (
                [np.resize(row, x.layout.period) for row in rows]
                for rows in zip(*x.blocks, strict=True)
            )
            return reconstruct(list(map(x.layout.collect, rows)), [x.t for x in components])

        arguments, zero = list(map(packed, range(len(values)))), block(np.zeros(1, dtype=np.int64))
        with sole_progress("Simulating", self._length(arguments)) as progress:
            results = self._run_batches(Executor(machines), arguments, lambda: zero, progress)
        return list(map(collect, results))

    def check_keys(self, keys: BaseKeys, subject: str) -> None:
        if keys.plan != self.plan:
            kind = "another plan" if keys.plan else "keys that come from no plan"
            raise KeyMismatchError(f"{subject} belongs to {kind}. Use program.plan.keygen().")

    def _run(self, arguments: Sequence[PackedArray], tick: Callable[[], None]) -> list[PackedArray]:
        keys = self._check(arguments)
        machines = [
            KeyedMachine(each, self._constants.encoder(each, self.max_plaintexts))
            for each in keys.components
        ]

        def zero() -> Block:
            """It has a fresh ciphertext's bound, so that the noise grows as it was planned."""
            parts = zip(keys.components, arguments[0].packed.blocks[0], strict=True)
            zeros = ((each.engine, each.engine.weighted_sum([x], [0]), x) for each, x in parts)
            return tuple(engine.raise_bound(x, like.bound) for engine, x, like in zeros)

        executor, evaluator = ThreadedExecutor(machines, keys), KeyedEvaluator(keys)
        outputs = self._run_batches(executor, [x.packed for x in arguments], zero, tick)
        depth, had_one = keys.params.native.depth, any(x.has_plain_operand for x in arguments)
        return [
            PackedArray(evaluator, x, result.dtype, depth, had_one or result.has_plain_operand)
            for x, result in zip(outputs, self.results, strict=True)
        ]

    def _check(self, arguments: Sequence[PackedArray]) -> Keys:
        """Return the keys of the arguments, if the program can take those."""
        for position, x in enumerate(arguments):
            subject = f"The array for the input {self.plan.label(position)}"
            self.check_keys(x.keys, subject)
            if x.keys.fingerprint != arguments[0].keys.fingerprint:
                raise KeyMismatchError(
                    f"{subject} belongs to another key pair than that for {self.plan.label(0)}. "
                    "Encrypt all under one context."
                )
            check_argument(self.plan, position, x, self.layouts[position])
        keys = evaluator_of(arguments).keys
        needs_keys = ("products", "rotate", "bootstrap")
        if keys.automorphisms is None and any(x.name in needs_keys for x in self.program.steps):
            raise MissingKeyError(
                "These arrays have a context for encryption alone. Load them with the whole one."
            )
        check_room_for_program(self.plan)
        return keys

    def _rows(self, arguments: Sequence[Packed[Block] | PackedArray]) -> tuple[int, int]:
        """Return the rows of the batched arguments, and their number of batches."""
        pairs = zip(self.plan.inputs, arguments, strict=True)
        counts = {(*x.shape[:1], given.shape[0]) for given, x in pairs if given.batched and x.shape}
        if len(counts) > 1:
            rows = " and ".join(str(rows) for rows, _ in sorted(counts))
            raise EncodingError(f"The batched inputs must have equally many rows, not {rows}.")
        total, size = counts.pop() if counts else (1, 1)
        return total, max(-(-total // size), 1)

    def _length(self, arguments: Sequence[Packed[Block] | PackedArray]) -> int:
        return len(self.program.steps) * self._rows(arguments)[1]

    def _run_batches(
        self,
        executor: Executor,
        arguments: Sequence[Packed[Block]],
        zero: Callable[[], Block],
        tick: Callable[[], None],
    ) -> list[Packed[Block]]:
        """Run the program on each batch, with zeros for the rows that the last one lacks."""
        rows, batches = self._rows(arguments)
        numbered = [
            dict(zip(layout.for_rows(rows)[1], x.blocks, strict=True)) if given.batched else None
            for given, layout, x in zip(self.plan.inputs, self.layouts, arguments, strict=True)
        ]

        def run(batch: int) -> list[Packed[Block]]:
            inputs: list[Block] = []
            for x, layout, blocks in zip(arguments, self.layouts, numbered, strict=True):
                numbers = range(batch * layout.count, (batch + 1) * layout.count)
                inputs += x.blocks if blocks is None else [blocks.get(i) or zero() for i in numbers]
            outputs = iter(executor.run(self.program, inputs, tick))
            return [
                Packed(tuple(itertools.islice(outputs, x.layout.count)), x.layout, x.padding)
                for x in self.results
            ]

        def join(result: Result, *parts: Packed[Block]) -> Packed[Block]:
            if not result.is_batched:
                return parts[0]
            joined = concatenate(parts)
            return joined.view(joined.places[:rows])

        return list(map(join, self.results, *map(run, range(batches))))
