"""Bootstrapping as users see it, against plain arithmetic and the reference."""

import operator
import pickle
from concurrent.futures import ThreadPoolExecutor

import galois
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import testing
from cyclotome._base.facade import data_of
from cyclotome._circuits.bootstrap.run import min_budget
from cyclotome.reference.polynomial import multiply
from support import SCHEMES, key_options, make_params, random_message, seeds, toy_keys, variants
from support.frames import with_header

KINDS = ["thin", "full"]
GF16 = (1, 1, 0, 0, 1)
# t and m. The comment says what each ring has that the others lack.
RINGS = [
    (2, 255),  # three factors
    (2, 455),  # an axis that is not native
    (4, 105),  # no factor has the whole order of t
    (2**10, 31),  # a prime m, and many digits to keep
    (2, 81),  # one slot
    (9, 80),  # an even m, with a factor that has no axis
    (3, 242),  # twice an odd prime power
    (5, 108),
    (11, 336),
    (127, 63),  # n slots
    (7, 64),  # t = 3 mod 4
    (17**2, 128),
    (257, 1024),
    (65537, 256),
    (786433, 128),
]


def refreshed_chain(ctx, sk, length, seed=0):
    """Square, add and refresh so many times, using the whole depth each time."""
    params, t = ctx.params, ctx.params.t
    random = np.random.default_rng(seed)
    values = random.integers(0, t, params.slots).astype(object)
    x = ctx.encrypt_slots(values)
    for _ in range(length):
        for _ in range(params.depth):
            addend = random.integers(0, t, params.slots)
            x, values = x * x + addend, (values * values + addend) % t
        x = x.bootstrap()
        assert sk.decrypt(x, signed=False).tolist() == values.tolist()
        assert sk.noise(x) < x.noise_bound


@pytest.mark.parametrize(("t", "m"), RINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_any_ring_keeps_its_plaintext(t, m, kind):
    ctx, sk = toy_keys(SCHEMES[(t + m) % 2], t, 1, m=m, bootstrap=kind)
    params = ctx.params
    if kind == "thin":
        values = random_message(m, t, params.slots)
        x, square = ctx.encrypt_slots(values), values.astype(object) ** 2
    else:
        values = random_message(m, t, params.n)
        x, square = ctx.encrypt_coefficients(values), multiply(values.tolist(), values.tolist(), m)
    testing.assert_matches(sk, (x * x).bootstrap(), square)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("t", "m", "kind"),
    [(2, 255, "thin"), (8, 85, "full"), (257, 512, "thin"), (65537, 256, "thin")],
)
def test_a_chain_of_twenty(scheme, t, m, kind):
    refreshed_chain(*toy_keys(scheme, t, 2, m=m, bootstrap=kind), 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheme", "t", "kind"),
    [("bgv", 2, "thin"), ("bfv", 2, "full"), ("bgv", 257, "thin"), ("bfv", 65537, "thin")],
)
def test_a_secure_chain_of_twenty(scheme, t, kind):
    params = make_params(scheme, t, 3, bootstrap=kind)
    refreshed_chain(*cy.keygen(params, rotations=[]), 20)


@settings(max_examples=25)
@given(
    variants,
    key_options,
    st.sampled_from([(17, 32), (4, 21), (65537, 32)]),
    st.sampled_from(KINDS),
    st.integers(0, 3),
    st.sampled_from(["canonical", "canonical", "expansion"]),
    seeds,
)
def test_the_declared_circuit_fits_between_bootstraps(
    variant, keys, ring, kind, depth, model, seed
):
    (scheme, options), (t, m) = variant, ring
    ctx, sk = toy_keys(scheme, t, depth, m=m, bootstrap=kind, noise_model=model, **options, **keys)
    values = random_message(seed, t, ctx.params.slots).astype(object)
    x = ctx.encrypt_slots(values)
    for _ in range(2):
        x, values = sum([x] * 8, x), 9 * values
        for _ in range(depth):
            square = x * x
            x, values = sum([square] * 8, square), 9 * values**2 % t
        x = x.bootstrap()
        assert sk.decrypt(x, signed=False).tolist() == (values % t).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("kind", KINDS)
