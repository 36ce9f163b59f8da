"""A function of an integer, by a table. CKKS takes one series, or a comparison at each break."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.dtypes import Integer
from ..._base.errors import RangeError
from ..._base.ranges import Range
from ..._circuits.approximations.tables import MAX_SERIES_POINTS, Tabulated
from ..._circuits.tables import Table
from ..._ir.graph import Node, Op, place_of
from ..._runtime.array import Array, compute
from .arrays import node_of, range_of, sum_along
from .signs import is_positive
from .writer import Writer

FEW_POINTS = 32  # up to which a table costs less than sending digits does
SHORT_SERIES_POINTS = 300  # up to which a series costs less than a comparison does

_FEW_PIECES, _MAX_PIECES = 3, 256


class Piece(NamedTuple):
    """From the position ``start`` on, a table has ``intercept + slope * position``."""

    start: int
    intercept: int
    slope: int


def look_up(writer: Writer, node: Node) -> Array:
    table = node.argument
    x = writer.array(node.operands[0]).within(table.first, table.first + len(table.values) - 1)
    return tabulate(writer, node, x, range_of(x), table.at)


def tabulate(
    writer: Writer, node: Node, x: Array, domain: Range, function: Callable[[int], int]
) -> Array:
    """Return a function of elements that lie in a domain, on behalf of an old node."""
    low, high = x.narrowed(domain)
    values = tuple(map(function, range(low, high + 1)))
    dtype = (table := Table(low, values)).dtype
    if not writer.is_real:
        return compute(Op.LOOKUP, [x], table, dtype)
    # At a tie between reals, x lies between two integers, and the result must between their values.
    may_tie = any(old.is_real for old in node.operands) and len(values) > 2
    pieces = list(_steps(values) if may_tie or table.is_real else _lines(values))
    # A series multiplies the error of an earlier approximation, and a comparison ends it.
    is_dear = len(values) > SHORT_SERIES_POINTS or node_of(x).is_real
    is_simple = len(pieces) <= (_FEW_PIECES if is_dear else 1)
    if not (may_tie or is_simple) and len(values) <= MAX_SERIES_POINTS:
        return compute(Op.FUNCTION, [x], Tabulated.of(table), dtype)
    if len(pieces) > _MAX_PIECES:
        most = _MAX_PIECES if may_tie else MAX_SERIES_POINTS
        raise RangeError(
            f"This {node.op.value} has {len(values)} cases. The function also computes on reals or "
            f"compares wide integers, and then this one may have {most}. Narrow its operand's "
            f"range, or compile the two parts apart.{place_of(node)}"
        )
    position = (x - low).with_dtype(Integer((0, high - low)))
    return _by_pieces(node, position, pieces).with_dtype(dtype)


def _steps(values: Sequence[int]) -> Iterator[Piece]:
    return (Piece(i, x, 0) for i, x in enumerate(values) if not i or x != values[i - 1])


def _lines(values: Sequence[int]) -> Iterator[Piece]:
    piece = None
    for i, value in enumerate(values):
        if not piece or value != piece.intercept + piece.slope * i:
            slope = values[i + 1] - value if i + 1 < len(values) else 0
            yield (piece := Piece(i, value - slope * i, slope))


def _by_pieces(node: Node, position: Array, pieces: Sequence[Piece]) -> Array:
    """Each piece that the position has reached adds its difference from the one before."""
    first, columns = pieces[0], np.array(pieces, dtype=object).T
    total = position * first.slope + first.intercept
    if len(pieces) == 1:
        return total
    starts, *changes = (
        np.array(x.tolist()).reshape(-1, *[1] * position.ndim)
        for x in (columns[0, 1:], *np.diff(columns[1:]))
    )
    reached = is_positive(position - (starts - 1), node)
    intercept, slope = (sum_along(reached * x, 0) for x in changes)
    return total + (intercept + position * slope if changes[1].any() else intercept)
