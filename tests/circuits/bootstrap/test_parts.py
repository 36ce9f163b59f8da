"""The steps of a bootstrap, each against plain arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core, _probe
from cyclotome._base.facade import data_of, wrap
from cyclotome._circuits.bootstrap.circuit import circuit_for
from cyclotome._circuits.bootstrap.digits import DigitRemoval, lowest_digit
from cyclotome._circuits.bootstrap.raising import FAILURE_BITS, sparse_weight
from cyclotome._circuits.levels import sum_across_levels
from support import draw_primes, toy_keys


@pytest.mark.parametrize(
    ("p", "places", "largest"),
    [(2, 2, 1), (2, 8, 1), (2, 13, 1), (3, 6, 1), (5, 4, 2), (17, 3, 3), (257, 2, 21)],
)
def test_the_lowest_digit_of_every_value(p, places, largest):
    terms, modulus = lowest_digit(p, places, largest), p**places
    for digit in range(0 if p == 2 else -largest, largest + 1):
        for x in range(digit, modulus + digit, p):
            assert (sum(c * pow(x, i, modulus) for i, c in terms.items()) - digit) % modulus == 0
    # Chen and Han's degree, or that of the values and their derivatives on a small range.
    assert max(terms) <= min((p - 1) * (places - 1) + 1 + (p == 2), places * (2 * largest + 1))


@pytest.mark.parametrize(("t", "m"), [(2, 255), (9, 91), (17, 128), (257, 256)])
def test_removal_is_right_over_the_whole_reach(t, m):
    ctx, sk = toy_keys("bgv", t, 1, m=m, bootstrap="thin")
    keys, (own_key,) = data_of(ctx), data_of(sk).components
    high, removal = keys.bootstrap.sets[0], circuit_for(keys.params).removal
    key, slots = own_key.with_parameters(high.params.native, None), ctx.params.slots
    errors = np.arange(-removal.max_error, removal.max_error + 1)
    for error in np.resize(errors, (-(-len(errors) // slots), slots)):
        message = np.random.default_rng(0).integers(0, t, slots)
        raised = wrap(high).encrypt_slots(removal.p**removal.low * message + error)
        x = removal.remove(data_of(raised))
        back = keys.native.switch_parameters(sum_across_levels([(x, 1)]).native)
        assert keys.encoder.decrypt_slots(own_key, back, False).tolist() == message.tolist()
        assert key.noise(x.native) < x.native.bound


@pytest.mark.parametrize(("t", "m"), [(257, 4096), (786433, 4096), (2, 4369), (2, 4641)])
def test_the_error_of_raising_has_the_variance_that_its_bound_assumes(t, m):
    ctx, sk = toy_keys("bfv", t, 0, m=m, bootstrap="thin")
    high = data_of(ctx.params).bootstrap.high
    raised = data_of(ctx).bootstrap.sparse.raise_modulus(data_of(ctx.encrypt_slots([0])).native)
    in_powers = (
        data_of(sk).components[0].with_parameters(high.native, None).decrypt(raised, False, True)
    )
    [[q]] = draw_primes(m, [59])
    words = _probe.make_base(m, [q]).from_power_basis((in_powers % q).astype(np.uint64)[None])[0]
    error = [((int(x) + q // 2) % q - q // 2 + high.t // 2) % high.t - high.t // 2 for x in words]
    deviation, _ = _core.raising_error(m, high.t, 64)
    assert 0.55 * deviation < np.std(error) < 1.06 * deviation
    assert max(map(abs, error)) <= circuit_for(data_of(ctx.params)).removal.max_error


def upper_tail(terms, x):
    """The probability that a sum of uniform terms in (-1/2, 1/2) passes x (Irwin and Hall)."""
    gap = Fraction(terms, 2) - Fraction(x)
    volumes = ((-1) ** k * math.comb(terms, k) * (gap - k) ** terms for k in range(math.ceil(gap)))
    return sum(volumes) / math.factorial(terms)


@pytest.mark.parametrize(
    ("t", "m", "weight"),
    [(257, 2**9, 64), (257, 2**15, 64), (257, 2**16, 32), (65537, 2**17, 32), (65537, 2**18, 32)],
)
def test_the_raise_overflows_with_a_probability_below_2_to_the_minus_128(t, m, weight):
    assert sparse_weight(m, FAILURE_BITS) == weight
    removal = DigitRemoval.needed(m, t, t, FAILURE_BITS)
    own_noise = t**removal.low / 2 / 2**removal.min_budget
    # The error is an integer, and the rounding of c0 gives up to 1/2 of it.
    risk = m * upper_tail(weight, removal.max_error + 1 - own_noise - 0.5)
    assert 2**-200 < risk < 2**-128


@pytest.mark.parametrize(("m", "weight"), [(28679, 64), (53261, 32)])
def test_so_it_does_in_other_rings(m, weight):
    assert sparse_weight(m, FAILURE_BITS) == weight
    removal, n = DigitRemoval.needed(m, 2, 2, FAILURE_BITS), _core.ring_shape(m).n
    terms = weight * 2 ** len(_core.factorize(m))
    own_noise = 2**removal.low / 2 / 2**removal.min_budget
    assert 2 * n * upper_tail(terms, removal.max_error + 1 - own_noise - 0.5) < 2**-128


@pytest.mark.parametrize(("m", "weight"), [(2**15, 64), (2**16, 32)])
def test_keys_have_the_weight_that_the_bound_assumes(m, weight):
    ctx, sk = cy.keygen(cy.Params.bgv(17, 0, m=m, bootstrap="thin", security=None), rotations=[])
    keys, x = data_of(ctx).bootstrap, data_of(ctx.encrypt_slots([0])).native
    secret = data_of(sk).components[0].with_parameters(keys.sets[0].params.native, None)
    error = secret.decrypt(keys.sparse.raise_modulus(x), False, True)
    assert np.var(error) == pytest.approx((weight + 1) / 12, rel=0.05)


def test_a_sparse_secret_has_its_weight_at_uniform_places():
    samples = np.array([_probe.sample_sparse((seed, 0, 0, 0), 128, 64) for seed in range(2000)])
    assert set(np.count_nonzero(samples, axis=1)) == {64}
    for sign in (-1, 1):
        counts = (samples == sign).sum(axis=0)
        assert abs(counts - 500).max() < 5 * math.sqrt(2000 * 3 / 16)
    assert _probe.sample_sparse((0, 0, 0, 0), 5, 5).all()


def test_the_key_under_the_sparse_secret_has_at_most_99_bits():
    class Sizes(list):
        start = list.append

        def append(self, data):
            """The contents do not matter."""

    ctx, _ = toy_keys("bgv", 257, 1, m=256, bootstrap="thin")
    _core.write_sparse_keys(data_of(ctx).bootstrap.sparse, sizes := Sizes())
    assert sizes[0] == 32 + 99 * 128 // 8
