"""Writes out a program's checks, once its levels and bootstraps are placed.

So no witness is bootstrapped, which would wrap a large one around to a small one.
"""

from __future__ import annotations

from ..._circuits.range_check import MAX_NOISE
from ..._ir.program import Program, Wire
from ..steps.rewriting import Rewriter


def with_witness(program: Program, last: int) -> Program:
    """If a program has a check, give it one more output: the sum of their witnesses.

    They take its last levels, which have the fewest primes.
    """
    rewriter, total = Rewriter(program), list[Wire]()
    for step in program.steps:
        if step.name != "check":
            rewriter.copy(step)
            continue
        check, source = step.argument, step.source
        x = rewriter.emit("drop_to_level", rewriter.inputs_of(step), last - check.depth, source)
        witness = rewriter.emit("witness", [x], check, source)
        total.append(rewriter.emit("restart", [witness], MAX_NOISE, source))
        if len(total) > 1:
            total = [rewriter.emit("weighted_sum", total, (1, 1), source)]
        rewriter.copy(step._replace(name="confine"))
    return rewriter.finish([*(rewriter.new[x] for x in program.outputs), *total])
