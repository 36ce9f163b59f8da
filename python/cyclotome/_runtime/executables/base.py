"""What every compiled function does: check its arguments, run its batches, and reply."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base import caches
from ..._base.containers import Structure
from ..._base.dtypes import DType, Integer, Real
from ..._base.errors import EncodingError, KeyMismatchError, MissingKeyError
from ..._base.forms.arguments import Argument, in_order_of_parts
from ..._base.lazy import cached_property
from ..._base.progress import sole_progress
from ..._base.trace import untraced
from ..._base.values import NO_LIMIT
from ..._engine.keys import BaseKeys
from ..._engine.plan import PlanData
from ..._ir.layout import Layout
from ..._ir.packed import Packed, concatenate
from ..._ir.program import LINEAR_STEPS, Program, Vector
from ..array import evaluator_of
from ..encryption.arrays import evaluator_for
from ..executor import Block, Executor
from ..forms.parts import split_into_parts
from ..inputs import check_argument, input_layout, layout_for, read_input
from ..keygen import check_room_for_program
from ..machines.base import P
from ..machines.clear import ClearMachine, ClearRealMachine
from ..packed import PackedArray
from ..proofs.witness import Witnesses, joined, verify

MAX_CONSTANT_BYTES = 2**30  # of the plaintexts that a program keeps. It encodes the rest each time.

_KEYLESS = (*LINEAR_STEPS, "rescale", "drop_to_level", "drop_before_product")


class Result(NamedTuple):
    """One of a function's results. Its blocks are the next ones among the program's outputs."""

    layout: Layout
    padding: int | None
    dtype: DType
    has_plain_operand: bool
    is_batched: bool


class Constants:
    """A program's plain vectors, each encoded at its first use. They serve any key pair."""

    def __init__(self, most: int) -> None:
        self._plaintexts: dict[tuple[int | None, Vector], Any] = {}
        self._most = most
        caches.register(self)

    def encoder(self, t: int | None, encode: Callable[[Vector], P]) -> Callable[[Vector], P]:
        def encode_once(vector: Vector) -> P:
            plaintext: P | None
            if (plaintext := self._plaintexts.get((t, vector))) is None:
                plaintext = encode(vector)
                if len(self._plaintexts) < self._most:
                    self._plaintexts[t, vector] = plaintext
            return plaintext

        return encode_once

    def cache_clear(self) -> None:
        self._plaintexts.clear()


