"""Common subexpressions: what a function computes twice is computed once."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ..._ir.graph import Graph, Node, Op
from ..._ir.program import Vector
from .rewriting import Rewriter, rewrite


def share_common_values(graph: Graph) -> Graph:
    known: dict[Hashable, Node] = {}

    def reuse(_: Rewriter, node: Node) -> Node | None:
        earlier = known.setdefault(_identity(node), node)
        return None if earlier is node else earlier

    return rewrite(graph, reuse)


def are_equal(a: Node, b: Node) -> bool:
    """Tell whether two nodes are the same operations on the same values."""
    seen, waiting = set[tuple[Node, Node]](), [(a, b)]
    while waiting:
        x, y = pair = waiting.pop()
        if x is not y and pair not in seen:
            if len(x.operands) != len(y.operands) or _operation(x) != _operation(y):
                return False
            seen.add(pair)
            waiting += zip(x.operands, y.operands, strict=True)
    return True


def _identity(node: Node) -> Hashable:
    operands = list(map(id, node.operands))
    if node.op in (Op.ADD, Op.PRODUCT) or (node.op is Op.PRODUCTS and len(operands) == 2):
        operands.sort()
    return _operation(node), *operands


def _operation(node: Node) -> Hashable:
    argument = node.argument
    if node.op is Op.PRODUCTS:  # its argument only places a modulus switch
        argument = None
    elif isinstance(argument, np.ndarray):
        argument = argument.shape, argument.dtype, Vector.of(argument.size, argument.ravel())
    return node.op, argument
