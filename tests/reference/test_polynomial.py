"""The NTL polynomials against schoolbook arithmetic on Python integers."""

import functools
import math
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclotome.reference import polynomial as poly

ntl = pytest.importorskip("cyclotome._ntl")

# Phi_105 is the first with a coefficient outside {-1, 0, 1}.
INDICES = [1, 2, 3, 4, 9, 12, 15, 17, 64, 105, 210, 256]
big_integers = st.integers(-(2**200), 2**200)


def long_division(a, monic):
    degree = len(monic) - 1
    rest = list(a) + [0] * degree
    quotient = [0] * max(0, len(a) - degree)
    for i in reversed(range(len(quotient))):
        quotient[i] = rest[i + degree]
        for j, c in enumerate(monic):
            rest[i + j] -= quotient[i] * c
    return quotient, tuple(rest[:degree])


@functools.cache
def cyclotomic(m):
    result = [-1] + [0] * (m - 1) + [1]
    for d in range(1, m):
        if m % d == 0:
            result, _ = long_division(result, cyclotomic(d))
    return result


def schoolbook(a, b, m):
    product = [0] * (len(a) + len(b))
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            product[i + j] += x * y
    return long_division(product, cyclotomic(m))[1]


def draw(rng, length, bits):
    return [rng.randint(-(2**bits), 2**bits) for _ in range(length)]


@pytest.mark.parametrize("m", INDICES)
@pytest.mark.parametrize("bits", [0, 63, 700])
def test_product(m, bits):
    rng = random.Random(m)
    n = len(cyclotomic(m)) - 1
    a, b = draw(rng, n, bits), draw(rng, n, 130)
    assert poly.multiply(a, b, m) == schoolbook(a, b, m)


@given(st.lists(big_integers, max_size=40), st.lists(big_integers, max_size=40), st.integers(1, 40))
def test_operands_of_any_length(a, b, m):
    assert poly.multiply(a, b, m) == schoolbook(a, b, m)
    assert poly.reduce(a, m) == schoolbook(a, [1], m)


@pytest.mark.parametrize(("m", "n"), [(2**15, 2**14), (28679, 23040)])
def test_large_product_at_a_root_of_unity(m, n):
    p = next(p for p in range(m + 1, 2**40, m) if all(p % d for d in range(2, math.isqrt(p) + 1)))
    divisors = [d for d in range(1, m) if m % d == 0]
    roots = (pow(g, (p - 1) // m, p) for g in range(2, p))
    root = next(z for z in roots if all(pow(z, d, p) != 1 for d in divisors))

    def evaluate(a):
        return functools.reduce(lambda total, c: (total * root + c) % p, reversed(a), 0)

    rng = random.Random(m)
    a, b = draw(rng, n, 320), draw(rng, n, 320)
    product = poly.multiply(a, b, m)
    assert len(product) == n
    assert evaluate(product) == evaluate(a) * evaluate(b) % p


@pytest.mark.parametrize("m", INDICES)
def test_automorphism(m):
    a = draw(random.Random(m), len(cyclotomic(m)) - 1, 100)
    for k in (k for k in (1, 2, 5, 11, -1, -(2**70) - 1) if math.gcd(k, m) == 1):
        spread = [0] * m
        for i, c in enumerate(a):
            spread[i * k % m] += c
        assert poly.automorphism(a, k, m) == schoolbook(spread, [1], m)


def test_signs_at_byte_boundaries():
    for bits in (0, 7, 8, 15, 16, 63, 64, 127, 128):
        for value in (2**bits - 1, 2**bits, 2**bits + 1):
            assert poly.reduce([value], 4) == (value, 0)
            assert poly.reduce([-value], 4) == (-value, 0)


def test_numpy_integers_do_not_overflow():
    a = np.array([2**64 - 1], dtype=np.uint64)
    assert poly.multiply(a, a, 2) == poly.scale(a, a[0]) == ((2**64 - 1) ** 2,)
    assert poly.add(a, a) == (2**65 - 2,)


@given(big_integers, st.integers(1, 8) | st.integers(1, 2**100))
def test_centring_and_rounding(x, q):
    (centred,) = poly.centre([x], q)
    assert (centred - x) % q == 0
    assert -q < 2 * centred <= q
    assert poly.divide_rounded([x], q) == (math.floor(Fraction(x, q) + Fraction(1, 2)),)


@given(st.lists(st.integers(-(2**120), 2**120), min_size=1, max_size=8))
def test_residues_round_trip(a):
    moduli = [2**64 - 59, 2**61 - 1, 3]
    rows = poly.to_residues(a, moduli)
    assert rows.dtype == np.uint64
    assert rows.tolist() == [[x % q for x in a] for q in moduli]
    assert poly.from_residues(rows, moduli) == tuple(a)


def test_threads_do_not_disturb_each_other():
    rng = random.Random(0)
    jobs = [(draw(rng, 600, 9 * i), draw(rng, 600, 50), 1000 + i) for i in range(32)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: poly.multiply(*job), jobs))
    assert results == [poly.multiply(*job) for job in jobs]


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        (poly.multiply, ([2.5], [1], 8), TypeError),
        (poly.multiply, (None, [1], 8), TypeError),
        (poly.automorphism, ([1], 3, 15), ValueError),
        (poly.automorphism, ([1], 1, 0), ValueError),
        (poly.centre, ([1], 0), ValueError),
        (poly.divide_rounded, ([1], -1), ValueError),
        (poly.from_residues, ([[1], [1]], [6, 9]), ValueError),
        (poly.from_residues, ([[1], [1, 2]], [5, 7]), ValueError),
        (poly.from_residues, ([[1]], [5, 7]), ValueError),
    ],
)
def test_bad_input(function, arguments, error):
    with pytest.raises(error):
        function(*arguments)


ONE = (b"\x01", 1)
WIDE = (b"\x01" * 8192, 8192)


@pytest.mark.parametrize(
    ("a", "m", "error"),
    [
        (None, 8, TypeError),
        ((None, 1), 8, TypeError),
        (("text", 1), 8, TypeError),
        ((b"\x01",), 8, TypeError),
        (ONE, None, TypeError),
        (ONE, 2**70, TypeError),
        (ONE, 0, ValueError),
        (ONE, -(2**63), ValueError),
        (ONE, 2**40, ValueError),
        ((b"\x01", 0), 8, ValueError),
        ((b"\x01", -1), 8, ValueError),
        ((b"", 2**62), 8, ValueError),
        ((b"abc", 2), 8, ValueError),
        ((bytes(2**21 + 1), 1), 8, ValueError),
        (WIDE, 2**20, ValueError),
    ],
)
def test_the_extension_raises_where_ntl_would_abort(a, m, error):
    with pytest.raises(error):
        ntl.reduce(a, m)
    with pytest.raises(error):
        ntl.multiply(ONE, a, m)
    with pytest.raises(error):
        ntl.automorphism(a, 1, m)


def test_a_product_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="size of a polynomial"):
        ntl.multiply((b"\x01" * 2**17, 1), WIDE, 8)
