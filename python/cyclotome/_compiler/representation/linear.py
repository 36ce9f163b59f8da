"""A node as a sum of plain multiples of other nodes' elements, and a constant."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base import exact
from ..._base.values import Exact, Integers
from ..._ir.graph import Node, Op

_MAX_NODES = 32  # that are looked through

_SIGNS = {Op.ADD: 1, Op.SUBTRACT: -1, Op.ADD_PLAIN: 1, Op.SUBTRACT_PLAIN: -1}


class Term(NamedTuple):
    """``factor * node.flat[positions]``. Both arrays broadcast to the sum's shape."""

    node: Node
    positions: Integers
    factor: Exact

    @property
    def sign(self) -> int:
        """That of all its factors, or 0 if they have no one sign."""
        return int((self.factor > 0).all()) - int((self.factor < 0).all())

    @property
    def is_copy(self) -> bool:
        """Whether it is just some elements of its node, or their negatives."""
        return bool((self.factor == self.sign).all())

    def through(self, operand: Node, sign: int = 1) -> Term:
        """Return the same elements of an operand that its node broadcasts."""
        positions = self.positions
        if operand.shape != self.node.shape:
            positions = self.of_plain(np.arange(operand.size).reshape(operand.shape))
        return Term(operand, positions, exact.multiply(self.factor, exact.array(sign)))

    def of_plain(self, values: Exact) -> Exact:
        """Return the same elements of an array that broadcasts to its node's shape."""
        if values.size == 1:
            return values.reshape(())
        picked = np.broadcast_to(values, self.node.shape).ravel()[self.positions]
        return exact.without_repeats(np.asarray(picked, dtype=values.dtype))


class Linear(NamedTuple):
    terms: list[Term]
    constant: Exact


def linear_form(node: Node) -> Linear | None:
    whole = Term(node, np.arange(node.size).reshape(node.shape), exact.array(1))
    return expanded([whole], exact.array(0))


def expanded(waiting: list[Term], constant: Exact) -> Linear | None:
    """Look through views and linear arithmetic on integers. Return None for a long sum."""
    terms: list[Term] = []
    for _ in range(_MAX_NODES):
        if not waiting:
            return Linear([x for x in terms if x.factor.any()], constant)
        x, positions, factor = term = waiting.pop()
        match x.op:
            case Op.ZEROS:
                pass
            case Op.VIEW | Op.TAKE:
                waiting.append(Term(x.operands[0], term.of_plain(x.argument), factor))
            case Op.ADD | Op.SUBTRACT:
                waiting += term.through(x.operands[1], _SIGNS[x.op]), term.through(x.operands[0])
            case Op.ADD_PLAIN | Op.SUBTRACT_PLAIN:
                signed = exact.multiply(factor, exact.array(_SIGNS[x.op]))
                constant = exact.add(constant, exact.multiply(signed, term.of_plain(x.argument)))
                waiting.append(term.through(x.operands[0]))
            case Op.MULTIPLY_PLAIN:
                factor = exact.multiply(factor, term.of_plain(x.argument))
                waiting.append(term.through(x.operands[0])._replace(factor=factor))
            case _:
                terms.append(Term(x, positions, factor))
    return None
