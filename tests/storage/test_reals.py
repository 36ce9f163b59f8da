"""The stored parameters, keys and ciphertexts of CKKS."""

import json
import math
import pickle

import numpy as np
import pytest

import cyclotome as cy
from support import assert_close, real_keys, reloaded, toy_keys
from support.frames import split, with_header

A, B = np.random.default_rng(1).uniform(-1, 1, (2, 32))
Z = A + 1j * B


@pytest.fixture
def keys():
    return cy.keygen(real_keys(3)[0].params, rotations=[1], automorphisms=[-1])


@pytest.mark.parametrize(
    "options",
    [
        {"depth": 0},
        {"depth": 9, "tolerance": 0.3, "flood_bits": 7, "spare_bits": 0, "additions": 2},
        {"depth": 2, "tolerance": 1e-12, "key_switching": cy.GHS()},
        {"q_bits": [60, 40, 40], "p_bits": [60], "tolerance": 1e-2},
    ],
)
def test_parameters_come_back_with_the_same_scales(options):
    params = cy.Params.ckks(**options)
    loaded = cy.loads(cy.dumps(params))
    assert (loaded, loaded.details, repr(loaded)) == (params, params.details, repr(params))
    assert cy.dumps(loaded) == cy.dumps(params)


def test_a_client_and_a_server_exchange_only_bytes(ctx, sk):
    server, client = reloaded(ctx), reloaded(sk)
    sender = reloaded(ctx.for_encryption())
    x, z = (
        reloaded(client.encrypt_slots(A), server),
        reloaded(sender.encrypt_slots(Z) * 0.5, server),
    )
    reply = reloaded(((x * z).rotate(1).conjugate() + B).compact(), client)
    assert (x.dtype, reply.dtype) == (np.float64, np.complex128)
    assert_close(client, reply, np.roll(A * Z / 2, -1).conj() + B)
    assert np.array_equal(client.decrypt(reply), sk.decrypt(reply))
    with pytest.raises(cy.MissingKeyError, match="encryption alone"):
        sender.encrypt_slots(A) ** 2


def test_a_value_with_no_plain_operand_is_stored_as_it_is(ctx, sk):
    x = ctx.encrypt_slots(A)
    for y in (x, sk.encrypt_slots(Z), x * x, x.tensor(x), -x.rotate(1)):
        loaded = reloaded(y, ctx)
        assert np.array_equal(loaded.residues(), y.residues())
        assert (loaded.error_bound, loaded.dtype) == (y.error_bound, y.dtype)
        assert (loaded * x).error_bound == (y * x).error_bound
    assert len(cy.dumps(sk.encrypt_slots(A))) < 0.6 * len(cy.dumps(x))


def test_a_lazy_context_reads_its_keys_when_they_are_used(ctx, sk, tmp_path):
    cy.save(ctx, tmp_path / "context")
    lazy = cy.load(tmp_path / "context", allow_insecure=True, lazy=True)
    assert_close(sk, lazy.encrypt_slots(Z).rotate(1), np.roll(Z, -1))
    (tmp_path / "context").write_bytes(b"")
    with pytest.raises(cy.FormatError, match="has changed"):
        lazy.encrypt_slots(Z).conjugate()


def test_pickles(ctx, sk):
    x, plaintext, small = pickle.loads(
        pickle.dumps((ctx.encrypt_slots(A), ctx.encode_slots(Z), ctx.for_encryption()))
    )
    assert_close(sk, x * x * plaintext + small.encrypt_slots(B), A * A * Z + B)
    with pytest.raises(TypeError, match="never pickled"):
        pickle.dumps(sk)


