"""compact, rerandomize, and ciphertexts that would show their values."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cyclotome as cy
from cyclotome.reference import polynomial as poly
from cyclotome.testing import assert_matches
from support import SCHEMES, ciphertexts, key_options, make_params, toy_keys, variants

T = 65537


@pytest.mark.parametrize("depth", [0, 1, 2, 3, 6])
@pytest.mark.parametrize("options", [{}, {"spare_bits": 2, "additions": 0}], ids=str)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_compact_reply_at_65537_has_one_prime(scheme, depth, options):
    ctx, sk = cy.keygen(make_params(scheme, T, depth, **options), rotations=[])
    for power in {1, 2**depth}:
        reply = (ctx.encrypt_slots([3]) ** power).compact()
        assert len(reply.moduli) == 1
        assert sk.decrypt(reply, signed=False)[0] == pow(3, power, T)
        assert len(cy.dumps(reply)) < 1.02 * 2 * ctx.params.n * 50 / 8


@given(variants, key_options, st.sampled_from([2, 257, T, 2**60]), st.integers(0, 3))
def test_replies_keep_their_values_within_their_bounds(variant, keys, t, stage):
    ctx, sk = toy_keys(variant[0], t, 3, spare_bits=40, **variant[1], **keys)
    x = sk.encrypt_coefficients([0, 1])
    y, degree = [(x, 1), (x * x, 2), (x.tensor(x), 2), (x**8, 8)][stage]
    expected = [0] * degree + [1]
    fresh = y.rerandomize()
    for z in (fresh, y.rerandomize(25), y.compact(), y.rerandomize(25).compact()):
        assert z.noise_budget > 0
        assert_matches(sk, z, expected)
    assert np.mean(fresh.residues() == y.relinearize().residues()) < 0.01
    small = y.compact()
    assert small.compact().moduli == small.moduli
    assert math.prod(small.moduli) < 2**62 * 2 ** (ctx.encrypt_coefficients([1]).noise_bound) * t


@pytest.mark.parametrize("scheme", SCHEMES)
def test_what_follows_compact_is_right_or_refused(scheme):
    ctx, sk = toy_keys(scheme, T, 3)
    x = ctx.encrypt_slots([5])
    assert_matches(sk, x.compact() + x * x, [30])
    with pytest.raises(cy.NoiseBudgetError):
        x.compact() * x


@pytest.mark.parametrize("bits", [1, 20, 36, 37, 100, 130])
def test_a_flood_is_uniform_and_reaches_its_bits_above_the_bound(bits):
    ctx, sk = toy_keys("bfv", T, 0, n=1024, spare_bits=150)
    x = ctx.encrypt_coefficients([0])
    y = x.rerandomize(flood_bits=bits)
    c0, c1 = (poly.from_residues(part, y.moduli) for part in y.residues())
    phase = poly.add(c0, poly.multiply(c1, sk.coefficients(), 2048))
    reach = 2 ** math.ceil(x.noise_bound + bits)
    noise = poly.centre(phase, math.prod(y.moduli))
    assert stats.kstest([v / reach for v in noise], stats.uniform(-1, 2).cdf).pvalue > 1e-4
    assert stats.chisquare(np.bincount([v % 16 for v in noise])).pvalue > 1e-4
    assert x.noise_bound + bits - 0.1 < sk.noise(y) < y.noise_bound < x.noise_bound + bits + 12


def test_too_much_flooding_is_refused():
    ctx, _ = toy_keys("bgv", T, 1)
    x = ctx.encrypt([1])
    for bits in (math.ceil(x.noise_budget), 10000):
        with pytest.raises(cy.NoiseBudgetError, match="flood_bits"):
            x.rerandomize(bits)
    for bits in (-1, 2.5, 10**30, None):
        with pytest.raises(cy.ParameterError, match="flood_bits"):
            x.rerandomize(bits)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_ciphertext_that_shows_its_value_is_hidden_before_it_is_stored(scheme):
    ctx, sk = toy_keys(scheme, T, 2)
    x = ctx.encrypt_coefficients([1])
    small = cy.loads(cy.dumps(x.tensor(x)), ctx.for_encryption())
    for open_one in (small * 0 + 5, x - x + 5, x * 0 + 5, x * x * [0] + 5, x.tensor(x) * 0 + 5):
        assert not open_one.residues()[1:].any()
        stored = cy.loads(cy.dumps(open_one), ctx)
        assert np.mean(stored.residues()[1] != 0) > 0.99
        assert_matches(sk, stored, [5])
        assert_matches(sk, cy.loads(cy.dumps(open_one.compact()), ctx), [5])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_array_s_unused_slots_give_no_scalar_away(scheme):
    ctx, sk = toy_keys(scheme, T, 1, spare_bits=60)
    y = ctx.encrypt([1, 2, 3]) * 77 + 31337
    for sent in (y, y.compact(), y.rerandomize(30)):
        data = cy.dumps(sent)
        assert b"31337" not in data
        (chunk,) = ciphertexts(cy.loads(data, ctx))
        assert sk.decrypt(chunk).tolist() == [31414, 31491, 31568, 0] * 32
    assert y.rerandomize(30).noise_bound % 1 == 0


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    "send", [lambda y: y, cy.EncryptedArray.compact, lambda y: y.rerandomize()]
)
def test_a_view_is_sent_without_the_rest_of_its_array(scheme, send):
    ctx, sk = cy.keygen(make_params(scheme, T, 0, n=128, security=None), rotations=[])
    x = ctx.encrypt([5] * 128)
    first, second = (cy.loads(cy.dumps(send(x[:2])), ctx) for _ in range(2))
    assert sk.decrypt(first).tolist() == [5, 5]
    unused, again = (sk.decrypt(*ciphertexts(x))[2:] for x in (first, second))
    assert len(set(unused)) > 120
    assert np.mean(unused == again) < 0.1
    assert np.ptp(unused) > T / 2


@pytest.mark.parametrize("scheme", SCHEMES)
def test_compact_gathers_strewn_elements_if_a_level_is_left(scheme):
    for depth, count in [(0, 9), (1, 1)]:
        ctx, sk = toy_keys(scheme, T, depth, spare_bits=0)
        reply = np.stack([ctx.encrypt(k) for k in range(9)]).compact()
        assert len(ciphertexts(reply)) == count
        assert sk.decrypt(cy.loads(cy.dumps(reply), ctx)).tolist() == list(range(9))
