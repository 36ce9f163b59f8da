"""Places bootstraps, so that no value takes more levels in a row than the parameters have.

Each step runs as early as it can. That puts the steps in stages: the products of level 1, then the
sums and rotations of level 1, and so on. A cut between two stages bootstraps the values that cross
it. The cuts with the fewest such values are a shortest path (as in Ebel et al., Orion).
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable

from ..._ir.builder import Unsuitable
from ..._ir.program import MULTIPLICATIONS, Program, Step, Wire, depth_after
from .rewriting import Rewriter

_FAVOUR = 1 / 8  # of a bootstrap
_ABSORBING = ("restart", "real_part")  # the steps that allow an error, and pass none on


def place_bootstraps(program: Program, levels: int) -> Program:
    cuts = cheapest_cuts(program, levels)
    rewriter, refreshed = Rewriter(program), dict[Wire, Wire]()
    spent = dict.fromkeys(range(program.inputs), 0)  # by new wire
    for step, stage in zip(program.steps, stages_of_steps(program), strict=True):
        multiplies = step.name in MULTIPLICATIONS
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


def stages_of_steps(program: Program) -> list[int]:
    """A check or an absorbing step waits for the next products, so a cut can come before it."""
    stages, made = [], [0] * program.inputs
    for step in program.steps:
        depth = program.depths[step.outputs[0]]
        stage = 2 * depth - (depth > max(program.depths[wire] for wire in step.inputs))
        stage = 2 * depth + 1 if step.name in ("check", *_ABSORBING) else stage
        stages.append(max(stage, *(made[wire] for wire in step.inputs)))
        made += stages[-1:] * len(step.outputs)
    return stages


def spare_levels(step: Step) -> int:
    """Return the levels that a step needs left after it, though its outputs do not spend them."""
    return step.argument.depth if step.name == "check" else 0


def error_limits(program: Program) -> dict[Wire, float]:
    """Return the error that each wire may have if only absorbing steps read it, and else 0."""
    limits = dict.fromkeys(program.outputs, 0.0)
    for name, inputs, argument, outputs, _ in reversed(program.steps):
        own = limits.get(outputs[0], 0.0) if name == "drop_to_level" else 0.0
        for wire in inputs:
            limits[wire] = min(limits.get(wire, math.inf), argument if name in _ABSORBING else own)
    return limits


def _level(stage: int) -> int:
    return (stage + 1) // 2


def cheapest_cuts(
    program: Program, levels: int, price: Callable[[int], float] = float, early_level: float = 0
) -> list[int]:
    """Return the stages after which to cut, and then the last.

    A cut's price goes by its values. Each level before the first cut adds ``early_level``.
    """
    stages = stages_of_steps(program)
    last = 2 * _level(max(stages, default=0))
    # The level at which the steps after each cut start. One of several levels may reach back.
    starts = list(map(_level, range(last + 1)))
    peaks = list(starts)  # the deepest level that the steps of each stage need
    made, needed = dict[Wire, int](), dict[Wire, int]()
    for step, stage in zip(program.steps, stages, strict=True):
        made.update(dict.fromkeys(step.outputs, stage))
        peaks[stage] = max(peaks[stage], program.depths[step.outputs[0]] + spare_levels(step))
        start = _level(stage) - depth_after(step.name, step.argument, [0] * len(step.inputs))
        for cut in range(max(2 * start + 1, 0), stage):
            starts[cut] = min(starts[cut], start)
        for wire in step.inputs:
            needed[wire] = max(needed.get(wire, 0), stage)
    changes = [0] * (last + 1)
    for wire, stage in made.items():
        if stage and wire in needed:  # a value of stage 0 is still fresh
            changes[stage] += 1
            changes[needed[wire]] -= 1
    crossing = list(itertools.accumulate(changes))

    # A bootstrap's error counts least just before an absorbing step, and after any sums.
    favoured = {at - 1 for x, at in zip(program.steps, stages, strict=True) if x.name in _ABSORBING}
    best = [(0.0, 0)]  # for each stage: the least price with a cut after it, and the cut before
    for stage in range(1, last + 1):
        earlier = range(max(2 * (_level(stage) - levels) - 1, 0), stage)
        near = [cut for cut in earlier if max(peaks[cut + 1 : stage + 1]) - starts[cut] <= levels]
        as_first = early_level * max(peaks[: stage + 1])
        totals = {cut: best[cut][0] if cut else as_first for cut in near[:: -1 if favoured else 1]}
        before = min(totals, key=totals.__getitem__, default=0)
        own = price(crossing[stage]) - _FAVOUR * (stage in favoured)
        best.append((totals.get(before, math.inf) + own, before))
    if best[last][0] == math.inf:
        raise Unsuitable
    cuts = [last]
    while before := best[cuts[-1]][1]:
        cuts.append(before)
    return cuts[::-1]
