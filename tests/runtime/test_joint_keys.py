"""The arithmetic of joint keys and decryption shares, beneath the protocol."""

import functools
import itertools
import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core, reference
from cyclotome._base.facade import data_of
from cyclotome._runtime.joint import JointSetup
from support import METHODS, reloaded
from support.joint import (
    Group,
    at_roots,
    centred,
    coefficients,
    crt,
    negacyclic_product,
    seed,
    targets,
    unpack,
)

T, TOLERANCE = 65537, 1e-4
SCHEMES = ["bfv", "bgv", "ckks"]


def choose(scheme, depth=2, **options):
    options = {"security": None} | ({} if "m" in options else {"n": 32}) | options
    if scheme == "ckks":
        return cy.Params.ckks(depth, **{"tolerance": TOLERANCE} | options)
    return getattr(cy.Params, scheme)(options.pop("t", T), depth, **options)


@functools.cache
def group_of(scheme, parties, threshold=None, **options):
    return Group(choose(scheme, parties=parties, threshold=threshold, **options), rotations=[1])


def sample(group):
    """Return plain slots and their encryption."""
    params, random = group.params, np.random.default_rng(0)
    values = random.uniform(-1, 1, params.slots)
    values = values if params.scheme == "ckks" else np.rint(9 * values).astype(int)
    return values, group.ctx.encrypt_slots(values)


def rotated(group, values):
    return np.roll(values.reshape(group.params.slot_shape), -1, axis=-1).ravel()


def assert_right(found, x, expected):
    assert np.abs(found - expected).max() <= x.error_bound <= TOLERANCE


def describe(group, x, has_reader=False):
    function = _core.describe_ckks_share if group.params.t is None else _core.describe_share
    return function(group.keys.native, data_of(x).native, has_reader)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("parties", "threshold"), [(2, 2), (3, 1), (3, 2), (5, 3)])
def test_every_quorum_decrypts(scheme, parties, threshold):
    group = group_of(scheme, parties, threshold)
    values, x = sample(group)
    y = (x * x).rotate(1) * x
    for size in range(threshold, parties + 1):
        for quorum in itertools.combinations(range(parties), size):
            assert_right(group.decrypt(y, quorum), y, rotated(group, values**2) * values)


def test_sixty_seven_of_a_hundred_decrypt():
    group = group_of("bgv", 100, 67, n=16, depth=1)
    values, x = sample(group)
    quorum = np.random.default_rng(1).permutation(100)[:67].tolist()
    assert_right(group.decrypt(x * x, quorum), x * x, values**2)


@pytest.mark.parametrize(
    ("scheme", "options"),
    [
        *(("bfv", {"key_switching": method}) for method in METHODS),
        ("bfv", {"multiplication": "behz", "encoding": "floor"}),
        ("bfv", {"second_key": True, "depth": 6}),
        ("bfv", {"t": cy.batching_prime(60, 128), "n": 128}),
        ("bgv", {"modulus_switching": "dynamic"}),
        ("bgv", {"packed_levels": True, "depth": 4}),
        ("bgv", {"t": 1009, "m": 63}),
        ("bgv", {"q_bits": (60, 60, 60), "depth": None, "n": 128}),
        ("ckks", {"flood_bits": 10, "n": 128}),
        ("ckks", {"key_switching": cy.GHS(), "additions": 8}),
    ],
)
def test_the_options_of_one_party_work_for_several(scheme, options):
    group = group_of(scheme, 3, 2, **options)
    values, x = sample(group)
    loaded = reloaded(group.ctx)
    assert cy.dumps(loaded) == cy.dumps(group.ctx)
    x = reloaded(x, loaded)
    for y, expected in [(x, values), ((x * x).compact(), values**2)]:
        assert_right(group.decrypt(y, [2, 0]), y, expected)
    assert_right(group.decrypt(x.rotate(1)), x.rotate(1), rotated(group, values))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_reader_gets_a_value_that_can_be_stored_and_added_to(scheme):
    group = group_of(scheme, 3, 2)
    ctx, sk = cy.keygen(group.params, rotations=[])
    values, x = sample(group)
    y = x * x
    result = group.combined(y, group.shares(y, [1, 2], ctx), ctx)
    result = reloaded(result, reloaded(ctx))
    assert result.noise_budget > 0
    assert result.error_bound == pytest.approx(y.error_bound)
    assert_right(sk.decrypt(result), result, values**2)
    assert_right(sk.decrypt(result + 1), result + 1, values**2 + 1)
    with pytest.raises(cy.NoiseBudgetError):
        result * 1000
    if scheme != "ckks":
        assert result.noise_bound - 10 < sk.noise(result) < result.noise_bound


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_reader_has_another_key_pair_of_the_same_parameters(scheme):
    group = group_of(scheme, 3, 2)
    _, x = sample(group)
    with pytest.raises(cy.KeyMismatchError, match="a committee's context"):
        group.shares(x, reader=group.ctx)
    with pytest.raises(cy.KeyMismatchError, match="other parameters"):
        group.shares(x, reader=cy.keygen(choose(scheme), rotations=[])[0])
    with pytest.raises(cy.KeyMismatchError, match="another key pair"):
        group.shares(cy.keygen(group.params, rotations=[])[0].encrypt_slots([1]))
    with pytest.raises(cy.NoiseBudgetError, match="made of decryption shares"):
        group.shares(group.combined(x, group.shares(x)))


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
@pytest.mark.parametrize("parties", [2, 3, 50, 100])
def test_noise_stays_within_its_bound_and_near_it(scheme, parties):
    group, (_, x) = (group := group_of(scheme, parties)), sample(group)
    model = reference.NoiseModel(group.params)
    fresh = model.fresh()
    square = model.multiply(fresh, fresh)
    for y, bound, slack in [
        (x, fresh, 6),
        (x.rotate(1), model.rotate(fresh), 16),
        (x * x, square, 12),
        ((x * x).mod_switch(), model.mod_switch(square), 12),
        ((x * x) * (x * x), model.multiply(square, square), 20),
    ]:
        phase, modulus = group.phase(y)
        noise = math.log2(abs(at_roots(centred(T * phase, modulus))).max() / T)
        assert y.noise_bound == pytest.approx(bound)
        assert y.noise_budget == pytest.approx(model.budget(bound))
        assert y.noise_bound - slack < noise < y.noise_bound


