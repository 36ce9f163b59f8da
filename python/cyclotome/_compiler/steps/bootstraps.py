"""Places bootstraps, so that no value takes more levels in a row than the parameters have.

Each step runs as early as it can. That puts the steps in stages: the products of level 1, then the
sums and rotations of level 1, and so on. A cut between two stages bootstraps the values that cross
it. The cuts with the fewest such values are a shortest path (as in Ebel et al., Orion).
"""

from __future__ import annotations

import bisect
import itertools

from ..._ir.program import MULTIPLICATIONS, Program, Step, Wire
from .rewriting import Rewriter


def place_bootstraps(program: Program, levels: int) -> Program:
    cuts = _cheapest_cuts(program, levels)
    rewriter, refreshed = Rewriter(program), dict[Wire, Wire]()
    spent = dict.fromkeys(range(program.inputs), 0)  # by new wire
    for step in program.steps:
        stage, multiplies = _stage(program, step), step.name in MULTIPLICATIONS
        # The levels that the operands may still have to take before the next cut.
        to_go = _level(cuts[bisect.bisect_left(cuts, stage)]) - _level(stage) + multiplies
        xs = rewriter.inputs_of(step)
        for x in xs:
            if spent[x] + to_go > levels and spent[x] and x not in refreshed:
                refreshed[x] = rewriter.emit("bootstrap", [x], None, step.source)
                spent[refreshed[x]] = 0
        xs = [refreshed.get(x, x) for x in xs]
        spent.update(dict.fromkeys(rewriter.copy(step, xs), max(spent[x] for x in xs) + multiplies))
    return rewriter.finish()


def _stage(program: Program, step: Step) -> int:
    return 2 * program.depths[step.outputs[0]] - (step.name in MULTIPLICATIONS)


def _level(stage: int) -> int:
    return (stage + 1) // 2


def _cheapest_cuts(program: Program, levels: int) -> list[int]:
    """Return the stages after which to cut, and then the last."""
    last = 2 * max(program.depths)
    made, needed = dict[Wire, int](), dict[Wire, int]()
    for step in program.steps:
        made.update(dict.fromkeys(step.outputs, stage := _stage(program, step)))
        for wire in step.inputs:
            needed[wire] = max(needed.get(wire, 0), stage)
    changes = [0] * (last + 1)
    for wire, stage in made.items():
        if stage and wire in needed:  # a value of stage 0 is still fresh
            changes[stage] += 1
            changes[needed[wire]] -= 1
    crossing = list(itertools.accumulate(changes))

    best = [(0, 0)]  # for each stage: the fewest bootstraps with a cut after it, and the cut before
    for stage in range(1, last + 1):
        earlier = range(max(2 * (_level(stage) - levels) - 1, 0), stage)
        before = min(earlier, key=lambda cut: best[cut][0])
        best.append((best[before][0] + crossing[stage], before))
    cuts = [last]
    while before := best[cuts[-1]][1]:
        cuts.append(before)
    return cuts[::-1]
