"""Folds plain matrices, scales and offsets into one matrix product and one sum."""

from __future__ import annotations

import numpy as np

from ..._base import exact
from ..._ir.graph import Graph, Node, Op
from .convolutions import CONVOLUTION_RULES
from .rewriting import Rewriter, rewrite, scaled_through_view

_MAX_GROWTH = 8  # of the weights, for which a level is saved. Two narrow matrices stay apart.


def fold_matrices(graph: Graph) -> Graph:
    return rewrite(graph, *MATRIX_RULES)


def _absorb_operand(rewriter: Rewriter, node: Node) -> Node | None:
    """``(x @ A) @ B``, ``(x * scale) @ B`` and ``(x + offset) @ B`` are products of x."""
    if node.op is not Op.MATMUL_PLAIN or not rewriter.may_absorb(inner := node.operands[0]):
        return None
    if inner.op not in (Op.MATMUL_PLAIN, Op.MULTIPLY_PLAIN, Op.ADD_PLAIN):
        return None
    x, values, weights = inner.operands[0], np.atleast_2d(inner.argument), node.argument
    arithmetic = rewriter.arithmetic
    if inner.op is Op.MATMUL_PLAIN:
        if len(values) * weights.shape[1] > _MAX_GROWTH * (values.size + weights.size):
            return None
        return rewriter.with_plain(Op.MATMUL_PLAIN, x, arithmetic.matmul(values, weights))
    if x.shape != inner.shape:
        return None
    if inner.op is Op.ADD_PLAIN and (rewriter.is_real or rewriter.is_used_once(x)):
        offset = arithmetic.matmul(np.broadcast_to(values, (len(values), len(weights))), weights)
        product = rewriter.with_plain(Op.MATMUL_PLAIN, x, weights)
        return rewriter.with_plain(Op.ADD_PLAIN, product, offset)
    if inner.op is Op.MULTIPLY_PLAIN and len(values := exact.without_repeats(values)) == 1:
        return rewriter.with_plain(Op.MATMUL_PLAIN, x, arithmetic.multiply(values.T, weights))
    return None


def _absorb_scale(rewriter: Rewriter, node: Node) -> Node | None:
    """``(x @ W) * scale`` scales the columns of W, even through a view."""
    if not (found := scaled_through_view(rewriter, node, Op.MATMUL_PLAIN)):
        return None
    product, scale, view = found
    if len(scale := exact.without_repeats(scale)) > 1:
        return None
    weights = rewriter.arithmetic.multiply(product.argument, scale)
    return view(rewriter.with_plain(Op.MATMUL_PLAIN, product.operands[0], weights))


MATRIX_RULES = (_absorb_operand, _absorb_scale, *CONVOLUTION_RULES)
