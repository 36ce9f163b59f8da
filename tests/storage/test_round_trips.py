"""What is stored comes back whole, and is as small as promised."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome.testing import assert_matches
from support import SCHEMES, context_of, key_options, make_params, toy_keys, variants

T = 65537


def reload(obj, ctx=None):
    return cy.loads(cy.dumps(obj), ctx, allow_insecure=True)


def same(x, y):
    states = [(z.moduli, z.factor, z.noise_bound, z.residues().tobytes()) for z in (x, y)]
    return states[0] == states[1]


@given(variants, key_options, st.sampled_from([2, 257, T, 2**60]), st.sampled_from([4, 8, 128]))
def test_a_reloaded_key_pair_computes_the_same_bits(variant, keys, t, n):
    ctx, sk = toy_keys(variant[0], t, 3, n=n, **variant[1], **keys)
    server, home = reload(ctx), reload(sk)
    assert server.params == home.params == reload(ctx.params) == ctx.params
    assert (server.fingerprint, repr(server), repr(home)) == (ctx.fingerprint, repr(ctx), repr(sk))
    assert cy.dumps(server) == cy.dumps(ctx)
    assert np.array_equal(home.coefficients(), sk.coefficients())

    x = sk.encrypt_coefficients([0, 1])
    for y in (x, ctx.encrypt_coefficients([1]), x * x, x.tensor(x), (x * x * x).mod_switch()):
        z = reload(y, server)
        assert same(y, z)
        assert same(y.automorphism(-1) + x * x, z.automorphism(-1) + x * x)
    z = reload(x, server)
    assert same((x * x + x) * x * x, (z * z + z) * z * z)
    assert_matches(home, z * server.encrypt_coefficients([0, 1]) * z, [0, 0, 0, 1])


def test_parameters_keep_what_was_given_apart_from_what_was_chosen():
    params = cy.Params.bgv(2, 10, key_switching=cy.GHS(), security=192, guard=False)
    assert reload(params).replace(depth=3) == params.replace(depth=3)
    assert hash(pickle.loads(pickle.dumps(params))) == hash(params)


@pytest.mark.parametrize("shape", [(), (1, 1), (0,), (3, 0), (5,), (16,), (4, 9), (2, 16)], ids=str)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_array_keeps_its_shape_and_its_padding(scheme, shape):
    ctx, sk = toy_keys(scheme, T, 2, n=16)
    a = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    x = ctx.encrypt(a, modular=True)
    for y, b in [(x, a), (x + 7, a + 7), (x + sk.encrypt(9, modular=True), a + 9), (x - x, a - a)]:
        for z in (reload(y, ctx), reload(y.rerandomize(), sk)):
            assert (z.shape, sk.decrypt(z.sum())) == (shape, b.sum())
            assert np.array_equal(sk.decrypt(z), b)
        assert np.array_equal(sk.decrypt(reload(y.compact(), ctx)), b)


@pytest.mark.parametrize(
    ("t", "depth", "options"), [(2, 0, {"spare_bits": 0}), (T, 1, {}), (T, 5, {}), (2**60, 1, {})]
)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_sizes_are_within_two_per_cent_of_the_residues(scheme, t, depth, options):
    params = make_params(scheme, t, depth, **options)
    ctx, sk = cy.keygen(params, rotations=[1])
    one_part = params.n * sum(params.q_bits) / 8
    assert 1 < len(cy.dumps(ctx.encrypt_coefficients([1]))) / (2 * one_part) < 1.02
    assert 1 < len(cy.dumps(sk.encrypt_coefficients([1]))) / one_part < 1.05
    assert len(cy.dumps(ctx.for_encryption())) < one_part + 60 * params.n / 8 + 1000

    rows = data_of(params).native.switch_work[0].key_rows / len(params.q + params.p)
    halves = rows * params.n * sum(params.q_bits + params.p_bits) / 8  # of two keys
    assert 1 < (len(cy.dumps(ctx)) - len(cy.dumps(ctx.for_encryption()))) / halves < 1.02


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_context_for_encryption_works_with_the_whole_one(scheme):
    ctx, sk = toy_keys(scheme, T, 2)
    small, alone = reload(ctx.for_encryption()), reload(sk)
    assert (small.fingerprint, small.params) == (ctx.fingerprint, ctx.params)
    assert "for_encryption" in repr(small)
    x, y = small.encrypt([1, 2], range=(0, 2)), ctx.encrypt([3, 4])
    for z in (x * y, y * x, (x + y - y) * y, cy.inner_product([x], [y]), alone.encrypt([1, 2]) * y):
        assert sk.decrypt(z.sum()) == 11
    assert alone.decrypt((x * [5, 6] + x).compact()).tolist() == [6, 14]
    assert sk.decrypt(reload(x, ctx) ** 2).tolist() == [1, 4]
    assert sk.decrypt(reload(sk, ctx).encrypt([1, 2]) ** 2).tolist() == [1, 4]
    assert sk.decrypt(small.encrypt_slots([7]).rotate(0))[0] == 7
    for work in (lambda: x * x, x.sum, lambda: alone.encrypt([1]) ** 2):
        with pytest.raises(cy.MissingKeyError, match="encryption alone"):
            work()


def test_listed_rotations_stay_listed_and_composed_ones_compose():
    params = cy.Params.bfv(T, 0, n=16, security=None)
    listed, composed = (reload(cy.keygen(params, rotations=r)[0]) for r in ([1, 2], None))
    composed.encrypt_slots([1]).rotate(3)
    with pytest.raises(cy.MissingKeyError, match="rotation by 3"):
        listed.encrypt_slots([1]).rotate(3)


def test_a_stored_context_holds_no_seed_for_its_encryptions():
    data = cy.dumps(toy_keys("bfv", T, 1)[0])
    first, second = (cy.loads(data, allow_insecure=True) for _ in range(2))
    assert "INSECURE" in repr(first)
    assert not same(first.encrypt_slots([1]), second.encrypt_slots([1]))


def test_another_key_pair_is_a_mismatch():
    params = cy.Params.bgv(T, 1, n=16, security=None)
    ctx, sk = cy.keygen(params)
    for other in (cy.keygen(params)[0], cy.keygen(params.replace(t=2, n=4))[0]):
        for obj in (ctx.encrypt([1]), sk.encrypt_slots([1]), sk):
            with pytest.raises(cy.KeyMismatchError):
                reload(obj, other)


def test_wrong_arguments_are_named():
    ctx, _ = toy_keys("bfv", T, 1)
    data = cy.dumps(ctx.encrypt([1]))
    for work, message in [
        (lambda: cy.loads(data), "Give its context"),
        (lambda: cy.loads(data, ctx.params), "must be a Context"),
        (lambda: cy.loads("context.bin"), "use cy.load"),
        (lambda: cy.load(data), "use cy.loads"),
        (lambda: cy.loads(5), "takes bytes"),
        (lambda: cy.dumps([ctx]), "but got Context"),
        (lambda: cy.save("context.bin", ctx), "not str"),
    ]:
        with pytest.raises(TypeError, match=message):
            work()


@pytest.mark.parametrize("form", [bytearray, memoryview, lambda x: np.frombuffer(x, np.uint8)])
def test_any_bytes_like_object_loads(form):
    ctx, sk = toy_keys("bfv", T, 1)
    assert sk.decrypt(cy.loads(form(cy.dumps(ctx.encrypt([4]))), ctx)) == [4]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_carries_the_context_once(protocol):
    ctx, sk = toy_keys("bgv", T, 1)
    xs = [ctx.encrypt([k], modular=True) for k in range(4)] + [ctx.encrypt_slots([4])]
    data = pickle.dumps(xs, protocol)
    assert len(data) < 1.5 * len(pickle.dumps(ctx, protocol))
    assert [sk.decrypt(x * x)[0] for x in pickle.loads(data)] == [0, 1, 4, 9, 16]


def test_values_from_many_pickles_share_one_context():
    ctx, _ = cy.keygen(cy.Params.bgv(T, 1, n=16, security=None))
    data = pickle.dumps(ctx.encrypt([1]))
    assert context_of(pickle.loads(data)) is ctx
    del ctx, _
    first, second = pickle.loads(data), pickle.loads(data)
    assert context_of(first) is context_of(second)


def test_a_secret_key_is_copied_but_never_pickled():
    ctx, sk = toy_keys("bgv", T, 1)
    twin, x = copy.deepcopy([sk, sk.encrypt([3])])
    assert twin.decrypt(x) == [3]
    with pytest.raises(TypeError, match=r"cy\.save"):
        pickle.dumps({"key": sk})
    assert cy.dumps(sk)[-36:-4] not in pickle.dumps([x, ctx])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_compute_rightly_and_never_repeat_randomness(method):
    ctx, sk = cy.keygen(cy.Params.bfv(T, 1, n=4096, security=None), rotations=[])
    xs = [ctx.encrypt(np.full(9000, k), modular=True) for k in range(4)]
    with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
        squares = pool.starmap_async(pow, [(x, 2) for x in xs]).get(timeout=120)
        zeros = pool.map_async(ctx.encrypt_slots, [[0]] * 4, 1).get(timeout=120)
    assert [set(sk.decrypt(y - x)) for x, y in zip(xs, squares, strict=True)] == [
        {0},
        {0},
        {2},
        {6},
    ]
    assert len({x.residues().tobytes() for x in [*zeros, ctx.encrypt_slots([0])]}) == 5


@pytest.mark.parametrize("layout", ["slots", "coefficients"])
def test_a_plaintext_can_be_pickled(layout):
    ctx, sk = toy_keys("bgv", 65537, 1)
    plaintext = pickle.loads(pickle.dumps(getattr(ctx, f"encode_{layout}")([3, 65541])))
    x = getattr(ctx, f"encrypt_{layout}")([1])
    assert sk.decrypt(x + plaintext)[:3].tolist() == [4, 4, 0]
