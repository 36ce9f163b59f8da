"""Moves in stages and masked sums, which spend spare levels, and give them back if need be."""

import gc
import weakref

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._circuits.stages import move
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir import costs
from cyclotome._ir.builder import Setting, build
from cyclotome._ir.layout import Layout
from cyclotome._ir.packed import Packed
from cyclotome._runtime import shortcuts
from support import SCHEMES, ciphertexts, toy_keys, transforms
from support.programs import integers

N, T = 1024, 65537
RANDOM = np.random.default_rng(0)
MASK, ORDER, REPEATS = (
    RANDOM.random(6000) < 0.5,
    RANDOM.permutation(1024),
    RANDOM.integers(0, 900, 1300),
)
A = integers(0, (1500,), 0, 3)


def mirrored(x):
    return x + x[::-1]


def encrypted(values, scheme="bgv", depth=2):
    ctx, sk = toy_keys(scheme, T, depth, n=N)
    return ctx.encrypt(values, modular=True), sk


def assert_equal(sk, x, expected):
    assert np.array_equal(sk.decrypt(x) % T, expected % T)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (mirrored, (2501,)),
        (lambda x: x * x.T, (61, 61)),
        (lambda x: x.reshape(70, 30) - x.T, (30, 70)),
        (lambda x: x[:1000] + x[2::3], (3000,)),
        (lambda x: x + x[ORDER], (1024,)),
        (lambda x: x[REPEATS], (900,)),
        (lambda x: x[MASK].sum(), (6000,)),
        (lambda x: x[MASK[:1500]].sum(axis=0), (1500, 4)),
    ],
)
def test_a_shortcut_is_exact_and_saves_work(scheme, function, shape):
    a = integers(1, shape)
    x, sk = encrypted(a, scheme, 3)
    ctx, results = toy_keys(scheme, T, 3, n=N)[0], []
    short = transforms(ctx, lambda: results.append(function(x)))
    assert_equal(sk, results[0], function(a))
    assert short < transforms(ctx, data_of(results[0]).restored)


@pytest.mark.parametrize("seed", range(30))
def test_any_move_or_sum_of_a_selection_is_exact(seed, monkeypatch):
    monkeypatch.setattr(costs, "MIN_SHORTCUT_SAVING", 1)
    monkeypatch.setattr(costs, "SPARE_LEVEL_FACTOR", 0.1)  # so that small arrays take every stage
    rng = np.random.default_rng(seed)
    params = cy.Params.bfv(T, 4, n=64, security=None)
    ctx, sk = cy.keygen(params, insecure_seed=seed)
    a = integers(seed, tuple(rng.integers(2, 5 + seed, 2)))
    rows, columns = (rng.random(length) < 0.7 for length in a.shape)
    index = rng.integers(0, a.size, a.shape)
    for function in (
        lambda x: x + x[::-1, ::-1],
        lambda x: x.T.reshape(a.shape) * x,
        lambda x: x.reshape(-1)[index] + 1,
        lambda x: x - x[::-1, :1],
        lambda x: x[rows].sum(axis=0),
        lambda x: x[:, columns].sum(axis=1) * 2,
        lambda x: (x + 1)[rows][:, columns].sum(),
    ):
        y = function(ctx.encrypt(a, modular=True))
        assert_equal(sk, y, function(a))
        assert_equal(sk, cy.loads(cy.dumps(y), ctx), function(a))


@pytest.mark.parametrize(
    ("view", "gain"),
    [(lambda x: x[::-1], 10), (lambda x: x[::3], 10), (lambda x: x.reshape(256, 128).T.ravel(), 4)],
)
def test_stages_take_far_fewer_steps(view, gain):
    source = Layout.dense((2**15,), 8192)
    origin = view(source.places)
    target, x = Layout.dense(origin.shape, 8192), Packed(tuple(range(source.count)), source, 0)
    direct, staged = (
        build(
            lambda builder, x: move(builder, x, target, target.places, origin),
            [x],
            Setting(Hypercube.of_two_rows(8192), False, spare_levels=spare),
        )
        for spare in (0, 1)
    )
    assert (direct.depth, staged.depth) == (1, 2)
    assert gain * staged.cost < direct.cost


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("function", "depth"),
    [
        (mirrored, 1),
        (lambda x: mirrored(x) ** 4, 3),
        (lambda x: np.concatenate([mirrored(x)[::2], x[:5]])[3:] ** 2, 2),
        (lambda x: mirrored(x)[[5, 5, 1400]], 2),
        (lambda x: np.concatenate([x, x + 1, x + 2, x + 3])[MASK].sum(), 0),
        (lambda x: (np.concatenate([x, x, x, x])[MASK].sum(keepdims=True) + 1) ** 4, 2),
    ],
)
def test_later_operations_have_the_levels_that_they_are_due(scheme, function, depth):
    x, sk = encrypted(A, scheme, depth)
    assert_equal(sk, function(x), function(A))


