"""What the passes share: a copy of a program, step by step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..._base.source import Source
from ..._ir.program import Program, Step, Wire, Writer


class Rewriter:
    """Writes the new program. `new` has the wire that takes the place of each old one."""

    def __init__(self, program: Program) -> None:
        self._program, self._writer = program, Writer(program.inputs)
        self.emit_many = self._writer.emit
        self.new: dict[Wire, Wire] = {wire: wire for wire in range(program.inputs)}

    def inputs_of(self, step: Step) -> list[Wire]:
        return [self.new[wire] for wire in step.inputs]

    def emit(self, name: str, inputs: Iterable[Wire], argument: Any, source: Source | None) -> Wire:
        """Add a step with one output, on new wires."""
        return self.emit_many(name, inputs, argument, 1, source)[0]

    def copy(self, step: Step, inputs: Iterable[Wire] | None = None) -> range:
        """Add an old step, perhaps on other new wires than those of its inputs."""
        inputs = self.inputs_of(step) if inputs is None else inputs
        outputs = self._writer.emit(
            step.name, inputs, step.argument, len(step.outputs), step.source
        )
        self.replace(step, outputs)
        return outputs

    def replace(self, step: Step, outputs: Iterable[Wire]) -> None:
        self.new.update(zip(step.outputs, outputs, strict=True))

    def finish(self, outputs: Iterable[Wire] | None = None) -> Program:
        """Unless other new wires are given, the outputs are those that replace the old ones."""
        return self._writer.finish(outputs or (self.new[wire] for wire in self._program.outputs))
