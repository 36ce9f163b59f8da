"""Arrays of reals as they leave the process."""

import copy
import json
import pickle

import numpy as np
import pytest

import cyclotome as cy
from frames import split, with_header
from support import assert_close, ciphertexts, real_keys, toy_keys

VALUES = np.linspace(-1, 1, 15).reshape(3, 5)


def header(x):
    return json.loads(split(cy.dumps(x))[1][0])


def sent(x, ctx):
    return cy.loads(cy.dumps(x), ctx)


@pytest.mark.parametrize(
    "function",
    [lambda x: x, lambda x: x.T[::2], lambda x: (x * x).sum(), lambda x: x[:0], lambda x: x / 3],
)
def test_every_way_out_keeps_the_values(function):
    ctx, sk = real_keys(1)
    x, expected = function(ctx.encrypt(VALUES)), function(VALUES)
    (inside,) = sent({"x": [x]}, ctx)["x"]
    forms = [x.compact(), x.rerandomize(), x.rerandomize(3).compact(), copy.deepcopy(x), inside]
    for y in (*forms, sent(x, ctx), pickle.loads(pickle.dumps(x))):
        assert_close(sk, y, expected)
        assert_close(sk, sent(y + y, ctx), 2 * expected)


@pytest.mark.parametrize("send", [sent, lambda x, _: x.compact(), lambda x, _: x.rerandomize()])
@pytest.mark.parametrize(
    "function", [lambda x: x[1, :2] ** 2, lambda x: (x * x).sum(1), lambda x: x[0] / 3 + 0.7]
)
def test_unused_slots_are_cleared_even_with_no_level_to_spare(function, send):
    ctx, sk = real_keys(1, n=32)
    x = send(function(ctx.encrypt(np.linspace(0.5, 1, 16).reshape(4, 4))), ctx)
    slots = np.concatenate([sk.decrypt(y) for y in ciphertexts(x)])
    distances = np.abs(slots[:, None] - [0, *sk.decrypt(x)])
    assert distances.min(axis=1).max() < 1e-5


def test_a_value_has_one_outgoing_form():
    ctx, _ = real_keys(2)
    x = (ctx.encrypt(VALUES) * 0.3)[:2, 1:]
    assert cy.dumps(x) == cy.dumps(x) == cy.dumps(sent(sent(x, ctx), ctx))


def test_a_part_of_a_reply_cannot_be_sent_on():
    ctx, sk = real_keys(0)
    part = sent(ctx.encrypt(VALUES)[0], ctx)[:2]
    assert_close(sk, part, VALUES[0, :2])
    with pytest.raises(cy.NoiseBudgetError, match="unused slots"):
        cy.dumps(part)
    with pytest.raises(cy.NoiseBudgetError, match="is a reply"):
        part * part


def test_nothing_stored_tells_of_the_values():
    ctx, _ = real_keys(2)
    stored = []
    for values in (np.zeros((3, 5), dtype=int), VALUES):
        x = ctx.encrypt(values)
        y = sent((x * x + 0.5).sum(0), ctx)
        stored.append([(header(z), len(cy.dumps(z)), z.error_bound) for z in (x, y)])
    assert stored[0] == stored[1]


@pytest.mark.parametrize("function", [np.add, np.multiply, np.matmul])
def test_a_plain_operand_shows_only_its_size(function):
    ctx, _ = real_keys(1)
    x = ctx.encrypt(VALUES)
    a, b = (sent(function(x, np.full(5, w) + np.arange(5) / 999), ctx) for w in (0.61, 0.62))
    assert header(a) == header(b)
    assert all(np.log2(abs(end)).is_integer() for end in a.range)
    assert {y.error_bound for z in (a, b) for y in ciphertexts(z)} == {a.error_bound}
    assert (a * 2**10 + 1).error_bound == (b * 2**10 + 1).error_bound


@pytest.mark.parametrize(
    "change",
    [
        {"range": None},
        {"range": ["0x1p0"]},
        {"range": ["0x1p0", "0x0p0"]},
        {"range": ["nan", "nan"]},
        {"range": ["inf", "inf"]},
        {"range": ["0", "0x1p99999"]},
        {"real": False},
        {"bytes": True},
    ],
)
def test_bad_headers(change):
    ctx, _ = real_keys(0)
    with pytest.raises(cy.FormatError):
        cy.loads(with_header(cy.dumps(ctx.encrypt(VALUES)), lambda x: x.update(change)), ctx)


def test_exact_keys_hold_no_reals():
    ctx, _ = toy_keys("bfv", 257, 1)
    data = with_header(cy.dumps(ctx.encrypt([1])), lambda x: x.update(real=True))
    with pytest.raises(cy.FormatError, match="not of CKKS"):
        cy.loads(data, ctx)
