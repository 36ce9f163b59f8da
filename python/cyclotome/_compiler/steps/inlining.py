"""Replaces each call by the steps that it takes."""

from __future__ import annotations

from ..._base.source import Source
from ..._ir.program import Program, Wire, Writer


def inline_calls(program: Program) -> Program:
    writer = Writer(program.inputs)

    def expand(callee: Program, wires: list[Wire], source: Source | None) -> list[Wire]:
        for step in callee.steps:
            inputs, line = [wires[wire] for wire in step.inputs], step.source or source
            if step.name == "call":
                wires += expand(step.argument, inputs, line)
            else:
                wires += writer.emit(step.name, inputs, step.argument, len(step.outputs), line)
        return [wires[wire] for wire in callee.outputs]

    return writer.finish(expand(program, list(range(program.inputs)), None))
