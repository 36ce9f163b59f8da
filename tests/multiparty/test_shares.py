"""Decryption by a quorum: every kind of value, a reader's key, and bad shares."""

import collections
import functools
import itertools
import pickle

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import multiparty
from cyclotome.multiparty import combine
from support import reloaded
from support.multiparty import (
    ALL_SCHEMES,
    flipped,
    forged,
    generate,
    only,
    toy_params,
    toy_run,
)

Pair = collections.namedtuple("Pair", "left right")


@pytest.mark.parametrize("scheme", ALL_SCHEMES)
def test_any_three_of_five_decrypt_and_two_do_not(scheme):
    run = toy_run(scheme, 5, 3)
    y = run.ctx.encrypt([11, -4], range=(-11, 11))
    for size in (3, 4, 5):
        for quorum in itertools.combinations(range(5), size):
            shares = run.shares(y, quorum)
            assert combine(y, shares[::-1]) == pytest.approx([11, -4], abs=y.error_bound)
            with pytest.raises(cy.ProtocolError, match=only(quorum[0])):
                combine(y, shares[1:])
    with pytest.raises(cy.ProtocolError, match="the threshold is 3"):
        run.shares(y, [0, 4])


def both_ways(run, y, **options):
    """Yield what a quorum decrypts and what a reader does, from y and from a loaded copy."""
    plan, loaded = run.ctx.plan, reloaded(y, run.ctx)
    ctx, sk = plan.keygen() if plan else cy.keygen(run.ctx.params, rotations=[])
    for to, their_copy in [(None, None), (ctx, reloaded(ctx.for_encryption()))]:
        shares = run.shares(y, [2, 0], to=to)
        assert shares == run.shares(loaded, [2, 0], to=their_copy)
        for x in (y, loaded):
            if to is None:
                yield combine(x, shares, **options)
            else:
                result = combine(x, shares)
                yield sk.decrypt(result, **options)
                yield sk.decrypt(reloaded(result, ctx), **options)


def check(run, y, expected, tolerance=0, **options):
    expected = np.asarray(expected)
    for result in both_ways(run, y, **options):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert np.all(np.abs(result - expected) <= tolerance if tolerance else result == expected)


def test_arrays_of_integers(scheme):
    run, a = toy_run(scheme, depth=2), np.arange(-20, 20).reshape(5, 8)
    x = run.ctx.encrypt(a, range=(-20, 20))
    for function in [
        lambda x: x,
        lambda x: x * x - 7,
        lambda x: x[::-2, 1:4].T,
        lambda x: x.sum(axis=0),
        lambda x: x[1, 1],
        lambda x: x[:0],
        lambda x: x - x,
        np.zeros_like,
    ]:
        check(run, function(x), function(a))
    check(run, (x * x).compact(), a * a)
    check(run, run.ctx.encrypt(a), a)
    check(run, run.ctx.encrypt(a, modular=True) * 10000, a * 10000 % 65537, signed=False)
    check(run, run.ctx.encrypt([0, 1, 2], range=(0, 2)) < 1, [True, False, False])


def test_ciphertexts_of_integers(scheme):
    run, a = toy_run(scheme), np.arange(16) - 8
    x = run.ctx.encrypt_slots(a)
    check(run, x * 3 + 1, a * 3 + 1)
    check(run, x.tensor(x), a * a)
    check(run, run.ctx.encrypt_coefficients(a), a % 65537, signed=False)


def test_elements_of_a_field():
    options = {"m": 51, "field": (1, 1, 0, 1, 1, 0, 0, 0, 1), "parties": 3, "threshold": 2}
    params = cy.Params.bgv(2, 1, security=None, **options)
    run = generate(multiparty.Committee(params, rotations=[]))
    check(run, run.ctx.encrypt([0x57, 1]) * run.ctx.encrypt([0x83, 7]), [0xC1, 7])  # FIPS 197, 4.2


def test_reals_and_complex_numbers():
    run, a = toy_run("ckks", depth=2), np.linspace(-1, 1, 24).reshape(3, 8)
    x, z = run.ctx.encrypt(a), run.ctx.encrypt_slots(a[0] * 0.7j)
    for y, expected in [
        (x * x, a * a),
        (x[::2, 3] * 0.3, a[::2, 3] * 0.3),
        (x.compact(), a),
        (z * 0.5 + 0.25, a[0] * 0.35j + 0.25),
        (z.tensor(z), a[0] ** 2 * -0.49 + 0j),
    ]:
        assert y.error_bound <= 1e-3
        check(run, y, expected, 1e-3)


