"""Finds the comparisons of which many are multiplied together, as in `np.all` and `np.argmax`.

CKKS's proof goes by intervals, which bound a comparison of k digits only by about k. That is no
matter in a sum, but a product of L such comparisons would seem to reach k**L.
"""

from __future__ import annotations

from ..._ir.graph import Graph, Node, Op

_MAX_DEGREE = 4

_COMPARISONS = (Op.LESS, Op.EQUAL)
_BOUNDED_ANEW = (Op.FUNCTION, Op.LOOKUP, Op.QUOTIENT, Op.REMAINDER, Op.ZEROS)
_PRODUCTS = (Op.PRODUCT, Op.MATMUL, Op.PICK)


def factors_of_long_products(graph: Graph) -> set[Node]:
    """Return the nodes that go into a polynomial of a high degree in comparisons."""
    degrees: dict[Node, int] = {}
    for node in graph.nodes:
        degrees[node] = _degree(node, [degrees[x] for x in node.operands])
    found = {node for node in graph.nodes if degrees[node] > _MAX_DEGREE}
    for node in reversed(graph.nodes):
        if node in found and node.op not in (*_COMPARISONS, *_BOUNDED_ANEW):
            found.update(node.operands)
    return found


def _degree(node: Node, of_operands: list[int]) -> int:
    if node.op in (*_COMPARISONS, *_BOUNDED_ANEW):
        return int(node.op in _COMPARISONS)
    if node.op is Op.SELECT:
        return of_operands[0] + max(of_operands[1:])
    if node.op in _PRODUCTS:
        return sum(of_operands)
    if node.op is Op.PRODUCTS:
        return max(a + b for a, b in zip(of_operands[::2], of_operands[1::2], strict=True))
    return max(of_operands, default=0) * (2 if node.op is Op.XOR else 1)
