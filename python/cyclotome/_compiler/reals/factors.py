"""Moves constant factors to where they take no level of their own.

They first sink towards the results, where a plain product may absorb them. Those that are left then
rise into an earlier plain product, or onto an operand that has a level to spare.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..._base import exact, intervals
from ..._ir.graph import Graph, Node, Op, nodes_to_compute
from ..._ir.program import is_fractional
from ..passes.arithmetic import BALLS, Numbers
from ..passes.constants import CONSTANT_RULES
from ..passes.convolutions import scale_of_weights
from ..passes.matrices import MATRIX_RULES
from ..passes.products import commute_safely
from ..passes.ranges import moved, with_all_axes
from ..passes.rewriting import Rewriter, is_rearrangement, rewrite

_MAX_RISE = 8  # operations through which a factor rises
_MAX_SHRINKING_BITS = 20
_FREE = (Op.INPUT, Op.ZEROS, Op.VIEW, Op.CONCATENATE, Op.SUM, Op.CHECK, Op.RESTART)
_SUMS = (Op.ADD, Op.SUBTRACT, Op.ADD_PLAIN, Op.SUBTRACT_PLAIN)


class Depths:
    """The levels that each node is likely to have spent, whatever the layouts."""

    def __init__(self) -> None:
        self._known: dict[Node, int] = {}

    def __getitem__(self, node: Node) -> int:
        for x in nodes_to_compute([node], self._known):
            self._known[x] = _depth_after(x, [self._known[y] for y in x.operands])
        return self._known[node]


def depth_of(graph: Graph) -> int:
    return max(map(Depths().__getitem__, graph.results))


def _depth_after(node: Node, depths: Sequence[int]) -> int:
    deepest = max(depths, default=0)
    match node.op:
        case Op.MULTIPLY_PLAIN:
            return deepest + (node.argument.size > 1 or is_fractional(node.argument.real))
        case Op.CONVOLUTION:
            return deepest + (not node.argument.is_sum)
        case Op.PRODUCT:
            return (sum(1 << depth for depth in depths) - 1).bit_length()
        case Op.APPROXIMATION:
            return deepest + int(node.argument.approximation.program.depth)
        case Op.POLYNOMIAL:
            return deepest + max((int(k) for k, _ in node.argument), default=0).bit_length()
    return deepest + (node.op not in _FREE + _SUMS)


def sink_factors(graph: Graph) -> Graph:
    rules = (_past_view, _past_row_sum, _past_sum, _Products().pass_factors_on)
    return rewrite(graph, *CONSTANT_RULES, *MATRIX_RULES, *rules)


def raise_factors(graph: Graph) -> Graph:
    return rewrite(graph, *CONSTANT_RULES, *MATRIX_RULES, _Rising(graph).rise)


def _constant_of(rewriter: Rewriter, node: Node, op: Op) -> tuple[Node, Numbers] | None:
    """Take ``x * c`` or ``x + c`` apart, if c may move on and x is not broadcast."""
    if node.op is not op or node.shape != node.operands[0].shape or not rewriter.may_absorb(node):
        return None
    return node.operands[0], with_all_axes(exact.without_repeats(node.argument), node)


def _past_view(rewriter: Rewriter, node: Node) -> Node | None:
    for op in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN) if node.op is Op.VIEW and node.size else ():
        parts = _constant_of(rewriter, node.operands[0], op)
        # Many views of a computed array would each have to take the product.
        if parts and (rewriter.is_used_once(node.operands[0]) or _is_input(parts[0])):
            view = rewriter.make(Op.VIEW, parts[:1], node.argument)
            return rewriter.with_plain(op, view, moved(node, parts[1:]))
    return None


def _is_input(node: Node) -> bool:
    while node.op in (Op.MULTIPLY_PLAIN, Op.VIEW):
        node = node.operands[0]
    return node.op is Op.INPUT


def _past_row_sum(rewriter: Rewriter, node: Node) -> Node | None:
    if node.op is not Op.SUM:
        return None
    if parts := _constant_of(rewriter, rows := node.operands[0], Op.ADD_PLAIN):
        x, offsets = parts
        whole_rows = np.broadcast_to(offsets, (len(offsets), rows.shape[1]))
        totals = BALLS.matmul(whole_rows, np.ones(rows.shape[1]))
        return rewriter.with_plain(Op.ADD_PLAIN, rewriter.make(Op.SUM, [x]), totals)
    if (parts := _constant_of(rewriter, rows, Op.MULTIPLY_PLAIN)) and parts[1].shape[1] == 1:
        sums = rewriter.make(Op.SUM, parts[:1])
        return rewriter.with_plain(Op.MULTIPLY_PLAIN, sums, parts[1][:, 0])
    return None


def _past_sum(rewriter: Rewriter, node: Node) -> Node | None:
    """Offsets come after a sum, where they may cancel, and so does a factor of both terms."""
    if node.op not in (Op.ADD, Op.SUBTRACT):
        return None
    x, y = node.operands
    if parts := _constant_of(rewriter, x, Op.ADD_PLAIN):
        return rewriter.with_plain(Op.ADD_PLAIN, rewriter.make(node.op, [parts[0], y]), parts[1])
    if parts := _constant_of(rewriter, y, Op.ADD_PLAIN):
        offset = parts[1] if node.op is Op.ADD else BALLS.negate(parts[1])
        return rewriter.with_plain(Op.ADD_PLAIN, rewriter.make(node.op, [x, parts[0]]), offset)
    first, second = (_constant_of(rewriter, z, Op.MULTIPLY_PLAIN) for z in (x, y))
    if first and second and np.all(first[1] == second[1]) and not np.iscomplexobj(first[1]):
        total = rewriter.make(node.op, [first[0], second[0]])
        return rewriter.with_plain(Op.MULTIPLY_PLAIN, total, first[1])
    return None


class _Products:
    def __init__(self) -> None:
        self._depths = Depths()

    def pass_factors_on(self, rewriter: Rewriter, node: Node) -> Node | None:
        """``(a * x) * (b * y)`` is ``(x * y) * ab``, if that is no deeper and keeps precision."""
        if node.op not in (Op.PRODUCTS, Op.MATMUL) or len(node.operands) != 2 or not node.bounds:
            return None
        operands, factor = list(node.operands), np.ones(())
        for i, x in enumerate(node.operands):
            parts = _constant_of(rewriter, x, Op.MULTIPLY_PLAIN)
            if parts and (node.op is Op.PRODUCTS or parts[1].size == 1):
                operands[i], factor = parts[0], BALLS.multiply(factor, parts[1])
        deepest, was = (max(self._depths[x] for x in xs) for xs in (operands, node.operands))
        largest = float(abs(factor).max(initial=0))
        is_square = operands[0] is operands[1] and node.operands[0] is not node.operands[1]
        if (deepest == was and not is_square) or not largest:
            return None
        if not commute_safely([intervals.magnitude(node.interval) / largest, largest]):
            return None
        product = rewriter.make(node.op, operands, node.argument)
        return rewriter.with_plain(Op.MULTIPLY_PLAIN, product, factor)


class _Rising:
    def __init__(self, graph: Graph) -> None:
        self._depths = Depths()
        self._checked = set[Node]()  # the nodes whose unused slots a check will clear
        for node in reversed(graph.nodes):
            passes_on = node.op in (Op.RESTART, Op.ADD_PLAIN, Op.VIEW) and node in self._checked
            if passes_on or node.op is Op.CHECK:
                self._checked.update(node.operands)

    def rise(self, rewriter: Rewriter, node: Node) -> Node | None:
        """Move a factor up by one operation, if it will come to rest where it takes no level."""
        if node.op is not Op.MULTIPLY_PLAIN or (x := node.operands[0]).shape != node.shape:
            return None
        if self._depths[node] == self._depths[x]:
            return None
        if not (shares := self._shares(rewriter, x, node.argument, _MAX_RISE)):
            return None
        operands = [
            rewriter.with_plain(Op.MULTIPLY_PLAIN, y, shares[i]) if i in shares else y
            for i, y in enumerate(x.operands)
        ]
        if x.op is Op.ADD_PLAIN:
            return rewriter.with_plain(x.op, operands[0], BALLS.multiply(x.argument, node.argument))
        return rewriter.make(x.op, operands, x.argument)

    def _shares(
        self, rewriter: Rewriter, node: Node, factor: Numbers, reach: int
    ) -> dict[int, Numbers] | None:
        """Return the factor that each operand takes in its place, if that costs no level."""
        if not reach or not rewriter.is_used_once(node) or not node.size:
            return None
        if node.op is Op.MATMUL and rewriter.replacing in self._checked:
            return None  # the mask of its partial sums takes the factor
        xs, depth = node.operands, self._depths[node]

        def takes(i: int, share: Numbers, limit: int) -> bool:
            if np.broadcast_shapes(xs[i].shape, share.shape) != xs[i].shape:
                return False
            is_shallow = self._depths[xs[i]] < limit
            return is_shallow or self._absorbs(rewriter, xs[i], share, reach - 1)

        if node.op in (Op.PRODUCTS, Op.PRODUCT) or (node.op is Op.MATMUL and factor.size == 1):
            shares = {}
            for group in self._factors_by_depth(node):
                able = (
                    i for i, limit in group if _may_scale(xs[i], factor) and takes(i, factor, limit)
                )
                if (chosen := next(able, None)) is None:
                    return None
                shares[chosen] = factor
            return shares
        if (share := _before(node, factor)) is None:
            return None
        is_free = all(takes(i, share, depth) for i in range(len(xs)))
        return dict.fromkeys(range(len(xs)), share) if is_free else None

    def _absorbs(self, rewriter: Rewriter, node: Node, factor: Numbers, reach: int) -> bool:
        if node.op is Op.MULTIPLY_PLAIN and self._depths[node] > self._depths[node.operands[0]]:
            return True
        if node.op is Op.MATMUL_PLAIN:
            by_columns = len(with_all_axes(exact.without_repeats(factor), node)) == 1
            return by_columns and rewriter.is_used_once(node)
        if node.op is Op.CONVOLUTION and not node.argument.is_sum:
            by_channels = scale_of_weights(node.argument, with_all_axes(factor, node))
            return by_channels is not None and rewriter.is_used_once(node)
        return bool(self._shares(rewriter, node, factor, reach))

    def _factors_by_depth(self, node: Node) -> list[list[tuple[int, int]]]:
        """For each product: its factors, the shallowest first, and how deep each may be."""
        depths, depth = [self._depths[x] for x in node.operands], self._depths[node]
        order = sorted(range(len(depths)), key=depths.__getitem__)
        if node.op is Op.PRODUCT:
            room = (1 << depth) - sum(1 << own for own in depths)
            return [[(i, depths[i] + (room >= 1 << depths[i])) for i in order]]
        pairs = range(len(depths) // 2)
        return [[(i, depth - 1) for i in order if i // 2 == pair] for pair in pairs]


def _before(node: Node, factor: Numbers) -> Numbers | None:
    """Return the factor for the operands of a linear operation, if it commutes with that."""
    if node.op in (Op.ADD, Op.SUBTRACT, Op.ADD_PLAIN):
        return factor
    if factor.size == 1 and node.op in (Op.VIEW, Op.TAKE, Op.CONCATENATE, Op.SUM):
        return factor.reshape(())
    if node.op is Op.SUM:
        return factor[:, None]
    if not is_rearrangement(node):
        return None
    moved_back = np.empty(node.operands[0].shape, dtype=factor.dtype)
    moved_back.flat[node.argument.ravel()] = np.broadcast_to(factor, node.shape).ravel()
    return exact.without_repeats(moved_back)


def _may_scale(node: Node, factor: Numbers) -> bool:
    """Refuse to make a factor of a product so small that the other would amplify its error."""
    size = intervals.magnitude(node.interval) if node.bounds else 1.0
    scaled = size * float(abs(factor).max(initial=0))
    return scaled >= min(size, math.ldexp(1, -_MAX_SHRINKING_BITS))
