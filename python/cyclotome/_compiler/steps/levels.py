"""Places BGV's modulus switches. In BFV, which has one level, they do nothing.

Left to itself, the engine switches an operand anew for each product that reads it. Here each value
goes down once, within its relinearization if nothing needs it above. Rotations that no product
follows run on the lowest level, where they are cheapest.
"""

from __future__ import annotations

from ..._ir.program import MULTIPLICATIONS, Program, Step, Wire
from .rewriting import Rewriter


def place_modulus_switches(program: Program) -> Program:
    lowest, multiplied_later = max(program.depths), set[Wire]()
    for step in reversed(program.steps):
        goes_on = step.name != "bootstrap" and not multiplied_later.isdisjoint(step.outputs)
        if goes_on or step.name in MULTIPLICATIONS:
            multiplied_later.update(step.inputs)

    rewriter, uses = Rewriter(program), program.uses()
    # By new wire: twice its level, and one more if it is a product that is still on that level.
    stages = dict.fromkeys(range(program.inputs), 0)
    switched: dict[tuple[Wire, int], Wire] = {}

    def own_level(wire: Wire) -> int:
        return (stages[wire] + 1) // 2

    def on_level(wire: Wire, level: int, step: Step) -> Wire:
        if stages[wire] >= 2 * level:
            return wire
        if (wire, level) not in switched:
            switched[wire, level] = rewriter.emit("drop_to_level", [wire], level, step.source)
            stages[switched[wire, level]] = 2 * level
        return switched[wire, level]

    def shared_terms(step: Step) -> set[Wire]:
        """Return those, such as a polynomial's powers, that are best switched once for all sums."""
        return {rewriter.new[wire] for wire in step.inputs if uses[wire] > 2}

    for step in program.steps:
        xs = rewriter.inputs_of(step)
        if step.name == "products":
            level = max(map(own_level, xs))
            xs, step = [on_level(x, level, step) for x in xs], step._replace(argument=False)
        elif step.name in ("plain_sum", "drop_before_product"):
            xs = [on_level(x, own_level(x), step) for x in xs]
        elif step.name == "rotate" and multiplied_later.isdisjoint(step.outputs):
            xs = [on_level(xs[0], lowest, step)]
        elif step.name == "weighted_sums":
            level = max(map(own_level, xs))
            xs = [on_level(x, level, step) for x in xs]
        elif step.name == "weighted_sum" and len(shared := shared_terms(step)) > 2:
            level = max(map(own_level, shared))
            xs = [on_level(x, level, step) if x in shared else x for x in xs]
        elif (stage := max(stages[x] for x in xs)) % 2 == 0:
            xs = [switched.get((x, stage // 2), x) for x in xs]

        if step.name == "drop_before_product":
            rewriter.replace(step, xs)
        else:
            stage = max(stages[x] for x in xs) + (step.name in MULTIPLICATIONS)
            outputs = rewriter.copy(step, xs)
            stages.update(dict.fromkeys(outputs, 0 if step.name == "bootstrap" else stage))
    return _merge_into_relinearizations(rewriter.finish())


def _merge_into_relinearizations(program: Program) -> Program:
    uses = program.uses()
    only_switched = {
        x.inputs[0] for x in program.steps if x.name == "drop_to_level" and uses[x.inputs[0]] == 1
    }
    steps = (
        x._replace(argument=True) if x.name == "products" and x.outputs[0] in only_switched else x
        for x in program.steps
    )
    return Program(program.inputs, tuple(steps), program.outputs)
