"""Runs circuits: under encryption, or in a plan's dry run."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _ranges
from ._bounds import Bounds, sender_must_declare
from ._caches import SizedCache
from ._errors import EncodingError, RangeError
from ._hypercube import Hypercube
from ._memory import ciphertext_bytes, usable_bytes
from ._packing.circuit import Algorithm, Program, Setting, Step, build
from ._packing.layout import Packed, power_of_two
from ._params import least_batching_prime
from ._progress import Progress
from ._ranges import Range
from ._threads import share_out

if TYPE_CHECKING:
    from ._keys import Context

# A ciphertext of the engine for each plaintext modulus or, in a dry run, a stand-in.
Block = Any

_MOST_AT_ONCE = 64  # steps, which the threads share
_RANDOMIZED_STEPS = ("clear", "compact", "conceal", "hide_operands", "rerandomize")
# By algorithm and layouts.
_programs: SizedCache[Program] = SizedCache(max_bytes=2**28, max_entries=256)


class Evaluator(ABC):
    """What an array computes with."""

    cube: Hypercube
    n: int  # the slots of a block
    has_field = False
    planned: bool
    moduli: tuple[int, ...]  # the plaintext ones, which a dry run does not know
    widest: Range | None  # that they hold
    most_blocks: int
    packs_replies = True

    @property
    @abstractmethod
    def context(self) -> Context:
        """The keys."""

    @abstractmethod
    def joined_with(self, other: Evaluator) -> Evaluator:
        """Return the one that computes on values of both, or refuse them."""

    @abstractmethod
    def admit(self, bounds: Bounds, operation: str, points: int = 0) -> None:
        """Refuse a range that might wrap around, or a table with more points than t has."""

    @abstractmethod
    def _perform(self, step: Step, inputs: list[Block]) -> list[Block]:
        """Return the outputs of a step."""

    def _share_out(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[Any]:
        return list(map(task, steps))

    def compile(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Any
    ) -> Program:
        """Write out ``algorithm(circuit, *operands, **options)``."""
        setting = Setting(self.cube, self.planned)
        return build(functools.partial(algorithm, **options), operands, setting)

    def recall(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Hashable
    ) -> Program:
        """Do as `compile` does, unless that was done lately for the same layouts."""
        forms = tuple((x.layout, x.padding) for x in operands)
        key = (algorithm, self.cube, self.planned, forms, *options.items())
        key_bytes = sum({id(x.layout): x.places.nbytes for x in operands}.values())
        return _programs.get(
            key,
            lambda: self.compile(algorithm, operands, **options),
            lambda program: program.bytes_held + key_bytes,
        )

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
        if blocks > self.most_blocks:
            raise EncodingError(
                f"{subject} would take {blocks} ciphertexts, and this machine's memory holds "
                f"{self.most_blocks}. Work on it in parts."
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
            for step, outputs in zip(batch, self._share_out(take, batch), strict=True):
                values.update(zip(step.outputs, outputs, strict=True))
                for wire in step.inputs:
                    if last_reader.get(wire) is step:
                        values.pop(wire, None)
        return [values[wire] for wire in program.result.blocks]


def _batches(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """Cut the steps into runs in which none waits for another."""
    batch: list[Step] = []
    for step in steps:
        if batch and (len(batch) == _MOST_AT_ONCE or max(step.inputs) >= batch[0].outputs[0]):
            yield batch
            batch = []
        batch.append(step)
    if batch:
        yield batch


class Encrypting(Evaluator):
    """Computes with a context's keys, modulo each of its plaintext moduli."""

    def __init__(self, context: Context) -> None:
        lanes = [lane.params for lane in context._lanes]
        self._context = context
        self.cube, self.n = context.params._cube, context._encoder.slots
        self.has_field = context.params.field is not None
        self.planned = context._plan is not None
        self.moduli = tuple(params.t for params in lanes)
        self.widest = _ranges.widest(math.prod(self.moduli))
        self.most_blocks = usable_bytes() // sum(map(ciphertext_bytes, lanes))

    @property
    def context(self) -> Context:
        return self._context

    def joined_with(self, other: Evaluator) -> Evaluator:
        self._context._check_same_keys(other.context)
        return self if self._context._keys is not None else other

    def admit(self, bounds: Bounds, operation: str, points: int = 0) -> None:
        if self.has_field:
            raise RangeError("A field's elements have no order, and so no range. Leave it out.")
        t, (low, high) = math.prod(self.moduli), bounds.ends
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
        if bounds.undeclared:
            raise sender_must_declare(f"This {operation} might wrap around t={t}")
        if bounds.private:
            raise RangeError(
                f"This {operation} might wrap around t={t}, by the sizes of the values that were "
                "encrypted. Choose a larger t, or let cy.plan choose it. For arithmetic modulo t, "
                "encrypt with modular=True."
            )
        raise RangeError(
            f"This {operation} has the range {_ranges.show(bounds.ends)}, so it might wrap around "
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
        machines = (lane._machine for lane in self._context._lanes)
        lanes = zip(machines, zip(*inputs, strict=True), strict=True)
        outputs = (getattr(machine, step.name)(xs, step.argument) for machine, xs in lanes)
        return list(zip(*outputs, strict=True))

    def _share_out(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[Any]:
        # A seed numbers its streams, so work that draws on them goes in order.
        if self._context._repeatable and steps[0].name in _RANDOMIZED_STEPS:
            return list(map(task, steps))
        return share_out(self._context.params.n, task, steps)
