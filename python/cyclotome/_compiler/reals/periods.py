"""The period with which each wire's slots repeat. A bootstrap is cheaper for a short one."""

from __future__ import annotations

from collections.abc import Sequence

from ..._ir.program import Program, Step, Wire, vectors_of


def periods_of(program: Program, input_periods: Sequence[int]) -> list[int]:
    periods = list(input_periods)
    copies: dict[Wire, Wire] = {}  # of another wire's values
    half_turns: dict[Wire, Wire] = {}  # rotations of another wire by half of its period

    def is_folded(step: Step, period: int) -> bool:
        """Tell a sum in which each term of the longest period is added to its half turn."""
        weights = dict[Wire, float]()
        for wire, scalar in zip(step.inputs, step.argument, strict=True):
            if periods[wire := copies.get(wire, wire)] == period:
                origin, sign = (half_turns[wire], -1) if wire in half_turns else (wire, 1)
                if abs(scalar) != 1:
                    return False
                weights[origin] = weights.get(origin, 0) + sign * scalar
        return not any(weights.values())

    for step in program.steps:
        first = copies.get(step.inputs[0], step.inputs[0])
        period = max(*(periods[x] for x in step.inputs), *(x.period for x in vectors_of(step)), 1)
        if step.name in ("rescale", "drop_to_level", "drop_before_product"):
            copies[step.outputs[0]] = first
        elif step.name == "rotate":
            turns = zip(step.outputs, step.argument, strict=True)
            half_turns |= {wire: first for wire, shift in turns if 2 * (shift % period) == period}
        elif step.name == "weighted_sum" and period > 1 and is_folded(step, period):
            period //= 2
        is_each = step.name == "bootstrap"
        periods += [periods[x] for x in step.inputs] if is_each else [period] * len(step.outputs)
    return periods
