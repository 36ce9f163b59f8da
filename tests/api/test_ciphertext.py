"""Ciphertext and Plaintext against Python's integers."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy

T = 65537
ARITHMETIC = [operator.add, operator.sub, operator.mul]


def draw(size, seed=0, t=T):
    return np.random.default_rng(seed).integers(t, size=size).astype(object)


def check(sk, x, expected):
    assert sk.decrypt(x, signed=False).tolist() == [v % sk.params.t for v in np.ravel(expected)]


def fold(terms, n):
    """Collect (degree, coefficient) pairs modulo X**n + 1."""
    result = np.zeros(n, dtype=object)
    for degree, coefficient in terms:
        result[degree % n] += -coefficient if degree // n % 2 else coefficient
    return result


def negacyclic(a, b):
    return fold(((i + j, x * y) for i, x in enumerate(a) for j, y in enumerate(b)), len(a))


@pytest.mark.parametrize("operation", ARITHMETIC)
@pytest.mark.parametrize("n", [4, 128])
@pytest.mark.parametrize("bits", [14, 40, 60])
def test_slots_with_every_kind_of_operand(make_keys, operation, n, bits):
    t = cy.batching_prime(bits, n)
    ctx, sk = make_keys(t=t, n=n, rotations=[])
    a, b = draw(n, 1, t), draw(n, 2, t)
    x = ctx.encrypt_slots(a)
    encrypted = ctx.encrypt_slots(b), sk.encrypt_slots(b)
    for other in (*encrypted, ctx.encode_slots(b), b, list(b), b.reshape(2, -1)):
        check(sk, operation(x, other), operation(a, b))
        check(sk, operation(other, x), operation(b, a))
    for scalar in (0, 1, -1, t // 2, t // 2 + 1, -(10**30)):
        check(sk, operation(x, scalar), operation(a, scalar))
        check(sk, operation(scalar, x), operation(scalar, a))
    check(sk, -x, -a)
    check(sk, +x, a)


@pytest.mark.parametrize("t", [2, 3, 256, 1000, T, 2**60 - 1, 2**60])
@pytest.mark.parametrize("n", [8, 128])
def test_coefficients_are_a_negacyclic_polynomial(make_keys, t, n):
    ctx, sk = make_keys(t=t, n=n, rotations=[])
    a, b = draw(n, 1, t), draw(n, 2, t)
    x, product = ctx.encrypt_coefficients(a), negacyclic(a, b)
    for other in (sk.encrypt_coefficients(b), ctx.encode_coefficients(b), b):
        check(sk, x * other, product)
        check(sk, other * x + other, product + b)
        check(sk, other - x, b - a)
    check(sk, x * x * b - x, negacyclic(a, product) - a)
    check(sk, 5 - x * 3, fold([(0, 5)], n) - a * 3)


def test_short_vectors_are_padded_and_scalars_are_not(ctx, sk):
    x = ctx.encrypt_slots([2] * 16)
    check(sk, x + [5], [7] + [2] * 15)  # noqa: RUF005
    check(sk, x * [5, 6], [10, 12] + [0] * 14)
    check(sk, x + 5, [7] * 16)


def test_a_plaintext_serves_at_every_level(make_keys):
    ctx, sk = make_keys(4, n=128, rotations=[])
    a, b = draw(128, 1), draw(128, 2)
    fresh, plaintext = ctx.encrypt_slots(a), ctx.encode_slots(b)
    x, expected = fresh, a
    for _ in range(4):
        x, expected = x * plaintext - plaintext, expected * b - b
        check(sk, x, expected)
    check(sk, fresh * plaintext, a * b)
    assert repr(plaintext) == "<Plaintext slots t=65537 n=128>"


def test_a_plaintext_for_another_modulus_is_refused(ctx, make_keys):
    with pytest.raises(cy.KeyMismatchError, match="t=257"):
        ctx.encrypt_slots([1]) * make_keys(t=257)[0].encode_slots([1])


@pytest.mark.parametrize("exponent", [*range(10), 15, 16, np.uint8(5)])
def test_powers_fit_the_least_depth(make_keys, exponent):
    depth = max(int(exponent) - 1, 0).bit_length()
    ctx, sk = make_keys(depth, n=128, spare_bits=0, rotations=[])
    a = draw(128)
    check(sk, ctx.encrypt_slots(a) ** exponent, a ** int(exponent))


def test_wrong_exponents(ctx):
    x = ctx.encrypt_slots([2])
    for exponent in (0.5, [2], x, None):
        with pytest.raises(TypeError, match="exponent"):
            x**exponent
    with pytest.raises(ValueError, match="negative"):
        x**-1
    with pytest.raises(cy.NoiseBudgetError):
        x ** (2**1000)


def test_the_steps_of_a_product(ctx, sk):
    a = draw(16)
    x = ctx.encrypt_slots(a)
    wide = x.tensor(x)
    narrow = wide.relinearize()
    lower = narrow.mod_switch()
    for y, parts in ((wide, 3), (narrow, 2), (lower, 2)):
        assert y.residues().shape == (parts, len(y.moduli), 16)
        assert y.residues().dtype == np.uint64
        assert math.gcd(y.factor, T) == 1
        y.residues()[:] = 0
        check(sk, y, a * a)
    assert set(lower.moduli) < set(narrow.moduli)
    check(sk, wide * x + wide * 2 - a, a**3 + 2 * a * a - a)
    with pytest.raises(TypeError, match="takes a Ciphertext"):
        x.tensor(3)


@pytest.mark.parametrize("n", [4, 8, 128])
@pytest.mark.parametrize("axis", [0, 1, -1, -2])
def test_every_rotation(make_keys, n, axis):
    ctx, sk = make_keys(1, n=n)
    slots = draw(ctx.params.slot_shape)
    x = ctx.encrypt_slots(slots)
    for step in range(-n // 2 - 1, n // 2 + 2):
        check(sk, x.rotate(step, axis), np.roll(slots, -step, axis))


@given(step=st.integers() | st.integers(-128, 127).map(np.int8), axis=st.integers(0, 1))
def test_rotation_by_any_integer(make_keys, step, axis):
    ctx, sk = make_keys(1, n=32)
    slots = draw((2, 16))
    check(sk, ctx.encrypt_slots(slots).rotate(step, axis), np.roll(slots, -int(step) % 16, axis))


def test_wrong_rotations(ctx):
    x = ctx.encrypt_slots([1])
    with pytest.raises(TypeError):
        x.rotate(1.5)
    with pytest.raises(ValueError, match="axis=2"):
        x.rotate(1, axis=2)
    with pytest.raises(cy.ParameterError, match="coprime"):
        x.automorphism(6)


@pytest.mark.parametrize("n", [4, 16, 128])
def test_every_automorphism(make_keys, n):
    ctx, sk = make_keys(1, t=1000, n=n)
    a = draw(n, t=1000)
    x = ctx.encrypt_coefficients(a)
    for k in [*range(-1, 2 * n + 2, 2), 10**30 + 3]:
        check(sk, x.automorphism(k), fold(((i * k, c) for i, c in enumerate(a)), n))


@pytest.mark.parametrize("n", [4, 16, 256])
def test_sum_slots(make_keys, n):
    ctx, sk = make_keys(1, n=n)
    a = draw(n)
    x = ctx.encrypt_slots(a)
    check(sk, x.sum_slots(), [a.sum()] * n)
    check(sk, x.tensor(x).sum_slots(), [a @ a] * n)


def test_listed_keys_serve_their_own_steps(make_keys):
    ctx, sk = make_keys(rotations=[1, -3])
    slots = draw((2, 8))
    x = ctx.encrypt_slots(slots)
    for step in (0, 1, 9, -3, 5, 8):
        check(sk, x.rotate(step), np.roll(slots, -step, 1))
    with pytest.raises(cy.MissingKeyError, match=r"rotations=\[2\]"):
        x.rotate(2)
    with pytest.raises(cy.MissingKeyError, match=r"automorphisms=\[-1\]"):
        x.rotate(1, axis=0)
    with pytest.raises(cy.MissingKeyError, match=r"automorphisms=\[15\]"):
        x.automorphism(15)


def test_the_keys_that_a_sum_needs(make_keys):
    ctx, sk = make_keys(rotations=[1, 2, 4], automorphisms=[-1])
    check(sk, ctx.encrypt_slots([1, 2, 3]).sum_slots(), [6] * 16)
    with pytest.raises(cy.MissingKeyError):
        make_keys(rotations=[1, 2, 4])[0].encrypt(range(9)).sum()


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_layouts_do_not_mix(ctx, operation):
    slots, polynomial = ctx.encrypt_slots([1]), ctx.encrypt_coefficients([1])
    for x, y in [
        (slots, polynomial),
        (slots, ctx.encode_coefficients([1])),
        (ctx.encode_slots([1]), polynomial),
    ]:
        with pytest.raises(TypeError, match="cannot be combined"):
            operation(x, y)


def test_coefficients_have_no_slots(ctx):
    x = ctx.encrypt_coefficients([1])
    for use in (lambda: x.rotate(1), x.sum_slots, lambda: x.tensor(ctx.encrypt_slots([1]))):
        with pytest.raises(TypeError, match="slots"):
            use()


@pytest.mark.parametrize("use", [bool, lambda x: x == x, lambda x: x != 0, lambda x: x in [0]])
def test_no_comparison_or_truth(ctx, use):
    with pytest.raises(TypeError, match="Decrypt"):
        use(ctx.encrypt_slots([1]))


@pytest.mark.parametrize(
    ("t", "signed"), [(2, [0, 1]), (5, [0, 1, 2, -2, -1]), (6, [0, 1, 2, 3, -2, -1])]
)
def test_signed_and_unsigned_decryption(make_keys, t, signed):
    ctx, sk = make_keys(0, t=t, rotations=[])
    x = ctx.encrypt_coefficients(range(t))
    assert sk.decrypt(x)[:t].tolist() == signed
    assert sk.decrypt(x, signed=False)[:t].tolist() == list(range(t))


def test_signed_slots(ctx, sk):
    x = ctx.encrypt_slots([32768, 32769, -32768, -32769])
    assert sk.decrypt(x)[:4].tolist() == [32768, -32768, -32768, 32768]


def test_only_encrypted_values_decrypt(ctx, sk):
    for other in ([1], ctx.encode_slots([1]), None):
        with pytest.raises(TypeError, match="Expected a Ciphertext"):
            sk.decrypt(other)


def test_coefficients_do_not_come_in_the_shape_of_slots(ctx, sk):
    rows = np.ones(ctx.params.slot_shape, dtype=int)
    x = ctx.encrypt_coefficients([1])
    for use in (ctx.encrypt_coefficients, sk.encrypt_coefficients, ctx.encode_coefficients):
        with pytest.raises(cy.EncodingError, match="flat list"):
            use(rows)
    with pytest.raises(cy.EncodingError, match="flat list"):
        x * rows
