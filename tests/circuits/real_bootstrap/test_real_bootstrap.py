"""CKKS's bootstrap, through the public names, against the values that went in."""

import functools
import math
import pickle

import numpy as np
import pytest

import cyclotome as cy
from support.frames import with_header

COARSE = {"depth": 2, "tolerance": 2**-10, "spare_bits": 0}  # which takes one pass


@functools.cache
def keys_for(n=64, **options):
    params = cy.Params.ckks(**options, n=n, security=None, bootstrap=True)
    return cy.keygen(params, insecure_seed=0)


def uniform(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def check(x, values, sk):
    """Bootstrap x, and hold the result to its bound, and the bound to the promise."""
    y, params = x.bootstrap(), sk.params
    assert np.abs(sk.decrypt(y) - values).max() <= y.error_bound
    assert 0 < y.error_bound - x.error_bound <= params.tolerance / 2**params.depth
    assert y.dtype == x.dtype
    return y


@pytest.mark.parametrize("n", [8, 16, 128, 256, 1024])
def test_real_and_complex_slots_come_through(n):
    ctx, sk = keys_for(n, **COARSE)
    a, b = uniform((2, n // 2))
    for values in (a, a + 1j * b):
        check(ctx.encrypt_slots(values), values, sk)


@pytest.mark.parametrize("value", [0, 1, -1, 0.5, 1 + 1j, -1 + 1j])
def test_flat_slots_at_the_ends_of_the_range_come_through(value):
    _, sk = keys_for(256, **COARSE)
    values = np.full(128, value)
    check(sk.encrypt_slots(values), values, sk)


@pytest.mark.parametrize("used", [0, 1, 2])
def test_it_gives_back_every_level_from_any_level(used):
    ctx, sk = keys_for(**COARSE)
    values = uniform(32)
    x = ctx.encrypt_slots(values)
    for _ in range(used):
        x, values = x * 0.75, values * 0.75
    y = check(x, values, sk) ** 4
    assert np.abs(sk.decrypt(y) - values**4).max() <= y.error_bound <= 2**-10
    with pytest.raises(cy.NoiseBudgetError, match=r"no level left.*bootstrap"):
        y * y


@pytest.mark.parametrize("additions", [0, 3])
def test_a_fresh_value_keeps_its_depth_at_the_worst_growth(additions):
    ctx, sk = keys_for(depth=6, tolerance=2**-4, spare_bits=0, additions=additions)
    x = ctx.encrypt_slots(np.ones(32)).bootstrap()
    x = x**64
    assert np.abs(sk.decrypt(x) - 1).max() <= x.error_bound <= 2**-4 / (additions + 1) ** 6


@pytest.mark.parametrize("tolerance", [1, 1e6])
def test_a_large_tolerance_leaves_the_depth_too(tolerance):
    ctx, sk = keys_for(16, depth=3, tolerance=tolerance)
    x = ctx.encrypt_slots([1, -1]).bootstrap() ** 8
    assert np.abs(sk.decrypt(x)[:2] - 1).max() <= x.error_bound


def test_a_product_that_is_not_relinearized_comes_through():
    ctx, sk = keys_for(**COARSE)
    x = ctx.encrypt_slots(values := uniform(32))
    y = x.tensor(x).bootstrap()
    assert np.abs(sk.decrypt(y) - values**2).max() <= y.error_bound


@pytest.mark.parametrize("bits", [4, 12, 20, 24, 30, 36, 42])
def test_the_precision_follows_the_tolerance(bits):
    ctx, sk = keys_for(depth=1, tolerance=2.0 ** (1 - bits), spare_bits=0)
    a, b = uniform((2, 32))
    for values in (a, a + 1j * b):
        assert sk.noise(check(ctx.encrypt_slots(values), values, sk), values) < -bits


@pytest.mark.parametrize("size", [1e-3, 1, 1000, 2**20])
def test_the_defaults_take_any_size_that_spare_bits_buys(size):
    ctx, sk = keys_for(depth=4)
    values = size * uniform(70)
    check(ctx.encrypt(values, range=(-size, size)), values, sk)


def test_flooding_counts_in_the_promise():
    ctx, sk = keys_for(**COARSE, flood_bits=6)
    check(ctx.encrypt(values := uniform(32)), values, sk)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (16,), (5, 7), (512,), (3, 400)])
@pytest.mark.parametrize("tolerance", [2**-10, 2**-26])
def test_arrays_keep_their_shape_and_range(shape, tolerance):
    ctx, sk = keys_for(1024, **COARSE | {"tolerance": tolerance})
    x, values = ctx.encrypt(uniform(shape)) * 0.5 + 0.25, uniform(shape) * 0.5 + 0.25
    if not values.size:
        assert x.bootstrap().shape == shape
        return
    y = check(x, values, sk)
    assert (y.shape, y.range) == (x.shape, x.range)


def test_a_short_array_still_repeats_and_has_zeros_beside_it():
    ctx, sk = keys_for(1024, **COARSE)
    y = ctx.encrypt(values := uniform(5) / 8, range=(-1 / 8, 1 / 8)).bootstrap()
    outer, total = y[:, None] * y, y.sum()
    assert np.abs(sk.decrypt(outer) - np.outer(values, values)).max() <= outer.error_bound
    assert abs(sk.decrypt(total) - values.sum()) <= total.error_bound


def test_two_blocks_do_not_share_their_errors():
    ctx, sk = keys_for(depth=2, tolerance=2**-10, spare_bits=20)
    values = uniform(32)
    noisy = ctx.encrypt(values).rerandomize(flood_bits=16)
    both = np.concatenate([noisy, ctx.encrypt(values)]).bootstrap()
    assert sk.noise(both[32:], values) < sk.noise(noisy, values) - 4


def test_a_hundred_bootstraps_stay_within_the_bound():
    ctx, sk = keys_for(16, depth=2, tolerance=2**-10, spare_bits=0)
    values = uniform(8)
    x = ctx.encrypt(values)
    for _ in range(100):
        x, values = (0.25 * (x * x) - 0.75).bootstrap(), 0.25 * values**2 - 0.75
        assert np.abs(sk.decrypt(x) - values).max() <= x.error_bound


class TestRefusals:
    def test_a_value_beyond_the_range(self):
        ctx, _ = keys_for(**COARSE)
        with pytest.raises(cy.NoiseBudgetError, match=r"too large to bootstrap.*spare_bits"):
            ctx.encrypt([0.5], range=(-3, 3)).bootstrap()

    def test_an_error_that_would_pass_the_tolerance(self):
        ctx, sk = keys_for(16, **COARSE)
        x = ctx.encrypt([0.375])
        step = x.bootstrap().error_bound - x.error_bound
        while x.error_bound + step <= 2**-10:
            x = x.bootstrap()
        with pytest.raises(cy.NoiseBudgetError, match="restores levels"):
            x.bootstrap()
        assert abs(sk.decrypt(x)[0] - 0.375) <= x.error_bound <= 2**-10

    def test_a_value_that_has_dropped_the_reserved_primes(self):
        ctx, _ = keys_for(**COARSE)
        with pytest.raises(cy.NoiseBudgetError, match="compact"):
            ctx.encrypt_slots([0.5]).compact().bootstrap()

    def test_keys_without_a_bootstrap(self):
        ctx, _ = cy.keygen(cy.Params.ckks(1, n=16, security=None))
        with pytest.raises(cy.MissingKeyError, match="bootstrap=True"):
            ctx.encrypt([0.5]).bootstrap()
        with pytest.raises(cy.MissingKeyError, match="encryption alone"):
            keys_for(**COARSE)[0].for_encryption().encrypt([0.5]).bootstrap()

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"bootstrap": "thin"}, "True or False"),
            ({"security": 192}, "security=128"),
            ({"n": 2**14}, "n=32768 or more"),
            ({"n": 2**15, "depth": 20, "tolerance": 1}, "does not fit.*Leave n unset"),
            ({"depth": None, "q_bits": [50, 40, 40]}, "Give depth alone"),
            ({"depth": 30}, "tolerance"),
            ({"depth": -1}, "depth"),
        ],
    )
    def test_parameters(self, options, message):
        with pytest.raises(cy.ParameterError, match=message):
            cy.Params.ckks(**{"depth": 2, "bootstrap": True} | options)


