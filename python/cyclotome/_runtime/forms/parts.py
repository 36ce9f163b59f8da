"""An input that has forms is one array to its user, and an array for each part to its program.

The one array has the blocks of all parts in turn. Its layout gives nothing but its shape.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..._base.forms.arguments import Argument
from ..._base.inputs import dtype_of
from ..._base.values import Shape
from ..._engine.plan import PlanData
from ..._ir.layout import Layout
from ..._ir.packed import Packed
from ..evaluators.base import BlockEvaluator
from ..executor import Block
from ..inputs import as_input, layout_for
from ..packed import PackedArray


def part_layouts(plan: PlanData, position: int, shape: Shape) -> list[Layout]:
    """Return the layout of each part, for values of this shape."""
    rows = shape[: plan.declared[position].batched]
    parts = plan.parts_of(position)
    return [layout_for(plan, i, rows + plan.inputs[i].shape[len(rows) :]) for i in parts]


def join_parts(
    evaluator: BlockEvaluator, blocks: Sequence[Block], position: int, shape: Shape
) -> PackedArray:
    plan = evaluator.keys.plan
    assert plan
    packed = Packed(tuple(blocks), Layout.dense(shape, evaluator.n), 0)
    dtype = dtype_of(plan.declared[position])
    return PackedArray(evaluator, packed, dtype, is_outgoing=True, encoded_as=position)


def argument_of(x: PackedArray) -> Argument:
    assert x.keys.plan
    assert x.encoded_as is not None
    return x.keys.plan.arguments[x.encoded_as]


def split_into_parts(x: PackedArray) -> list[PackedArray]:
    """Any array that has no forms is its own only part."""
    plan, position, blocks = x.keys.plan, x.encoded_as, iter(x.packed.blocks)
    if not plan or position is None:
        return [x]

    def part(number: int, layout: Layout) -> PackedArray:
        packed = Packed(tuple(itertools.islice(blocks, layout.count)), layout, 0)
        return as_input(PackedArray(x.evaluator, packed, dtype_of(plan.inputs[number])), number)

    return list(map(part, plan.parts_of(position), part_layouts(plan, position, x.shape)))
