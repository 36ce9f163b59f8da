"""The noise that decryption adds, the states that are stored, and the memory of plaintexts."""

import math
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import cyclotome as cy
from cyclotome import _core
from cyclotome._base.facade import data_of
from support import real_keys
from support.frames import split, with_bytes

N = 1024
VALUES = np.random.default_rng(0).uniform(-1, 1, N // 2)
# Each field of a stored state: its offset and its format.
FIELDS = {
    "magnitude": (32, "<d"),
    "error": (40, "<d"),
    "stage": (48, "<H"),
    "parts": (50, "B"),
    "flags": (51, "B"),
}


def claiming(ctx, x, **fields):
    """The same polynomials under another state."""
    data = cy.dumps(x)
    for name, value in fields.items():
        offset, form = FIELDS[name]
        data = with_bytes(data, 1, offset, struct.pack(form, value))
    return cy.loads(data, ctx)


def added_noise(sk, x):
    return (sk.decrypt(x) - data_of(x).raw_slots(data_of(sk))).real


@pytest.mark.parametrize("flood_bits", [0, 12])
def test_the_noise_follows_the_public_bound(flood_bits):
    ctx, sk = real_keys(2, n=N, flood_bits=flood_bits)
    fresh = ctx.encrypt_slots(VALUES)
    for x, expected in [(fresh, VALUES), (fresh.tensor(fresh), VALUES**2), (fresh * 9, VALUES * 9)]:
        deviation = 2**flood_bits * data_of(x).native.error / 8
        noise = added_noise(sk, x) / deviation
        assert stats.kstest(noise, stats.norm(0, 1.03).cdf).pvalue > 1e-3
        assert np.abs(sk.decrypt(x) - expected).max() <= x.error_bound


def test_a_ciphertext_that_claims_no_error_still_gets_the_noise_of_a_rounding():
    ctx, sk = real_keys(2, n=N)
    x = ctx.encrypt_slots(VALUES)
    noise = added_noise(sk, claiming(ctx, x, error=0))
    assert 0.25 < noise.std() / added_noise(sk, x).std() < 1.1


def test_asking_again_gives_the_same_bits():
    ctx, sk = real_keys(2, n=N)
    loaded = cy.loads(cy.dumps(sk), allow_insecure=True)
    x = ctx.encrypt_slots(VALUES)
    for y in (x, sk.encrypt_slots(VALUES * 1j), x * x, x.tensor(x)):
        copy = cy.loads(cy.dumps(y), loaded)
        assert sk.decrypt(y).tobytes() == sk.decrypt(y).tobytes() == loaded.decrypt(copy).tobytes()


def test_any_other_claim_or_ciphertext_gets_independent_noise():
    ctx, sk = real_keys(2, n=N)
    x = ctx.encrypt_slots(VALUES)
    error = data_of(x).native.error
    others = [
        claiming(ctx, x, error=error * (1 + 1e-12)),
        claiming(ctx, x, error=2 * error),
        claiming(ctx, x, flags=0),
        x + 2.0**-30,
        -x,
        x.rerandomize(),
    ]
    correlations = np.corrcoef([added_noise(sk, y) for y in (x, *others)])
    assert np.abs(correlations - np.eye(len(correlations))).max() < 0.2


@pytest.mark.parametrize("encrypt", ["public", "secret"])
def test_a_large_value_keeps_its_fraction(encrypt):
    ctx, sk = real_keys(1, spare_bits=34)
    key = {"public": ctx, "secret": sk}[encrypt]
    x = key.encrypt_slots([3e9, -3e9 + 0.25], range=(-3e9, 3e9)) + 0.5
    assert np.abs(sk.decrypt(x)[:2] - [3e9 + 0.5, -3e9 + 0.75]).max() <= x.error_bound <= 1e-6


def test_a_stored_state_is_as_the_format_says():
    ctx, sk = real_keys(2)
    x = ctx.encrypt_slots([0.5], range=(-2, 2))
    for y, rest in [(x, (0, 2, 1)), (x.tensor(x), (1, 3, 1)), (sk.encrypt_slots([1j]), (0, 2, 4))]:
        state = data_of(y).native
        record = split(cy.dumps(y))[1][1]
        assert struct.unpack("<32xddHBB", record) == (state.magnitude, state.error, *rest)


@pytest.mark.parametrize(
    "fields",
    [
        *({name: bad} for name in ("magnitude", "error") for bad in (-1, math.inf, math.nan)),
        {"magnitude": 1e90},
        {"error": 1e-6},
        {"stage": 2},
        {"stage": 99},
        {"parts": 1},
        {"parts": 3},
        {"flags": 2},
        {"flags": 5},
    ],
    ids=str,
)
def test_an_impossible_state_is_refused(fields):
    ctx, _ = real_keys(2)
    with pytest.raises(cy.FormatError):
        claiming(ctx, ctx.encrypt_slots([0.5]), **fields)


def test_a_plaintext_holds_its_slots_and_one_row_for_each_prime():
    ctx, _ = real_keys(2, n=N)
    engine, x = data_of(ctx).native, data_of(ctx.encrypt_slots(VALUES)).native
    encoder = _core.make_ckks_encoder(N)
    whole, short = encoder.encode(VALUES, 1), encoder.encode(VALUES[:4], 1)
    uncached = whole.as_constant(False)
    with ThreadPoolExecutor(4) as pool:
        products = list(pool.map(lambda p: engine.plain_sum([x], [p]), [whole] * 8 + [uncached]))
    assert len({product.residues().tobytes() for product in products}) == 1
    engine.plain_sum([x], [short])
    assert (whole.rows_held, uncached.rows_held) == (1 + len(x.moduli), 1)
    assert short.rows_held == math.ceil((4 + 128 * len(x.moduli)) / N)