@pytest.mark.parametrize("parties", [2, 3, 50, 100])
def test_the_noise_of_a_relinearization_key_stays_within_its_bound(parties):
    """With no special prime, it is nearly all of a product's noise."""
    group = group_of("bfv", parties, key_switching=cy.BV(), q_bits=(55, 55, 55), depth=None)
    _, x = sample(group)
    phase, modulus = group.phase(y := x * x)
    noise = math.log2(abs(at_roots(centred(T * phase, modulus))).max() / T)
    assert y.noise_bound - 8 < noise < y.noise_bound
    assert x.tensor(x).noise_bound < noise - 10


@pytest.mark.parametrize("parties", [2, 3, 50, 100])
def test_the_noise_of_reals_is_that_fraction_of_their_error_bound(parties):
    """Zeros are encoded exactly, so the phase is noise alone."""
    group = group_of("ckks", parties)
    model, weight = reference.RealNoiseModel(group.params), group.keys.params.native.noise_weight
    x, fresh = group.ctx.encrypt_slots([0]), model.fresh()
    for y, bound in [
        (x, fresh),
        (x.rotate(1), model.rotate(fresh)),
        ((x + 1) * x, model.multiply(model.add_scalar(fresh, 1), fresh)),
    ]:
        native = data_of(y).native
        scale = group.params.details.levels[native.level].scale
        noise = abs(at_roots(group.phase(y)[0])).max() / scale
        assert y.error_bound == pytest.approx(model.error_bound(bound))
        assert native.error == pytest.approx(bound.error)
        assert native.error / 2**7 < noise * weight < native.error


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("parties", [2, 50])
def test_the_shares_add_up_to_one_flood_of_each_party(scheme, parties):
    moduli = {} if scheme == "ckks" else {"q_bits": (49, 49, 49), "depth": None}
    group = group_of(scheme, parties, n=64, **moduli)
    x = group.ctx.encrypt_slots([0]).compact()
    primes, width = describe(group, x)
    native, modulus = data_of(x).native, math.prod(primes)
    c1 = crt(native.residues().astype(object)[1][: len(primes)], primes)
    floods = []
    for request in range(8):
        shares = group.shares(x, request=request).values()
        total = sum(np.array(unpack(share, primes, 64)) for share in shares)
        polynomial = crt(list(map(coefficients, total, primes)), primes)
        floods += list(centred(polynomial - negacyclic_product(c1, group.secret), modulus))
    deviation = 2**width * math.sqrt(parties / 12)
    assert np.std(np.array(floods, float)) == pytest.approx(deviation, rel=0.15)
    if scheme == "ckks":
        cap = TOLERANCE / 2.2 / group.keys.params.native.noise_weight
        log_cap = math.log2(cap * group.params.details.levels[native.level].scale)
    else:
        log_cap = x.noise_bound + x.noise_budget + 1
    assert 40 <= width - 1 - log_cap < 41.01


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_flood_follows_the_cap_and_not_the_bound(scheme):
    group = group_of(scheme, 3, 2)
    _, x = sample(group)
    assert describe(group, x, True) == describe(group, x * 64, True)


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
def test_a_value_at_the_cap_decrypts_from_every_level(scheme):
    group = group_of(scheme, 3, 2)
    values, x = sample(group)
    for y, expected in [(x, values), ((x * x).mod_switch(), values**2)]:
        while y.noise_budget > 1:
            y, expected = y * 2, centred(expected * 2, T)
        with pytest.raises(cy.NoiseBudgetError):
            y * 2
        assert y.compact().noise_budget > 0
        assert_right(group.decrypt(y), y, expected)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_value_beyond_the_cap_gets_no_share_even_without_the_guard(scheme):
    group = group_of(scheme, 2, guard=False)
    _, x = sample(group)
    while x.noise_budget > 0:
        x *= 1000
    with pytest.raises(cy.NoiseBudgetError, match="Leave the guard on"):
        group.shares(x)


