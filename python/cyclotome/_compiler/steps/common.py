"""Takes no step twice, and none whose outputs are never read, but for a check's."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..._ir.program import Matrix, Program, Step, Wire
from .rewriting import Rewriter


def share_common_steps(program: Program) -> Program:
    live = {*program.outputs, *(x.outputs[0] for x in program.steps if x.name == "check")}
    for step in reversed(program.steps):
        if not live.isdisjoint(step.outputs):
            live.update(step.inputs)

    rewriter, known = Rewriter(program), dict[Hashable, range]()
    for step in program.steps:
        if live.isdisjoint(step.outputs):
            continue
        needed, outputs = _needed_part(step, live)
        if (key := (step.name, *rewriter.inputs_of(step), needed.argument)) not in known:
            known[key] = rewriter.copy(needed)
        rewriter.new.update(zip(outputs, known[key], strict=True))
    return rewriter.finish()


def _needed_part(step: Step, live: set[Wire]) -> tuple[Step, Sequence[Wire]]:
    """Leave out the rows of a matrix whose sums are never read. Also list the outputs that stay."""
    if step.name != "weighted_sums":
        return step, step.outputs
    kept = [wire for wire in step.outputs if wire in live]
    matrix = Matrix.of(step.argument.rows[[wire - step.outputs.start for wire in kept]])
    return step._replace(argument=matrix, outputs=step.outputs[: len(kept)]), kept
