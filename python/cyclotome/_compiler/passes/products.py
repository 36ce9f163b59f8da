"""Turns a chain of products into one product of many factors, which is lowered as a tree."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..._base import intervals
from ..._ir.graph import Graph, Node, Op
from .rewriting import Rewriter, rewrite

_MAX_OPPOSED_BITS = 10


def balance_products(graph: Graph) -> Graph:
    graph = graph.without_dead_nodes()
    uses = graph.uses()
    # The products that are part of a larger one. A smaller array is best multiplied on its own.
    inner = {
        x
        for node in filter(_is_product, graph.nodes)
        for x in filter(_is_product, node.operands)
        if uses[x] == 1 and x.shape == node.shape
    }
    parts: set[Node] = set()  # the same, in the new graph

    def flatten(rewriter: Rewriter, node: Node) -> Node | None:
        if rewriter.replacing in inner:
            parts.add(node)
        if node in parts or not parts.intersection(node.operands):
            return None
        factors, scalar, waiting = [], rewriter.arithmetic.array(1), [node]
        while waiting:
            if (x := waiting.pop()) is node or x in parts:
                if x.op is Op.MULTIPLY_PLAIN:
                    scalar = rewriter.arithmetic.multiply(scalar, x.argument.reshape(()))
                waiting += reversed(x.operands)
            else:
                factors.append(x)
        if len(factors) < 3:
            return None
        sizes = (intervals.magnitude(x.interval) for x in factors)
        if rewriter.is_real and not commute_safely([*sizes, abs(scalar.item())]):
            return None
        product = rewriter.make(Op.PRODUCT, factors)
        return product if scalar == 1 else rewriter.with_plain(Op.MULTIPLY_PLAIN, product, scalar)

    return rewrite(graph, flatten)


def commute_safely(sizes: Sequence[float]) -> bool:
    """Tell whether reals of these sizes keep their precision, in whatever order they multiply.

    Errors are absolute, so large factors would amplify that of a product of small ones.
    """
    bits = [math.log2(size) for size in sizes if size]
    return min(sum(x for x in bits if x > 0), -sum(x for x in bits if x < 0)) <= _MAX_OPPOSED_BITS


def _is_product(node: Node) -> bool:
    if node.op is Op.MULTIPLY_PLAIN:
        return bool(node.argument.size == 1 and node.shape == node.operands[0].shape)
    return node.op is Op.PRODUCT or (node.op is Op.PRODUCTS and len(node.operands) == 2)
