"""Constant folding, within arithmetic element by element."""

from __future__ import annotations

import numpy as np

from ..._base import intervals
from ..._ir.graph import PLAIN_MAPS, Graph, Node, Op
from .arithmetic import Numbers
from .rewriting import Rewriter, is_rearrangement, rewrite


def fold_constants(graph: Graph) -> Graph:
    return rewrite(graph, *CONSTANT_RULES)


def _as_sum(rewriter: Rewriter, node: Node) -> Node | None:
    if node.op is not Op.SUBTRACT_PLAIN:
        return None
    negated = rewriter.arithmetic.negate(node.argument)
    return rewriter.with_plain(Op.ADD_PLAIN, node.operands[0], negated)


def _value_of(rewriter: Rewriter, node: Node) -> Numbers | None:
    """Return the elements of a node that depends on no input."""
    if node.op is Op.ZEROS:
        return np.broadcast_to(rewriter.arithmetic.array(0), node.shape)
    if node.op is Op.ADD_PLAIN and node.operands[0].op is Op.ZEROS:
        return np.broadcast_to(node.argument, node.shape)
    return None


def _known_operand(rewriter: Rewriter, node: Node) -> Node | None:
    """An operand that is a constant needs no ciphertext."""
    if node.op not in (Op.ADD, Op.SUBTRACT, Op.PRODUCTS) or len(node.operands) != 2:
        return None
    (x, y), arithmetic = node.operands, rewriter.arithmetic
    plain = Op.MULTIPLY_PLAIN if node.op is Op.PRODUCTS else Op.ADD_PLAIN
    if (values := _value_of(rewriter, y)) is not None:
        values = arithmetic.negate(values) if node.op is Op.SUBTRACT else values
        return rewriter.with_plain(plain, x, values)
    if (values := _value_of(rewriter, x)) is not None:
        if node.op is Op.SUBTRACT:
            y = rewriter.with_plain(Op.MULTIPLY_PLAIN, y, arithmetic.array(-1))
        return rewriter.with_plain(plain, y, values)
    return None


def _neutral(_: Rewriter, node: Node) -> Node | None:
    """``x + 0`` and ``x * 1`` are x."""
    if node.op not in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN) or node.shape != node.operands[0].shape:
        return None
    return node.operands[0] if np.all(node.argument == int(node.op is Op.MULTIPLY_PLAIN)) else None


def _zero(rewriter: Rewriter, node: Node) -> Node | None:
    """Zeros depend on nothing, so what they were made from may be dead."""
    if node.op is Op.ZEROS:
        return None if node.operands[0] is rewriter.nodes[0] else rewriter.zeros(node.shape)
    by_plain = node.op in (Op.MULTIPLY_PLAIN, *PLAIN_MAPS)
    is_linear = by_plain or node.op in (Op.VIEW, Op.TAKE, Op.SUM, Op.MATMUL, Op.PRODUCT)
    has_zero = is_linear and any(x.op is Op.ZEROS for x in node.operands)
    return (
        rewriter.zeros(node.shape)
        if has_zero or (by_plain and not np.any(node.constants))
        else None
    )


def _join_constants(rewriter: Rewriter, node: Node) -> Node | None:
    """Bring ``((x * a + b) * c + d)`` and its kin to one product and one sum."""
    if node.op not in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN):
        return None
    inner = node.operands[0]
    if inner.op not in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN) or not rewriter.may_absorb(inner):
        return None
    x, arithmetic = inner.operands[0], rewriter.arithmetic
    if inner.op is node.op:
        join = arithmetic.add if node.op is Op.ADD_PLAIN else arithmetic.multiply
        return rewriter.with_plain(node.op, x, join(inner.argument, node.argument))
    below = x.operands[0] if is_rearrangement(x) else x
    scales = below.op in (Op.MULTIPLY_PLAIN, *PLAIN_MAPS) and rewriter.may_absorb(x)
    if node.op is Op.MULTIPLY_PLAIN and (scales or x.op is Op.ZEROS or _keeps_offset(inner)):
        scaled = rewriter.with_plain(Op.MULTIPLY_PLAIN, x, node.argument)
        term = arithmetic.multiply(inner.argument, node.argument)
        return rewriter.with_plain(Op.ADD_PLAIN, scaled, term)
    return None


def _keeps_offset(node: Node) -> bool:
    """Tell a real ``x + c`` in which c does not cancel, so that x may take a factor first."""
    return node.is_real and 2 * intervals.magnitude(node.interval) >= abs(node.argument).max(
        initial=0
    )


CONSTANT_RULES = (_as_sum, _known_operand, _neutral, _zero, _join_constants)
