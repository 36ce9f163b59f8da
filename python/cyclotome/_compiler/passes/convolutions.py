"""Folds scales and offsets, such as those of a batch norm, into a convolution and one sum."""

from __future__ import annotations

import numpy as np

from ..._base import exact
from ..._ir.graph import Node, Op
from ..._ir.kernel import PADDING, Kernel
from .arithmetic import Numbers
from .ranges import with_all_axes
from .rewriting import Rewriter, scaled_through_view


def _absorb_operand(rewriter: Rewriter, node: Node) -> Node | None:
    """The convolution of ``x + offset``, or of ``x * scale``, is one of x."""
    if node.op is not Op.CONVOLUTION:
        return None
    (inner,), kernel, arithmetic = node.operands, node.argument, rewriter.arithmetic
    if inner.op not in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN) or not rewriter.may_absorb(inner):
        return None
    x, values = inner.operands[0], with_all_axes(exact.without_repeats(inner.argument), inner)
    if x.shape != inner.shape or len(values) > 1:
        return None
    if inner.op is Op.ADD_PLAIN:
        offset = kernel.apply(values, kernel.weights, arithmetic.matmul)
        return rewriter.with_plain(Op.ADD_PLAIN, rewriter.convolution(x, kernel), offset)
    if (scale := _by_taps(kernel, values[0])) is None:
        return None
    if kernel.is_sum and (exact.without_repeats(scale).size == 1):  # a later product may take it
        return rewriter.with_plain(inner.op, rewriter.convolution(x, kernel), scale.ravel()[:1])
    weights = arithmetic.multiply(kernel.weights, scale[..., None])
    return rewriter.convolution(x, kernel.with_weights(weights))


def _absorb_scale(rewriter: Rewriter, node: Node) -> Node | None:
    """A scale for each channel of the result goes into the weights."""
    if not (found := scaled_through_view(rewriter, node, Op.CONVOLUTION)):
        return None
    product, scale, view = found
    if (by_channels := scale_of_weights(kernel := product.argument, scale)) is None:
        return None
    weights = rewriter.arithmetic.multiply(kernel.weights, by_channels)
    return view(rewriter.convolution(product.operands[0], kernel.with_weights(weights)))


def scale_of_weights(kernel: Kernel, scale: Numbers) -> Numbers | None:
    """Return a matrix of scales for the result as one for the weights, if they can take it.

    Those of a pool would then cost a level, and a later product may take the scale for none.
    """
    if kernel.is_sum or len(scale := exact.without_repeats(scale)) > 1:
        return None
    by_channels = np.broadcast_to(scale, (1, kernel.outputs)).reshape(kernel.shape)
    return by_channels[:, :1] if (by_channels == by_channels[:, :1]).all() else None


def _by_taps(kernel: Kernel, scale: Numbers) -> Numbers | None:
    """Return the scale that each tap of each group reads, if it is the same at all positions."""
    scale = np.broadcast_to(scale, kernel.inputs)
    own = scale[np.maximum(kernel.taps.max(axis=1), 0)]
    is_same = (scale[kernel.taps] == own[:, None]) | (kernel.taps == PADDING)
    return own if is_same.all() else None


CONVOLUTION_RULES = (_absorb_operand, _absorb_scale)
