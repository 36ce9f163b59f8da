"""Faults that users of homomorphic libraries commonly meet, each with its right answer."""

import copy
import math
import operator
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyclotome as cy

T = 65537


@pytest.fixture(params=["encrypt", "encrypt_slots"])
def encrypt(request, ctx):
    return getattr(ctx, request.param)


def first(sk, x):
    return sk.decrypt(x).flat[0]


@pytest.mark.parametrize("spare_bits", [0, 20])
@pytest.mark.parametrize("exponent", [3, 4, 9])
def test_a_power_beyond_the_depth_is_right_or_refused(make_keys, exponent, spare_bits):
    ctx, sk = make_keys(1, n=None, security=128, spare_bits=spare_bits, rotations=[])
    x = ctx.encrypt([2], modular=True)
    try:
        power = x**exponent
    except cy.NoiseBudgetError:
        assert first(sk, x * x) == 4
    else:
        assert first(sk, power) == 2**exponent


def test_three_parts_add_to_two(ctx, sk):
    product = ctx.encrypt_slots([100]).tensor(ctx.encrypt_slots([200]))
    fresh = ctx.encrypt_slots([333])
    results = [product + fresh, fresh + product, product - fresh, fresh - product]
    assert [first(sk, x) for x in results] == [20333, 20333, 19667, -19667]


def test_three_parts_rotate(ctx, sk):
    values = np.arange(16).reshape(2, 8)
    x = ctx.encrypt_slots(values)
    assert np.array_equal(sk.decrypt(x.tensor(x).rotate(3)), np.roll(values**2, -3, 1).ravel())


def test_a_sum_covers_both_rows(make_keys):
    ctx, sk = make_keys(1, n=8192, security=128)
    assert sk.decrypt(ctx.encrypt(range(1, 8193), modular=True).sum()) == 3584
    assert set(sk.decrypt(ctx.encrypt_slots(range(1, 8193)).sum_slots())) == {3584}


def test_augmented_assignment_leaves_other_names_alone(encrypt, sk):
    x = old = encrypt([10])
    x -= 3
    assert (first(sk, x), first(sk, old)) == (7, 10)


@pytest.mark.parametrize("plain", [False, True])
def test_operands_at_different_levels(encrypt, sk, plain):
    deep, fresh = encrypt([3]) * encrypt([5]), encrypt([7])
    budgets = deep.noise_budget, fresh.noise_budget
    seven = 7 if plain else fresh
    results = [deep + seven, seven + deep, deep - seven, seven - deep]
    assert [first(sk, x) for x in results] == [22, 22, 8, -8]
    assert (deep.noise_budget, fresh.noise_budget) == budgets


def test_an_exact_zero_is_an_ordinary_ciphertext(encrypt, sk):
    x = encrypt([9])
    for zero in (x - x, x * 0, x * [0], x * T if isinstance(x, cy.Ciphertext) else 0 * x):
        assert first(sk, zero) == 0
        assert first(sk, zero + encrypt([5])) == 5
        assert first(sk, zero * x) == 0


def test_decrypted_arrays_share_nothing(encrypt, sk):
    x = encrypt([1, 2])
    kept = sk.decrypt(x)
    sk.decrypt(encrypt([3, 4]))
    sk.decrypt(x)[:] = 0
    assert kept[:2].tolist() == [1, 2]


@pytest.mark.parametrize("step", [0, 64, -(2**31), -(2**31) + 1])
def test_extreme_rotations(make_keys, step):
    ctx, sk = make_keys(n=128)
    values = np.arange(128).reshape(2, 64)
    rotated = ctx.encrypt_slots(values).rotate(step)
    assert np.array_equal(sk.decrypt(rotated), np.roll(values, -step, 1).ravel())


def test_only_a_real_rotation_needs_a_key(make_keys):
    ctx, sk = make_keys(rotations=[])
    x = ctx.encrypt_slots([4, 5])
    assert first(sk, x.rotate(0)) == 4
    with pytest.raises(cy.MissingKeyError, match="rotation by 5"):
        x.rotate(5)


def test_bits_come_back_as_bits(make_keys):
    ctx, sk = make_keys(t=2)
    bits = [1, 0, 1, 1] * 4
    x = ctx.encrypt_coefficients(bits)
    assert sk.decrypt(x).tolist() == sk.decrypt(-x, signed=False).tolist() == bits


@pytest.mark.parametrize("t", [2, 1000, T, 2**31 - 1, 2**60])
@pytest.mark.parametrize("depth", [0, 1, 4, 9])
def test_the_whole_modulus_is_within_the_security_table(make_params, t, depth):
    # The Homomorphic Encryption Standard's limits at 128 bits, and twice its last for n = 65536.
    limits = {1024: 27, 2048: 54, 4096: 109, 8192: 218, 16384: 438, 32768: 881, 65536: 1762}
    params = make_params(depth, t=t, n=None, security=128)
    assert math.prod(params.q + params.p) < 2 ** limits[params.n]


