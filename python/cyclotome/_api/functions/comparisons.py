"""Comparisons and tables: any function of a small range is a polynomial there."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import ranges
from ..._base.dtypes import (
    DType,
    Integer,
    Real,
    declared_range,
    plain_dtype,
    real_result,
    result_dtype,
    sender_must_declare,
)
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.facade import wrap
from ..._base.ranges import Range
from ..._base.trace import record
from ..._base.values import Exact, read_exact
from ..._circuits.tables import Table
from ..._compiler.reals.refusals import TABLE_AMONG_REALS
from ..._compiler.tracing import TracedArray
from ..._engine.value import Value, unwrap
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from ..._runtime.headroom import QUICK_DEGREE, checking_depth
from . import order
from .operands import Operand, as_number, read_operands, read_plain
from .reals import is_compiled
from .shapes import stack

MAX_POINTS = 2**16 + 1


def equal(x: Any, y: Any) -> Any:
    """Return 1 where ``x == y``, and 0 elsewhere. See `less` for the cost.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.equal(ctx.encrypt([0, 3, 2, 3], range=(0, 3)), 3))
    array([0, 1, 0, 1])
    """
    if _is_among_reals(x, y):
        return wrap(as_number(order.equal(x, y)))
    return _compare("equal", operator.eq, x, y)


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
    if _is_among_reals(x, y):
        return wrap(as_number(order.less(x, y)))
    return _compare("less", operator.lt, x, y)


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
    if _is_among_reals(x, y):
        return wrap(order.maximum(x, y))

    def larger() -> Array:
        a, b = read_operands(x, y)
        a, b = (a, b) if isinstance(a, Array) else (b, a)
        (low, _), (_, its_high) = _range(a, "maximum"), _range(b, "maximum")
        if not isinstance(b, Array):
            b = _clip(b, low, max(low, its_high))
        excess = _of_difference("maximum", lambda z: max(z, 0), a, b)
        dtype = result_dtype("maximum", _larger_ends, _dtype(a), _dtype(b))
        result: Array = excess.modular() + _modular(b)
        return result.astype(dtype, "maximum")

    return _record("maximum", larger, x, y)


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
    if _is_among_reals(c, x, y):
        return wrap(order.where(c, x, y))

    def chosen() -> Array:
        condition, a, b = operands = read_operands(c, x, y)
        if any(isinstance(_dtype(operand), Real) for operand in operands):
            blend: Array = _zero_or_one(condition) * (a - b) + b
            return blend.with_dtype(real_result("where", ranges.hull, _dtype(a), _dtype(b)))
        _range(condition, "where")
        for operand in (a, b):
            if not isinstance(_dtype(operand), Integer):
                _range(operand, "where")  # which names the fault
        dtype = result_dtype("where", ranges.hull, _dtype(a), _dtype(b))
        condition = _zero_or_one(condition)
        if not _any_encrypted(a, b):
            a = np.asarray(a, dtype=object)
        gap = _modular(a) - _modular(b)
        result: Array = _modular(condition) * gap + _modular(b)
        return result.astype(dtype, "where")

    return _record("where", chosen, c)


def _zero_or_one(condition: Operand) -> Any:
    """Return 1 where a condition is not 0."""
    if not isinstance(condition, Array):
        return np.asarray(condition != 0, dtype=np.int64)
    if not isinstance(condition.dtype, Real):
        low, high = bounds = _range(condition, "where")
        is_wider = low < 0 or high > 1
        return (
            _tabulate("where", condition, bounds, lambda z: int(z != 0)) if is_wider else condition
        )
    if not condition.dtype.is_indicator:
        raise RangeError(
            "cy.where needs a condition of 0s and 1s, and this real one may hold other values. "
            "That is known only of an array as it was encrypted, in the same process. If you know "
            "it of this one, write c * x + (1 - c) * y."
        )
    return condition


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
        low, high = bounds = _range(index, "lookup")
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
            return _tabulate("lookup", index, bounds, lambda i: column.item(i - first))

        return stack(list(map(of_column, columns)), axis=-1).reshape(shape).with_plain_operand()

    return _record("lookup", looked_up, x)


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


def _record(name: str, compute: Callable[[], Array], *compared: object) -> Any:
    """Run an operation whose circuit depends on the ranges of these operands."""
    try:
        return wrap(record(name, compute))
    except (RangeError, NoiseBudgetError):
        dtypes = (x.dtype for x in map(unwrap, compared) if isinstance(x, Array))
        if any(isinstance(dtype, Integer) and dtype.undeclared for dtype in dtypes):
            raise sender_must_declare(f"This {name} has too many cases") from None
        raise


def _any_encrypted(*operands: object) -> bool:
    return any(isinstance(unwrap(x), Value) for x in operands)


def _is_among_reals(*operands: object) -> bool:
    """Tell whether a function that is being compiled has had reals, and so has no tables."""
    traced = (x for x in map(unwrap, operands) if isinstance(x, TracedArray))
    return any(is_compiled(x) and x.evaluator.met_reals for x in traced)


def _range(x: Operand, name: str) -> Range:
    return declared_range(_dtype(x), name)


def _dtype(x: Operand) -> DType:
    return x.dtype if isinstance(x, Array) else plain_dtype(x)


def _larger_ends(a: Range, b: Range) -> Range:
    return max(a[0], b[0]), max(a[1], b[1])


def _modular(x: Operand) -> Any:
    return x.modular() if isinstance(x, Array) else x


def _clip(values: Any, low: int, high: int) -> Any:
    if ranges.hull(ranges.of_values(values), (low, high)) == (low, high):
        return values
    return np.asarray(np.frompyfunc(lambda v: min(max(v, low), high), 1, 1)(values), dtype=object)


def _compare(name: str, relation: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    if not _any_encrypted(x, y):
        return np.asarray(relation(read_plain(x), read_plain(y)), dtype=np.int64)

    def compared() -> Array:
        a, b = read_operands(x, y)
        if isinstance(a, Array):
            return _of_difference(name, lambda z: int(relation(z, 0)), a, b)
        return _of_difference(name, lambda z: int(relation(0, z)), b, a)

    return _record(name, compared, x, y)


def _of_difference(name: str, function: Callable[[int], int], x: Any, y: Operand) -> Array:
    """Return ``function(x - y)``. Plain values far outside x's range count as just outside it."""
    low, high = _range(x, name)
    if not isinstance(y, Array):
        y = _clip(y, low - 1, high + 1)
    bounds = ranges.combine(operator.sub, (low, high), _range(y, name))
    return _tabulate(name, _modular(x) - _modular(y), bounds, function)


def _tabulate(name: str, x: Array, domain: Range, function: Callable[[int], int]) -> Array:
    """Return a function of elements that lie in a domain."""
    low, high = domain = x.narrowed(domain)
    if high - low >= MAX_POINTS:
        raise RangeError(
            f"This {name} spans the range {ranges.show(domain)}, and at most {MAX_POINTS} values "
            "can be told apart. Narrow the ranges, or compare digit by digit."
        )
    values = tuple(map(function, range(low, high + 1)))
    dtype, evaluator = Integer((min(values), max(values))), x.evaluator
    evaluator.check_range(dtype, name, len(values))
    table, degree, least_degree = Table(low, values), len(values) - 1, 0
    if degree > QUICK_DEGREE and evaluator.moduli:
        least_degree = table.least_degree(*() if evaluator.planned else evaluator.moduli)
    with checking_depth(x, name, degree, least_degree):
        return compute(Op.LOOKUP, [x], table, dtype, name)
