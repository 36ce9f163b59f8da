"""Terms that cancel, as in ``(a + b) - a``, whose ranges intervals would add."""

from __future__ import annotations

import functools
from fractions import Fraction
from typing import NamedTuple

from ..._ir.graph import Graph, Node, Op
from .rewriting import Rewriter, rewrite

_MAX_TERMS = 8

Scalar = int | Fraction


class _Form(NamedTuple):
    """A sum of multiples of nodes of one shape, and a constant."""

    terms: dict[Node, Scalar]
    constant: Scalar = 0

    def times(self, scalar: Scalar) -> _Form:
        return _Form({x: c * scalar for x, c in self.terms.items()}, self.constant * scalar)

    def plus(self, other: _Form) -> _Form:
        terms = {x: self.terms.get(x, 0) + other.terms.get(x, 0) for x in self.terms | other.terms}
        return _Form(terms, self.constant + other.constant)


def cancel_terms(graph: Graph) -> Graph:
    forms: dict[Node, _Form] = {}

    def cancel(rewriter: Rewriter, node: Node) -> Node | None:
        form = _form(node, [forms.get(x) or _Form({x: 1}) for x in node.operands])
        if form is None or len(form.terms) > _MAX_TERMS:
            return None
        if all(form.terms.values()):
            forms[node] = form
            return None
        return _write(rewriter, form, node.shape)

    return rewrite(graph, cancel)


def _form(node: Node, operands: list[_Form]) -> _Form | None:
    if any(x.shape != node.shape for x in node.operands):
        return None
    if node.op in (Op.ADD, Op.SUBTRACT):
        return operands[0].plus(operands[1].times(1 if node.op is Op.ADD else -1))
    if node.op in (Op.ADD_PLAIN, Op.MULTIPLY_PLAIN) and node.argument.size == 1:
        if isinstance(scalar := node.argument.item(), complex):  # it has been rounded
            return None
        scalar = Fraction(scalar) if isinstance(scalar, float) else scalar
        return (
            operands[0].plus(_Form({}, scalar))
            if node.op is Op.ADD_PLAIN
            else operands[0].times(scalar)
        )
    return None


def _write(rewriter: Rewriter, form: _Form, shape: tuple[int, ...]) -> Node:
    array = rewriter.arithmetic.array
    terms = [
        x if c == 1 else rewriter.with_plain(Op.MULTIPLY_PLAIN, x, array(c))
        for x, c in form.terms.items()
        if c
    ]
    total = functools.reduce(
        lambda x, y: rewriter.make(Op.ADD, [x, y]), terms or [rewriter.zeros(shape)]
    )
    return (
        rewriter.with_plain(Op.ADD_PLAIN, total, array(form.constant)) if form.constant else total
    )