def compiled(function, *inputs, **options):
    program = cy.compile(function, *inputs, security=None, parties=3, threshold=2, **options)
    return program, generate(multiparty.Committee(program.plan))


def test_integers_on_several_moduli():
    program, run = compiled(lambda x: x * x - 5, cy.Input(2, -(10**15), 10**15))
    y = program(run.ctx.encrypt([-(10**15), 1]))
    check(run, y, np.array([10**30 - 5, -4], dtype=object))
    with pytest.raises(cy.RangeError, match="negative"):
        run.decrypt(y, signed=False)


def test_inputs_in_digits_and_centred_ones():
    program, run = compiled(lambda x: x < 1000, cy.Input(2, 0, 4095))
    x = run.ctx.encrypt([999, 4000])
    check(run, x, [999, 4000])
    check(run, program(x), [True, False])
    program, run = compiled(np.negative, cy.Input(1, 1e6, 1e6 + 9, dtype=float), tolerance=1e-3)
    check(run, run.ctx.encrypt([1e6 + 2]), [1e6 + 2], 1e-3)


def test_an_index_among_reals():
    program, run = compiled(np.argmax, cy.Input(2, 0, 1, dtype=float), tolerance=0.3)
    check(run, program(run.ctx.encrypt([0.1, 0.9])), 1)


def test_samples_are_refused():
    given, samples = cy.Input(4, -1e3, 1e3, dtype=float), np.linspace(-2, 2, 4)
    with pytest.raises(cy.ParameterError, match=r"samples cannot go with parties=3.*the key"):
        compiled(np.tanh, given, tolerance=0.01, samples=samples)


def test_a_value_with_a_witness_gets_no_shares():
    given, samples = cy.Input(4, -1e3, 1e3, dtype=float), np.linspace(-2, 2, 4)
    program = cy.compile(np.tanh, given, tolerance=0.01, samples=samples, security=None)
    y = program(program.plan.keygen()[0].encrypt(samples + 3))
    for call in (toy_run("ckks").shares, lambda y: combine(y, [])):
        with pytest.raises(cy.NoiseBudgetError, match="without samples"):
            call(y)


@pytest.mark.parametrize("size", [0.01, 1, 100, 1e6])
def test_a_scaled_input_is_within_the_tolerance_or_refused(size):
    given, a = cy.Input(2, -size, size, dtype=float), np.array([size, -size / 3])
    _, run = compiled(lambda x: (x / size) ** 2, given, tolerance=1e-3)
    x = run.ctx.encrypt(a)
    if size <= 1:
        check(run, x, a, 1e-3)
        return
    for y in (x, [reloaded(x, run.ctx)]):
        with pytest.raises(cy.NoiseBudgetError, match="have the compiled function return it"):
            run.shares(y)
    program, run = compiled(lambda x: ((x / size) ** 2, x), given, tolerance=1e-3)
    check(run, program(run.ctx.encrypt(a))[1], a, 1e-3)


def test_containers_keep_their_structure():
    run = toy_run()
    x = run.ctx.encrypt([1, 2], range=(0, 9))
    y = {"a": [x * x, (x,), []], 7: Pair(x.sum(), run.ctx.encrypt_coefficients([3]))}
    expected = {"a": [[1, 4], ([1, 2],), []], 7: Pair(3, [3] + [0] * 15)}
    for result in both_ways(run, y):
        np.testing.assert_equal(result, expected)
        assert (result[7]._fields, type(result["a"][1])) == (Pair._fields, tuple)
    assert run.shares(pickle.loads(pickle.dumps(y))) == run.shares(y)


def test_only_the_reader_can_decrypt_what_was_switched():
    run = toy_run()
    (ctx, sk), (_, other) = (cy.keygen(run.ctx.params) for _ in range(2))
    y = run.ctx.encrypt([5])
    switched = combine(y, run.shares(y, to=ctx))
    assert isinstance(switched, cy.EncryptedArray)
    for call in (other.decrypt, run.decrypt, lambda _: sk.decrypt(y)):
        with pytest.raises(cy.KeyMismatchError):
            call(switched)


