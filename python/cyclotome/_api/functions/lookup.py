"""Rows of a plain table, at encrypted indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._base import ranges
from ..._base.dtypes import Integer, plain_dtype
from ..._base.errors import RangeError
from ..._base.facade import wrap
from ..._base.integers import read_exact
from ..._base.values import NO_LIMIT, Exact
from ..._circuits.tables import MAX_POINTS
from ..._compiler.representation.one_hot import can_retrieve
from ..._compiler.representation.tables import FEW_POINTS
from ..._compiler.tracing import TracedArray
from ..._engine.value import Value, unwrap
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from . import order
from .matmul import matmul
from .operands import range_of, read_operands, read_plain
from .shapes import stack
from .tables import recorded, tabulate

MAX_ROWS = 2**24
_FEW_COLUMNS = 4  # of reals, beyond which all columns share one comparison with each row


def lookup(table: Any, x: Any) -> Any:
    """Return ``table[x]``, for a plain table and encrypted indices.

    The range of x must lie within the table, where negative indices count from the end. The rows of
    a pandas table go by their labels. Only that part of the table counts.

    Within `compile`, an index that is an input is sent as one-hot digits. The table may then have
    2**24 rows, and costs two levels and one pass over its entries for each index. Otherwise, a
    range of d + 1 values costs what it does in `less`, for each column.

    Examples
    --------
    >>> import numpy as np
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.lookup([2, 3, 5, 7, 11], ctx.encrypt([4, 0, 2], range=(0, 4))))
    array([11,  2,  5])
    >>> powers = np.arange(1000)[:, None] ** [2, 3]
    >>> program = cy.compile(lambda i: cy.lookup(powers, i), cy.Input((), 0, 999))
    >>> ctx, sk = program.plan.keygen()
    >>> sk.decrypt(program(ctx.encrypt(101)))
    array([  10201, 1030301])
    """
    if not isinstance(unwrap(x), Value):
        rows = table if isinstance(unwrap(table), Array) else read_plain(table)
        indices = read_exact(x, *NO_LIMIT)
        return rows[_positions(table, indices) if _has_labels(table) else indices]
    if isinstance(unwrap(table), Value):
        raise TypeError("lookup takes a plain table for encrypted indices.")
    return wrap(recorded("lookup", lambda: _look_up(table, x), x))


def _look_up(table: Any, x: object) -> Array:
    entries: Any
    index: Any
    entries, index = read_operands(table, x)
    low, high = bounds = range_of(index, "lookup")
    if not entries.ndim:
        raise TypeError("lookup takes a table, not one number.")
    if _has_labels(table) and high - low < len(entries):
        rows = entries[_positions(table, np.array(range(low, high + 1)))]
    elif _has_labels(table) or low < -len(entries) or high >= len(entries):
        raise RangeError(
            f"The indices have the range {ranges.show(bounds)}, which leaves a table of "
            f"{len(entries)} entries. Lengthen the table, or narrow the range."
        )
    else:
        rows = entries[low : high + 1] if low >= 0 else entries[np.arange(low, high + 1)]
    return rows_at(rows, index, low)


def rows_at(rows: Exact, index: Array, first: int) -> Array:
    """Return ``rows[index - first]``, where there is a row for each value of the index's range."""
    shape = index.shape + rows.shape[1:]
    if 0 in shape:
        return index.zeros(shape)
    matrix = rows.reshape(len(rows), -1)
    if isinstance(index, TracedArray) and index.evaluator.compiles:
        index.evaluator.check_room_for(shape)
        found = _compiled(matrix, index, first)
    else:
        found = _by_polynomials(matrix, index, first)
    return found.reshape(shape).with_plain_operand()


def _compiled(matrix: Exact, index: TracedArray, first: int) -> Array:
    dtype, position = plain_dtype(matrix), index - first
    assert isinstance(position, TracedArray)
    is_short = matrix.size <= FEW_POINTS and not index.evaluator.has_reals
    is_retrieved = not is_short and can_retrieve(position.node, len(matrix))
    if len(matrix) > (most := MAX_ROWS if is_retrieved else MAX_POINTS):
        kind = "" if is_retrieved else f" for a computed index, and {MAX_ROWS} for an input"
        raise RangeError(
            f"This lookup spans {len(matrix)} rows, and may span {most}{kind}. Narrow the "
            "index's range, or split the table."
        )
    if is_retrieved:
        return compute(Op.RETRIEVE, [position], matrix, dtype, "lookup")
    if isinstance(dtype, Integer) or matrix.shape[1] <= _FEW_COLUMNS:
        return _by_polynomials(matrix, index, first)
    one_hot = order.equal(position[..., None], np.arange(len(matrix)))
    return matmul(one_hot.with_dtype(Integer((0, 1))), matrix).with_dtype(dtype)


def _by_polynomials(matrix: Exact, index: Array, first: int) -> Array:
    count, domain = matrix.shape[1], (first, first + len(matrix) - 1)
    index.evaluator.check_room(count * index.block_count, f"This lookup, of {count} columns,")

    def of_column(column: Exact) -> Array:
        return tabulate("lookup", index, domain, lambda i: column.item(i - first))

    return stack(list(map(of_column, matrix.T)), axis=-1)


def _has_labels(table: object) -> bool:
    return hasattr(table, "loc")


def _positions(table: Any, labels: Exact) -> Exact:
    """Return where the rows of a pandas table are."""
    advice = "For rows by position, give table.to_numpy()."
    if not table.index.is_unique:
        raise RangeError(f"The table's index has a label more than once. {advice}")
    positions: Exact = table.index.get_indexer(labels.ravel()).reshape(labels.shape)
    if (positions < 0).any():
        raise RangeError(f"The table's index has no label {labels[positions < 0][0]}. {advice}")
    return positions
