"""Chains of exclusive ors, as trees."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._base.dtypes import Integer
from ..._base.values import Integers, Shape
from ..._ir.graph import Node, Op
from ..._runtime.array import Array
from .writer import Writer


def exclusive_or(x: Array, y: Array) -> Array:
    """Intervals know that this square is 0 or 1, which they do not of x + y - 2xy."""
    gap = x - y
    return (gap * gap).with_dtype(Integer((0, 1)))


def parity_of_rows(rows: Array) -> Array:
    """Reduce each row of 0s and 1s, by halving 2**i of them for each bit i of their count."""
    parities = []
    while length := rows.shape[1]:
        width = 1 << length.bit_length() - 1
        part, rows = rows[:, :width], rows[:, width:]
        while width := width // 2:
            part = exclusive_or(part[:, :width], part[:, width:])
        parities.append(part[:, 0])
    total = parities.pop()
    while parities:  # from the shallowest
        total = exclusive_or(total, parities.pop())
    return total


def parity(writer: Writer, node: Node) -> Array | None:
    """Write a whole chain at its end. Its views of one array are reduced together."""

    def is_inner(x: Node) -> bool:
        first, *others = writer.readers[x]
        return x.op is Op.XOR and not others and first is not None and first.op is Op.XOR

    if is_inner(node):
        return None
    views: defaultdict[tuple[Node, Shape], list[Integers]] = defaultdict(list)
    terms, waiting = list[Array](), list(node.operands)
    while waiting:
        if is_inner(x := waiting.pop()):
            waiting += x.operands
        elif x.op is Op.VIEW and x.size:
            views[x.operands[0], x.shape].append(x.argument.ravel())
        else:
            terms.append(writer.array(x))
    for (base, shape), positions in views.items():
        columns = sorted(positions, key=lambda column: column[0])
        rows = writer.array(base).reshape(-1)[np.stack(columns, axis=1)]
        terms.append(parity_of_rows(rows).reshape(shape))
    return _as_tree(terms)


def _as_tree(terms: Sequence[Array]) -> Array:
    if not (half := len(terms) // 2):
        return terms[0]
    return exclusive_or(_as_tree(terms[:half]), _as_tree(terms[half:]))
