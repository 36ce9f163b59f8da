"""Rewrites the operations that only a traced graph has, to those that can be lowered."""

from __future__ import annotations

from ..._base.forms.arguments import in_order_of_parts
from ..._base.trace import untraced
from ..._ir.graph import Node, Op
from ..._runtime.array import Array
from ..request import Signature
from ..tracing import Traced
from .comparisons import compare
from .one_hot import retrieve, steps
from .parities import parity
from .writer import Rule, Writer, blend


def _select(writer: Writer, node: Node) -> Array:
    return blend(*map(writer.array, node.operands))


RULES: dict[Op, Rule] = {
    Op.LESS: compare,
    Op.EQUAL: compare,
    Op.SELECT: _select,
    Op.XOR: parity,
    Op.RETRIEVE: retrieve,
    Op.STEPS: steps,
}


def represent(traced: Traced, signature: Signature) -> tuple[Traced, Signature]:
    """Return the new graph, and its inputs: the parts of the forms that it needs."""
    graph = traced.graph.without_dead_nodes()
    if not any(node.op in RULES for node in graph.nodes):
        return traced, signature
    writer = Writer(graph, signature.inputs, traced.tracer.tolerance)
    with untraced():
        for node in graph.nodes:
            writer.write(node, RULES.get(node.op))
    graph, arguments = writer.parts.numbered(writer.finish())
    if any(x.forms for x in arguments):
        inputs = in_order_of_parts([list(x.inputs()) for x in arguments])
        signature = signature._replace(inputs=tuple(inputs), arguments=arguments)
    return traced._replace(graph=graph), signature