class TestNoise:
    def test_a_result_is_as_good_as_fresh(self, scheme, kind):
        ctx, sk = toy_keys(scheme, 257, 2, m=256, bootstrap=kind)
        fresh = ctx.encrypt_slots([3, 4])
        x = (fresh**4).bootstrap()
        assert (x.moduli, x.factor) == (fresh.moduli, fresh.factor)
        assert x.noise_bound == pytest.approx(fresh.noise_bound, abs=1)
        testing.assert_matches(sk, x * fresh + fresh, [246, 1028])

    def test_each_step_towards_the_limit_is_right_or_refused(self, scheme, kind):
        ctx, sk = toy_keys(scheme, 257, 1, m=256, bootstrap=kind, spare_bits=0)
        values = random_message(0, 257, ctx.params.slots)
        x = ctx.encrypt_slots(values) ** 2
        values, last = values**2, None
        while x.noise_budget >= min_budget(data_of(ctx.params)):
            last, x, values = (x, values), x + x, 2 * values % 257
        testing.assert_matches(sk, last[0].bootstrap(), last[1])
        with pytest.raises(cy.NoiseBudgetError, match="too noisy to bootstrap"):
            x.bootstrap()
        testing.assert_matches(sk, x, values)

    def test_flooded_noise_that_reaches_its_bound(self, scheme, kind):
        ctx, sk = toy_keys(scheme, 4, 1, m=85, bootstrap=kind)
        values = random_message(1, 4, ctx.params.slots)
        x = ctx.encrypt_slots(values)
        room = int(x.noise_budget - min_budget(data_of(ctx.params))) - 9
        testing.assert_matches(sk, x.rerandomize(room).bootstrap(), values)

    def test_odd_ciphertexts(self, scheme, kind):
        _, sk = toy_keys(scheme, 257, 2, m=256, bootstrap=kind)
        x = sk.encrypt_slots([3, -4])
        testing.assert_matches(sk, x.tensor(x).bootstrap(), [9, 16])
        testing.assert_matches(sk, (x - x + [5, 6]).bootstrap(), [5, 6])
        testing.assert_matches(sk, x.rotate(-1).mod_switch().bootstrap().bootstrap(), [0, 3, -4])

    def test_without_the_guard_noise_wins(self, scheme, kind):
        ctx, sk = toy_keys(scheme, 257, 0, m=256, bootstrap=kind, guard=False)
        x = ctx.encrypt_slots([3])
        while sk.noise_budget(x) > 0.5:
            x = x * 100
        assert np.count_nonzero(sk.decrypt((x * 100).bootstrap())) > 100


