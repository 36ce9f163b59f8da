"""Each operation beside the textbook scheme: bit for bit if it is exact, else within its error."""

import math

import numpy as np
import pytest
from hypothesis import given, settings

import cyclotome as cy
from cyclotome.reference import NoiseModel
from cyclotome.reference import polynomial as poly
from cyclotome.testing import assert_matches
from support import SCHEMES, make_params, random_message, seeds, textbook, toy_keys

SETTINGS = {
    "t=65537": {"t": 65537, "depth": 3},
    "t=2": {"t": 2, "depth": 3},
    "tiny ring": {"t": 1000, "depth": 3, "n": 4},
    "t=2^60": {"t": 2**60, "depth": 3},
    "59-bit t": {"t": cy.batching_prime(59), "depth": 3, "key_switching": cy.Hybrid(3)},
    "GHS": {"t": 65537, "depth": 3, "key_switching": cy.GHS()},
    "BV": {"t": 65537, "depth": 3, "key_switching": cy.BV()},
    "BV with a radix": {"t": 257, "depth": 3, "key_switching": cy.BV(11)},
    "double": {"t": 65537, "depth": 3, "key_switching": cy.DoubleDecomposition(4, 3)},
    "unequal primes": {"t": 786433, "q_bits": (60, 30, 51, 50, 47, 60), "p_bits": (60, 20, 55)},
}
few = settings(max_examples=4)


@pytest.fixture(scope="module", params=[(s, name) for s in SCHEMES for name in SETTINGS], ids=str)
def keys(request):
    scheme, name = request.param
    return toy_keys(scheme, **SETTINGS[name])


def encrypt_two(keys, seed):
    ctx, sk = keys
    a, b = (random_message(seed + i, ctx.params.t, ctx.params.n) for i in range(2))
    return a, b, ctx.encrypt_coefficients(a), sk.encrypt_coefficients(b)


def assert_same_bits(x, expected):
    assert (x.moduli, x.factor) == (expected.moduli, expected.factor)
    assert np.array_equal(x.residues(), expected.residues())


@few
@given(seeds)
def test_encryption(keys, seed):
    _, sk = keys
    a, b, x, y = encrypt_two(keys, seed)
    assert_matches(sk, x, a)
    assert_matches(sk, y, b)
    assert x.moduli == sk.params.q
    assert x.factor == y.factor == textbook(sk).encrypt(a).factor


@few
@given(seeds)
def test_linear_operations_are_exact(keys, seed):
    scheme = textbook(keys[1])
    a, b, x, y = encrypt_two(keys, seed)
    whole_x, whole_y, scalar = scheme.adopt(x), scheme.adopt(y), int(a[0])
    assert_same_bits(x + y, scheme.add(whole_x, whole_y))
    assert_same_bits(x - y, scheme.subtract(whole_x, whole_y))
    assert_same_bits(x + b, scheme.add_plain(whole_x, b))
    assert_same_bits(x + scalar, scheme.add_plain(whole_x, scalar))
    assert_same_bits(x * b, scheme.multiply_plain(whole_x, b))
    assert_same_bits(x * scalar, scheme.multiply_plain(whole_x, scalar))
    if scheme.t > 2:  # where -1 is not 1
        assert_same_bits(-x, scheme.negate(whole_x))


@few
@given(seeds)
def test_a_drop_is_an_exact_rounding(keys, seed):
    scheme = textbook(keys[1])
    _, _, x, y = encrypt_two(keys, seed)
    for z in (x, x.tensor(y)):
        lower = z.mod_switch()
        assert math.prod(lower.moduli) < math.prod(z.moduli)
        assert_same_bits(lower, scheme.mod_switch(scheme.adopt(z), to=lower.moduli))


@few
@given(seeds)
def test_the_tensor_product(keys, seed):
    _, sk = keys
    scheme = textbook(sk)
    _, _, x, y = encrypt_two(keys, seed)
    product, expected = x.tensor(y), scheme.multiply(scheme.adopt(x), scheme.adopt(y))
    assert_matches(sk, product, scheme.decrypt(expected))
    if sk.params.scheme == "bgv":
        assert_same_bits(product, expected)
    else:
        # Rounding one operand to the auxiliary modulus adds about as much as its own noise.
        assert sk.noise(product) < scheme.noise(expected) + 4


