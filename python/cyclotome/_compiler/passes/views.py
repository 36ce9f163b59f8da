"""Joins views, and moves them out of the way of the other passes."""

from __future__ import annotations

import numpy as np

from ..._ir.graph import PLAIN_ARITHMETIC, Graph, Node, Op
from .ranges import narrow
from .rewriting import Rewriter, is_rearrangement, rewrite


def simplify_views(graph: Graph) -> Graph:
    return rewrite(graph, _drop_identity, _compose, _before_plain_arithmetic, _count_repeats)


def _drop_identity(_: Rewriter, node: Node) -> Node | None:
    if node.op is Op.CONCATENATE and len(node.operands) == 1:
        return node.operands[0]
    if node.op is not Op.VIEW or node.shape != node.operands[0].shape:
        return None
    if (node.argument.ravel() != np.arange(node.size)).any():
        return None
    if node.bounds and node.size and not node.is_real:  # which may be narrower than its operand's
        narrow(node.operands[0], node.bounds)
    return node.operands[0]


def _compose(rewriter: Rewriter, node: Node) -> Node | None:
    if node.op not in (Op.VIEW, Op.TAKE) or (inner := node.operands[0]).op is not Op.VIEW:
        return None
    return rewriter.make(node.op, inner.operands, np.asarray(inner.argument.flat[node.argument]))


def _before_plain_arithmetic(rewriter: Rewriter, node: Node) -> Node | None:
    """``(x + c).T`` is ``x.T + c.T``, which leaves the constant beside what follows."""
    if not is_rearrangement(node) or (inner := node.operands[0]).op not in PLAIN_ARITHMETIC:
        return None
    x = inner.operands[0]
    if x.shape != inner.shape or not rewriter.is_used_once(inner):
        return None
    values = np.broadcast_to(inner.argument, inner.shape).flat[node.argument]
    moved = rewriter.make(Op.VIEW, [x], node.argument)
    return rewriter.with_plain(inner.op, moved, np.asarray(values, dtype=inner.argument.dtype))


def _count_repeats(rewriter: Rewriter, node: Node) -> Node | None:
    """``x[index].sum()`` weighs each element by how often it is named, and so moves none."""
    if node.op is not Op.SUM or not rewriter.is_used_once(terms := node.operands[0]):
        return None
    taken = terms.operands[0] if terms.op is Op.VIEW else terms
    if taken.op is not Op.TAKE:
        return None
    positions = taken.argument if taken is terms else taken.argument.flat[terms.argument]
    positions = np.sort(positions, axis=1)
    is_first = np.diff(positions, axis=1, prepend=-1) != 0
    distinct, lengths = positions[is_first], is_first.sum(axis=1)
    if np.ptp(lengths) or len(np.unique(distinct)) < len(distinct):  # they are no view
        return None
    counts = np.diff(np.flatnonzero(is_first), append=positions.size).reshape(len(positions), -1)
    view = rewriter.make(Op.VIEW, taken.operands, distinct.reshape(counts.shape))
    weighted = rewriter.with_plain(Op.MULTIPLY_PLAIN, view, rewriter.arithmetic.array(counts))
    return rewriter.make(Op.SUM, [weighted])
