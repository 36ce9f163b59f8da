"""Places the rescalings of a program, and drops each operand to the level at which it is needed.

A value at level l has the stage 2l, or 2l + 1 if it is a product that is not yet rescaled. It stays
so only on its way to a sum, which is then rescaled once. Key switches run as late as they can,
where they take the fewest primes.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.source import REPLY, Source
from ..._ir.program import LINEAR_STEPS, Program, Step, Wire, depth_after, is_fractional
from ..steps.bootstraps import spare_levels
from ..steps.rewriting import Rewriter

MANY_INPUTS = 16  # blocks, from which their level counts beside the keys of a bootstrap

_LEVELS_WORTH_A_DROP = 2  # of both operands of a product


def level_of(stage: int) -> int:
    """Return the level that a value has once it is rescaled."""
    return (stage + 1) // 2


def levels_for_each(step: Step) -> list[int]:
    """Return the levels that a step takes of each operand."""
    if step.name == "weighted_sum":
        return [int(is_fractional(scalar)) for scalar in step.argument]
    return [depth_after(step.name, step.argument, [0])] * len(step.inputs)


def stage_after(name: str, argument: object, stages: Sequence[int]) -> int:
    """Return the stage of a step's outputs, as the engine has it."""
    match name, argument:
        case "weighted_sum", tuple(scalars):
            terms = zip(stages, map(is_fractional, scalars), strict=True)
            return max(stage + stage % 2 + 1 if rises else stage for stage, rises in terms)
        case "drop_to_level", int(level):
            return max(stages[0], 2 * level)
        case "bootstrap", _:
            return 0
    level, levels = level_of(max(stages)), depth_after(name, argument, [0] * len(stages))
    if name in (*LINEAR_STEPS, "rotate", "tensor"):
        return 2 * level + 1 if levels else max(stages)
    return 2 * (level + levels)


def stages_of(program: Program) -> list[int]:
    stages = [0] * program.inputs
    for name, inputs, argument, outputs, _ in program.steps:
        stages += [stage_after(name, argument, [stages[x] for x in inputs])] * len(outputs)
    return stages


def levels_with_products(program: Program) -> set[int]:
    stages, levels = stages_of(program), set[int]()
    for step in program.steps:
        if step.name not in (*LINEAR_STEPS, "rescale", "drop_to_level"):
            first = level_of(max(stages[x] for x in step.inputs))
            levels.update(range(first, level_of(stages[step.outputs[0]])))
    return levels


def input_level(program: Program, output_levels: Sequence[int], last: int) -> int:
    """Return the level to which the client drops the inputs.

    That forfeits the seed that halves a secret-key encryption, so it must save as much.
    """
    latest = _latest_levels(program, output_levels, last)
    level = min(latest.get(wire, last) for wire in range(program.inputs))
    return level if program.inputs >= MANY_INPUTS and 2 * level > last else 0


def place_rescalings(
    program: Program, first: int, output_levels: Sequence[int], last: int
) -> Program:
    """Bring each output to its level.

    The inputs come at the ``first`` level, and a bootstrap takes its operands at the ``last``.
    """
    placer = _Placer(program, _latest_levels(program, output_levels, last), last)
    placer.start_at(first)
    for step in program.steps:
        placer.take(step)
    return placer.finish(output_levels)


def _latest_levels(program: Program, output_levels: Sequence[int], last: int) -> dict[Wire, int]:
    latest: dict[Wire, int] = {}

    def need(wire: Wire, level: int) -> None:
        latest[wire] = min(latest.get(wire, last), level)

    for wire, level in zip(program.outputs, output_levels, strict=True):
        need(wire, level)
    for step in reversed(program.steps):
        level = min(latest.setdefault(wire, last) for wire in step.outputs)
        level = min(level, last - spare_levels(step))
        for wire, levels in zip(step.inputs, levels_for_each(step), strict=True):
            need(wire, last if step.name == "bootstrap" else level - levels)
    return latest


