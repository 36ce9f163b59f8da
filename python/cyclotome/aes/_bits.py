"""Bit-sliced GF(2^8): a ciphertext for each bit, with gates derived from the field's arithmetic."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Sequence

from .._circuits.levels import products, to_common_modulus, total
from .._engine.ciphertext import Ctxt
from ._plain import multiply, power

Bits = list[Ctxt]
# A basis over GF(2): bits b stand for the element sum(b[i] * basis[i]).
Basis = tuple[int, ...]

_BYTES: Basis = tuple(1 << i for i in range(8))
_NIBBLES: Basis = tuple(power(3, 17 * i) for i in range(4))  # of the subfield GF(2^4)


def linear(terms: Sequence[tuple[Callable[[int], int], Bits]]) -> Bits:
    """Return the sum of f(byte) over the pairs (f, byte), where each f is GF(2)-linear."""
    images = [(function(1 << j), bit) for function, bits in terms for j, bit in enumerate(bits)]
    return [total([bit for image, bit in images if image >> i & 1]) for i in range(8)]


def invert(x: Bits, then: Callable[[int], int]) -> Bits:
    """Return then(x**254), for a GF(2)-linear ``then``, at depth 3.

    The norm v = x**17 lies in the subfield, and x**254 is (x**16 * v**8) * (v**2 * v**4). A power
    2**j is linear, so each step is one bilinear map.
    """
    norm = _bilinear(x, x, _powers(1, 16), _NIBBLES)
    left = _bilinear(norm, to_common_modulus(x, *norm), _powers(8, 16), _BYTES)
    right = _bilinear(norm, norm, _powers(2, 4), _NIBBLES)
    right, left = to_common_modulus(right, *left), to_common_modulus(left, *right)
    return _bilinear(right, left, _product_and(then), _BYTES, then_drop=False)


@functools.cache
def _powers(i: int, j: int) -> Callable[[int, int], int]:
    return lambda a, b: multiply(power(a, i), power(b, j))


@functools.cache
def _product_and(then: Callable[[int], int]) -> Callable[[int, int], int]:
    return lambda a, b: then(multiply(a, b))


def _bilinear(
    x: Bits, y: Bits, function: Callable[[int, int], int], basis: Basis, then_drop: bool = True
) -> Bits:
    """Evaluate a GF(2)-bilinear map. Each output bit is sum(x[i] * (a sum of y's bits))."""
    # The cache has room for all sums of four bits. Those of eight seldom recur.
    sum_of = functools.lru_cache(15)(lambda chosen: total([y[j] for j in chosen]))
    rows = _gates(function, len(x), len(y), basis)
    return to_common_modulus(
        [products([(x[i], sum_of(js)) for i, js in row], then_drop) for row in rows]
    )


@functools.cache
def _gates(
    function: Callable[[int, int], int], left: int, right: int, basis: Basis
) -> list[list[tuple[int, tuple[int, ...]]]]:
    """For each output bit, list the pairs (i, js) whose x[i] * sum(y[j] for j in js) add up to it.

    A single term of the norm may lie outside GF(2^4), but the sum does not. So the basis is
    extended to GF(2^8), and the extra coordinates, which cancel, are left out.
    """
    whole = basis if len(basis) == 8 else (*basis, *(multiply(2, element) for element in basis))
    coordinates = {
        functools.reduce(operator.xor, itertools.compress(whole, bits), 0): bits
        for bits in itertools.product((0, 1), repeat=8)
    }
    xs, ys = (_BYTES if size == 8 else _NIBBLES for size in (left, right))
    table = [[coordinates[function(a, b)] for b in ys] for a in xs]
    met = (
        [tuple(j for j, c in enumerate(row) if c[o]) for row in table] for o in range(len(basis))
    )
    return [[(i, js) for i, js in enumerate(row) if js] for row in met]
