"""BFV's four products and two encodings, beside the textbook scheme."""

import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome.reference import polynomial as poly
from cyclotome.testing import assert_matches
from support import PRODUCTS, random_message, textbook, toy_keys

MODULI = {
    "one prime": (2, (58,)),
    "small primes": (3, (14, 15, 16, 17, 18)),
    "fast primes": (65537, (50, 49, 47, 50, 50)),
    "unequal primes": (2**60, (60, 25, 51, 60, 40, 60)),
}


@pytest.fixture(params=MODULI)
def setting(request):
    t, q_bits = MODULI[request.param]
    return {"t": t, "q_bits": q_bits}


def operands(ctx, count=2):
    plain = [random_message(seed, ctx.params.t, ctx.params.n) for seed in range(count)]
    return plain, [ctx.encrypt_coefficients(a) for a in plain]


@pytest.mark.parametrize("square", [False, True])
def test_the_hps_product_is_the_textbook_product_bit_for_bit(setting, square):
    ctx, sk = toy_keys("bfv", multiplication="hps", **setting)
    scheme = textbook(sk)
    _, (x, y) = operands(ctx)
    y = x if square else y
    expected = scheme.multiply(scheme.adopt(x), scheme.adopt(y))
    assert np.array_equal(x.tensor(y).residues(), expected.residues())


def test_the_behz_product_falls_short_of_the_textbook_by_at_most_the_number_of_primes(setting):
    ctx, sk = toy_keys("bfv", multiplication="behz", **setting)
    scheme = textbook(sk)
    _, (x, y) = operands(ctx)
    expected = scheme.multiply(scheme.adopt(x), scheme.adopt(y))
    shortfall = np.array(scheme.subtract(expected, scheme.adopt(x.tensor(y))).parts)
    assert 0 <= shortfall.min() < shortfall.max() <= len(x.moduli)
    assert shortfall.mean() == pytest.approx(len(x.moduli) / 2, abs=0.2)


def test_without_the_montgomery_reduction_the_noise_grows_faster():
    noise = {}
    for montgomery in (True, False):
        options = {"multiplication": "behz", "_montgomery": montgomery, "n": 1024}
        ctx, sk = toy_keys("bfv", 65537, q_bits=(45,) * 8, **options)
        x = ctx.encrypt_slots([2]) ** 16
        assert_matches(sk, x, [65536])
        noise[montgomery] = sk.noise(x)
    assert noise[False] > noise[True] + 8


@pytest.mark.parametrize("multiplication", ["hps", "behz"])
@pytest.mark.parametrize("t", [2, 3, 65537, 2**40 - 213, 2**60])
def test_decryption_is_right_up_to_the_limit(multiplication, t):
    _, sk = toy_keys("bfv", t, q_bits=(60, 30, 45), multiplication=multiplication, guard=False)
    scheme = textbook(sk)
    x = sk.encrypt_coefficients(random_message(0, t, 128))
    # Doubling soon wraps the noise around Q, which leaves it anywhere up to the limit.
    min_budget = math.inf
    for _ in range(140):
        x = x + x
        min_budget = min(min_budget, sk.noise_budget(x))
        assert np.array_equal(sk.decrypt(x), scheme.decrypt(scheme.adopt(x)))
    assert min_budget < 0.5


@pytest.mark.parametrize("encoding", ["rounded", "floor"])
def test_a_message_is_encoded_as_the_encoding_says(setting, encoding):
    ctx, _ = toy_keys("bfv", encoding=encoding, **setting)
    t, q = ctx.params.t, math.prod(ctx.params.q)
    (a, _), (x, _) = operands(ctx)
    for plain, padded in ((a, a.tolist()), (int(a[0]), [int(a[0])] + [0] * 127)):
        rounded = [(2 * q * m + t) // (2 * t) for m in padded]
        expected = [q // t * m for m in padded] if encoding == "floor" else rounded
        body = poly.from_residues((x - x + plain).residues()[0], x.moduli)
        errors = poly.centre([u - v for u, v in zip(body, expected, strict=True)], q)
        ties = [encoding == "rounded" and 2 * (q * m % t) == t for m in padded]
        assert all(
            error == 0 or (tie and abs(error) == 1) for error, tie in zip(errors, ties, strict=True)
        )


def test_the_floor_encoding_costs_the_bits_of_q_mod_t():
    t = cy.batching_prime(40)
    for encoding in ("rounded", "floor"):
        ctx, sk = toy_keys("bfv", t, q_bits=(50, 50, 50), encoding=encoding)
        (a, _), (x, _) = operands(ctx)
        assert_matches(sk, x, a)
        remainder = math.prod(x.moduli) % t
        expected = math.log2(remainder / 2) if encoding == "floor" else 3
        assert sk.noise(x) == pytest.approx(expected, abs=1)


def test_a_floor_encryption_is_not_rescaled():
    keys = [toy_keys("bfv", 2, 1, n=1024, encoding=name) for name in ("rounded", "floor")]
    rounded, floor = (sk.noise(ctx.encrypt_coefficients([1])) for ctx, sk in keys)
    assert floor > rounded + 3


@pytest.mark.parametrize("multiplication", PRODUCTS)
@pytest.mark.parametrize("encoding", ["rounded", "floor"])
def test_every_variant_with_unequal_primes_and_levels(multiplication, encoding):
    q_bits = (60, 25, 51, 60, 40, 33, 60)
    ctx, sk = toy_keys(
        "bfv", 786433, q_bits=q_bits, multiplication=multiplication, encoding=encoding
    )
    a, b = (random_message(seed, 786433, 128).astype(object) for seed in range(2))
    x, y = ctx.encrypt_slots(a), sk.encrypt_slots(b)
    assert_matches(sk, (x * y.mod_switch() + b) ** 4 * x - 7, (a * b + b) ** 4 * a - 7)


@pytest.mark.parametrize("multiplication", PRODUCTS)
def test_a_chain_of_over_a_hundred_primes(multiplication):
    ctx, sk = toy_keys("bfv", 65537, 190, multiplication=multiplication, additions=0)
    assert len(ctx.params.q) > 100
    x = ctx.encrypt_slots([3])
    for _ in range(190):
        x = x * x + 1
    expected = [3, 0]
    for _ in range(190):
        expected = [(value * value + 1) % 65537 for value in expected]
    assert_matches(sk, x, expected + expected[1:] * 126)


@pytest.mark.parametrize("multiplication", PRODUCTS)
@pytest.mark.parametrize("count", [2, 3, 40])
def test_lazy_scaling_matches_the_sum_of_textbook_products(setting, multiplication, count):
    ctx, sk = toy_keys("bfv", multiplication=multiplication, **setting)
    scheme = textbook(sk)
    _, xs = operands(ctx, count)
    ys = xs[1:] + xs[:1]
    expected = scheme.encrypt(0)
    for x, y in zip(xs, ys, strict=True):
        expected = scheme.add(expected, scheme.multiply(scheme.adopt(x), scheme.adopt(y)))
    result = cy.inner_product(xs, ys)
    assert_matches(sk, result, scheme.decrypt(expected))
    assert sk.noise(result) < scheme.noise(expected) + 4
