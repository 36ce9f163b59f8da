"""Lowers operations to programs, and runs those: under encryption, or in a plan's dry run."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from .._base import ranges
from .._base.caches import SizedCache
from .._base.dtypes import DType, Integer, sender_must_declare
from .._base.errors import EncodingError, RangeError
from .._base.memory import usable_bytes
from .._base.progress import Progress
from .._base.ranges import Range
from .._base.values import Shape
from .._engine.hypercube import Hypercube
from .._engine.keys import Keys
from .._engine.primes import least_batching_prime
from .._engine.sizes import ciphertext_bytes
from .._engine.threads import parallel_map
from .._ir.builder import Algorithm, Setting, build
from .._ir.layout import Packed, dense_count, power_of_two
from .._ir.program import Program, Step
from .machine import KeyedMachine

# A ciphertext of the engine for each plaintext modulus or, in a dry run, a stand-in.
Block = Any

_MAX_BATCH = 64  # steps, which the threads share
_RANDOMIZED_STEPS = ("mask", "compact", "hide_trivial", "hide_operands", "rerandomize")


class Evaluator(ABC):
    """What an array computes with."""

    cube: Hypercube
    n: int  # the slots of a block
    has_field = False
    planned: bool
    is_dry_run = False
    moduli: tuple[int, ...]  # the plaintext ones, which a dry run does not know
    widest: Range | None  # the range that they hold
    max_blocks: int
    gathers_replies = True
    cache: SizedCache[Any]  # of programs and tables

    @property
    @abstractmethod
    def keys(self) -> Keys:
        """The public keys, which a dry run lacks."""

    @abstractmethod
    def joined_with(self, other: Evaluator) -> Evaluator:
        """Return the one that computes on values of both, or refuse them."""

    @abstractmethod
    def _check_range(self, dtype: Integer, operation: str, points: int) -> None: ...

    @abstractmethod
    def _perform(self, step: Step, inputs: list[Block]) -> list[Block]:
        """Return the outputs of a step."""

    def _map(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[Any]:
        return list(map(task, steps))

    def note_plain_operand(self, blocks: Sequence[Block]) -> None:  # noqa: B027
        """Tell a dry run of a value that storing would change."""

    def check_range(self, dtype: DType, operation: str, points: int = 0) -> None:
        """Refuse integers that might wrap around t, or a table with more points than t has."""
        if isinstance(dtype, Integer):
            self._check_range(dtype, operation, points)

    @property
    def element_limit(self) -> tuple[int, str]:
        """The most elements that an array may have, and why."""
        most = self.max_blocks * self.n
        return most, f"this machine's memory holds the ciphertexts of {most}. Work on them in parts"

    def check_room_for(self, shape: Shape) -> None:
        self.check_room(dense_count(math.prod(shape), self.n))

    def lower(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Any
    ) -> Program:
        """Write out ``algorithm(builder, *operands, **options)``."""
        setting = Setting(self.cube, self.planned)
        return build(functools.partial(algorithm, **options), operands, setting)

    def lower_cached(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Hashable
    ) -> Program:
        """Do as `lower` does, unless that was done lately for the same layouts."""
        key = (algorithm, *((x.layout, x.padding) for x in operands), *options.items())
        key_bytes = sum({id(x.layout): x.places.nbytes for x in operands}.values())
        program: Program = self.cache.get(
            key,
            lambda: self.lower(algorithm, operands, **options),
            lambda program: program.bytes_held + key_bytes,
        )
        return program

    def run(self, program: Program, operands: Sequence[Packed[Block]], name: str) -> Packed[Block]:
        """Run a program, for the operation of this name."""
        result = program.result
        self.check_room(len(result.blocks))
        inputs = [block for operand in operands for block in operand.blocks]
        with Progress(name.capitalize(), program.length) as progress:
            blocks = self._run(program, inputs, progress)
        # Paddings are reckoned as integers, which a field's elements are not.
        padding = None if self.has_field and result.padding else result.padding
        return Packed(tuple(blocks), result.layout, padding)

    def check_room(self, blocks: int, subject: str = "This array") -> None:
        """Refuse an array of so many blocks, if they cannot fit."""
        if blocks > self.max_blocks:
            raise EncodingError(
                f"{subject} would take {blocks} ciphertexts, and this machine's memory holds "
                f"{self.max_blocks}. Work on it in parts."
            )

    def _run(self, program: Program, inputs: list[Block], progress: Progress) -> list[Block]:
        values = dict(enumerate(inputs))
        last_reader = {wire: step for step in program.steps for wire in step.inputs}
        for wire in program.result.blocks:
            last_reader.pop(wire, None)

        def take(step: Step) -> list[Block]:
            operands = [values[wire] for wire in step.inputs]
            if step.name == "call":
                return self._run(step.argument, operands, progress)
            outputs = self._perform(step, operands)
            progress()
            return outputs

        for batch in _batches(program.steps):
            for step, outputs in zip(batch, self._map(take, batch), strict=True):
                values.update(zip(step.outputs, outputs, strict=True))
                for wire in step.inputs:
                    if last_reader.get(wire) is step:
                        values.pop(wire, None)
        return [values[wire] for wire in program.result.blocks]


def _batches(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """Cut the steps into runs in which none waits for another."""
    batch: list[Step] = []
    for step in steps:
        if batch and (len(batch) == _MAX_BATCH or max(step.inputs) >= batch[0].outputs[0]):
            yield batch
            batch = []
        batch.append(step)
    if batch:
        yield batch


class KeyedEvaluator(Evaluator):
    """Computes with real keys, modulo each of their plaintext moduli."""

    def __init__(self, keys: Keys) -> None:
        components = [each.params for each in keys.components]
        self._keys, self._machines = keys, list(map(KeyedMachine, keys.components))
        self.cube, self.n, self.cache = keys.params.cube, keys.encoder.slots, keys.circuits
        self.has_field = keys.params.field is not None
        self.planned = keys.plan is not None
        self.moduli = tuple(params.t for params in components)
        self.widest = ranges.widest(math.prod(self.moduli))
        self.max_blocks = usable_bytes() // sum(map(ciphertext_bytes, components))

    @property
    def keys(self) -> Keys:
        return self._keys

    def joined_with(self, other: Evaluator) -> Evaluator:
        self._keys.check_same_pair(other.keys)
        return self if self._keys.automorphisms is not None else other

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        if self.has_field:
            raise RangeError("A field's elements have no order, and so no range. Leave it out.")
        t, (low, high) = math.prod(self.moduli), dtype.bounds
        if points and self.moduli[0] != self.cube.prime:
            raise RangeError(f"This {operation} needs a prime t, and t={t} is a power of one.")
        least = max(2 * high, 1 - 2 * low)
        if points > min(self.moduli):
            raise RangeError(
                f"This {operation} has {points} cases, which t={min(self.moduli)} cannot tell "
                f"apart. {self._advice(max(least, points))}"
            )
        if least <= t:
            return
        if dtype.undeclared:
            raise sender_must_declare(f"This {operation} might wrap around t={t}")
        if dtype.private:
            raise RangeError(
                f"This {operation} might wrap around t={t}, by the sizes of the values that were "
                "encrypted. Choose a larger t, or let cy.plan choose it. For arithmetic modulo t, "
                "encrypt with modular=True."
            )
        raise RangeError(
            f"This {operation} has the range {ranges.show(dtype.bounds)}, so it might wrap around "
            f"t={t}. {self._advice(least)}"
        )

    def _advice(self, least_t: int) -> str:
        if self.planned:
            return "It is beyond what was planned: plan for the whole computation."
        try:
            return f"t={least_batching_prime(least_t, max(power_of_two(self.n), 2**15))} would do."
        except OverflowError:
            return "Narrow the ranges, or let cy.plan choose several moduli."

    def _perform(self, step: Step, inputs: list[Block]) -> list[Block]:
        components = zip(self._machines, zip(*inputs, strict=True), strict=True)
        outputs = (getattr(machine, step.name)(xs, step.argument) for machine, xs in components)
        return list(zip(*outputs, strict=True))

    def _map(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[Any]:
        # A seed numbers its streams, so work that draws on them goes in order.
        if self._keys.is_repeatable and steps[0].name in _RANDOMIZED_STEPS:
            return list(map(task, steps))
        return parallel_map(self._keys.params.n, task, steps)
