"""Runs a program's steps under each plaintext modulus, on the engine's threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._engine import native
from .._engine.keys import BaseKeys
from .._engine.sizes import ciphertext_bytes
from .._engine.threads import parallel_map
from .._ir.program import Program, Step
from .._ir.schedule import Batch, schedule

# A value for each plaintext modulus: a ciphertext of the engine, or else what stands in for one.
Block = Any

# They make a value ready to leave the process, and may draw randomness.
REPLY_STEPS = ("mask", "compact", "hide_trivial", "hide_operands", "rerandomize")


class Executor:
    """Takes the steps one by one. Each machine has a method for each kind of step."""

    def __init__(self, machines: Sequence[object]) -> None:
        self._machines = machines

    def run(
        self, program: Program, inputs: Sequence[Block], tick: Callable[[], None]
    ) -> list[Block]:
        """Return the outputs. Every other value is freed after its last use."""
        values = dict(enumerate(inputs))

        def take(step: Step) -> list[Block]:
            operands = [values[wire] for wire in step.inputs]
            if step.name == "call":
                return self.run(step.argument, operands, tick)
            components = zip(self._machines, zip(*operands, strict=True), strict=True)
            outputs = [getattr(machine, step.name)(xs, step.argument) for machine, xs in components]
            tick()
            return list(zip(*outputs, strict=True))

        for steps, dead in self._schedule(program):
            for step, outputs in zip(steps, self._map(take, steps), strict=True):
                values.update(zip(step.outputs, outputs, strict=True))
            for wire in dead:
                del values[wire]
        return [values[wire] for wire in program.outputs]

    def _schedule(self, program: Program) -> list[Batch]:
        return schedule(program, threads=1, block_bytes=1)

    def _map(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[list[Block]]:
        return list(map(task, steps))


class ThreadedExecutor(Executor):
    """Shares independent steps on ciphertexts among the threads."""

    def __init__(self, machines: Sequence[object], keys: BaseKeys) -> None:
        super().__init__(machines)
        self._keys = keys
        self.block_bytes = sum(ciphertext_bytes(each.params) for each in keys.components)

    def _schedule(self, program: Program) -> list[Batch]:
        return schedule(program, native.thread_count(), self.block_bytes)

    def _map(self, task: Callable[[Step], list[Block]], steps: list[Step]) -> list[list[Block]]:
        # A seed numbers its streams, so work that draws on them goes in order.
        if self._keys.is_repeatable and steps[0].name in REPLY_STEPS:
            return super()._map(task, steps)
        return parallel_map(self._keys.params.n, task, steps)
