"""Follows the columns of an array back to the inputs that they were computed from."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping

import numpy as np

from .._base.columns import are_reordered, show_names
from .._base.errors import ParameterError
from .graph import PLAIN_MAPS, Node, Op, place_of

# Besides views and sums of rows, these do not keep the axes of their operands.
_WITH_OTHER_AXES = (Op.ZEROS, *PLAIN_MAPS, Op.MATMUL, Op.PICK, Op.STEPS, Op.RETRIEVE)


def inputs_behind_columns(
    node: Node, axis: int = -1, known: Mapping[Node, list[int]] | None = None
) -> list[int]:
    """Return the inputs whose columns go into those of a node, each into the one in its place.

    That holds through arithmetic, and through picking, joining or adding up rows. The node has
    its columns along ``axis``. ``known`` has the answers for some earlier nodes' last axes.
    """
    if not node.shape:
        return []
    width, *later = node.shape[axis:]
    found = set[int]()
    waiting, seen = [(node, math.prod(later))], set[tuple[Node, int]]()
    while waiting:
        if (step := waiting.pop()) in seen:
            continue
        seen.add(step)
        x, stride = step
        is_last_axis = stride == 1 and x.shape[-1:] == (width,)
        if is_last_axis and x.op is Op.INPUT:
            found.add(x.argument)
        elif is_last_axis and known and x in known:
            found.update(known[x])
        else:
            waiting += _operands_by_column(x, width, stride)
    return sorted(found)


def _operands_by_column(x: Node, width: int, stride: int) -> list[tuple[Node, int]]:
    """Return those that keep the columns, if ``x.flat[i]`` is of ``i // stride % width``.

    Each comes with a stride of its own.
    """
    if x.op in _WITH_OTHER_AXES or not x.size or x.size % (width * stride):
        return []
    if x.op in (Op.VIEW, Op.TAKE):
        columns = x.argument.reshape(-1, width, stride) % width
        return [(x.operands[0], 1)] if (columns == np.arange(width)[:, None]).all() else []
    if x.op is Op.SUM:
        return [(x.operands[0], stride * x.operands[0].shape[1])]
    if stride == 1 and all(y.shape and y.shape[-1] % width == 0 for y in x.operands):
        return [(y, 1) for y in x.operands]  # even if they broadcast, or are flat parts to join
    return [(y, stride) for y in x.operands if y.shape == x.shape]


def check_order_of_columns(nodes: Iterable[Node], columns: Mapping[int, tuple[str, ...]]) -> None:
    """Refuse to combine inputs column by column, if their names are in different orders."""
    pairs = itertools.combinations(dict.fromkeys(columns.values()), 2)
    if not (reordered := [pair for pair in pairs if are_reordered(*pair)]):
        return
    known: dict[Node, list[int]] = {}
    for node in nodes:
        known[node] = inputs_behind_columns(node, known=known)
        met = {columns.get(position) for position in known[node]}
        for first, second in filter(met.issuperset, reordered):
            raise ParameterError(
                f"The columns {show_names(first)} of one input meet {show_names(second)} of "
                "another, by position. Give each cy.Input the same order: encrypt then takes a "
                f"DataFrame in any.{place_of(node)}"
            )


def check_labels(
    node: Node, columns: Mapping[int, tuple[str, ...]], axes: Iterable[Iterable[object]]
) -> None:
    """Refuse a plain Series or frame with these axes, if pandas would align it in another order."""
    pairs = itertools.product(columns.items(), (list(map(str, axis)) for axis in axes))
    for (position, names), labels in pairs:
        behind = (inputs_behind_columns(node, axis) for axis in range(len(node.shape)))
        if are_reordered(names, labels) and any(position in inputs for inputs in behind):
            raise ParameterError(
                f"The columns {show_names(names)} of an input meet the labels {show_names(labels)} "
                "of a plain operand, by position. Put those in the input's order or, if that is "
                "meant, give the operand's .to_numpy()."
            )
