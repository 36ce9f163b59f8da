"""`Ciphertext` under CKKS, against NumPy."""

import math
import operator

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import aes
from support import assert_close, real_keys, toy_keys

SLOTS = 32
RANDOM = np.random.default_rng(0)
A, B, W = RANDOM.uniform(-1, 1, (3, SLOTS))
Z = A + 1j * B


@pytest.fixture
def keys():
    return real_keys(3)


def levels_left(x):
    for count in range(99):
        try:
            x = x * np.ones(SLOTS)
        except cy.NoiseBudgetError:
            return count
    raise AssertionError


# Each works on ciphertexts and on arrays, and takes so many levels.
ARITHMETIC = {
    "sum": (lambda x, y: x + y - 0.25 + W, 0),
    "reflected": (lambda x, y: W - x + (3 - y), 0),
    "negative": (lambda x, y: -x, 0),
    "ints": (lambda x, y: 3 * x - y * np.int8(2), 0),
    "whole floats": (lambda x, y: 3 * x - y * 2.0, 1),
    "times i": (lambda x, y: x * 1j, 0),
    "complex sum": (lambda x, y: x + (0.5 - 2j) - Z, 0),
    "complex type": (lambda x, y: x * (2 + 0j) + (y + 0j), 1),
    "product": (lambda x, y: x * y, 1),
    "vector": (lambda x, y: W * x, 1),
    "complex vector": (lambda x, y: x * Z, 1),
    "fraction": (lambda x, y: np.float32(0.5) * x + y * (0.1 + 0.2j), 1),
    "quotient": (lambda x, y: x / 3 + y / (2 + W), 1),
    "mixed levels": (lambda x, y: x**3 + 0.5 * x + y, 2),
    "power": (lambda x, y: x**8, 3),
    "power 0": (lambda x, y: x**0 + y, 0),
    "trivial": (lambda x, y: (x - x) * x + 0 * x + 0.75, 1),
    "cy.product": (lambda x, y: cy.product([x, y, x, y]), 2),
    "cy.inner_product": (lambda x, y: cy.inner_product([x, y, 0.5, W], [y, y, x, y]), 1),
    "cy.polyval": (lambda x, y: cy.polyval([0.5, -0.25, 0, 0.125], x), 2),
    "complex polyval": (lambda x, y: cy.polyval([1j, 0.5, 2 - 0.5j], x), 2),
}


@pytest.mark.parametrize("values", [A, Z], ids=["real", "complex"])
@pytest.mark.parametrize(("function", "levels"), ARITHMETIC.values(), ids=ARITHMETIC)
def test_arithmetic(ctx, sk, function, levels, values):
    result = function(ctx.encrypt_slots(values), sk.encrypt_slots(B))
    assert_close(sk, result, expected := function(values, B))
    assert result.dtype == sk.decrypt(result).dtype == expected.dtype
    assert levels_left(result) == 3 - levels


def test_short_values_and_operands_are_padded_with_zeros(ctx, sk):
    x = ctx.encrypt_slots([1, 2, 3], range=(0, 3))
    assert_close(sk, x * [2, 2] + [0.5] + 1, np.pad([2.5, 4], (0, SLOTS - 2)) + 1)
    assert_close(sk, x / [4] + ctx.encrypt_slots([]), np.pad([0.25], (0, SLOTS - 1)))


def test_a_plaintext_serves_every_level_and_keeps_its_values(ctx, sk):
    values = W.copy()
    w = ctx.encode_slots(values)
    values[:] = 0
    assert_close(sk, (ctx.encrypt_slots(A) * w + w) * w - w, (A * W + W) * W - W)