@dataclass(frozen=True, eq=False, repr=False)
class Executable(ABC):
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
        return Constants(self.max_plaintexts)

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
        if isinstance(dtype, Integer | Real) and result.has_plain_operand:
            dtype = replace(dtype, from_constants=True)
        return x.each_block("compact", "compact").with_dtype(dtype)

    def simulate(self, values: Sequence[object]) -> list[NDArray[Any]]:
        """Take the same steps on plain values."""
        arrays: Iterator[NDArray[Any]] = (
            read_input(self.plan, i, x, *NO_LIMIT) for i, x in enumerate(values)
        )
        if arguments := self.plan.arguments:
            arrays = iter(in_order_of_parts(list(map(Argument.encode, arguments, arrays))))
        outputs = self._in_the_clear(list(itertools.starmap(self._slots_of, enumerate(arrays))))
        return [self._elements(x, y.dtype) for x, y in zip(outputs, self.results, strict=True)]

    def _in_the_clear(self, arrays: Sequence[NDArray[Any]]) -> list[list[NDArray[Any]]]:
        """Return what each machine has in the slots of each result's elements."""
        machines = self._clear_machines()

        def block(row: NDArray[Any]) -> Block:
            return tuple(machine.reduce(row) for machine in machines)

        def packed(position: int, array: NDArray[Any]) -> Packed[Block]:
            layout = layout_for(self.plan, position, array.shape)
            return Packed(tuple(map(block, layout.scatter(array))), layout, 0)

        def collect(x: Packed[Block]) -> list[NDArray[Any]]:
            rows = (
                [np.resize(row, x.layout.period) for row in rows]
                for rows in zip(*x.blocks, strict=True)
            )
            return list(map(x.layout.collect, rows))

        arguments = list(itertools.starmap(packed, enumerate(arrays)))
        zero = block(np.zeros(1, dtype=np.int64))
        with (
            sole_progress("Simulating", self._length(arguments)) as tick,
            np.errstate(all="ignore"),
        ):
            results = self._run_batches(
                Executor(machines), arguments, lambda: zero, tick, keep=lambda x: verify(x[0])
            )
        return list(map(collect, results))

    @abstractmethod
    def encoded_bytes(self, vector: Vector, primes: int) -> int:
        """Return the memory of a constant that is used at so many primes."""

    @abstractmethod
    def _clear_machines(self) -> Sequence[ClearMachine | ClearRealMachine]: ...

    @abstractmethod
    def _slots_of(self, position: int, values: NDArray[Any]) -> NDArray[Any]:
        """Return what the slots hold for an input's values."""

    @abstractmethod
    def _elements(self, slots: list[NDArray[Any]], dtype: DType) -> NDArray[Any]:
        """Return a result's elements, from what each machine has in their slots."""

    @abstractmethod
    def _compute(
        self, keys: BaseKeys, arguments: Sequence[PackedArray], tick: Callable[[], None]
    ) -> tuple[list[Packed[Block]], Witnesses]:
        """Return the results' ciphertexts, and the witnesses of its checks."""

    def check_keys(self, keys: BaseKeys, subject: str) -> None:
        if keys.plan != self.plan:
            kind = "another plan" if keys.plan else "keys that come from no plan"
            raise KeyMismatchError(f"{subject} belongs to {kind}. Use program.plan.keygen().")

    def _run(self, arguments: Sequence[PackedArray], tick: Callable[[], None]) -> list[PackedArray]:
        keys = self._check(arguments)
        parts = in_order_of_parts(list(map(split_into_parts, arguments)))
        (outputs, own), evaluator = self._compute(keys, parts, tick), evaluator_for(keys)
        made = partial(PackedArray, witnesses=joined([own, *(x.witnesses for x in arguments)]))
        depth, had_one = keys.params.native.depth, any(x.has_plain_operand for x in arguments)
        return [
            made(evaluator, x, result.dtype, depth, had_one or result.has_plain_operand)
            for x, result in zip(outputs, self.results, strict=True)
        ]

    def _check(self, arguments: Sequence[PackedArray]) -> BaseKeys:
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
        if keys.automorphisms is None and any(x.name not in _KEYLESS for x in self.program.steps):
            raise MissingKeyError(
                "These arrays have a context for encryption alone. Load them with the whole one."
            )
        check_room_for_program(self.plan)
        return keys

    def _rows(self, arguments: Sequence[Packed[Block] | PackedArray]) -> tuple[int, int]:
        """Return the rows of the batched arguments, and their number of batches."""
        pairs = zip(self.plan.declared, arguments, strict=False)  # further parts have the same rows
        counts = {(*x.shape[:1], given.shape[0]) for given, x in pairs if given.batched and x.shape}
        if len(counts) > 1:
            rows = " and ".join(str(rows) for rows, _ in sorted(counts))
            raise EncodingError(f"The batched inputs must have equally many rows, not {rows}.")
        total, size = counts.pop() if counts else (1, 1)
        return total, max(-(-total // size), 1)

    def _length(self, arguments: Sequence[Packed[Block] | PackedArray]) -> int:
        return len(self.program.steps) * self._rows(arguments)[1]

    def _filled(
        self, executor: Executor, inputs: list[Block], batch: int, rows: int
    ) -> list[Block]:
        """Return a batch's blocks with what stands in for its rows beyond so many in all."""
        return inputs

    def _run_batches(
        self,
        executor: Executor,
        arguments: Sequence[Packed[Block]],
        zero: Callable[[], Block],
        tick: Callable[[], None],
        finish: Callable[[Packed[Block], int, int | None], Packed[Block]] = lambda x, *_: x,
        keep: Callable[[Block], None] = lambda _: None,
    ) -> list[Packed[Block]]:
        """Run the program on each batch, with zeros for the rows that the last one lacks.

        ``finish`` takes each result of a batch, its position, and the rows left if it is batched.
        ``keep`` takes each batch's witness, which is the output after the results.
        """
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
            inputs = self._filled(executor, inputs, batch, rows)
            outputs = iter(every := executor.run(self.program, inputs, tick))
            if self.program.checks:
                keep(every[-1])
            return [
                finish(
                    Packed(tuple(itertools.islice(outputs, x.layout.count)), x.layout, x.padding),
                    position,
                    rows - batch * x.layout.shape[0] if x.is_batched else None,
                )
                for position, x in enumerate(self.results)
            ]

        def join(result: Result, *parts: Packed[Block]) -> Packed[Block]:
            if not result.is_batched:
                return parts[0]
            joined = concatenate(parts)
            return joined.view(joined.places[:rows])

        return list(map(join, self.results, *map(run, range(batches))))
