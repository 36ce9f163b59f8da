"""`cy.less` and its kin, which take plain operands too, and give integers where NumPy gives bools."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import ranges
from ..._base.errors import RangeError
from ..._base.facade import wrap
from ..._base.trace import record
from ..._base.values import Exact, read_exact
from ..._compiler.reals.refusals import TABLE_AMONG_REALS
from ..._compiler.tracing import TracedArray
from ..._engine.value import Value, unwrap
from ..._runtime.array import Array
from . import order
from .integer_order import is_exact
from .operands import as_number, read_operands, read_plain
from .reals import is_compiled
from .shapes import stack
from .tables import range_of, recorded, tabulate


def equal(x: Any, y: Any) -> Any:
    """Return 1 where ``x == y``, and 0 elsewhere. See `less` for the cost.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.equal(ctx.encrypt([0, 3, 2, 3], range=(0, 3)), 3))
    array([0, 1, 0, 1])
    """
    return _compare(order.equal, operator.eq, x, y)


def less(x: Any, y: Any) -> Any:
    """Return 1 where ``x < y``, and 0 elsewhere.

    Encrypted operands need ranges. If ``x - y`` can take d + 1 values, this is a polynomial of
    degree at most d, which takes ``ceil(log2(d))`` levels and about ``2 * sqrt(d)`` products. Plain
    operands alone give the plain answer.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=3), rotations=[])
    >>> x, y = (ctx.encrypt(values, range=(0, 4)) for values in ([0, 2, 4], [1, 2, 3]))
    >>> sk.decrypt(cy.less(x, y))
    array([1, 0, 0])
    >>> cy.less([0, 2, 4], [1, 2, 3])
    array([1, 0, 0])
    """
    return _compare(order.less, operator.lt, x, y)


def maximum(x: Any, y: Any) -> Any:
    """Return the larger of each two elements. See `less` for the cost.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=3), rotations=[])
    >>> sk.decrypt(cy.maximum(ctx.encrypt([-3, 0, 4], range=(-4, 4)), 0))
    array([0, 0, 4])
    """
    if not _any_encrypted(x, y):
        return np.maximum(read_plain(x), read_plain(y))
    _check_ranges("maximum", x, y)
    return wrap(order.maximum(x, y))


def where(c: Any, x: Any, y: Any) -> Any:
    """Return x where c is not 0, and y elsewhere.

    An encrypted condition needs a range. With (0, 1), as `less` and `equal` give, it takes one
    product, and with any other it is first compared with 0. Under CKKS, it must have been encrypted
    from 0s and 1s, in this process.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1), rotations=[])
    >>> sk.decrypt(cy.where(ctx.encrypt([1, 0, 1], range=(0, 1)), [5, 6, 7], -1))
    array([ 5, -1,  7])
    """
    if not _any_encrypted(c, x, y):
        return np.where(read_plain(c), read_plain(x), read_plain(y))
    _check_ranges("where", c)
    return wrap(record("where", lambda: order.where(c, x, y)))


def lookup(table: Any, x: Any) -> Any:
    """Return ``table[x]``, for a plain table and encrypted indices.

    The range of x must lie within the table, where negative indices count from the end. The rows of
    a pandas table go by their labels. Only that part of the table counts, and a range of d + 1
    values costs what it does in `less`, for each column.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.lookup([2, 3, 5, 7, 11], ctx.encrypt([4, 0, 2], range=(0, 4))))
    array([11,  2,  5])
    """
    if not _any_encrypted(x):
        rows = table if isinstance(unwrap(table), Array) else read_plain(table)
        indices = read_exact(x, sys.maxsize, "no array has so many")
        return rows[_positions(table, indices) if _has_labels(table) else indices]
    if _any_encrypted(table):
        raise TypeError("lookup takes a plain table for encrypted indices.")
    if _is_among_reals(x):
        raise TypeError(TABLE_AMONG_REALS)

    def looked_up() -> Array:
        entries: Any
        index: Any
        entries, index = read_operands(table, x)
        low, high = bounds = range_of(index, "lookup")
        first = 0
        if not entries.ndim:
            raise TypeError("lookup takes a table, not one number.")
        if _has_labels(table) and high - low < len(entries):
            entries, first = entries[_positions(table, np.array(range(low, high + 1)))], low
        elif _has_labels(table) or low < -len(entries) or high >= len(entries):
            raise RangeError(
                f"The indices have the range {ranges.show(bounds)}, which leaves a table of "
                f"{len(entries)} entries. Lengthen the table, or narrow the range."
            )
        shape = index.shape + entries.shape[1:]
        if 0 in shape:
            return index.zeros(shape)  # type: ignore[no-any-return]
        columns = entries.reshape(len(entries), -1).T
        count = len(columns) * index.block_count
        index.evaluator.check_room(count, f"This lookup, of {len(columns)} columns,")

        def of_column(column: Exact) -> Any:
            return tabulate("lookup", index, bounds, lambda i: column.item(i - first))

        return stack(list(map(of_column, columns)), axis=-1).reshape(shape).with_plain_operand()

    return wrap(recorded("lookup", looked_up, x))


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


def _any_encrypted(*operands: object) -> bool:
    return any(isinstance(unwrap(x), Value) for x in operands)


def _is_among_reals(*operands: object) -> bool:
    """Tell whether a function that is being compiled has had reals, and so has no tables."""
    traced = (x for x in map(unwrap, operands) if isinstance(x, TracedArray))
    return any(is_compiled(x) and x.evaluator.met_reals for x in traced)


def _check_ranges(name: str, *operands: object) -> None:
    """These raise a RangeError for a missing range, where NumPy's functions raise a TypeError."""
    for x in map(unwrap, operands):
        if isinstance(x, Array) and is_exact(x):
            range_of(x, name)


def _compare(
    encrypted: Callable[[Any, Any], Array], plain: Callable[[Any, Any], Any], x: Any, y: Any
) -> Any:
    if not _any_encrypted(x, y):
        return np.asarray(plain(read_plain(x), read_plain(y)), dtype=np.int64)
    _check_ranges(encrypted.__name__, x, y)
    return wrap(as_number(encrypted(*read_operands(x, y))))