def test_rotations_and_conjugation(ctx, sk):
    z = ctx.encrypt_slots(Z)
    steps = [0, 1, -3, SLOTS // 2, SLOTS + 5]
    for step, image in zip(steps, z.rotate_many(steps), strict=True):
        assert_close(sk, image, np.roll(Z, -step))
    assert_close(sk, z.rotate(7, axis=0), np.roll(Z, -7))
    assert_close(sk, z.conjugate(), Z.conj())
    assert_close(sk, z.automorphism(-5), np.roll(Z, -1).conj())
    assert_close(sk, z.sum_slots(), np.full(SLOTS, Z.sum()))
    image = z.linear_map({1: W, 5: 0.5j, 25: ctx.encode_slots(Z), -1: 2})
    assert_close(sk, image, W * Z + 0.5j * np.roll(Z, -1) + Z * np.roll(Z, -2) + 2 * Z.conj())
    assert_close(sk, z.linear_map({1: W}), W * Z)
    assert levels_left(image) == 2


def test_listed_keys_are_the_only_ones():
    ctx, sk = cy.keygen(real_keys(3)[0].params, rotations=[2])
    z = ctx.encrypt_slots(Z)
    assert_close(sk, z.rotate(2), np.roll(Z, -2))
    assert_close(sk, ctx.encrypt_slots(A).conjugate(), A)
    with pytest.raises(cy.MissingKeyError, match=r"rotations=\[4\]"):
        z.rotate(4)
    with pytest.raises(cy.MissingKeyError, match=r"conjugation.*automorphisms=\[-1\]"):
        z.conjugate()
    ctx, sk = cy.keygen(ctx.params, rotations=[], automorphisms=[-1])
    assert_close(sk, ctx.encrypt_slots(Z).conjugate(), Z.conj())


def test_three_parts_take_every_operation(ctx, sk):
    x, y = ctx.encrypt_slots(A), ctx.encrypt_slots(B)
    raw = x.tensor(y)
    assert raw.residues().shape == (3, len(x.moduli), 2 * SLOTS)
    assert raw.relinearize().moduli == raw.rotate(1).moduli == (x * y).moduli
    assert (raw + y.tensor(y)).moduli == x.moduli
    for function in (lambda p, x: 2 * p - x + 0.5, operator.mul, lambda p, x: p * W + p / 3):
        assert_close(sk, function(raw, x), function(A * B, A))
    for same in (raw, raw.relinearize(), raw.mod_switch(), raw.compact(), raw.rerandomize()):
        assert_close(sk, same, A * B)
    assert_close(sk, raw.rotate(1), np.roll(A * B, -1))
    assert_close(sk, raw.linear_map({5: W}), W * np.roll(A * B, -1))


def test_mod_switch_spends_a_level(ctx, sk):
    x = ctx.encrypt_slots(A)
    for left in (2, 1, 0):
        assert_close(sk, x := x.mod_switch(), A)
        assert levels_left(x) == left
    with pytest.raises(cy.NoiseBudgetError):
        x.mod_switch()


def test_the_noise_budget_is_the_tolerance_over_the_error_bound(ctx, sk):
    x = ctx.encrypt_slots(A) ** 2
    assert x.noise_bound == pytest.approx(math.log2(x.error_bound))
    assert x.noise_budget == pytest.approx(math.log2(1e-6 / x.error_bound))
    with pytest.raises(cy.NoiseBudgetError):
        x * 2 ** math.ceil(x.noise_budget + 2)
    assert_close(sk, x, A**2)


def test_bounds_depend_on_the_range_and_not_on_the_values(ctx):
    def bound(values, **options):
        return (ctx.encrypt_slots(values, **options) ** 2).error_bound

    assert bound(A) == bound([]) == bound([1, -1], range=(-1, 1)) < bound(A, range=(-1, 50))
    assert bound(Z) == bound([0j]) > bound(A)


def test_exact_ciphertexts_have_a_dtype_and_no_error():
    ctx, sk = toy_keys("bfv", 257, 1, n=16)
    for x in (ctx.encrypt_slots([1]), ctx.encrypt_coefficients([1]), ctx.encrypt([1])):
        assert (x.dtype, x.error_bound) == (sk.decrypt(x).dtype, 0)


def test_the_secret_key_measures_the_error(ctx, sk):
    x, z = (ctx.encrypt_slots(values) ** 2 for values in (A, Z))
    assert sk.noise(x) == pytest.approx(sk.noise(x, A**2), abs=3)
    assert max(sk.noise(x), sk.noise(x, A[:3] ** 2)) < x.noise_bound
    assert sk.noise(z, Z**2 + 0.125j) == pytest.approx(-3)
    assert sk.noise(x - x + 1, 1.25) == pytest.approx(-2)
    assert sk.noise_budget(z, Z**2) == math.log2(1e-6) - sk.noise(z, Z**2) > z.noise_budget
    assert sk.noise(x - x) == -math.inf
    with pytest.raises(TypeError, match="expected="):
        sk.noise(z)
    ctx, sk = toy_keys("bfv", 257, 1, n=16)
    with pytest.raises(TypeError, match="for CKKS"):
        sk.noise(ctx.encrypt_slots([1]), [1])


def test_the_secret_key_measures_an_array(ctx, sk):
    values = RANDOM.uniform(-1, 1, (5, 9))
    x = ctx.encrypt(values).T
    assert max(sk.noise(x), sk.noise(x, values.T)) < x.noise_bound
    assert sk.noise(x, values.T + np.eye(9, 5) / 4) == pytest.approx(-2)
    with pytest.raises(cy.EncodingError, match="shape"):
        sk.noise(x, values)


@pytest.mark.parametrize(
    ("values", "ends", "message"),
    [
        ([0, 1.5], None, r"1\.5 at position 1 is outside the range \(-1\.0, 1\.0\).*range="),
        ([1, 0.5], (1, 2), "0.5 at position 1 is outside"),
        ([0, 1 - 2j], None, "at position 1 has a part outside"),
        ([0, math.nan], None, "nan at position 1"),
        ([complex(0, math.inf)], None, "infinity"),
        (["1"], None, "not a number"),
        ([0] * (SLOTS + 1), None, "one ciphertext holds 32"),
        (np.zeros((2, 3)), None, "no clear order"),
    ],
)
def test_a_bad_value_is_named(ctx, values, ends, message):
    with pytest.raises(cy.EncodingError, match=message):
        ctx.encrypt_slots(values, ends)


def test_a_range_holds_its_ends_in_a_shorter_float(ctx, sk):
    x = ctx.encrypt_slots(np.float32([0.1]), range=(0, 0.1))
    assert_close(sk, x, np.pad([float(np.float32(0.1))], (0, SLOTS - 1)))


@pytest.mark.parametrize("operand", [math.nan, [1, math.inf], complex(1, math.nan)])
def test_an_operand_must_be_finite(ctx, operand):
    x = ctx.encrypt_slots(A)
    for operation in (operator.add, operator.mul, operator.truediv):
        with pytest.raises(cy.EncodingError, match="not a finite number"):
            operation(x, operand)


@pytest.mark.parametrize("size", [1e30, 1.7e308])
def test_a_huge_operand_or_range_is_refused(ctx, size):
    x = ctx.encrypt_slots(A)
    for operand in (size, [size], [complex(size, size)]):
        for operation in (operator.add, operator.mul):
            with pytest.raises(cy.Error):
                operation(x, operand)
    with pytest.raises(cy.Error):
        ctx.encrypt_slots(Z, range=(-size, size))


def test_a_division_by_zero_is_named(ctx):
    with pytest.raises(cy.EncodingError, match="position 1 is a division by zero"):
        ctx.encrypt_slots(A) / [1, 0]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda ctx, x: ctx.encrypt_coefficients([1]), "slots alone"),
        (lambda ctx, x: ctx.encode_coefficients([1]), "slots alone"),
        (lambda ctx, x: x.frobenius(), "no frobenius"),
        (lambda ctx, x: x.slot_map([[1]]), "no slot_map"),
        (lambda ctx, x: x.factor, "no factor"),
        (lambda ctx, x: x / x, "no division by a Ciphertext"),
        (lambda ctx, x: 1 / x, "no division"),
        (lambda ctx, x: x**0.5, "one plain integer"),
        (lambda ctx, x: x + "1", "unsupported operand"),
    ],
)
def test_what_ckks_lacks_is_a_type_error(ctx, use, message):
    with pytest.raises(TypeError, match=message):
        use(ctx, ctx.encrypt_slots(A))