class TestValues:
    @pytest.mark.parametrize("scheme", SCHEMES)
    def test_field_elements(self, scheme):
        ctx, sk = toy_keys(scheme, 2, 1, m=85, field=GF16, bootstrap="full")
        field = galois.GF(16, irreducible_poly=GF16[::-1], compile="python-calculate")
        values = field.Random(20, seed=0)
        x = ctx.encrypt(np.array(values))
        for _ in range(3):
            x, values = (x * x + 7).bootstrap(), values * values + field(7)
        assert sk.decrypt(x).tolist() == values.tolist()

    def test_arrays_keep_their_shape_view_and_range(self):
        ctx, sk = toy_keys("bfv", 65537, 2, m=64, bootstrap="thin")
        values = np.arange(90).reshape(9, 10) % 7
        x = (ctx.encrypt(values, range=(0, 6)) ** 2 + 1).T[::2].bootstrap()
        expected = (values**2 + 1).T[::2]
        assert (x.shape, x.range) == ((5, 9), (1, 37))
        testing.assert_matches(sk, (x * x).sum(axis=0), (expected**2).sum(axis=0))
        assert sk.decrypt(ctx.encrypt(np.zeros((0, 3), int)).bootstrap()).shape == (0, 3)
        assert sk.decrypt((ctx.encrypt(5).bootstrap() + ctx.encrypt([1, 2])).sum()) == 13

    def test_thin_takes_coefficients_only_if_every_plaintext_has_integer_slots(self):
        ctx, sk = toy_keys("bgv", 257, 0, m=256, bootstrap="thin")
        testing.assert_matches(sk, ctx.encrypt_coefficients([1, 2]).bootstrap(), [1, 2])
        ctx, _ = toy_keys("bgv", 257, 0, m=512, bootstrap="thin")
        with pytest.raises(cy.ParameterError, match='bootstrap="full"'):
            ctx.encrypt_coefficients([1, 2]).bootstrap()

    def test_a_trace_has_one_row(self):
        ctx, sk = toy_keys("bgv", 257, 1, m=256, bootstrap="thin")
        x = ctx.encrypt(range(200), modular=True)
        with cy.trace(sk) as log:
            (x * x).bootstrap()
        assert [row["op"] for row in log] == ["multiply", "bootstrap"]
        assert log[1]["noise"] < log[1]["bound"] < log[0]["bound"]

    def test_threads_share_a_context_from_its_first_use(self):
        ctx, sk = cy.keygen(cy.Params.bgv(2, 1, m=255, bootstrap="full", security=None))
        x = ctx.encrypt_coefficients([1, 0, 1])
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(operator.methodcaller("bootstrap"), [x] * 3))
        assert all(np.array_equal(y.residues(), results[0].residues()) for y in results)
        testing.assert_matches(sk, results[0], [1, 0, 1])

    def test_missing_keys(self):
        with pytest.raises(cy.MissingKeyError, match='bootstrap="thin"'):
            toy_keys("bgv", 257, 1)[0].encrypt([1]).bootstrap()
        ctx, _ = toy_keys("bgv", 257, 1, m=256, bootstrap="thin")
        with pytest.raises(cy.MissingKeyError, match="encryption alone"):
            ctx.for_encryption().encrypt([1]).bootstrap()

    def test_a_plan_names_it(self):
        with pytest.raises(TypeError, match="bootstrap"):
            cy.plan(lambda x: x.bootstrap(), cy.Input(shape=(2,), low=0, high=1))


@pytest.mark.parametrize("kind", KINDS)
class TestStorage:
    def test_a_server_bootstraps_with_stored_keys(self, kind):
        ctx, sk = toy_keys("bfv", 4, 1, m=85, bootstrap=kind)
        server = cy.loads(cy.dumps(ctx), allow_insecure=True)
        assert server.params == ctx.params == cy.loads(cy.dumps(ctx.params), allow_insecure=True)
        client = cy.loads(cy.dumps(ctx.for_encryption()), allow_insecure=True)
        x = cy.loads(cy.dumps(client.encrypt([1, 2, 3], modular=True)), server)
        reply = cy.dumps(pickle.loads(pickle.dumps(x * x)).bootstrap())
        key = cy.loads(cy.dumps(sk))
        assert key.decrypt(cy.loads(reply, client)).tolist() == [1, 0, 1]

    @pytest.mark.parametrize(
        "change",
        [
            lambda x: x.pop("refresh_automorphisms"),
            lambda x: x["refresh_automorphisms"][0].pop(),
            lambda x: x["params"].pop("refresh"),
            lambda x: x["params"]["options"].update(bootstrap=None),
            lambda x: x["params"]["options"].update(bootstrap="half"),
            lambda x: x["params"]["options"].update(t=6),
            lambda x: x["params"]["refresh"]["high"]["options"].update(t=64),
            lambda x: x["params"]["refresh"]["high"]["options"].update(guard=False),
            lambda x: x["params"]["refresh"]["high"]["options"].update(bootstrap="full"),
            lambda x: x["params"]["refresh"].update(low=x["params"]["refresh"]["high"]),
            lambda x: x["params"]["refresh"].update(high=None),
            lambda x: x["params"]["refresh"]["high"].update(refresh={}),
        ],
    )
    def test_headers_that_do_not_go_together(self, kind, change):
        data = cy.dumps(toy_keys("bfv", 4, 1, m=85, bootstrap=kind)[0])
        with pytest.raises(cy.FormatError):
            cy.loads(with_header(data, change))

    def test_weak_further_keys_cannot_hide_behind_secure_ones(self, kind):
        def weaken(header):
            header["refresh"]["high"]["options"]["security"] = None

        with pytest.raises(cy.FormatError, match="bootstrap"):
            cy.loads(with_header(cy.dumps(cy.Params.bgv(2, 1, m=53261, bootstrap=kind)), weaken))
