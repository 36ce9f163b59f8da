"""Takes no step twice, and none whose outputs are never read."""

from __future__ import annotations

from collections.abc import Hashable

from ..._ir.program import Program
from .rewriting import Rewriter


def share_common_steps(program: Program) -> Program:
    live = set(program.outputs)
    for step in reversed(program.steps):
        if not live.isdisjoint(step.outputs):
            live.update(step.inputs)

    rewriter, known = Rewriter(program), dict[Hashable, range]()
    for step in program.steps:
        if live.isdisjoint(step.outputs):
            continue
        if earlier := known.get(key := (step.name, *rewriter.inputs_of(step), step.argument)):
            rewriter.replace(step, earlier)
        else:
            known[key] = rewriter.copy(step)
    return rewriter.finish()