def test_large_reals_take_more_primes():
    group = Group(choose("ckks", parties=2, spare_bits=34))
    small, large = (group.ctx.encrypt_slots([x], range=(-x, x)) for x in (1e-3, 1e11))
    assert len(describe(group, small)[0]) < len(describe(group, large)[0]) < len(group.params.q)
    assert_right(group.decrypt(small)[0], small, 1e-3)
    assert_right(group.decrypt(large)[0], large, 1e11)


def test_no_share_and_no_partial_sum_is_small():
    """Without masks, a share less its key share times c1 would be the flood."""
    group = group_of("bfv", 3)
    x = sample(group)[1].compact()
    primes, width = describe(group, x)
    c1, modulus = crt(data_of(x).native.residues().astype(object)[1], primes), math.prod(primes)

    def polynomial(data):
        return crt(list(map(coefficients, unpack(data, primes, 32), primes)), primes)

    rests = [
        polynomial(share) - negacyclic_product(c1, polynomial(group.key_shares[i]))
        for i, share in group.shares(x).items()
    ]
    for size in (1, 2, 3):
        for some in itertools.combinations(rests, size):
            assert (abs(centred(sum(some), modulus)).max() < 2 ** (width + 1)) == (size == 3)


@pytest.mark.parametrize("bits", [30, 49, 57])
def test_every_bit_of_a_long_drawn_row_is_balanced(bits):
    """Such rows take some residues from the unused bits of others, as masks do."""
    group = Group(choose("bfv", None, n=2048, q_bits=[bits] * 3, parties=3, threshold=2))
    _, x = sample(group)
    assert_right(group.decrypt(x, [0, 2]), x, sample(group)[0])
    # Party 0's line has its secret at 0, the drawn row at 2, and what it sends party 2 at 3.
    q = group.params.q[0]
    alone = JointSetup(
        [data_of(group.params.replace(threshold=3))], group.keys.automorphisms, None, seed("common")
    )
    secret, sent = (
        unpack(x, [q], 2048)[0] for x in (alone.key_share(*group.party(0), {}), group.dealt[0][2])
    )
    drawn = ((secret + 2 * sent) * pow(3, -1, q) % q).astype(np.int64)
    assert len(set(drawn)) > 2040
    ones = (drawn.reshape(16, 128, 1) >> np.arange(bits)) & 1
    assert np.abs(ones.mean(axis=1) - 0.5).max() < 0.25


def test_fewer_key_shares_than_the_threshold_are_not_the_secret():
    group = group_of("bfv", 5, 3)
    q = group.params.q[0]
    values = [coefficients(unpack(x, [q], 32)[0], q) for x in group.key_shares]
    for size in (1, 2, 3, 4):
        for some in itertools.combinations(range(1, 6), size):
            weights = (math.prod(j * pow(j - i, -1, q) for j in some if j != i) for i in some)
            at_zero = sum(weight * values[i - 1] for weight, i in zip(weights, some, strict=True))
            assert (abs(centred(at_zero, q)).max() <= 5) == (size >= 3)


def test_calls_repeat_and_another_public_key_gets_other_randomness():
    group = group_of("bgv", 3, 2)
    setup, secret, parts = group.setup, group.secrets[0], group.public_parts
    assert setup.evaluation_part(secret, parts) == group.evaluation_parts[0]
    _, x = sample(group)
    assert group.shares(x) == group.shares(x) != group.shares(x, request=1)
    # The second part of a digit, u * a + e + its payload, does not involve the other parties.
    other = setup.evaluation_part(secret, [*parts[:2], setup.public_part(seed("other"))])
    second = slice(len(parts[0]), 2 * len(parts[0]))
    assert other[second] != group.evaluation_parts[0][second]


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
@pytest.mark.parametrize(
    "damage", [lambda x: x[:-1], lambda x: x + b"0", lambda x: b"", lambda x: x[:-8] + b"\xff" * 8]
)
def test_bad_bytes_name_their_party(scheme, damage):
    group = group_of(scheme, 3, 2)
    setup, first, second = group.setup, group.public_parts, group.evaluation_parts
    _, x = sample(group)
    shares = group.shares(x)
    for call in [
        lambda: setup.evaluation_part(group.secrets[0], [first[0], damage(first[1]), first[2]]),
        lambda: setup.keys(first, [second[0], damage(second[1]), second[2]]),
        lambda: setup.key_share(*group.party(0), {1: damage(group.dealt[1][0])}),
        lambda: setup.holder(*group.party(1), damage(group.key_shares[1])),
        lambda: group.open(x, shares | {1: damage(shares[1])}),
    ]:
        with pytest.raises(cy.FormatError, match="party 1's"):
            call()


@pytest.mark.parametrize("quorum", [[0], [1, 2], [0, 0], [0, 3], []])
def test_the_engine_checks_a_quorum_itself(quorum):
    group = group_of("bfv", 3, 2)
    with pytest.raises(ValueError, match="a quorum has"):
        group.holders[0].share(targets(sample(group)[1]), seed(), quorum, None)
