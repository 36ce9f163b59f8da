"""Arrays of reals as they leave the process."""

import contextlib
import copy
import json
import pickle

import numpy as np
import pytest

import cyclotome as cy
from support import assert_close, ciphertexts, real_keys, toy_keys
from support.frames import split, with_header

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
    "function",
    [
        lambda x, c: x * c,
        lambda x, c: x[1:] * c,
        lambda x, c: x * np.full(5, c),
        lambda x, c: x / (1 / c),
        lambda x, c: x @ (c * np.eye(5)),
        lambda x, c: cy.polyval([0, 0, c], x),
        lambda x, c: np.concatenate([x[0], x[1, :3]]) + 2**20 * (c + 1),
    ],
)
def test_a_float_does_not_show_whether_it_is_whole(function):
    ctx, sk = real_keys(3)
    x, seen = ctx.encrypt(VALUES), []
    for c in (4.0, 3.99):
        y = sent(function(x, c), ctx)
        assert_close(sk, y, function(VALUES, c))
        seen.append([len(cy.dumps(y)), y.error_bound, [z.moduli for z in ciphertexts(y)]])
    assert seen[0] == seen[1]


def test_a_plan_made_with_a_whole_float_holds_any_other():
    plan = cy.plan(lambda x: x * 1.0 * x, cy.Input((3, 5), -1, 1, dtype=float), tolerance=1e-4)
    ctx, sk = plan.keygen()
    x = ctx.encrypt(VALUES)
    for c in (1.0, 0.7):
        assert_close(sk, sent(x * c * x, ctx), c * VALUES**2)


@pytest.mark.parametrize("method", ["encrypt", "encrypt_slots"])
def test_whatever_the_guard_admits_can_be_stored(method):
    ctx, sk = real_keys(1, spare_bits=0)
    values = np.linspace(-0.01, 0.01, 32)
    x = getattr(ctx, method)(values, range=(-0.01, 0.01))
    step, total, count = getattr(sk, method)(values, range=(-0.01, 0.01)), x + 0.1, 1
    with contextlib.suppress(cy.NoiseBudgetError):
        while True:  # by the smallest steps
            total, count = total + step, count + 1
    assert total.noise_budget < 1
    expected = count * values + 0.1
    assert_close(sk, sent(total, ctx), expected)
    assert_close(sk, total.compact(), expected)
    if method == "encrypt":
        assert_close(sk, sent(total[3:], ctx), expected[3:])


def test_a_value_near_the_tolerance_can_take_further_hops():
    ctx, sk = real_keys(2)
    x = ctx.encrypt(VALUES / 2**20, range=(-(2**-20), 2**-20))
    factor = int(0.7e-6 / x.error_bound)
    y, expected = x * factor, VALUES / 2**20 * factor
    for _ in range(4):
        y, expected = sent(y + 0.25, ctx), expected + 0.25
    assert_close(sk, sent(y[1:], ctx), expected[1:])


def test_a_tensor_product_near_the_tolerance_can_be_stored():
    ctx, sk = real_keys(1, spare_bits=4)
    x = ctx.encrypt_slots(np.full(32, 0.25))
    square = x.tensor(x)
    factor = int(0.8e-6 / square.error_bound / 2)
    for k in (factor, 2 * factor):
        assert_close(sk, sent(square * k, ctx), np.full(32, k / 16))


def test_given_primes_keep_no_level_for_clearing():
    ctx, sk = real_keys(None, q_bits=(60, 40))
    x = ctx.encrypt(VALUES)
    assert_close(sk, sent((x * x).sum(), ctx), (VALUES**2).sum())
    with pytest.raises(cy.NoiseBudgetError, match="Give q_bits one more prime"):
        cy.dumps((x * x)[1:])


def test_a_scaled_input_is_measured_in_its_own_units():
    given = cy.Input(2, [0, 5e3], [1e-3, 1e4], dtype=float)
    program = cy.compile(lambda x: x @ [1e3, 1e-4], given, tolerance=1e-3)
    ctx, sk = program.plan.keygen()
    x = ctx.encrypt(values := [5e-4, 7e3])
    assert 2 ** sk.noise(x, values) <= x.error_bound <= 1e-3
    assert x.noise_budget == pytest.approx(np.log2(1e-3 / x.error_bound))
    assert_close(sk, program(sent(x.compact(), ctx)), 1.2)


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
