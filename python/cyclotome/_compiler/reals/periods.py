"""The period with which each wire's slots repeat. A bootstrap is cheaper for a short one."""

from __future__ import annotations

from collections.abc import Sequence

from ..._ir.program import Program, Step, Wire, vectors_of


def periods_of(program: Program, input_periods: Sequence[int]) -> list[int]:
    periods = list(input_periods)
    copies: dict[Wire, Wire] = {}  # of another wire's values
    turns: dict[Wire, tuple[Wire, int]] = {}  # rotations of another wire, with their shifts
    # Sums of a wire's rotations by all multiples of a stride, below a span.
    strides: dict[tuple[Wire, int], int] = {}

    def period_of_sum(step: Step, period: int) -> int:
        """It is shorter if each term of the longest period is added to its half turn."""
        weights = dict[Wire, float]()
        for wire, scalar in zip(step.inputs, step.argument, strict=True):
            if periods[wire := copies.get(wire, wire)] == period:
                origin, shift = turns.get(wire, (wire, 0))
                origin, sign = (origin, -1) if 2 * shift == period else (wire, 1)
                if abs(scalar) != 1:
                    return period
                weights[origin] = weights.get(origin, 0) + sign * scalar
        if any(weights.values()):
            return period
        others = (periods[x] for x in step.inputs if periods[x] < period)
        return max(*(strides.get((x, period // 2), period // 2) for x in weights), *others, 1)

    for step in program.steps:
        first, *rest = (copies.get(wire, wire) for wire in step.inputs)
        period = max(*(periods[x] for x in step.inputs), *(x.period for x in vectors_of(step)), 1)
        if step.name in ("rescale", "drop_to_level", "drop_before_product"):
            copies[step.outputs[0]] = first
        elif step.name == "rotate":
            pairs = zip(step.outputs, step.argument, strict=True)
            turns |= {wire: (first, shift % period) for wire, shift in pairs}
        elif step.name == "weighted_sum" and period > 1:
            origin, shift = turns.get(rest[0], (None, 0)) if step.argument == (1, 1) else (None, 0)
            if origin == first and shift.bit_count() == 1:
                strides[step.outputs[0], 2 * shift] = strides.get((first, shift), shift)
            period = period_of_sum(step, period)
        is_each = step.name == "bootstrap"
        periods += [periods[x] for x in step.inputs] if is_each else [period] * len(step.outputs)
    return periods
