"""`cy.less` and its kin, which take plain operands too, and give integers and not bools."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.facade import wrap
from ..._base.trace import record
from ..._engine.value import Value, unwrap
from ..._runtime.array import Array
from . import order
from .operands import as_number, is_exact, range_of, read_operands, read_plain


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
    degree at most d, which takes ``ceil(log2(d))`` levels and about ``2 * sqrt(d)`` products. In
    `compile`, inputs of any width are compared by their digits instead. Plain operands alone give
    the plain answer.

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


def _any_encrypted(*operands: object) -> bool:
    return any(isinstance(unwrap(x), Value) for x in operands)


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