def test_bad_requests():
    run, other = toy_run(), toy_run("bgv")
    twin = generate(multiparty.Committee(run.ctx.params, rotations=[]))
    party, y = run.parties[0], run.ctx.encrypt([1])
    stranger, sk = cy.keygen(toy_params("bfv", 1, None), rotations=[])
    share = functools.partial(party.share, y)
    for call, error, text in [
        (lambda: share([0]), cy.ProtocolError, "threshold is 2"),
        (lambda: share([1, 2]), cy.ProtocolError, "lacks party 0"),
        (lambda: share([0, 1, 1]), cy.ProtocolError, "party 1 twice"),
        (lambda: share([0, 3]), cy.ProtocolError, "party 3, which the committee has not"),
        (lambda: share([0, -1]), cy.ProtocolError, "party -1"),
        (lambda: share(2), cy.ParameterError, "list of integers"),
        (lambda: share(itertools.count()), cy.ParameterError, "too long"),
        (lambda: share(to=sk), TypeError, "public Context"),
        (lambda: share(to=stranger), cy.KeyMismatchError, "other parameters"),
        (lambda: share(to=run.ctx), cy.KeyMismatchError, "a committee's context"),
        (lambda: share(to=twin.ctx), cy.KeyMismatchError, "a committee's context"),
        (lambda: party.share(other.ctx.encrypt([1])), cy.KeyMismatchError, "not under the key"),
        (lambda: party.share([y, stranger.encrypt([1])]), cy.KeyMismatchError, "another key"),
        (lambda: party.share([y, 5]), TypeError, "but got int"),
        (lambda: party.share(cy.dumps(y)), TypeError, "but got bytes"),
        (lambda: party.share([]), ValueError, "no encrypted value"),
        (lambda: combine(y, share()), TypeError, "list of shares"),
    ]:
        with pytest.raises(error, match=text):
            call()
    assert share({2, 1, 0}) == share(np.arange(3)) == share()


def test_a_bad_share_names_its_party():
    run, other = toy_run("bfv", 5, 3), generate(toy_run("bfv", 5, 3).committee)
    y, quorum, party = run.ctx.encrypt([1]), [0, 2, 3], run.parties[2]
    first, own, last = run.shares(y, quorum)
    reader, _ = cy.keygen(run.ctx.params, rotations=[])
    for given, fault in [
        ([], "missing"),
        ([own, own], "doubled"),
        ([party.share(run.ctx.encrypt([1]), quorum)], "another value"),
        ([party.share([y, y], quorum)], "another value"),
        ([other.parties[2].share(other.ctx.encrypt([1]), quorum)], "another committee"),
        ([run.messages[2]], "no share"),
        ([b""], "damaged"),
        ([own[:-1]], "damaged"),
        *(([flipped(own, at)], "damaged") for at in range(0, len(own), 7)),
        ([forged(own, records=[])], "impossible"),
        ([forged(own, 1, lambda _: bytes([2]))], "impossible"),
        ([forged(own, -1, lambda x: x[1:])], "impossible"),
        ([forged(own, -1, lambda x: b"\xff" * len(x))], "impossible"),
    ]:
        with pytest.raises(cy.ProtocolError, match=only(2)) as caught:
            combine(y, [*given, first, last])
        assert fault in str(caught.value)
    with pytest.raises(cy.ProtocolError, match=r"of party 2 is for the quorum \[0, 1, 2\]"):
        combine(y, [party.share(y, [0, 1, 2]), first, last])
    with pytest.raises(cy.ProtocolError, match="of party 2 is for another reader"):
        combine(y, [party.share(y, quorum, to=reader), first, last])
    with pytest.raises(cy.ProtocolError, match="missing"):
        combine(y, [])

    first, *rest = run.shares(y, quorum, to=reader)
    for context in (b"", cy.dumps(run.ctx.params), cy.dumps(cy.keygen(run.ctx.params, [])[0])):
        with pytest.raises(cy.ProtocolError, match=only(0)):
            combine(y, [forged(first, 3, lambda _, context=context: context), *rest])


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
def test_what_only_an_ordinary_key_can_do_names_the_joint_way(scheme):
    run = toy_run(scheme)
    y, (_, sk) = run.ctx.encrypt([1]), cy.keygen(run.ctx.params, rotations=[])
    with pytest.raises(cy.KeyMismatchError, match=r"multiparty\.combine"):
        sk.decrypt(y)
    with pytest.raises(cy.MissingKeyError, match="several parties share have no bootstraps"):
        y.bootstrap()
    with pytest.raises(cy.FormatError, match="a party's message or share"):
        cy.loads(run.parties[0].share(y), run.ctx)
