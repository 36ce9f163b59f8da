"""The engine's maps by baby and giant steps, and plaintexts whose slots repeat, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import _core
from cyclotome._base.facade import data_of
from support import METHODS, SCHEMES, seeds, toy_keys, transforms

T, N = 65537, 1024
STEPS = [0, 1, 2, 4, -1]
key_pairs = st.builds(
    lambda scheme, method: toy_keys(scheme, T, 2, n=N, key_switching=method, spare_bits=30),
    st.sampled_from(SCHEMES),
    st.sampled_from([None, *METHODS]),
)


def roll(a, step):
    return np.roll(a.reshape(2, -1), -step, axis=1).ravel()


def exponent(step):
    return pow(5, step, 2 * N)


def repeating(rng, period):
    """Slots whose two rows each repeat."""
    return np.tile(rng.integers(0, T, (2, period)), N // 2 // period).ravel()


def random_map(rng, keys, images):
    """The giant steps of a map, and its result on the baby steps' plain images."""
    count = int(rng.integers(1, 6))
    giants, sums = [], [np.zeros(N, dtype=np.int64) for _ in range(count)]
    for i in range(count):
        terms = []
        for baby in rng.integers(0, len(images), rng.integers(0, 24)).tolist():
            weights = repeating(rng, 2 ** rng.integers(0, 10))
            terms.append((baby, keys.encoder.encode_slots(weights)))
            sums[i] = (sums[i] + weights * images[baby]) % T
        step, onto = 0, 0
        if i + 1 < count:
            step, onto = int(rng.choice(STEPS)), int(rng.integers(i + 1, count))
            sums[onto] += roll(sums[i], step)
        giants.append((terms, exponent(step), onto))
    return giants, sums[-1] % T


@settings(max_examples=40)
@given(key_pairs, seeds)
def test_any_maps_of_several_inputs(pair, seed):
    (ctx, sk), rng = pair, np.random.default_rng(seed)
    keys, (secret,) = data_of(ctx), data_of(sk).components
    values = rng.integers(0, T, (rng.integers(1, 4), N))
    xs = [data_of(ctx.encrypt_slots(a)).native for a in values]
    babies = [(i, int(k)) for i in range(len(xs)) for k in rng.choice(STEPS, rng.integers(1, 9))]
    images = [roll(values[i], step) for i, step in babies]
    maps, expected = zip(
        *(random_map(rng, keys, images) for _ in range(rng.integers(1, 4))), strict=True
    )
    results = keys.native.linear_maps(xs, [(i, exponent(k)) for i, k in babies], maps, None)
    for y, want in zip(results, expected, strict=True):
        assert np.array_equal(secret.decrypt(y, True, False), want)
        assert secret.noise(y) <= y.bound


def test_a_giant_step_scales_down_one_part_and_a_baby_step_none():
    ctx, _ = toy_keys("bgv", T, 2, n=N, key_switching=cy.GHS())
    keys = data_of(ctx)
    x = keys.native.drop_before_product(data_of(ctx.encrypt_slots([1])).native)
    terms = list(enumerate([keys.encoder.encode_slots(np.arange(N))] * 3))

    def run():
        giants = [(terms, exponent(4), 1), (terms, exponent(4), 2), (terms, 1, 0)]
        keys.native.linear_maps([x], [(0, exponent(k)) for k in (0, 1, 2)], [giants], None)

    run()  # which transforms the plaintext
    rows = len(x.moduli) + len(ctx.params.p)
    assert transforms(ctx, run) == (1 + 2 * 2 + 2) * rows


@pytest.mark.parametrize(
    ("babies", "giants", "error"),
    [
        ([(1, 1)], [([], 1, 0)], "has an input"),
        ([(0, 1)], [([(1, None)], 1, 0)], "has a baby step"),
        ([(0, 1)], [([(0, None)], 1, 0)], "takes plaintexts"),
        ([(0, 1)], [], "ends in a plain sum"),
        ([(0, 1)], [([], 5, 0)], "ends in a plain sum"),
        ([(0, 1)], [([], 5, 0), ([], 1, 0)], "goes onward"),
        ([(0, 1)], [([], 5, 2), ([], 1, 0)], "goes onward"),
        ([(0, 3)], [([], 1, 0)], r"no key .* X\^3"),
    ],
)
def test_a_malformed_map_is_refused(babies, giants, error):
    ctx, _ = toy_keys("bfv", T, 1)
    x = data_of(ctx.encrypt_slots([1])).native
    with pytest.raises((ValueError, cy.MissingKeyError), match=error):
        data_of(ctx).native.linear_maps([x], babies, [giants], None)


@pytest.mark.parametrize("options", [{"depth": 1}, {"q_bits": (60, 60), "p_bits": (60,)}])
@pytest.mark.parametrize("period", [1, 64, 128, 256, 512])
def test_slots_that_repeat_take_short_rows(period, options):
    (ctx, sk), rng = toy_keys("bfv", T, n=N, **options), np.random.default_rng(period)
    keys, a, weights = data_of(ctx), rng.integers(0, T, N), repeating(rng, period)
    x, plaintext = data_of(ctx.encrypt_slots(a)).native, keys.encoder.encode_slots(weights)
    share = max(2 * period, 128) / N
    rows = {
        plaintext: 1 + len(x.moduli) * share,
        plaintext.as_constant(True): (1 + len(x.moduli)) * share,
        plaintext.as_constant(False): share,
    }
    for each, held in rows.items():
        product = keys.native.multiply_plain(x, each)
        assert _core.rows_held(each) == np.ceil(held)
        y = keys.native.add_plain(product, each, False)
        decrypted = data_of(sk).components[0].decrypt(y, True, False)
        assert np.array_equal(decrypted, (a + 1) * weights % T)


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_key_gives_the_same_bits_when_it_is_expanded_from_its_seed(method):
    params = data_of(cy.Params.bgv(T, 2, n=N, key_switching=method, security=None)).native

    def rotated(seeded):
        secret = _core.make_secret_key(params, (1, 2, 3, 4))
        context = _core.make_context(secret, {5: seeded}, None)
        x = context.encrypt(_core.make_encoder(2 * N, T).encode(np.arange(N), True, False))
        (y,) = context.automorphisms(x, [5], None)
        assert np.array_equal(secret.decrypt(y, True, False), roll(np.arange(N), 1))
        return y.residues()

    assert np.array_equal(rotated(True), rotated(False))
