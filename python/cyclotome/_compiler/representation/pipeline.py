"""Rewrites the operations that only a traced graph has, to those that can be lowered."""

from __future__ import annotations

from ..._base.forms.arguments import in_order_of_parts
from ..._base.trace import untraced
from ..._ir.graph import Node, Op
from ..._runtime.array import Array
from ..request import Options, Signature
from ..tracing import Traced
from .arrays import blend, pick
from .comparisons import compare
from .one_hot import retrieve, steps
from .parities import parity
from .quotients import divide
from .tables import look_up
from .writer import Rule, Writer


def _select(writer: Writer, node: Node) -> Array:
    return blend(*map(writer.array, node.operands))


def _pick(writer: Writer, node: Node) -> Array:
    return pick(*map(writer.array, node.operands))


RULES: dict[Op, Rule] = {
    Op.LESS: compare,
    Op.EQUAL: compare,
    Op.SELECT: _select,
    Op.PICK: _pick,
    Op.XOR: parity,
    Op.RETRIEVE: retrieve,
    Op.STEPS: steps,
    Op.QUOTIENT: divide,
    Op.REMAINDER: divide,
}


def represent(
    traced: Traced, signature: Signature, options: Options, is_real: bool
) -> tuple[Traced, Signature]:
    """Return the new graph, and its inputs: the parts of the forms that it needs.

    With ``is_real``, its methods are those for CKKS. Without, this may raise `NeedsCkks`.
    """
    rules = RULES | {Op.LOOKUP: look_up} if is_real else RULES
    graph = traced.graph.without_dead_nodes()
    if not any(node.op in rules for node in graph.nodes):
        return traced, signature
    writer = Writer(graph, signature.inputs, options, is_real)
    with untraced():
        for node in graph.nodes:
            writer.write(node, rules.get(node.op))
    graph, arguments = writer.parts.numbered(writer.finish())
    if any(x.forms for x in arguments):
        inputs = in_order_of_parts([list(x.inputs()) for x in arguments])
        signature = signature._replace(inputs=tuple(inputs), arguments=arguments)
    return traced._replace(graph=graph), signature