def test_containers(ctx, sk):
    loaded = reloaded({"a": ctx.encrypt_slots(A), "rest": [ctx.encrypt_slots(Z)]}, ctx)
    assert_close(sk, loaded["a"] + loaded["rest"][0], A + Z)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: cy.Params.ckks(0, security=None), "security=None"),
        (lambda: cy.Params.ckks(0, guard=False), "guard=False"),
        (lambda: cy.keygen(cy.Params.ckks(0), [], insecure_seed=0)[0], "insecure_seed"),
    ],
)
def test_insecure_settings_must_be_allowed(make, named):
    with pytest.raises(cy.ParameterError, match=f"{named}.*allow_insecure"):
        cy.loads(cy.dumps(make()))


def test_a_value_needs_the_keys_of_its_own_pair(keys):
    for other in (real_keys(3), toy_keys("bgv", 257, 1, n=64)):
        for (ctx, sk), (stranger, _) in [(keys, other), (other, keys)]:
            for obj in (ctx.encrypt_slots([1]), sk):
                with pytest.raises(cy.KeyMismatchError):
                    reloaded(obj, stranger)


WITH_OPERAND = {
    "vector": lambda x, c: x * (c * B / np.abs(B).max()),
    "scalar": lambda x, c: x * c,
    "quotient": lambda x, c: x / c,
    "sum": lambda x, c: x + c,
    "map": lambda x, c: x.linear_map({5: c}),
}


@pytest.mark.parametrize("function", WITH_OPERAND.values(), ids=WITH_OPERAND)
def test_a_reply_shows_only_the_size_of_a_plain_operand(ctx, sk, function):
    query = reloaded(ctx.encrypt_slots(A), ctx)
    y, guess = function(query, 0.71), function(query, 0.71)
    data = cy.dumps(y)
    reply = cy.loads(data, ctx)
    assert np.abs(sk.decrypt(reply) - sk.decrypt(y)).max() <= reply.error_bound + y.error_bound
    assert np.mean(reply.residues()[1] == guess.residues()[1]) < 0.1
    # Within one octave of the operand, the magnitude and the error each pass one power of two.
    replies = (cy.dumps(function(query, c)) for c in np.linspace(0.51, 0.99, 12))
    assert len({tuple(split(each)[1][:2]) for each in replies}) <= 3
    assert data == cy.dumps(y) == cy.dumps(reply) != cy.dumps(guess)


def test_a_trivial_value_is_hidden(ctx):
    x = ctx.encrypt_slots(A)
    assert not (x - x).residues().any()
    assert reloaded(x - x, ctx).residues()[1].any()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("scheme", "bgv"),
        ("drops_first", False),
        ("m", 96),
        ("q", []),
        ("levels", []),
        ("depth", 4),
        ("plain_scales", []),
        ("plain_scales", [None, None, None, math.nan]),
        ("plain_scales", [None, None, None, 0.0]),
        ("plain_scales", [None, None, None, "1"]),
        *(("last_scale", x) for x in (0.0, -1.0, 1e300, math.inf, math.nan, 2**40, None)),
        ("keys", []),
    ],
)
def test_impossible_parameters(ctx, field, value):
    data = with_header(cy.dumps(ctx.params), lambda header: header.update({field: value}))
    with pytest.raises(cy.FormatError):
        cy.loads(data, allow_insecure=True)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("security", 128, "security"),
        ("tolerance", math.nan, "tolerance"),
        ("flood_bits", 10**6, "flood_bits"),
        ("t", 257, "option of BFV"),
        ("key_switching", ["bv", None], "not a method"),
    ],
)
def test_impossible_options(ctx, name, value, message):
    header = json.loads(split(data := cy.dumps(ctx.params))[1][0])
    change = {"options": header["options"] | {name: value}}
    with pytest.raises(cy.FormatError, match=message):
        cy.loads(with_header(data, lambda header: header.update(change)), allow_insecure=True)


def test_a_ciphertext_holds_no_coefficients(ctx):
    data = cy.dumps(ctx.encrypt_slots(A))
    with pytest.raises(cy.FormatError, match="layout"):
        cy.loads(with_header(data, lambda header: header.update(layout="coefficients")), ctx)
