"""Exact polynomials over the integers, as tuples of coefficients with the lowest first.

Products and automorphisms are those of Z[X] / Phi_m in the power basis, for any m, and run on NTL.
Nothing is reduced modulo an integer unless `centre` or `to_residues` is asked to.
"""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.ntl import ntl

Polynomial: TypeAlias = tuple[int, ...]
Coefficients: TypeAlias = Iterable[SupportsIndex]


def as_integers(values: ArrayLike) -> NDArray[np.object_]:
    """Return the values as Python integers, in an object array of the same shape.

    Raises
    ------
    TypeError
        If a value is not a real number.
    ValueError
        If a value is masked or not whole.

    Examples
    --------
    >>> as_integers([True, 2.0, 2**64]).tolist()
    [1, 2, 18446744073709551616]
    """
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError("masked values are not integers; fill them first")
    array = np.asarray(values, dtype=object)

    def convert(index: int, value: Any) -> int:
        if isinstance(value, (int, np.integer, np.bool_)):
            return int(value)
        real = isinstance(value, numbers.Real)
        if real and math.isfinite(value) and value == int(value):
            return int(value)
        position = [int(i) for i in np.unravel_index(index, array.shape)]
        where = f" at {position}" if position else ""
        raise (ValueError if real else TypeError)(f"{value!r}{where} is not an integer")

    integers = [convert(index, value) for index, value in enumerate(array.flat)]
    return np.array(integers, dtype=object).reshape(array.shape)


def add(a: Coefficients, b: Coefficients) -> Polynomial:
    """Return a + b, as long as the longer of the two."""
    return tuple(x + y for x, y in zip_longest(_exact(a), _exact(b), fillvalue=0))


def scale(a: Coefficients, factor: SupportsIndex) -> Polynomial:
    """Return a times an integer."""
    c = operator.index(factor)
    return tuple(c * x for x in _exact(a))


def centre(a: Coefficients, modulus: SupportsIndex) -> Polynomial:
    """Reduce each coefficient into (-modulus/2, modulus/2].

    Examples
    --------
    >>> centre([0, 1, 2, 3], 4)
    (0, 1, 2, -1)
    """
    q = _positive("modulus", modulus)
    offset = (q - 1) // 2
    return tuple((x + offset) % q - offset for x in _exact(a))


def divide_rounded(a: Coefficients, divisor: SupportsIndex) -> Polynomial:
    """Return the integers nearest to a / divisor. Halves round up.

    Examples
    --------
    >>> divide_rounded([-7, -6, 5, 6], 4)
    (-2, -1, 1, 2)
    """
    d = _positive("divisor", divisor)
    half = d // 2
    return tuple((x + half) // d for x in _exact(a))


def reduce(a: Coefficients, m: int) -> Polynomial:
    """Return a modulo Phi_m, as phi(m) coefficients.

    Examples
    --------
    >>> reduce([0] * 8 + [1], 15)
    (-1, 1, 0, -1, 1, -1, 0, 1)
    """
    return _unpack(*ntl().reduce(_pack(a), m))


def multiply(a: Coefficients, b: Coefficients, m: int) -> Polynomial:
    """Return a * b modulo Phi_m, as phi(m) coefficients. The operands may have any length.

    Examples
    --------
    >>> multiply([1, 2], [0, 0, 0, 10], 8)
    (-20, 0, 0, 10)
    """
    return _unpack(*ntl().multiply(_pack(a), _pack(b), m))


def automorphism(a: Coefficients, k: int, m: int) -> Polynomial:
    """Return a(X^k) modulo Phi_m, as phi(m) coefficients, for any k coprime to m.

    Examples
    --------
    >>> automorphism([1, 2, 3, 4], -1, 8)
    (1, -4, -3, -2)
    """
    return _unpack(*ntl().automorphism(_pack(a), operator.index(k) % _positive("m", m), m))


def to_residues(a: Coefficients, moduli: Iterable[SupportsIndex]) -> NDArray[np.uint64]:
    """Return a modulo each of the moduli, a row for each, in [0, modulus).

    Examples
    --------
    >>> to_residues([-1, 12], [5, 7]).tolist()
    [[4, 2], [6, 5]]
    """
    coefficients = _exact(a)
    divisors = [_positive("modulus", q) for q in moduli]
    return np.array([[x % q for x in coefficients] for q in divisors], dtype=np.uint64)


def from_residues(rows: Iterable[Coefficients], moduli: Iterable[SupportsIndex]) -> Polynomial:
    """Return the centred polynomial with these rows of residues, for pairwise coprime moduli.

    Examples
    --------
    >>> from_residues([[4, 2], [6, 5]], [5, 7])
    (-1, 12)
    """
    divisors = [_positive("modulus", q) for q in moduli]
    product = math.prod(divisors)
    if math.lcm(*divisors) != product:
        raise ValueError(f"the moduli {divisors} are not pairwise coprime")
    table = [_exact(row) for row in rows]
    if len(table) != len(divisors) or len({len(row) for row in table}) != 1:
        raise ValueError(f"{len(divisors)} moduli need as many rows of residues, all of one length")
    # The i-th weight is 1 modulo the i-th modulus, and 0 modulo the others.
    weights = [product // q * pow(product // q, -1, q) for q in divisors]
    columns = zip(*table, strict=True)
    return centre((sum(map(operator.mul, column, weights)) for column in columns), product)


def _exact(a: Coefficients) -> Polynomial:
    """Convert to Python integers, since NumPy's would overflow."""
    return tuple(map(operator.index, a))


def _positive(name: str, value: SupportsIndex) -> int:
    number = operator.index(value)
    if number < 1:
        raise ValueError(f"{name} is {number}, but must be positive")
    return number


def _pack(a: Coefficients) -> tuple[bytes, int]:
    coefficients = _exact(a)
    width = max(map(int.bit_length, coefficients), default=0) // 8 + 1
    return b"".join(x.to_bytes(width, "little", signed=True) for x in coefficients), width


def _unpack(data: bytes, width: int) -> Polynomial:
    starts = range(0, len(data), width)
    return tuple(int.from_bytes(data[i : i + width], "little", signed=True) for i in starts)
