"""Gives each scalar its final value, once the plaintext moduli are known."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..._ir.program import Program, Scalar, Step


def reduce_scalars(program: Program, moduli: Sequence[int]) -> Program:
    """Make each an integer modulo their product. A table's are joined by the CRT."""
    whole = math.prod(moduli)
    basis = [(t, whole // t * pow(whole // t, -1, t)) for t in moduli]
    known: dict[int, tuple[int, ...]] = {}  # by id, as each block of a table has the same tuples

    def reduced(c: Scalar) -> int:
        value = c if isinstance(c, int) else sum(c % t * unit for t, unit in basis)
        return (value + (whole - 1) // 2) % whole - (whole - 1) // 2

    def with_integers(step: Step) -> Step:
        if step.name == "add_scalar":
            return step._replace(argument=reduced(step.argument))
        if step.name != "weighted_sum":
            return step
        if id(step.argument) not in known:
            known[id(step.argument)] = tuple(map(reduced, step.argument))
        return step._replace(argument=known[id(step.argument)])

    return Program(program.inputs, tuple(map(with_integers, program.steps)), program.outputs)
