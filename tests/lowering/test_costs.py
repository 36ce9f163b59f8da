"""What operations cost, in levels and steps, as docs/reference/costs.md says."""

import collections
import types

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.caches import SizedCache
from cyclotome._base.facade import data_of, wrap
from cyclotome._compiler.counts import count_operations
from cyclotome._compiler.recording import Limits, Recorder
from cyclotome._compiler.steps.inlining import inline_calls
from cyclotome._compiler.tracing import trace
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir.builder import Setting
from cyclotome._ir.layout import Layout
from support import SCHEMES, ciphertexts, toy_keys, transforms
from support.programs import integers

N, T = 1024, 65537


def dry_run(function, *shapes):
    inputs = [cy.Input(shape, 0, 1) for shape in shapes]
    layouts = [Layout.dense(x.shape, N) for x in inputs]
    traced = trace(lambda xs: ([data_of(function(*map(wrap, xs)))], None), inputs, False, N)
    recorder = Recorder(
        Setting(Hypercube.of_two_rows(N), True), SizedCache(2**28, 256), False, Limits()
    )
    lowered = recorder.record(traced.graph, layouts, [False])
    counts = collections.Counter(count_operations(inline_calls(lowered.program), 1))
    return types.SimpleNamespace(depth=lowered.depth, counts=counts)


def test_views_touch_no_ciphertext():
    ctx, sk = toy_keys("bgv", T, 0, n=16)
    a = integers(0, (6, 8))
    x = ctx.encrypt(a)

    def views(x):
        return np.stack([np.roll(x.T[::-1, 1:], 3).reshape(5, 8), x[[4, 0, 2, 1, 5]]])[None, ..., 2]

    assert {id(block) for block in data_of(views(x)).packed.blocks} <= set(
        map(id, data_of(x).packed.blocks)
    )
    assert sk.decrypt(views(x)).tolist() == views(a).tolist()
    assert len(ciphertexts(x[5])) == 1


@pytest.mark.parametrize(
    ("function", "shapes", "levels", "rotations"),
    [
        (lambda x, y: x + y, [(3, 700), (3, 700)], 0, 0),
        (lambda x, y: x + y, [(300, 8), 8], 0, 0),
        (lambda x, y: x + y, [5000, ()], 0, 0),
        (lambda x: x[1:] - x[:-1], [300], 0, 1),
        (lambda x: x + np.roll(x, 5), [64], 0, 1),
        (lambda x: x + np.roll(x, 5), [60], 1, 3),
        (lambda x: x + x[::-1], [400], 1, 40),
        (lambda x: x + x.T, [(16, 16)], 1, 10),
        (lambda x: x + x[3], [400], 1, 10),
        (lambda x: x.sum(), [8], 0, 3),
        (lambda x: (x + 1).sum(), [50_000], 0, 10),
        (lambda x: x[3:].sum(), [50_000], 0, 70),
        (lambda x: x[::3].sum(), [500], 0, 13),
        (lambda x: x.sum(axis=0), [(3000, 16)], 0, 6),
        (lambda x: x.sum(axis=1), [(64, 16)], 0, 4),
        (lambda x: x.sum(axis=1), [(70, 7)], 0, 4),
        (lambda x: x.sum(axis=0), [(3000, 7)], 1, 140),
        (np.prod, [8], 3, 3),
        (np.prod, [7], 3, 5),
        (np.prod, [255], 8, 35),
        (lambda x: integers(0, (64, 64), 1, 99) @ x, [64], 1, 8),
        (lambda x: x @ integers(0, (16, 4), 1, 99), [(64, 16)], 1, 6),
        (lambda x, y: x @ y, [50_000, 50_000], 1, 10),
        (lambda x, y: x @ y, [(16, 64), 64], 1, 6),
        (lambda x: x.T @ x, [(256, 4)], 1, 35),
    ],
)
def test_levels_and_rotations(function, shapes, levels, rotations):
    run = dry_run(function, *shapes)
    assert run.depth == levels
    assert run.counts["rotations"] <= rotations


def test_a_dot_product_is_relinearized_once():
    counts = dry_run(np.dot, 50 * N, 50 * N).counts
    assert (counts["products"], counts["relinearizations"]) == (50, 1)


