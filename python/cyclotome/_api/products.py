"""`cy.product` and `cy.inner_product`, on both encrypted types."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from .._base.facade import data_of, wrap
from .._base.progress import Progress
from .._base.trace import record
from .._base.values import is_keyed, iterate
from .._circuits import products
from .._runtime.array import Array
from .encrypted import Encrypted
from .functions.operands import plain_arithmetic

_MAX_PAIRS = 2**20


def product(xs: Iterable[Any]) -> Any:
    """Multiply encrypted values, at the least depth. Plain ones alone give the plain answer.

    Factors with the most noise budget go first, so those that are already deep join last. Equally
    deep ones are multiplied as they come, so few partial products are in memory at a time.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.product(ctx.encrypt([k, -1]) for k in range(1, 5)))
    array([24,  1])
    """
    kinds: set[type] = set()
    plain: list[object] = []

    def encrypted() -> Iterator[Any]:
        for x in _in_order("xs", xs):
            if isinstance(x, Encrypted):
                kinds.add(type(x))
                _check_one_kind("product", kinds)
                yield data_of(x)
            elif len(plain) < _MAX_PAIRS:
                plain.append(x)
            else:
                raise ValueError(f"xs is too long: give at most {_MAX_PAIRS} plain factors.")

    with Progress("Multiplying", operator.length_hint(xs) or None) as progress:
        if (first := next(factors := encrypted(), None)) is not None:
            multiply = first.product_of if isinstance(first, Array) else products.product
            result = wrap(multiply(itertools.chain([first], factors), progress))
            return functools.reduce(operator.mul, plain, result)
    if not plain:
        raise ValueError("product needs at least one factor.")
    operands, arithmetic = plain_arithmetic(plain)
    return functools.reduce(arithmetic.multiply, operands)


def inner_product(xs: Iterable[object], ys: Iterable[object]) -> Any:
    """Return ``xs[0] * ys[0] + xs[1] * ys[1] + ...``, faster than the operators would.

    The products of encrypted pairs are added first, and then scaled and relinearized once (KPZ,
    Appendix F). It takes one level, and counts as a sum of ``len(xs)`` terms.

    Parameters
    ----------
    xs, ys : iterable
        Equally many operands, from 1 to 2**20. The encrypted ones are all `Ciphertext` or all
        `EncryptedArray`, and broadcast as they do under ``*`` and ``+``. Any of the others may be
        an integer, a plain array or a `Plaintext`. Plain operands alone give the plain answer.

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
        operands, (add, multiply) = plain_arithmetic(left + right)
        return functools.reduce(add, map(multiply, operands[: len(left)], operands[len(left) :]))
    _check_one_kind("inner_product", set(map(type, encrypted)))
    return record("inner_product", lambda: _sum_products(left, right, encrypted))


def _check_one_kind(name: str, kinds: set[type]) -> None:
    if len(kinds) > 1:
        raise TypeError(
            f"{name} cannot mix Ciphertext and EncryptedArray. Encrypt all in the same way."
        )


def _operands(name: str, values: Iterable[object]) -> list[object]:
    if isinstance(values, Encrypted):
        raise TypeError(
            f"{name} must list operands, but is one encrypted value. For the dot product of two "
            "arrays, use x @ y."
        )
    operands = list(itertools.islice(_in_order(name, values), _MAX_PAIRS + 1))
    if len(operands) > _MAX_PAIRS:
        raise ValueError(f"{name} is too long: give at most {_MAX_PAIRS} operands at a time.")
    return operands


def _in_order(name: str, values: Iterable[object]) -> Iterator[object]:
    if is_keyed(type(values)):
        raise TypeError(
            f"{name} must list operands in order, but is a {type(values).__name__}. For a "
            "mapping, give its values()."
        )
    return iterate(values)


def _sum_products(xs: list[Any], ys: list[Any], encrypted: list[Any]) -> Any:
    lazy, ordinary = [], []
    for x, y in zip(xs, ys, strict=True):
        if isinstance(x, Encrypted) and isinstance(y, Encrypted):
            lazy.append((data_of(x), data_of(y)))
        else:
            ordinary.append((y, x) if isinstance(y, Encrypted) else (x, y))

    @functools.cache
    def zero() -> Any:
        return max(encrypted, key=lambda x: data_of(x).headroom) * 0

    # Two plain operands meet in a noiseless ciphertext, which reads them as the operators do.
    terms = ((x if isinstance(x, Encrypted) else zero() + x) * y for x, y in ordinary)
    first = wrap(lazy[0][0].sum_of_products(lazy)) if lazy else next(terms)
    return functools.reduce(operator.add, terms, first)
