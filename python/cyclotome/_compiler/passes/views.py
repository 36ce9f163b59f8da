"""Joins views, and moves them out of the way of the other passes."""

from __future__ import annotations

import numpy as np

from ..._ir.graph import PLAIN_ARITHMETIC, Graph, Node, Op
from .rewriting import Rewriter, is_rearrangement, rewrite


def simplify_views(graph: Graph) -> Graph:
    return rewrite(graph, _drop_identity, _compose, _before_plain_arithmetic)


def _drop_identity(_: Rewriter, node: Node) -> Node | None:
    if node.op is Op.CONCATENATE and len(node.operands) == 1:
        return node.operands[0]
    if node.op is not Op.VIEW or node.shape != node.operands[0].shape:
        return None
    return node.operands[0] if (node.argument.ravel() == np.arange(node.size)).all() else None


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
