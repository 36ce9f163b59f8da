"""The textbook CKKS against its defining formulas, and assert_matches on its results."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome.reference.ckks.embedding import Embedding, Fixed
from cyclotome.testing import assert_matches
from support import real_keys

pytest.importorskip("cyclotome._ntl")

N, MODULI, SCALE = 16, [2**61 - 1, 2**31 - 1], 2**31
A, B = np.random.default_rng(0).uniform(-1, 1, (2, N // 2, 2)) @ [1, 1j]


@pytest.mark.parametrize("n", [2, 4, 64])
def test_a_slot_is_the_value_at_a_power_of_the_root(n):
    coefficients = np.random.default_rng(n).integers(-99, 99, n)
    roots = np.exp(1j * np.pi / n * np.array([pow(5, j, 2 * n) for j in range(n // 2)]))
    slots = Embedding(n).decode(tuple(coefficients.tolist()), Fraction(8))
    assert np.allclose(slots.rounded(), np.polyval(coefficients[::-1], roots) / 8, atol=1e-9)


def test_the_embedding_is_exact_to_200_bits():
    coefficients, embedding = tuple(3**k * (-1) ** (k // 3) for k in range(128)), Embedding(128)
    scale = Fraction(2**200, 3)
    assert embedding.encode(embedding.decode(coefficients, scale), scale) == coefficients


def test_each_operation_does_to_the_slots_what_it_says():
    ckks = reference.RealScheme(N, MODULI, seed=0)
    x, y = ckks.encrypt(A, SCALE), ckks.encrypt(B, SCALE)
    product = ckks.multiply(x, y)
    results = [
        (ckks.add(x, ckks.negate(y)), A - B),
        (ckks.add_plain(x, 0.5), A + 0.5),
        (ckks.rescale(ckks.multiply_plain(x, B, SCALE)), A * B),
        (product, A * B),
        (ckks.rescale(ckks.relinearize(product)), A * B),
        (ckks.rescale(product, to=[2**59 - 55]), A * B),
        (ckks.automorphism(x, 25), np.roll(A, -2)),
        (ckks.automorphism(x, -1), A.conjugate()),
    ]
    for z, expected in results:
        errors = np.abs(ckks.decrypt(z) - expected)
        assert 0 < errors.max() < 1e-6
        assert np.allclose(ckks.errors(z, expected), errors, rtol=0, atol=1e-15)
    assert ckks.rescale(product).scale == Fraction(SCALE**2, MODULI[1])


def test_it_refuses_operands_that_do_not_match():
    ckks = reference.RealScheme(N, MODULI, seed=0)
    x = ckks.encrypt(A, SCALE)
    with pytest.raises(ValueError, match="not equal"):
        ckks.add(x, ckks.encrypt(A, SCALE + 1))
    with pytest.raises(ValueError, match="different primes"):
        ckks.multiply(x, ckks.rescale(x))
    with pytest.raises(ValueError, match=r"nan at \[1\]"):
        ckks.encrypt([0, math.nan], SCALE)
    with pytest.raises(ValueError, match="at most 8"):
        ckks.encrypt([0] * 9, SCALE)
    with pytest.raises(ValueError, match="is bfv"):
        ckks.adopt(cy.keygen(cy.Params.bfv(97, 0, n=N, security=None))[0].encrypt_slots([1]))


def test_fixed_point_reads_any_kind_of_number():
    given = [True, np.float16(0.5), Fraction(-1, 4), 2**70, np.complex64(2j), np.int8(-3)]
    assert Fixed.of(given).rounded().tolist() == [1, 0.5, -0.25, 2**70, 2j, -3]


class TestAssertMatches:
    VALUES = np.linspace(-1, 1, 21).reshape(3, 7)

    def test_right_values_pass(self):
        ctx, sk = real_keys(2)
        x, z = ctx.encrypt(self.VALUES), ctx.encrypt_slots(A[:3])
        assert_matches(sk, (x * x).sum(axis=0), (self.VALUES**2).sum(axis=0))
        assert_matches(sk, (x / 3).compact(), self.VALUES / 3)
        assert_matches(sk, z.tensor(z), A[:3] ** 2)

    @pytest.mark.parametrize("tolerance", [1e-3, 1e-9])
    def test_a_programs_inputs_and_results_pass(self, tolerance):
        table, weights = self.VALUES * np.logspace(-3, 3, 7) + 5, np.logspace(3, -3, 7)
        inputs = cy.Input.like(table), cy.Input(2, 0, 9)
        program = cy.compile(
            lambda x, k: (x @ weights, k * k), *inputs, tolerance=tolerance, security=None
        )
        ctx, sk = program.plan.keygen()
        x, k = ctx.encrypt(table, input="x"), ctx.encrypt([3, 9], input="k")
        expected = [table, [3, 9], table @ weights, [9, 81]]
        for y, values in zip([x, k, *program(x, k)], expected, strict=True):
            assert_matches(sk, y, values)

    def test_a_value_just_past_the_bound_fails(self):
        ctx, sk = real_keys(1)
        x, wrong = ctx.encrypt(self.VALUES), self.VALUES.copy()
        wrong[2, 5] += 1.5 * x.error_bound
        with pytest.raises(AssertionError, match=r"1 of 21 values .* first at \[2, 5\]"):
            assert_matches(sk, x, wrong)

    @pytest.mark.parametrize("expected", [[0.5, math.nan], [0.5, "1"], [[0.5, 1]], [0.5], 0.5])
    def test_other_expected_values_fail(self, expected):
        ctx, sk = real_keys(1)
        for x in (ctx.encrypt([0.5, 1]), ctx.encrypt_slots([0.5, 1])):
            with pytest.raises(AssertionError):
                assert_matches(sk, x, expected)

    @pytest.mark.parametrize("offset", [1e-5, math.nan])
    def test_a_wrong_decryption_by_the_engine_fails(self, monkeypatch, offset):
        ctx, sk = real_keys(1)
        monkeypatch.setattr(cy.SecretKey, "decrypt", lambda *_: self.VALUES + offset)
        with pytest.raises(AssertionError, match=r"sk\.decrypt gives"):
            assert_matches(sk, ctx.encrypt(self.VALUES), self.VALUES)
