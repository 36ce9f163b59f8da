"""Merges the mask of a result into a plain product before it, so that it takes no level."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._base.reals import Floats
from ..._ir.program import Program, Step, Vector, Wire, Wired, Writer, is_fractional
from ..search import Draft
from ..steps.common import share_common_steps

_MAX_RISE = 100  # steps through which a mask rises


def merge_masks(draft: Draft, may_merge: Sequence[bool]) -> Draft:
    """Clear the unused slots of those results whose masks would make the program deeper."""
    program, outputs, results = draft.program, iter(draft.program.outputs), list[Wired]()
    merger, blocks = _Merger(program), list[Wire]()
    deepest = max(program.depths[wire] for wire in program.outputs)
    for x, may in zip(draft.results, may_merge, strict=True):
        own = list(itertools.islice(outputs, x.layout.count))
        is_deepest = any(program.depths[wire] == deepest for wire in own)
        merges = (
            may
            and x.has_unknown_padding
            and is_deepest
            and all(merger.takes(y, deepest) for y in own)
        )
        masks = x.layout.scatter(np.ones(()))
        blocks += map(merger.masked, own, masks, [deepest] * len(own)) if merges else own
        results.append(replace(x, padding=0) if merges else x)
    if blocks == list(program.outputs):
        return draft
    return draft._replace(program=share_common_steps(merger.finish(blocks)), results=results)


class _Merger:
    """Appends the masked steps to a program. Those that they replace are then dead."""

    def __init__(self, program: Program) -> None:
        self._depths, self._uses = program.depths, program.uses()
        self._makers = {wire: step for step in program.steps for wire in step.outputs}
        self._writer = Writer.after(program)
        self.finish = self._writer.finish

    def takes(self, wire: Wire, limit: int, reach: int = _MAX_RISE) -> bool:
        """Tell whether a wire can be masked, and be no deeper than this."""
        if self._depths[wire] < limit:
            return True
        if not reach or self._uses[wire] > 1 or not (step := self._makers.get(wire)):
            return False
        match step.name:
            case "plain_sum":
                return True
            case "products":
                pairs = zip(step.inputs[::2], step.inputs[1::2], strict=True)
                return all(any(self.takes(x, limit - 1, reach - 1) for x in xs) for xs in pairs)
            case "weighted_sum" | "add_scalar" | "add_plain" | "rotate" if len(step.outputs) == 1:
                return all(self.takes(x, limit, reach - 1) for x in step.inputs)
        return False

    def masked(self, wire: Wire, mask: Floats, limit: int) -> Wire:
        step = self._makers.get(wire)
        source = step and step.source

        def emit(name: str, inputs: Sequence[Wire], argument: object) -> Wire:
            return self._writer.emit(name, inputs, argument, 1, source)[0]

        if self._depths[wire] < limit or not step:
            return emit("plain_sum", [wire], (_times(mask, 1),))
        xs, argument = step.inputs, step.argument
        match step.name:
            case "plain_sum":
                return emit("plain_sum", xs, tuple(_times(mask, x) for x in argument))
            case "products":
                return emit("products", self._with_masked_factors(step, mask, limit), argument)
            case "rotate":
                return emit(
                    "rotate", [self.masked(xs[0], np.roll(mask, argument[0]), limit)], argument
                )
            case "add_scalar" | "add_plain":
                constant, subtracts = argument if step.name == "add_plain" else (argument, False)
                term = _times(mask, constant), subtracts
                return emit("add_plain", [self.masked(xs[0], mask, limit)], term)
        plain = [
            (x, _times(mask, c)) for x, c in zip(xs, argument, strict=True) if is_fractional(c)
        ]
        terms = [
            (self.masked(x, mask, limit), c)
            for x, c in zip(xs, argument, strict=True)
            if not is_fractional(c)
        ]
        if plain:
            terms.append((emit("plain_sum", *zip(*plain, strict=True)), 1))
        return emit("weighted_sum", *zip(*terms, strict=True))

    def _with_masked_factors(self, step: Step, mask: Floats, limit: int) -> list[Wire]:
        factors = []
        for pair in zip(step.inputs[::2], step.inputs[1::2], strict=True):
            x, y = pair if self.takes(pair[0], limit - 1) else reversed(pair)
            factors += [self.masked(x, mask, limit - 1), y]
        return factors


def _times(mask: Floats, factor: Vector | float) -> Vector:
    """That is exact, since a mask has only 0 and 1."""
    if not isinstance(factor, Vector):
        return Vector.of(len(mask), mask * float(factor))
    period = max(len(mask), factor.period)
    return Vector.of(period, np.resize(mask, period) * factor.expand(period).astype(np.float64))
