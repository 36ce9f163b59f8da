"""assert_matches passes on right results, and fails on each kind of wrong one."""

import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome.testing import assert_matches

pytest.importorskip("cyclotome._ntl")

T = 65537
N = 1024
VALUES = [1, -2, 3]


@pytest.fixture(scope="module", params=["bfv", "bgv"])
def keys(request):
    params = getattr(cy.Params, request.param)(t=T, depth=1, n=N, security=None)
    return cy.keygen(params, rotations=[], insecure_seed=1)


@pytest.fixture
def ctx(keys):
    return keys[0]


@pytest.fixture
def sk(keys):
    return keys[1]


@pytest.fixture(params=["encrypt", "encrypt_slots", "encrypt_coefficients"])
def x(request, ctx):
    return getattr(ctx, request.param)(VALUES)


def test_right_values_pass(sk, x):
    assert_matches(sk, x, VALUES)
    assert_matches(sk, x, np.array(VALUES, dtype=float))
    assert_matches(sk, x, [1 + T * 2**80, T - 2, 3 - T])
    assert_matches(sk, x - x, [0, 0, 0])


def test_products_pass(ctx, sk):
    x = ctx.encrypt_slots(VALUES)
    assert_matches(sk, x * x, [1, 4, 9])
    assert_matches(sk, x.tensor(x), [1, 4, 9])


def test_slots_may_come_in_rows(ctx, sk):
    values = np.arange(N)
    assert_matches(sk, ctx.encrypt_slots(values), values.reshape(2, -1))
    with pytest.raises(AssertionError, match="shape"):
        assert_matches(sk, ctx.encrypt_coefficients(values), values.reshape(2, -1))


@pytest.mark.parametrize("shape", [(), (2, 3), (3, N - 1)])
def test_every_element_of_an_array_counts_and_no_padding(ctx, sk, shape):
    values = np.arange(math.prod(shape)).reshape(shape)
    x = ctx.encrypt(values) + 1
    expected = np.array(values + 1)
    assert_matches(sk, x, expected)
    expected.flat[-1] += 1
    with pytest.raises(AssertionError, match=f"1 of {values.size} values differ"):
        assert_matches(sk, x, expected)


def test_wrong_value(sk, x):
    with pytest.raises(AssertionError, match=r"first at \[1\]: decrypted -2, expected 2"):
        assert_matches(sk, x, [1, 2, 4])


def test_short_expected_means_zeros(ctx, sk):
    with pytest.raises(AssertionError, match=r"first at \[2\]: decrypted 3, expected 0"):
        assert_matches(sk, ctx.encrypt_slots(VALUES), VALUES[:2])


@pytest.mark.parametrize("value", [3.5, math.nan, math.inf, "3", None])
def test_expected_is_never_truncated(sk, x, value):
    with pytest.raises(AssertionError, match=r"at \[2\] is not an integer"):
        assert_matches(sk, x, [1, -2, value])


@pytest.mark.parametrize("expected", [1, [VALUES], VALUES + [0] * N])
def test_wrong_shape(sk, x, expected):
    with pytest.raises(AssertionError, match="shape"):
        assert_matches(sk, x, expected)


@pytest.mark.parametrize("fault", [lambda a: a + 1, lambda a: a % T, lambda a: a[np.newaxis]])
def test_wrong_decryption_by_the_engine(sk, x, monkeypatch, fault):
    wrong = fault(sk.decrypt(x))
    monkeypatch.setattr(cy.SecretKey, "decrypt", lambda self, x: wrong)
    with pytest.raises(AssertionError, match=r"sk\.decrypt gives"):
        assert_matches(sk, x, VALUES)


@pytest.mark.parametrize("offset", [1e-5, -1e-5, math.nan])
def test_wrong_measured_noise(sk, x, monkeypatch, offset):
    wrong = sk.noise(x) + offset
    monkeypatch.setattr(cy.SecretKey, "noise", lambda self, x: wrong)
    with pytest.raises(AssertionError, match=r"sk\.noise gives"):
        assert_matches(sk, x, VALUES)


@pytest.mark.parametrize("offset", [-1e-3, math.nan])
def test_too_low_a_bound(sk, x, monkeypatch, offset):
    low = sk.noise(x) + offset
    monkeypatch.setattr(type(x), "noise_bound", property(lambda self: low))
    with pytest.raises(AssertionError, match="above its bound"):
        assert_matches(sk, x, VALUES)


def test_key_of_another_pair(ctx, x):
    _, stranger = cy.keygen(ctx.params, rotations=[], insecure_seed=2)
    with pytest.raises(AssertionError):
        assert_matches(stranger, x, VALUES)
    # Every secret decrypts x - x to zero.
    with pytest.raises(AssertionError):
        assert_matches(stranger, x - x, [0, 0, 0])


def test_wrong_argument_types(ctx, sk, x):
    with pytest.raises(TypeError, match="SecretKey"):
        assert_matches(ctx, x, VALUES)
    with pytest.raises(TypeError, match="Ciphertext"):
        assert_matches(sk, VALUES, VALUES)
