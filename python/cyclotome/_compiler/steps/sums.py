"""Merges nested sums into one pass over memory, and their products into one relinearization."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._base.source import Source
from ..._ir.program import Program, Step, Wire
from .rewriting import Rewriter

_MAX_TERMS = 64  # that wait for a later sum, with their operands in memory


@dataclass
class _Sum:
    """Multiples of new wires and of their products, and a constant."""

    multiples: dict[Wire, int] = field(default_factory=dict)
    products: list[tuple[Wire, Wire, int]] = field(default_factory=list)
    constant: int = 0
    source: Source | None = None  # of the first product

    def add(self, other: _Sum, scalar: int) -> None:
        for wire, c in other.multiples.items():
            self.multiples[wire] = self.multiples.get(wire, 0) + scalar * c
        self.products += [(x, y, scalar * c) for x, y, c in other.products]
        self.constant += scalar * other.constant
        self.source = self.source or other.source

    def write(self, rewriter: Rewriter, source: Source | None) -> Wire:
        multiples = self.multiples
        if self.products:
            # Unless the products have one scalar, each goes on a factor.
            scalars = {c for _, _, c in self.products}
            common = scalars.pop() if len(scalars) == 1 else 1
            factors: list[Wire] = []
            for x, y, c in self.products:
                factors += x if c == common else rewriter.emit("weighted_sum", [x], (c,), source), y
            multiples = multiples | {rewriter.emit("products", factors, False, self.source): common}
        total, scalars_in_order = next(iter(multiples)), tuple(multiples.values())
        if scalars_in_order != (1,):
            total = rewriter.emit("weighted_sum", multiples, scalars_in_order, source)
        return (
            rewriter.emit("add_scalar", [total], self.constant, source) if self.constant else total
        )


def merge_sums(program: Program) -> Program:
    uses, rewriter = program.uses(), Rewriter(program)
    summed = {x for step in filter(_is_sum, program.steps) for x in step.inputs if uses[x] == 1}
    waiting: dict[Wire, _Sum] = {}  # by the old wire, which only one sum reads

    def term(wire: Wire) -> _Sum:
        return waiting.pop(wire, None) or _Sum({rewriter.new[wire]: 1})

    for step in program.steps:
        if step.name == "products":
            xs = rewriter.inputs_of(step)
            pairs = zip(xs[::2], xs[1::2], strict=True)
            total = _Sum(products=[(x, y, 1) for x, y in pairs], source=step.source)
        elif _is_sum(step):
            total = _Sum(constant=step.argument if step.name == "add_scalar" else 0)
            scalars = (1,) if step.name == "add_scalar" else step.argument
            for wire, scalar in zip(step.inputs, scalars, strict=True):
                total.add(term(wire), scalar)
        else:
            rewriter.copy(step)
            continue
        if step.outputs[0] in summed and len(total.multiples) + len(total.products) < _MAX_TERMS:
            waiting[step.outputs[0]] = total
        else:
            rewriter.replace(step, [total.write(rewriter, step.source)])
    return rewriter.finish()


def _is_sum(step: Step) -> bool:
    """A table's coefficients are not known before t is, and its sums are merged already."""
    if step.name == "add_scalar":
        return isinstance(step.argument, int)
    return step.name == "weighted_sum" and all(isinstance(c, int) for c in step.argument)