def test_what_the_exact_schemes_lack_is_a_type_error():
    ctx, _ = toy_keys("bfv", 257, 1, n=16)
    x = ctx.encrypt_slots([1])
    for use in (x.conjugate, lambda: x / 2, lambda: ctx.encrypt_slots([1], range=(0, 1))):
        with pytest.raises(TypeError, match="BFV ciphertext"):
            use()


@pytest.mark.parametrize(
    "make_other",
    [
        lambda params: cy.keygen(params, rotations=[]),
        lambda params: cy.keygen(params.replace(tolerance=1.01e-6), rotations=[], insecure_seed=0),
        lambda params: real_keys(3, n=32),
        lambda params: toy_keys("bgv", 257, 1, n=64),
    ],
    ids=["key pair", "tolerance", "ring", "scheme"],
)
def test_key_pairs_do_not_mix(keys, make_other):
    other = make_other(keys[0].params)
    for (ctx, sk), (stranger, _) in [(keys, other), (other, keys)]:
        x, y = ctx.encrypt_slots([1]), stranger.encrypt_slots([1])
        for use in (x.__add__, x.__mul__, x.tensor, sk.decrypt, sk.noise):
            with pytest.raises(cy.KeyMismatchError):
                use(y)
        with pytest.raises(cy.KeyMismatchError):
            cy.inner_product([x, x], [x, y])
        if ctx.params.scheme != stranger.params.scheme or ctx.params.n != stranger.params.n:
            with pytest.raises(cy.KeyMismatchError):
                x * stranger.encode_slots([1])


def test_aes_refuses_these_keys(ctx):
    with pytest.raises(cy.KeyMismatchError, match=r"circuit\.keygen"):
        aes.Circuit(m=255, security=None).encrypt_key(ctx, bytes(16))


def test_a_seed_repeats_keys_and_encryptions(ctx):
    a, b = (cy.keygen(ctx.params, [], insecure_seed=5)[0].encrypt_slots(A) for _ in range(2))
    assert np.array_equal(a.residues(), b.residues())


def test_a_trace_has_the_error_its_bound_and_the_tolerance(ctx, sk):
    with cy.trace(sk) as log:
        x = ctx.encrypt_slots(A)
        y = (x * x * 0.5 + W) / 3
        (y * 1j).conjugate()
    ops = "encrypt multiply multiply_scalar add_plain divide multiply_scalar conjugate"
    assert [row["op"] for row in log] == ops.split()
    assert all(row["noise"] < row["bound"] < row["limit"] == math.log2(1e-6) for row in log[:5])
    assert (log[4]["bound"], log[4]["noise"]) == (y.noise_bound, sk.noise(y))
    assert math.isnan(log[-1]["noise"])


def test_the_reprs_say_what_the_slots_hold(ctx, sk):
    z = ctx.encrypt_slots(Z)
    assert repr(z).startswith("<Ciphertext complex slots parts=2 ")
    assert f"error_bound={z.error_bound:.2g}" in repr(z)
    for each in (z, ctx, sk, ctx.encode_slots(A)):
        assert "tolerance=1e-06 n=64" in repr(each)
