"""The steps of a bootstrap, each against plain arithmetic."""

import math

import numpy as np
import pytest

from cyclotome import _core, _probe
from cyclotome._base.facade import data_of, wrap
from cyclotome._circuits.bootstrap.circuit import circuit_for
from cyclotome._circuits.bootstrap.digits import DigitRemoval, lowest_digit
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
    n, high = ctx.params.n, data_of(ctx.params).bootstrap.high
    raised = data_of(ctx).bootstrap.sparse.raise_modulus(data_of(ctx.encrypt_slots([0])).native)
    in_powers = (
        data_of(sk).components[0].with_parameters(high.native, None).decrypt(raised, False, True)
    )
    [[q]] = draw_primes(m, [59])
    words = _probe.make_base(m, [q]).from_power_basis((in_powers % q).astype(np.uint64)[None])[0]
    error = [((int(x) + q // 2) % q - q // 2 + high.t // 2) % high.t - high.t // 2 for x in words]
    deviation = _core.raising_error(m, high.t) / math.sqrt(2 * math.log(2 * n * 2**40))
    assert 0.55 * deviation < np.std(error) < 1.06 * deviation
    assert (
        max(map(abs, error)) <= DigitRemoval.needed(m, data_of(ctx.params).cube.prime, t).max_error
    )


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
