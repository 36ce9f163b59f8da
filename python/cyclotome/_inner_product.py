"""Sums of products that are scaled and relinearized once (KPZ, Appendix F)."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterable
from typing import Any, overload

from ._encrypted import E, Encrypted
from ._trace import record
from ._values import is_keyed

_MOST_PAIRS = 2**20


@overload
def inner_product(xs: Iterable[E], ys: Iterable[object]) -> E: ...
@overload
def inner_product(xs: Iterable[object], ys: Iterable[E]) -> E: ...
def inner_product(xs: Iterable[object], ys: Iterable[object]) -> Encrypted:
    """Return ``xs[0] * ys[0] + xs[1] * ys[1] + ...``, faster than the operators would.

    The products of encrypted pairs are added first, and then scaled and relinearized once. It
    takes one level, and counts as a sum of ``len(xs)`` terms.

    Parameters
    ----------
    xs, ys : iterable
        Equally many operands, from 1 to 2**20. The encrypted ones are all `Ciphertext` or all
        `EncryptedArray`, and broadcast as they do under ``*`` and ``+``. Any of the others may be
        an integer, a plain array or a `Plaintext`.

    Raises
    ------
    ValueError
        If the lengths differ, or are zero.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1), rotations=[])
    >>> x, y = ctx.encrypt([1, 2]), ctx.encrypt([3, 4])
    >>> sk.decrypt(cy.inner_product([x, y, 100], [x, y, x]))
    array([110, 220])
    """
    left, right = _operands("xs", xs), _operands("ys", ys)
    if len(left) != len(right):
        raise ValueError(
            f"inner_product needs equal lengths, but xs has {len(left)} and ys has {len(right)}."
        )
    if not left:
        raise ValueError("inner_product needs at least one pair.")
    encrypted = [x for x in left + right if isinstance(x, Encrypted)]
    if not encrypted:
        raise TypeError("inner_product works on encrypted values, but every operand is plain.")
    if len(set(map(type, encrypted))) > 1:
        raise TypeError(
            "inner_product cannot mix Ciphertext and EncryptedArray. Encrypt all in the same way."
        )
    return record("inner_product", lambda: _sum_products(left, right, encrypted))


def _operands(name: str, values: Iterable[object]) -> list[object]:
    if isinstance(values, Encrypted):
        raise TypeError(
            f"{name} must list operands, but is one encrypted value. For the dot product of two "
            "arrays, use x @ y."
        )
    if is_keyed(type(values)):
        raise TypeError(
            f"{name} must list operands in order, but is a {type(values).__name__}. For a "
            "mapping, give its values()."
        )
    operands = list(itertools.islice(values, _MOST_PAIRS + 1))
    if len(operands) > _MOST_PAIRS:
        raise ValueError(f"{name} is too long: give at most {_MOST_PAIRS} operands at a time.")
    return operands


def _sum_products(xs: list[Any], ys: list[Any], encrypted: list[Encrypted]) -> Encrypted:
    lazy, ordinary = [], []
    for x, y in zip(xs, ys, strict=True):
        if isinstance(x, Encrypted) and isinstance(y, Encrypted):
            lazy.append((x, y))
        else:
            ordinary.append((y, x) if isinstance(y, Encrypted) else (x, y))

    @functools.cache
    def zero() -> Encrypted:
        return max(encrypted, key=lambda x: x._reserve) * 0

    # Two plain operands meet in a noiseless ciphertext, which reads them as the operators do.
    products = ((x if isinstance(x, Encrypted) else zero() + x) * y for x, y in ordinary)
    first = encrypted[0]._inner_product(lazy) if lazy else next(products)
    total: Encrypted = functools.reduce(operator.add, products, first)
    return total