class _Placer:
    def __init__(self, program: Program, latest: dict[Wire, int], last: int) -> None:
        self._last = last
        self._program, self._latest, self._rewriter = program, latest, Rewriter(program)
        uses = program.uses()
        # The old wires that only one sum reads, and with a whole scalar.
        self._summed = {
            wire
            for step in program.steps
            if step.name == "weighted_sum"
            for wire, scalar in zip(step.inputs, step.argument, strict=True)
            if uses[wire] == 1 and not is_fractional(scalar) and len(step.inputs) > 1
        }
        for step in reversed(program.steps):  # or that get there by a step that keeps their stage
            passes_on = (
                step.name in ("rotate", "add_scalar", "add_plain") and len(step.outputs) == 1
            )
            if passes_on and step.outputs[0] in self._summed and uses[step.inputs[0]] == 1:
                self._summed.add(step.inputs[0])
        self._rotated = {step.inputs[0] for step in program.steps if step.name == "rotate"}
        self._stages = dict.fromkeys(range(program.inputs), 0)  # by new wire, as all that follows
        self._dropped: dict[Wire, dict[int, Wire]] = {}
        self._unfinished: set[Wire] = set()  # products in three parts

    def start_at(self, level: int) -> None:
        """These drops do nothing in a run. They tell the later passes each wire's stage."""
        for wire in range(self._program.inputs):
            self._rewriter.new[wire] = self._at_level(wire, level, None)

    def take(self, step: Step) -> None:
        xs = self._rewriter.inputs_of(step)
        if step.name == "drop_before_product":
            self._rewriter.replace(step, xs)
            return
        xs, is_summed = self._operands(step, xs), step.outputs[0] in self._summed
        if step.name == "products":
            can_wait = is_summed and step.outputs[0] not in self._rotated
            step = step._replace(name="tensor" if can_wait else "products", argument=False)
        stage = stage_after(step.name, step.argument, [self._stages[x] for x in xs])
        is_unfinished = step.name == "tensor" or not self._unfinished.isdisjoint(xs)
        for old, new in zip(step.outputs, self._rewriter.copy(step, xs), strict=True):
            self._stages[new] = stage
            if is_unfinished:
                self._unfinished.add(new)
            if old not in self._summed or (is_unfinished and old in self._rotated):
                self._rewriter.new[old] = self._at_level(new, level_of(stage), step.source)

    def finish(self, output_levels: Sequence[int]) -> Program:
        pairs = zip(self._program.outputs, output_levels, strict=True)
        outputs = [self._at_level(self._rewriter.new[x], level, REPLY) for x, level in pairs]
        return self._rewriter.finish(outputs)

    def _operands(self, step: Step, xs: list[Wire]) -> list[Wire]:
        if step.name == "weighted_sum":
            return self._terms(step, xs)
        level = max(level_of(self._stages[x]) for x in xs)
        levels = depth_after(step.name, step.argument, [0])
        latest = min(self._latest[wire] for wire in step.outputs) - levels
        if step.name == "bootstrap":
            return [self._at_level(x, self._last, step.source) for x in xs]
        if step.name in ("add_scalar", "add_plain") or (step.name == "rotate" and latest <= level):
            return xs
        if step.name == "rotate" or (
            step.name not in LINEAR_STEPS and latest - level >= _LEVELS_WORTH_A_DROP and levels
        ):
            level = latest
        return [self._at_level(x, level, step.source) for x in xs]

    def _terms(self, step: Step, xs: list[Wire]) -> list[Wire]:
        """Take the lowest copy that each has. The engine folds any other drop into the sum."""
        stage = stage_after(step.name, step.argument, [self._stages[x] for x in xs])

        def lowest(x: Wire, scalar: float) -> Wire:
            if x in self._unfinished and self._stages[x] < stage:
                return self._at_level(x, level_of(self._stages[x]), step.source)
            copies = self._dropped.get(x, {})
            usable = [level for level in copies if 2 * level + is_fractional(scalar) <= stage]
            return copies[max(usable)] if usable else x

        return list(map(lowest, xs, step.argument))

    def _at_level(self, x: Wire, level: int, source: Source | None) -> Wire:
        if (stage := self._stages[x]) >= 2 * level:
            return x
        if level not in (copies := self._dropped.setdefault(x, {})):
            step = ("rescale", None) if level == level_of(stage) else ("drop_to_level", level)
            copies[level] = self._rewriter.emit(step[0], [x], step[1], source)
            self._stages[copies[level]] = 2 * level
        return copies[level]
