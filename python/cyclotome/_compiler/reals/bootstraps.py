"""Places the bootstraps of a program on reals, at the cuts that `steps.bootstraps` finds.

The values that cross a cut are bootstrapped together. Two share one bootstrap, as its real and
imaginary parts, and more can if their periods are short: masks then pack them into one ciphertext,
which takes a level on each side.
"""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.source import Source
from ..._ir.layout import power_of_two
from ..._ir.program import Program, Step, Vector, Wire, depth_after
from ..steps.bootstraps import cheapest_cuts, spare_levels, stages_of_steps
from ..steps.rewriting import Rewriter
from .levels import MANY_INPUTS, levels_for_each
from .periods import periods_of

PACKING_LEVELS = 2

_SHARED_PART = 0.55  # of one bootstrap's work: the linear maps, which two values share
_SENDING_A_PRIME = 1 / 250  # of one block, in the same unit


class Schedule(NamedTuple):
    """How to bootstrap a program."""

    levels: int  # in a row, with those for packing
    packs: bool


def relative_cost(count: int) -> float:
    """Return that of bootstrapping so many ciphertexts, where one costs 1."""
    return _SHARED_PART * -(-count // 2) + (1 - _SHARED_PART) * count


def place_bootstraps(
    program: Program, input_periods: Sequence[int], slots: int, schedule: Schedule
) -> Program:
    periods, levels = periods_of(program, input_periods), schedule.levels
    levels -= PACKING_LEVELS * schedule.packs
    per_ciphertext = slots // max(periods) if schedule.packs else 1

    def price(count: int) -> float:
        return relative_cost(-(-count // per_ciphertext))

    early_level = _SENDING_A_PRIME * program.inputs * (program.inputs >= MANY_INPUTS)
    cuts = cheapest_cuts(program, levels, price, early_level)
    stretches = defaultdict[int, list[Step]](list)
    for step, stage in zip(program.steps, stages_of_steps(program), strict=True):
        stretches[bisect.bisect_left(cuts, stage)].append(step)

    rewriter, spent = Rewriter(program), [0] * len(periods)  # by old wire
    for _, steps in sorted(stretches.items()):
        ahead = _levels_ahead(steps)
        worn = [wire for wire, own in ahead.items() if spent[wire] + own > levels]
        worn.sort(key=periods.__getitem__)
        xs = [_Value(rewriter.new[wire], periods[wire]) for wire in worn]
        ys = _Refresher(rewriter, steps[0].source).refresh(xs, slots if schedule.packs else 0)
        for wire, new in zip(worn, ys, strict=True):
            rewriter.new[wire], spent[wire] = new, 0
        for step in steps:
            rewriter.copy(step)
            depth = depth_after(step.name, step.argument, [spent[wire] for wire in step.inputs])
            for wire in step.outputs:
                spent[wire] = depth
    return rewriter.finish()


def _levels_ahead(steps: Sequence[Step]) -> dict[Wire, int]:
    """Return the levels that each operand from before these steps will take within them."""
    ahead: dict[Wire, int] = {}
    for step in reversed(steps):
        after = max([ahead.pop(wire, 0) for wire in step.outputs])
        for wire, levels in zip(step.inputs, levels_for_each(step), strict=True):
            ahead[wire] = max(ahead.get(wire, 0), after + levels, spare_levels(step))
    return ahead


class _Value(NamedTuple):
    wire: Wire
    period: int


class _Refresher:
    def __init__(self, rewriter: Rewriter, source: Source | None) -> None:
        self._rewriter, self._source = rewriter, source

    def refresh(self, xs: Sequence[_Value], slots: int) -> list[Wire]:
        """Take values by rising period. Pack them into so many slots, if that saves a bootstrap."""
        groups: list[list[_Value]] = []
        for x in xs:
            if len(xs) > 2 and groups and x.period * (len(groups[-1]) + 1) <= slots:
                groups[-1].append(x)
            else:
                groups.append([x])
        packed = list(map(self._pack, groups))
        fresh: list[Wire] = []
        for i in range(0, len(packed), 2):
            pair = packed[i : i + 2]
            fresh += self._rewriter.emit_many("bootstrap", pair, None, len(pair), self._source)
        return [x for y, group in zip(fresh, groups, strict=True) for x in self._unpack(y, group)]

    def _pack(self, group: Sequence[_Value]) -> Wire:
        if len(group) == 1:
            return group[0].wire
        return self._emit("plain_sum", [x.wire for x in group], tuple(_masks(group)))

    def _unpack(self, packed: Wire, group: Sequence[_Value]) -> list[Wire]:
        """Cut out each value's stretch, and copy it over the others."""
        if len(group) == 1:
            return [packed]
        wires = []
        for mask in _masks(group):
            x, step = self._emit("plain_sum", [packed], (mask,)), mask.period
            while (step := step // 2) >= group[-1].period:
                x = self._emit("weighted_sum", [x, self._emit("rotate", [x], (step,))], (1, 1))
            wires.append(x)
        return wires

    def _emit(self, name: str, inputs: Sequence[Wire], argument: object) -> Wire:
        return self._rewriter.emit(name, inputs, argument, self._source)


def _masks(group: Sequence[_Value]) -> list[Vector]:
    """Give each value a stretch as long as the last one's period."""
    stretches = np.repeat(np.arange(power_of_two(len(group))), group[-1].period)
    return [Vector.of(len(stretches), (stretches == i) * 1.0) for i in range(len(group))]