def test_no_shortcut_changes_the_order_of_a_product():
    x, sk = encrypted(a := np.tile(A, 4) + 1, depth=3)
    assert_equal(sk, cy.product([x[MASK].sum(), *[x[0]] * 7]), a[MASK].sum() * a[0] ** 7)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: mirrored(x)[::500],
        lambda x: x.reshape(60, 100) @ np.arange(100)[:, None],
        lambda x: x.reshape(60, 100) @ np.arange(300).reshape(100, 3),
    ],
)
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_no_shortcut_makes_a_reply_larger(function, depth, monkeypatch):
    x, sk = encrypted(a := np.tile(A, 4), depth=depth)
    assert_equal(sk, reply := function(x).compact(), function(a))
    monkeypatch.setattr(shortcuts, "MAX_SPARE_LEVELS", 0)
    assert len(ciphertexts(reply)) <= len(ciphertexts(function(x).compact()))


def test_small_results_do_not_keep_all_their_operands(monkeypatch):
    monkeypatch.setattr(shortcuts, "usable_bytes", lambda: 2**24)
    gc.collect()
    totals = [encrypted(np.tile(A, 4))[0][MASK].sum() for _ in range(20)]
    assert 0 < sum(data_of(total).recipe is not None for total in totals) < 12


def test_a_deep_polynomial_gets_its_levels_back():
    x, sk = encrypted(A, depth=8)
    y = mirrored(x)
    assert data_of(y).recipe
    assert_equal(sk, cy.polyval([1, *[0] * 127, 1], y), mirrored(A).astype(object) ** 128 + 1)


def test_too_deep_a_computation_is_still_refused():
    x, _ = encrypted(A)
    with pytest.raises(cy.NoiseBudgetError):
        mirrored(x) ** 8


def test_a_stored_array_has_its_levels_and_a_compact_one_keeps_the_shortcut():
    (x, sk), (ctx, _) = encrypted(A), toy_keys("bgv", T, 2, n=N)
    y = mirrored(x)
    assert_equal(sk, cy.loads(cy.dumps(y.compact()), ctx), mirrored(A))
    assert not data_of(y).recipe.is_redone
    assert_equal(sk, cy.loads(cy.dumps(y), ctx) ** 2, mirrored(A) ** 2)


def test_a_long_chain_is_redone_with_its_plain_operands_as_they_were():
    x, sk = encrypted(A)
    y, plain = mirrored(x)[:2], np.zeros(2, dtype=np.int64)
    for i in range(1200):
        plain[:] = i, 1
        y = y + plain
    assert_equal(sk, y * y, (mirrored(A)[:2] + np.array([1199 * 600, 1200])) ** 2)


def test_recipes_hold_a_limited_share_of_the_memory(monkeypatch):
    monkeypatch.setattr(shortcuts, "usable_bytes", lambda: 2**23)
    x, sk = encrypted(A)
    y, first = mirrored(x), None
    for _ in range(40):
        first = first or weakref.ref(data_of(y).recipe)
        y = y + x
    gc.collect()
    assert first() is None
    assert_equal(sk, y * y, (mirrored(A) + 40 * A) ** 2)


def test_no_shortcut_is_taken_without_the_guard():
    ctx, _ = toy_keys("bgv", T, 2, n=N, guard=False)
    assert data_of(mirrored(ctx.encrypt(A))).recipe is None


def test_a_compiled_program_adds_a_level_for_stages():
    a = integers(0, (3000,), 0, 3)
    program = cy.compile(mirrored, cy.Input(3000, 0, 3), security=None)
    ctx, sk = program.plan.keygen()
    assert sk.decrypt(program(ctx.encrypt(a))).tolist() == mirrored(a).tolist()
    assert program.plan.params.depth > 1