@few
@given(seeds)
def test_key_switching_moves_the_phase_by_no_more_than_its_bound(keys, seed):
    ctx, sk = keys
    scheme, m = textbook(sk), ctx.params.m
    _, _, x, y = encrypt_two(keys, seed)
    product = x.tensor(y)
    added = NoiseModel(ctx.params).automorphism(0.0)

    relinearized = product.relinearize()
    assert scheme.noise(scheme.subtract(scheme.adopt(relinearized), scheme.adopt(product))) < added
    assert np.array_equal((x * y).residues(), relinearized.residues())

    moved = x.automorphism(5)
    expected = scheme.automorphism(scheme.adopt(x), 5)
    assert_matches(sk, moved, poly.automorphism(scheme.decrypt(scheme.adopt(x)), 5, m))
    assert scheme.noise(scheme.subtract(scheme.adopt(moved), expected)) < added + 1


@few
@given(seeds)
def test_operands_at_different_levels(keys, seed):
    _, sk = keys
    a, b, x, y = encrypt_two(keys, seed)

    def times(u, v):
        return poly.multiply(u, v, sk.params.m)

    deep, whole = (x * y) * (x * y), times(times(a, b), times(a, b))
    assert_matches(sk, deep + x, poly.add(whole, a))
    assert_matches(sk, y - deep, poly.add(b, poly.scale(whole, -1)))
    assert_matches(sk, deep * x + x * y, poly.add(times(whole, a), times(a, b)))
    assert_matches(sk, deep * b + x.mod_switch(), poly.add(times(whole, b), a))
    assert_matches(sk, x**5, times(times(times(a, a), times(a, a)), a))


@pytest.mark.parametrize("t", [2, 65537, 2**60])
@pytest.mark.parametrize("packed", [False, True])
def test_bgv_keeps_one_factor_for_each_level(t, packed):
    ctx, _ = toy_keys("bgv", t, 5, packed_levels=packed)
    fresh = lowered = product = plain_product = ctx.encrypt_coefficients([1, 1])
    for level in ctx.params.details.levels[1:]:
        lowered = lowered.mod_switch()
        product = (product * product).mod_switch()
        plain_product = (plain_product * [1, 1]).mod_switch()
        assert lowered.moduli == product.moduli == plain_product.moduli
        assert packed or lowered.moduli == fresh.moduli[:level]
        assert lowered.factor == product.factor == plain_product.factor


def test_a_bgv_level_spans_several_primes_when_t_is_large():
    ctx, _ = toy_keys("bgv", 2**60, 5, packed_levels=False)
    x = ctx.encrypt_coefficients([3])
    assert len(x.moduli) - len(x.mod_switch().moduli) == 2
    assert max(ctx.params.q_bits) <= 50


def test_the_leveled_product_drops_primes_and_keeps_the_budget():
    results = {}
    for multiplication in ("leveled", "p-over-q"):
        ctx, sk = toy_keys("bfv", 65537, 8, multiplication=multiplication)
        x = ctx.encrypt_slots([3]) ** 256
        assert_matches(sk, x, [pow(3, 256, 65537)])
        assert x.factor == -math.prod(x.moduli) % 65537
        results[multiplication] = x
    leveled, whole = results.values()
    assert len(leveled.moduli) < len(whole.moduli) == len(whole.params.q)
    assert leveled.noise_budget > whole.noise_budget - 1


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("digits", range(1, 8))
def test_any_number_of_digits(scheme, digits):
    ctx, sk = toy_keys(scheme, 65537, q_bits=(45,) * 7, key_switching=cy.Hybrid(digits))
    assert ctx.params.key_switching == cy.Hybrid(digits)
    x = ctx.encrypt_slots([0, 2, 3])
    assert_matches(sk, (x**8).rotate(1), [2**8, 3**8])


@pytest.mark.parametrize("n", [128, 4096])
@pytest.mark.parametrize("bits", range(45, 49))
def test_factors_left_unreduced_by_the_transform_never_overflow(n, bits):
    options = {"n": n, "q_bits": (bits,) * 17, "key_switching": cy.Hybrid(17)}
    ctx, sk = toy_keys("bfv", 65537, multiplication="hps", **options)
    scheme, x = textbook(sk), ctx.encrypt_slots([2, 3]).mod_switch()
    whole = scheme.adopt(x)
    assert_same_bits(x.tensor(x), scheme.multiply(whole, whole))
    assert_matches(sk, cy.inner_product([x] * 5, [x] * 5), [20, 45])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_secure_ring(scheme):
    ctx, sk = cy.keygen(make_params(scheme, 65537, 4), rotations=[1], insecure_seed=0)
    assert ctx.params.n == 16384
    a = random_message(0, 65537, 16384)
    x = ctx.encrypt_slots(a)
    assert_matches(sk, (x * x * a + x).rotate(1), np.roll((a**3 + a).reshape(2, -1), -1, axis=1))
