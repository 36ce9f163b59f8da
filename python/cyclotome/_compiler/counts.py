"""The numbers of operations that a plan's repr shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .._base.source import REPLY
from .._ir.program import Program, Step, single_sums


def count_operations(program: Program, moduli: int) -> dict[str, int]:
    """Count those of the function itself, under so many plaintext moduli."""
    counts: Counter[str] = Counter()
    for step in program.steps:
        for name, count in _operations(step) if step.source is not REPLY else ():
            counts[name] += count * moduli
    return dict(sorted((+counts).items()))


def _operations(step: Step) -> Iterator[tuple[str, int]]:
    terms = len(step.inputs)
    match step.name:
        case "products" | "tensor":
            yield from [
                ("products", terms // 2),
                ("relinearizations", 1),
                ("additions", terms // 2 - 1),
            ]
        case "plain_sum":
            yield from [("plaintext products", terms), ("additions", terms - 1)]
        case "weighted_sum":
            yield "scalar products", sum(c not in (1, -1) for c in step.argument)
            yield "additions", terms - 1
        case "weighted_sums":
            for single in single_sums(step):
                yield from _operations(single)
        case "add_scalar" | "add_plain":
            yield "additions", 1
        case "rotate":
            yield "rotations", len(step.argument)
        case "bootstrap":
            yield "bootstraps", 1
        case "chebyshev":
            yield "products", step.argument.schedule.products
            yield "relinearizations", step.argument.schedule.relinearizations
        case "witness":
            yield from ((name, step.argument.products) for name in ("products", "relinearizations"))
        case "real_part":
            yield from [("conjugations", 1), ("additions", 1)]
