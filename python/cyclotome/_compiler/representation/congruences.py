"""Sums and products keep congruences. So a remainder of them can start from their terms' own."""

from __future__ import annotations

import numpy as np

from ..._base import exact
from ..._base.dtypes import Integer, Modular
from ..._ir.graph import PLAIN_ARITHMETIC, Node, Op
from ..._runtime.array import Array, compute
from ..passes.ranges import MOVES
from .arrays import range_of, width_of
from .bits import BitSum
from .pairs import Tabulate
from .writer import Writer

_WITH_CONSTANT = (*PLAIN_ARITHMETIC, Op.MATMUL_PLAIN)
_LINEAR = (*MOVES, *_WITH_CONSTANT, Op.ADD, Op.SUBTRACT, Op.SUM)
_PRODUCTS = (Op.PRODUCT, Op.PRODUCTS, Op.MATMUL)

_MAX_DEPTH = 32  # of the nodes that are looked through
_MAX_TABLE = 2**9  # that reduces a factor


class Congruences:
    def __init__(self, writer: Writer, modulus: int, tabulate: Tabulate) -> None:
        self._writer, self._modulus, self._tabulate = writer, modulus, tabulate
        self._known: dict[Node, Array] = {}

    def of(self, old: Node, depth: int = 0) -> Array:
        """Return elements that are congruent to those of an old node, and no wider in range."""
        if old not in self._known:
            x: Array = self._writer.array(old)
            if width_of(x) >= self._modulus and depth < _MAX_DEPTH:
                x = min(x, self._rewritten(old, depth), key=width_of)
            self._known[old] = x
        return self._known[old]

    def _rewritten(self, old: Node, depth: int) -> Array:
        if in_bits := BitSum.of(self._writer, old):
            return in_bits.each(np.remainder, exact.array(self._modulus)).total()
        if old.op not in (*_LINEAR, *_PRODUCTS):
            return self._writer.array(old)
        operands, argument = [self.of(x, depth + 1) for x in old.operands], old.argument
        if old.op in _PRODUCTS:
            operands = list(map(self._reduced, operands))
        elif old.op in _WITH_CONSTANT:
            argument = exact.array(argument.astype(object) % self._modulus)
        result = compute(old.op, operands, argument, Modular())
        return result.with_dtype(Integer(range_of(result)))

    def _reduced(self, x: Array) -> Array:
        if not self._modulus <= width_of(x) < _MAX_TABLE:
            return x
        return self._tabulate(x, range_of(x), lambda z: z % self._modulus)
