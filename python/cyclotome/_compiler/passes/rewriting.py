"""What the passes share: a walk that rebuilds a graph by a list of rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base import exact
from ..._ir.graph import Graph, Node, Op
from ..._ir.kernel import Kernel
from .arithmetic import BALLS, Arithmetic, Numbers

# Returns a node with the same elements, or None to leave this one as it is.
Rule = Callable[["Rewriter", Node], Node | None]


class Rewriter:
    """Makes the nodes of the new graph. Each is offered to the rules, after its operands."""

    def __init__(self, graph: Graph, rules: Sequence[Rule]) -> None:
        self.graph, self._rules = graph, rules
        self.is_real = graph.is_real
        self.arithmetic: Arithmetic = BALLS if self.is_real else exact  # on constants
        self.nodes: list[Node] = []
        self._uses: Counter[Node] = Counter()
        self.replacing = graph.nodes[0]  # the node of the old graph whose turn it is

    def copy(self, old: Node, operands: tuple[Node, ...], uses: int) -> Node:
        """Return what replaces a node of the old graph."""
        self.replacing = old
        node = self._offer(replace(old, operands=operands))
        node.bounds = node.bounds or old.bounds
        self._uses[node] += uses
        return node

    def make(self, op: Op, operands: Sequence[Node], argument: Any = None) -> Node:
        """Return a new node, for the source line of the one that is being replaced."""
        return self._offer(Node.of(op, operands, argument, self.replacing.source))

    def with_plain(self, op: Op, x: Node, values: Numbers) -> Node:
        """Return a sum, a product or a matrix product with plain values, kept small."""
        values = self._reduced(values)
        if op is not Op.MATMUL_PLAIN and np.broadcast_shapes(x.shape, values.shape) == x.shape:
            values = exact.without_repeats(values)
        return self.make(op, [x], values)

    def convolution(self, x: Node, kernel: Kernel) -> Node:
        return self.make(Op.CONVOLUTION, [x], kernel.with_weights(self._reduced(kernel.weights)))

    def zeros(self, shape: tuple[int, ...]) -> Node:
        return self.make(Op.ZEROS, self.nodes[:1], shape)

    def is_used_once(self, node: Node) -> bool:
        """Tell whether an operand would be dead without the node that a rule is looking at."""
        return self._uses[node] <= 1

    def may_absorb(self, node: Node) -> bool:
        """Tell whether to fold an operand into its reader, though it may then be computed twice.

        On reals, that is worth it for a constant factor, which takes a level, and for an input's
        offset, which may cancel.
        """
        is_cheap = node.op is Op.MULTIPLY_PLAIN or (node.op is Op.ADD_PLAIN and _is_of_input(node))
        return self.is_used_once(node) or (self.is_real and is_cheap)

    def _reduced(self, values: Numbers) -> Numbers:
        t = self.graph.modulus
        return exact.array((values.astype(object) + t // 2) % t - t // 2) if t else values

    def _offer(self, node: Node) -> Node:
        for rule in self._rules:
            if better := rule(self, node):
                return better
        self.nodes.append(node)
        return node


def rewrite(graph: Graph, *rules: Rule) -> Graph:
    """Apply the first rule that suits each node, and then drop what is dead."""
    graph = graph.without_dead_nodes()
    uses = graph.uses()
    rewriter, new = Rewriter(graph, rules), dict[Node, Node]()
    for node in graph.nodes:
        new[node] = rewriter.copy(node, tuple(new[x] for x in node.operands), uses[node])
    results = tuple(new[node] for node in graph.results)
    return Graph(tuple(rewriter.nodes), results, graph.modulus).without_dead_nodes()


def scaled_through_view(
    rewriter: Rewriter, node: Node, op: Op
) -> tuple[Node, Numbers, Callable[[Node], Node]] | None:
    """Take ``view(y) * scale`` apart, where only that reads y, which is this operation.

    Return y, the scale of each of its elements, and what takes that view of another node.
    """
    if node.op is not Op.MULTIPLY_PLAIN or (inner := node.operands[0]).shape != node.shape:
        return None
    y = inner.operands[0] if is_rearrangement(inner) else inner
    if y.op is not op or not all(map(rewriter.is_used_once, (inner, y))):
        return None
    scale = np.empty(y.shape, dtype=node.argument.dtype)
    positions = np.arange(node.size) if inner is y else inner.argument.ravel()
    scale.flat[positions] = np.broadcast_to(node.argument, node.shape).ravel()
    return y, scale, lambda x: x if inner is y else rewriter.make(Op.VIEW, [x], inner.argument)


def _is_of_input(node: Node) -> bool:
    """Tell an input, or a view of one, with a factor and an offset at most."""
    for op in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN, Op.VIEW):
        node = node.operands[0] if node.op is op else node
    return node.op is Op.INPUT


def is_rearrangement(node: Node) -> bool:
    """Tell a view that has all of its operand's elements."""
    return node.op is Op.VIEW and node.size == node.operands[0].size