@pytest.mark.parametrize(
    "function", [np.sum, lambda x: x @ integers(0, (8, 3)), lambda x: x.T @ x, lambda x: x - x[0]]
)
def test_ten_times_the_rows_take_at_most_ten_times_the_steps(function):
    few, many = (dry_run(function, (rows, 8)).counts.total() for rows in (512, 5120))
    assert few < many <= 10.5 * few


@pytest.mark.parametrize("scheme", SCHEMES)
def test_plain_operands_are_encoded_once(scheme):
    ctx, sk = toy_keys(scheme, T, 1, n=128)
    weights, a = integers(1, (8, 8), 1, 99), integers(2, (16 * 20, 8))
    x = ctx.encrypt(a)
    first, second = (transforms(ctx, lambda: x @ weights) for _ in range(2))
    assert 0 < first - second <= 15 * len(ctx.params.q)  # 15 diagonals serve all 20 ciphertexts
    weights[0, 0] += 1
    assert sk.decrypt(x @ weights).tolist() == (a @ weights).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("left", "right"), [((256, 256), (256,)), ((100, 60), (60, 10)), ((3, 700), (700, 2))]
)
def test_a_plain_matrix_takes_one_level_on_either_side(scheme, left, right):
    ctx, sk = toy_keys(scheme, T, 1, n=N)
    a, b = integers(1, left), integers(2, right)
    assert sk.decrypt(a @ ctx.encrypt(b)).tolist() == (a @ b).tolist()
    assert sk.decrypt(ctx.encrypt(a) @ b).tolist() == (a @ b).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("left", "right"), [((20, 30), (30, 21)), ((300, 5), (5, 2)), ((7, 300), (300, 6))]
)
def test_two_encrypted_matrices_take_at_most_three_levels(scheme, left, right):
    ctx, sk = toy_keys(scheme, T, 3)
    a, b = integers(1, left), integers(2, right)
    for y in (ctx.encrypt(b), ctx.encrypt(b.T).T):
        assert sk.decrypt(ctx.encrypt(a) @ y).tolist() == (a @ b).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((20, 2, 2), (20, 2, 2)),
        ((5, 3, 2), (5, 2, 4)),
        ((4, 1, 2, 3), (3, 3, 2)),
        ((2, 6, 6), (2, 6, 5)),  # too large to share a ciphertext
    ],
)
def test_stacks_of_matrices(scheme, left, right):
    ctx, sk = toy_keys(scheme, T, 3, n=N)
    a, b = integers(1, left), integers(2, right)
    x, y = ctx.encrypt(a), ctx.encrypt(b)
    for result in (x @ y, x @ b, a @ y):
        assert sk.decrypt(result).tolist() == (a @ b).tolist()


def test_small_matrices_of_a_stack_share_their_products():
    assert dry_run(np.matmul, (64, 2, 2), (64, 2, 2)).counts["products"] == 1
    assert dry_run(np.matmul, (8, 8, 8), (8, 8, 8)).counts["products"] == 8


def test_a_plan_masks_the_sum_of_an_irregular_view():
    chosen, a = np.random.default_rng(0).random(1000) < 0.5, integers(0, (1000,), 0, 1)

    def total(x):
        return x[chosen].sum()

    run = dry_run(total, 1000)
    assert (run.depth, run.counts["rotations"]) == (1, 10)
    ctx, sk = cy.plan(total, cy.Input(1000, 0, 1), security=None).keygen()
    assert sk.decrypt(total(ctx.encrypt(a))) == total(a)

    # Without a plan it takes no level, and more work.
    ctx, sk = toy_keys("bgv", T, 0, n=N)
    x = ctx.encrypt(a)
    assert sk.decrypt(total(x)) == total(a)
    assert transforms(ctx, lambda: total(x)) > 2 * transforms(ctx, x.sum)


def test_a_result_beyond_the_memory_is_refused_at_once():
    ctx, _ = toy_keys("bfv", T, 1, n=N)
    x, wide = ctx.encrypt(np.ones((10**6, 1))), np.broadcast_to(1, (1, 10**6))
    for work in (lambda: x * x.T, lambda: x + wide, lambda: x @ x.T, lambda: x @ wide):
        with pytest.raises(cy.EncodingError, match="memory"):
            work()
