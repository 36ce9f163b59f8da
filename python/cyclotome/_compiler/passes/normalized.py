"""What is known of rows that are divided by their own size, and intervals do not see.

For k > 0 and c >= 0, no element of x / sqrt(k * sum(x**2) + c) exceeds 1 / sqrt(k) in size. So a
layer norm of n elements lies within ±sqrt(n), where intervals give the range of x over sqrt(c).
"""

from __future__ import annotations

from ..._circuits.approximations.functions import Power
from ..._ir.graph import Node, Op
from .chains import is_by_scalar
from .common import are_equal
from .maxima import Elements
from .ranges import narrow

_MARGIN = 1 + 2.0**-40  # for the roundings of the bound itself


def narrow_normalized(node: Node) -> None:
    if node.op is not Op.PRODUCTS or len(node.operands) != 2 or not node.size:
        return
    for x, scale in (node.operands, node.operands[::-1]):
        if _is_inverse_root(scale) and (factor := _factor_of_own_squares(x, scale)):
            narrow(node, (-_MARGIN * factor**-0.5, _MARGIN * factor**-0.5))


def _is_inverse_root(node: Node) -> bool:
    while node.op in (Op.VIEW, Op.TAKE):
        node = node.operands[0]
    return isinstance(node.argument, Power) and node.argument.exponent == -0.5


def _factor_of_own_squares(x: Node, scale: Node) -> float | None:
    """Return k, if under each element's root is k times a sum that holds its square, plus c."""
    sums, factor = _operand_of(Elements.of(scale)), 1.0
    while (node := sums.base).op in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN):
        if not is_by_scalar(node) or (constant := float(node.argument.flat[0])) < 0:
            return None
        factor *= constant if node.op is Op.MULTIPLY_PLAIN else 1
        sums = _operand_of(sums)
    if sums.base.op is not Op.SUM:
        return None
    squares = Elements.of(sums.base.operands[0])
    factors = squares.base.operands
    if squares.base.op is not Op.PRODUCTS or len(factors) != 2 or not are_equal(*factors):
        return None
    is_own_row = Elements.of(x).rows_in(_operand_of(squares)) == sums.positions
    return factor if is_own_row.all() else None


def _operand_of(results: Elements) -> Elements:
    """Return what some results of an operation on each element were computed from."""
    return Elements.of(results.base.operands[0]).at(results.base.shape, results.positions)
