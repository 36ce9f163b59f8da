"""Functions of reals, and the checks of their ranges, applied element by element."""

from __future__ import annotations

import operator

import numpy as np

from .._circuits.approximations.methods import Application
from .._circuits.range_check import Check
from .._ir.builder import Builder
from .._ir.packed import Packed
from .._ir.program import Vector, Wired
from .elementwise import with_scalar
from .moves import on_few_blocks


def approximate(builder: Builder, t: Wired, application: Application) -> Wired:
    """Apply an approximation to elements that lie within its window."""
    approximation, _, factor = application

    def of_block(builder: Builder, x: Wired) -> Wired:
        y = approximation.write(builder, x.blocks[0], factor)
        if not builder.setting.compiled:  # where the compiler counts it in the graph
            y = builder.emit("add_error", [y], application.bound.error)[0]
        return Packed((y,), x.layout, None)

    def in_place(builder: Builder, t: Wired) -> Wired:
        blocks = [Packed.of_block(x, builder.n) for x in _cleared(builder, t)]
        results = tuple(y.blocks[0] for y in builder.call_on_each(of_block, blocks))
        return Packed(results, t.layout, 0 if approximation.keeps_zero else None)

    return on_few_blocks(builder, t, in_place)


def check_range(builder: Builder, x: Wired, check: Check) -> Wired:
    """Check each block. The zeros in its unused slots must pass too."""

    def in_place(builder: Builder, x: Wired) -> Wired:
        shift = 0.0 if x.layout.is_full or abs(check.centre) <= check.inner else check.centre
        x = Packed(tuple(_cleared(builder, x)), x.layout, 0)
        own, x = check.mapped(1, -shift), with_scalar(builder, x, operator.sub, shift)
        blocks = tuple(builder.emit("check", [block], own)[0] for block in x.blocks)
        return with_scalar(builder, Packed(blocks, x.layout, x.padding), operator.add, shift)

    return on_few_blocks(builder, x, in_place)


def _cleared(builder: Builder, t: Wired) -> list[int]:
    """Zero the unused slots. Outside its window, a series would overflow and spoil all slots."""
    if t.padding == 0 or t.layout.is_full:
        return list(t.blocks)
    masks = (Vector.of(t.layout.period, row) for row in t.layout.scatter(np.ones(())))
    return [builder.plain_sum([term]) for term in zip(t.blocks, masks, strict=True)]
