"""What is known of rows from which their maxima were subtracted, and intervals do not see.

No element of ``x - x.max(axis)`` is above 0, and one in each row is 0. So the sum of a row's
exponentials is at least 1. This also finds a softmax or a log-sum-exp, for which a rough maximum is
enough.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base.values import Integers, Shape
from ..._circuits.approximations.functions import EXP
from ..._ir.graph import Node, Op
from .common import are_equal
from .ranges import narrow


class Elements(NamedTuple):
    """A node as some of the elements of one that is no view."""

    base: Node
    positions: Integers

    @classmethod
    def of(cls, node: Node) -> Elements:
        positions = np.arange(node.size).reshape(node.shape)
        while node.op in (Op.VIEW, Op.TAKE):
            node, positions = node.operands[0], np.asarray(node.argument.flat[positions])
        return cls(node, positions)

    def chosen_from(self, places: Integers) -> Integers:
        return np.asarray(places.reshape(-1)[self.positions])

    def at(self, shape: Shape, positions: Integers) -> Elements:
        """Broadcast them, and then take some."""
        return Elements(
            self.base, np.asarray(np.broadcast_to(self.positions, shape).flat[positions])
        )

    def rows_in(self, matrix: Elements) -> Integers:
        """Return the row of a matrix that holds each of these elements, or -1."""
        rows = np.full(self.base.size, -1)
        if are_equal(matrix.base, self.base):
            rows[matrix.positions] = np.arange(len(matrix.positions))[:, None]
        return np.asarray(rows[self.positions])


class Shifted(NamedTuple):
    """factor * (x - the maximum of its row), for a factor above 0."""

    x: Node
    factor: float
    maxima: Node
    rows: Integers  # of each element
    length: int  # of a row


class _Term(NamedTuple):
    """rest + sign * maxima"""

    rest: Elements | None
    sign: int
    maxima: Elements


class Maxima:
    """Remembers the maxima of one trace."""

    def __init__(self) -> None:
        self._matrices: dict[Node, Node] = {}
        self._logits: dict[Node, Node] = {}

    def note(self, maxima: Node, matrix: Node) -> None:
        """Note a node, which is no view, whose elements are the maxima of a matrix's rows."""
        self._matrices[maxima] = matrix

    def note_softmax(self, softmax: Node, logits: Node) -> None:
        """Note a matrix, which is no view, that is the softmax of another's rows."""
        self._logits[softmax] = logits

    def logits_of(self, matrix: Node) -> Elements | None:
        """If each row of a matrix is taken from one row of a softmax, return their logits."""
        own = Elements.of(matrix)
        if not (logits := self._logits.get(own.base)):
            return None
        rows = own.positions // logits.shape[1]
        return Elements(logits, own.positions) if (rows == rows[:, :1]).all() else None

    def narrow(self, node: Node) -> None:
        if not self._matrices or not node.size:
            return
        if node.op is Op.SUBTRACT and self._shifted(node):
            narrow(node, (-math.inf, 0.0))
        elif node.op is Op.SUM and self.shifted_exponents(Elements.of(node.operands[0])):
            narrow(node, (1.0, math.inf))

    def shifted_exponents(self, matrix: Elements) -> Shifted | None:
        """Tell whether each row of a matrix is the exp of one whole row less its maximum."""
        if not (is_exp(matrix.base) and (found := self._shifted(matrix.base.operands[0]))):
            return None
        rows, ordered = found.rows.flat[matrix.positions], np.sort(matrix.positions)
        is_whole = rows.shape[1] == found.length and (ordered[:, 1:] > ordered[:, :-1]).all()
        return found if is_whole and (rows == rows[:, :1]).all() else None

    def cancelled(self, node: Node) -> tuple[Elements | None, Elements | None] | None:
        """If the maxima in a sum or a difference cancel, return the rest of each operand."""
        if not (self._matrices and node.size):
            return None
        a, b = map(self._term, node.operands)
        if not (a and b and (a.rest or b.rest)) or (a.sign == b.sign) == (node.op is Op.ADD):
            return None
        are_same = are_equal(a.maxima.base, b.maxima.base)
        if not (are_same and np.all(a.maxima.positions == b.maxima.positions)):
            return None
        shapes = (x.rest.positions.shape for x in (a, b) if x.rest)
        return (a.rest, b.rest) if np.broadcast_shapes(*shapes) == node.shape else None

    def _term(self, node: Node) -> _Term | None:
        base, positions = own = Elements.of(node)
        if base in self._matrices:
            return _Term(None, 1, own)
        if base.op is not Op.SUBTRACT:
            return None
        rest, maxima = (Elements.of(x).at(base.shape, positions) for x in base.operands)
        return _Term(rest, -1, maxima) if maxima.base in self._matrices else None

    def _shifted(self, node: Node) -> Shifted | None:
        factor = 1.0
        while node.op is Op.MULTIPLY_PLAIN and node.argument.shape == () and node.argument > 0:
            node, factor = node.operands[0], factor * float(node.argument)
        if node.op is not Op.SUBTRACT or (x := node.operands[0]).shape != node.shape:
            return None
        own, maxima = map(Elements.of, node.operands)
        if maxima.base not in self._matrices or len(np.unique(own.positions)) < x.size:
            return None
        rows = own.rows_in(matrix := Elements.of(self._matrices[maxima.base]))
        is_own_row = (rows == maxima.positions).all()
        return (
            Shifted(x, factor, maxima.base, rows, matrix.positions.shape[1]) if is_own_row else None
        )


def is_exp(node: Node) -> bool:
    return node.op is Op.FUNCTION and node.argument is EXP


def exponentials_summed(node: Node) -> Elements | None:
    """If a node sums the rows of an exp, and has no element twice, return those rows."""
    if node.op is not Op.SUM or not node.operands[0].size:
        return None
    matrix = Elements.of(node.operands[0])
    is_view = is_exp(matrix.base) and len(np.unique(matrix.positions)) == matrix.positions.size
    return matrix if is_view else None


def softmax_rows(dividend: Node, divisor: Node) -> Elements | None:
    """If each element is an exp that is divided by the sum of its row, return those rows."""
    terms, sums = Elements.of(dividend), Elements.of(divisor)
    if not (dividend.size and (matrix := exponentials_summed(sums.base))):
        return None
    if np.broadcast_shapes(dividend.shape, divisor.shape) != dividend.shape:
        return None
    return matrix if (terms.rows_in(matrix) == sums.positions).all() else None