@pytest.mark.parametrize("n", [16, 1024])
def test_a_long_polynomial(make_keys, n):
    ctx, sk = make_keys(7, n=n, additions=64, rotations=[])
    assert first(sk, cy.polyval([1] * 49, ctx.encrypt([2], modular=True))) == -3


@pytest.mark.parametrize(
    ("scheme", "n", "depth"), [("bfv", 1024, 0), ("bgv", 1024, 0), ("bfv", 2048, 1)]
)
def test_rings_with_no_room_for_a_special_prime(scheme, n, depth):
    params = getattr(cy.Params, scheme)(2, depth, n=n, spare_bits=0)
    assert (params.p, type(params.key_switching)) == ((), cy.BV)
    ctx, sk = cy.keygen(params)
    bits = np.random.default_rng(0).integers(2, size=n)
    x = ctx.encrypt_coefficients(bits)
    assert np.array_equal(sk.decrypt(x.automorphism(683).automorphism(pow(683, -1, 2 * n))), bits)
    if depth:  # squaring modulo 2 is X -> X^2
        assert np.array_equal(sk.decrypt(x * x)[::2], bits[: n // 2] ^ bits[n // 2 :])


def test_a_plaintext_product_at_the_edge_is_always_right_or_always_refused(make_keys):
    t, n = 1032193, 2048
    rng = np.random.default_rng(0)
    factor = rng.integers(t, size=n)
    verdicts = []
    for bits, security in [(48, 128), (53, 128), (56, None), (60, None)]:
        ctx, sk = make_keys(None, t=t, n=n, q_bits=[bits], security=security, rotations=[])
        outcomes = set()
        for _ in range(100):
            values = rng.integers(t, size=n)
            try:
                product = ctx.encrypt(values, modular=True) * factor
            except cy.NoiseBudgetError:
                outcomes.add("refused")
            else:
                assert np.array_equal(sk.decrypt(product, signed=False), values * factor % t)
                outcomes.add("right")
        verdicts.append(outcomes)
    assert all(len(outcomes) == 1 for outcomes in verdicts)
    assert (verdicts[0], verdicts[-1]) == ({"refused"}, {"right"})


@pytest.mark.parametrize("method", ["encrypt", "encrypt_slots", "encrypt_coefficients"])
def test_key_pairs_do_not_mix(make_keys, method):
    (ctx, sk), (other, _) = make_keys(seed=1), make_keys(seed=2)
    assert ctx.params == other.params
    ours, theirs = getattr(ctx, method)([1]), getattr(other, method)([1])
    for use in (sk.decrypt, sk.noise, sk.noise_budget):
        with pytest.raises(cy.KeyMismatchError):
            use(theirs)
    for operation in (operator.add, operator.sub, operator.mul):
        with pytest.raises(cy.KeyMismatchError):
            operation(ours, theirs)


def test_a_modulus_without_slots_shows_the_ways_out(make_keys):
    ctx, sk = make_keys(1, t=1000)
    with pytest.raises(cy.EncodingError, match=r"t ≡ 1 mod 2n.*encrypt_coefficients") as caught:
        ctx.encrypt([1, 2])
    assert first(sk, ctx.encrypt_coefficients([7])) == 7
    ctx, sk = make_keys(1, t=int(re.search(r"such as t=(\d+)", str(caught.value))[1]))
    assert first(sk, ctx.encrypt([7])) == 7


@pytest.mark.parametrize(
    "wrong", [{"t": 0}, {"t": 1}, {"n": 8193}, {"depth": -1}, {"depth": 10**6}]
)
def test_impossible_parameters(scheme, wrong):
    with pytest.raises(cy.ParameterError):
        getattr(cy.Params, scheme)(**{"t": T, "depth": 1} | wrong)


@pytest.mark.parametrize("value", [2.5, math.nan, 70000])
def test_no_value_is_coerced(encrypt, value):
    with pytest.raises(cy.EncodingError, match=f"{value} at position 0"):
        encrypt([value])


@pytest.mark.parametrize("plain", [np.int8(3), np.uint64(3), np.array(3), np.array([3, 3])])
def test_numpy_on_the_left(encrypt, sk, plain):
    x = encrypt([10, 10])
    results = [plain + x, plain - x, plain * x]
    assert {type(y) for y in results} == {type(x)}
    assert [sk.decrypt(y)[:2].tolist() for y in results] == [[13, 13], [-7, -7], [30, 30]]


def test_printing_and_copying(encrypt, sk):
    x = encrypt([31337])
    assert "31337" not in f"{x} {x!r}"
    assert first(sk, copy.deepcopy(x)) == first(sk, copy.copy(x)) == 31337
    assert len(repr(sk)) < 100


def test_contexts_do_not_disturb_each_other(make_keys):
    pairs = [make_keys(), make_keys(t=257, n=128), make_keys(t=12289, n=256)]

    def work(k):
        ctx, sk = pairs[k % 3]
        return sk.decrypt((ctx.encrypt([k, 1], modular=True) ** 2).sum())

    expected = [k * k + 1 for k in range(12)]
    assert list(map(work, range(12))) == expected
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(12))) == expected
