"""rotate_many and linear_map, against NumPy and against separate rotations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome.reference import polynomial as poly
from cyclotome.testing import assert_matches
from support import METHODS, SCHEMES, make_params, random_message, seeds, toy_keys, transforms

T, N = 65537, 128
key_pairs = st.builds(
    lambda scheme, method, second: toy_keys(scheme, T, 3, key_switching=method, second_key=second),
    st.sampled_from(SCHEMES),
    st.sampled_from([None, *METHODS]),
    st.booleans(),
)
steps = st.lists(st.integers(-3, 3) | st.integers(-(2**70), 2**70), max_size=7)


def roll(a, step):
    return np.roll(a.reshape(2, -1), -(step % (a.size // 2)), axis=1).ravel()


def operand(ctx, seed, stage):
    """A fresh ciphertext, a product or one of three parts, with its slots."""
    a = random_message(seed, T, N)
    x = ctx.encrypt_slots(a)
    return [(x, a), (x * x, a * a), (x.tensor(x), a * a)][stage]


@given(key_pairs, steps, seeds, st.integers(0, 2))
def test_rotate_many_gives_the_bits_of_separate_rotations(keys, steps, seed, stage):
    ctx, sk = keys
    x, a = operand(ctx, seed, stage)
    for step, y in zip(steps, x.rotate_many(iter(steps)), strict=True):
        alone = x.rotate(step)
        assert np.array_equal(y.residues(), alone.residues())
        assert y.noise_bound == alone.noise_bound
        assert np.array_equal(sk.decrypt(y, signed=False), roll(a, step) % T)


@given(key_pairs, steps.filter(bool), seeds, st.integers(0, 2))
def test_a_linear_map_is_the_sum_of_its_terms(keys, steps, seed, stage):
    ctx, sk = keys
    x, a = operand(ctx, seed, stage)
    diagonals = {step % (N // 2): random_message(seed + i, T, N) for i, step in enumerate(steps)}
    y = x.linear_map({5**step: diagonal for step, diagonal in diagonals.items()})
    expected = sum(diagonal * roll(a, step) for step, diagonal in diagonals.items())
    assert_matches(sk, y, expected)
    assert_matches(sk, y + x * a, expected + a * a % T)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_linear_map_of_coefficients_takes_every_kind_of_plain_operand(scheme):
    ctx, sk = toy_keys(scheme, 1000, 2, n=16)
    a = list(range(16))
    x = ctx.encrypt_coefficients(a)
    terms = {3: ctx.encode_coefficients([0, 1]), -1: np.int8(-7), 1: [2, 0, 3], 33: 1001}
    plain = {3: [0, 1], 31: [-7], 1: [3, 0, 3]}
    expected = [0] * 16
    for k, b in plain.items():
        term = poly.multiply(poly.automorphism(a, k, 32), b + [0] * (16 - len(b)), 32)
        expected = poly.add(expected, term)
    assert_matches(sk, x.linear_map(terms), expected)
    assert_matches(sk, x.linear_map({1: 2, 33: 3}), poly.scale(a, 5))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_hoisting_shares_the_transforms_and_the_rounding(scheme):
    params = make_params(scheme, T, n=N, q_bits=[49] * 6, key_switching=cy.Hybrid(3), security=None)
    ctx, sk = cy.keygen(params, rotations=range(1, 10), insecure_seed=0)
    x, ones = ctx.encrypt_slots(range(N)), ctx.encode_slots(range(N))
    rows = len(params.q + params.p)

    terms = {5**step: ones for step in range(1, 10)}
    x.linear_map(terms)  # which encodes the plaintext
    assert transforms(ctx, lambda: x.rotate_many(range(1, 10))) == (3 + 2 * 9) * rows
    assert transforms(ctx, lambda: x.linear_map(terms)) == (3 + 2) * rows
    separate = sum(y * ones for y in x.rotate_many(range(1, 10)))
    assert x.linear_map(terms).noise_budget > separate.noise_budget
    assert np.array_equal(sk.decrypt(x.linear_map(terms)), sk.decrypt(separate))


def test_rotate_many_takes_an_axis_and_is_one_row_of_a_trace(ctx, sk):
    x = ctx.encrypt_slots(range(16))
    with cy.trace(sk) as log:
        same, swapped = x.rotate_many(np.array([2, 1]), axis=0)
        assert x.rotate_many([]) == []
        x.linear_map({5: 2})
    assert sk.decrypt(same).tolist() == list(range(16))
    assert sk.decrypt(swapped).tolist() == [*range(8, 16), *range(8)]
    assert [row["op"] for row in log] == ["rotate_many", "rotate_many", "linear_map"]
    assert log[0]["bound"] == swapped.noise_bound


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, _: x.rotate_many([1, 3]), cy.MissingKeyError, "rotation by 3"),
        (lambda x, _: x.rotate_many([1.5]), TypeError, "integer"),
        (lambda x, _: x.rotate_many(1), cy.ParameterError, "list of integers"),
        (lambda x, _: x.rotate_many(range(10**12)), cy.ParameterError, "too long"),
        (lambda x, _: x.linear_map({}), ValueError, "at least one"),
        (lambda x, _: x.linear_map([1]), TypeError, "k: plaintext"),
        (lambda x, _: x.linear_map({2: 1}), cy.ParameterError, "coprime"),
        (lambda x, _: x.linear_map({7: 1}), cy.MissingKeyError, r"X\^7"),
        (lambda x, _: x.linear_map({5: x}), TypeError, "plain operands"),
        (lambda x, _: x.linear_map({5: None}), TypeError, "plain operands"),
        (lambda x, _: x.linear_map({5: [0.5]}), cy.EncodingError, "0.5"),
        (lambda x, c: x.linear_map({5: c.encode_coefficients([1])}), TypeError, "combined"),
        (lambda _, c: c.encrypt_coefficients([1]).rotate_many([1]), TypeError, "Only slots"),
    ],
)
def test_bad_input_is_named(make_keys, call, error, message):
    ctx, _ = make_keys(rotations=[1])
    with pytest.raises(error, match=message):
        call(ctx.encrypt_slots([1]), ctx)


def test_the_guard_stops_linear_maps(make_keys):
    ctx, sk = make_keys(1)
    a, diagonal = np.arange(16), random_message(0, T, 16)
    x = ctx.encrypt_slots(a)

    def run_on(x, a):
        while True:
            x, a = x.linear_map({5: diagonal}), diagonal * roll(a, 1) % T
            assert_matches(sk, x, a)

    with pytest.raises(cy.NoiseBudgetError, match="linear map"):
        run_on(x, a)