class TestStorage:
    def test_parameters_come_back_equal(self):
        params = keys_for(**COARSE)[0].params
        assert cy.loads(cy.dumps(params), allow_insecure=True) == params
        assert pickle.loads(pickle.dumps(params)) == params
        assert params.bootstrap is True
        assert params.replace(bootstrap=False) != params

    @pytest.mark.parametrize("way", ["bytes", "pickle", "lazily"])
    def test_a_server_bootstraps_with_stored_keys(self, way, tmp_path):
        ctx, sk = keys_for(**COARSE)
        cy.save(ctx, tmp_path / "context")
        server = {
            "bytes": lambda: cy.loads(cy.dumps(ctx), allow_insecure=True),
            "pickle": lambda: pickle.loads(pickle.dumps(ctx)),
            "lazily": lambda: cy.load(tmp_path / "context", allow_insecure=True, lazy=True),
        }[way]()
        values = uniform(32)
        x = cy.loads(cy.dumps(ctx.encrypt(values) * 0.5), server)
        reply = cy.loads(cy.dumps(x.bootstrap()), ctx)
        assert np.abs(sk.decrypt(reply) - values / 2).max() <= reply.error_bound

    @pytest.mark.parametrize(
        "change",
        [
            {"period": 0},
            {"period": 24},
            {"period": 2**40},
            {"ratio": 0.25},
            {"ratio": 1e-300},
            {"ratio": math.nan},
            {"degree": 3},
            {"degree": 2**40},
            {"doublings": 2**40},
            {"magnitude": 1e9},
            {"error": -1.0},
        ],
        ids=str,
    )
    def test_a_circuit_that_does_not_suit_its_parameters_is_refused(self, change):
        data = cy.dumps(keys_for(**COARSE)[0].params)
        with pytest.raises(cy.FormatError):
            cy.loads(with_header(data, lambda x: x["refresh"].update(change)), allow_insecure=True)

    @pytest.mark.parametrize(
        "change",
        [
            lambda x: x.pop("refresh"),
            lambda x: x["options"].update(bootstrap=False),
            lambda x: x["refresh"].update(low=x["refresh"]["high"]),
            lambda x: x["refresh"].update(high=x["refresh"]["low"]),
            lambda x: x["refresh"]["high"]["options"].update(bootstrap=True),
        ],
    )
    def test_sets_that_do_not_go_together_are_refused(self, change):
        data = cy.dumps(keys_for(**COARSE)[0].params)
        with pytest.raises(cy.FormatError):
            cy.loads(with_header(data, change), allow_insecure=True)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"depth": 4}, {"depth": 1, "tolerance": 0.1, "spare_bits": 0}])
def test_secure_parameters_are_within_the_table(options):
    params = cy.Params.ckks(**options, bootstrap=True)
    assert params.log_qp <= {2**15: 868, 2**16: 1747}[params.n]


@pytest.mark.slow
def test_full_size():
    params = cy.Params.ckks(12, tolerance=2**-4, spare_bits=0, bootstrap=True)
    assert params.n == 2**16
    assert params.log_qp <= 1747
    ctx, sk = cy.keygen(params, rotations=[])
    a, b = uniform((2, params.slots))
    assert sk.noise(check(ctx.encrypt_slots(a + 1j * b), a + 1j * b, sk), a + 1j * b) <= -19
    for values in (a[:20], a[:1000], np.ones(params.slots)):
        y = check(ctx.encrypt(values), values, sk) ** 4096
        assert np.abs(sk.decrypt(y) - values**4096).max() <= y.error_bound
