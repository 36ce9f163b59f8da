"""Planned runs against plain arithmetic, and what a plan promises."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._runtime.machines import base
from cyclotome.testing import assert_matches
from support.frames import split, with_header
from support.programs import integers, programs

WEIGHTS, BIAS = integers(0, (64, 10), -127, 127), np.arange(10) + 987654321


def score(x):
    return (x @ WEIGHTS + BIAS) ** 2


def toy_plan(function, *inputs):
    return cy.plan(function, *(cy.Input(*x) for x in inputs), security=None)


def megabytes(plan, what):
    return 1e6 * float(re.search(rf"{what} ([\d.]+) MB", repr(plan))[1])


@settings(max_examples=60)
@given(
    program=programs(4, ranged=True),
    high=st.sampled_from([1, 2, 10, 10**4, 10**12]),
    seed=st.integers(0, 99),
)
def test_a_planned_program_is_exact_and_never_trips_the_guard(program, high, seed):
    try:
        plan = toy_plan(program, *((shape, -1, high) for shape in program.input_shapes))
    except cy.RangeError:
        reject()
    if data_of(plan).counts.get("scalar products", 0) > 3000:
        reject()
    ctx, sk = plan.keygen(insecure_seed=seed)
    plain = [integers(seed + i, x, -1, high) for i, x in enumerate(program.input_shapes)]
    inputs = [(ctx, sk)[seed >> i & 1].encrypt(x, input=i) for i, x in enumerate(plain)]
    results = program(*(cy.loads(cy.dumps(x), ctx) for x in inputs))
    for x, expected in zip(results, program(*plain), strict=True):
        assert sk.decrypt(cy.loads(cy.dumps(x.compact()), ctx)).tolist() == expected.tolist()


def test_the_example_of_the_interface():
    plan = cy.plan(score, cy.Input(shape=(100, 64), low=0, high=16))
    ctx, sk = plan.keygen()
    data = integers(1, (100, 64), 0, 16)
    x = ctx.encrypt(data)
    y = score(x)
    assert (x.range, ctx.params, plan.params.security) == ((0, 16), plan.params, 128)
    assert sk.decrypt(y).tolist() == score(data).tolist()
    assert sk.decrypt(y).dtype == np.int64
    for what, sent in [("inputs", x), ("compact results", y.compact()), ("keys", ctx)]:
        assert len(cy.dumps(sent)) == pytest.approx(megabytes(plan, what), rel=0.01, abs=6e3)
    assert repr(plan.params) in repr(plan)
    assert "&lt;Params" in plan._repr_html_()


def test_a_plan_counts_the_steps_and_has_the_keys_that_the_run_takes(monkeypatch):
    def function(x):
        return (x @ WEIGHTS) ** 2

    plan = toy_plan(function, ((20, 64), 0, 16))
    ctx, _ = plan.keygen()
    counts, used, follow = Counter(), set(), base.follow

    def spy(engine, x, routes, progress):
        counts["rotations"] += len(routes)
        used.update(*routes)
        return follow(engine, x, routes, progress)

    monkeypatch.setattr(base, "follow", spy)
    y = function(ctx.encrypt(np.ones((20, 64))))
    assert f"rotations {counts['rotations']}" in repr(plan)
    assert used == data_of(ctx).automorphisms.exponents
    with pytest.raises(cy.MissingKeyError, match="plan the whole"):
        y[0, 0] - y[19, 7]


def test_the_noise_of_a_planned_run_is_the_same_for_any_key_and_constants():
    ctx, sk = toy_plan(lambda x: x * x * [3, 1, 2], (3, 0, 9)).keygen()
    inputs = [key.encrypt([1, 2, 3]) for key in (ctx, sk)]
    assert len({(x * x * c).noise_bound for x in inputs for c in ([3, 1, 2], [0, 0, 1])}) == 1


def test_the_case_that_others_get_wrong():
    def function(x):
        return 4 * (x**2 + 1) * (x + 1) ** 2

    ctx, sk = cy.plan(function, cy.Input((), 0, 6)).keygen()
    assert sk.decrypt(function(ctx.encrypt(6))) == 7252


def test_several_moduli_are_unseen():
    def function(x):
        return x**9 - cy.less(x[0] * 0, 1)

    plan = toy_plan(function, (4, -(10**6), 10**6))
    ctx, sk = (cy.loads(cy.dumps(key), allow_insecure=True) for key in plan.keygen())
    assert plan.params.t == max(lane.t for lane in data_of(plan).components) < 10**54
    data = np.array([-(10**6), -1, 999_983, 10**6], dtype=object)
    sent = cy.dumps(ctx.for_encryption().encrypt(data))
    y = pickle.loads(pickle.dumps(function(cy.loads(sent, ctx))))
    assert sk.decrypt(y).dtype == object
    assert sk.decrypt(y).tolist() == function(data).tolist()
    assert sk.decrypt(y[1:2]).dtype == np.int64
    assert sk.decrypt(y[2], signed=False) == 999_983**9 - 1
    assert 0 < y.noise_budget < sk.noise_budget(y)
    assert_matches(sk, y, function(data))
    with pytest.raises(AssertionError, match="differ"):
        assert_matches(sk, y, function(data) + plan.params.t)


def test_inputs_beyond_int64():
    ctx, sk = toy_plan(lambda x: x.sum(), (2, -(10**40), 10**40)).keygen()
    assert sk.decrypt(ctx.encrypt([10**40, -7]).sum()) == 10**40 - 7


def test_layouts_follow_the_function():
    tall = toy_plan(lambda x: x @ WEIGHTS[:5], ((2**15, 5), 0, 9))
    assert "rotations" not in data_of(tall).counts
    assert "plaintext products" not in data_of(tall).counts
    assert data_of(toy_plan(lambda x: x * 2, ((1500, 5), 0, 9))).layouts[0].order is None
    assert toy_plan(lambda x: x.sum(axis=0), ((3000, 7), 0, 9)).params.depth == 0


def test_many_different_rotations_share_the_default_keys():
    def function(x):
        return sum(x[k] for k in range(100))

    plan = toy_plan(function, (100, 0, 9))
    ctx, sk = plan.keygen()
    assert len(data_of(ctx).automorphisms.exponents) < 30
    assert sk.decrypt(function(ctx.encrypt(np.arange(100) % 10))) == 450


def test_a_plan_takes_containers_replies_and_circuits():
    def function(x, y):
        many = cy.product([x * x, y, x, y + 1]) + cy.inner_product([x, 3], [y, y])
        return {"a": [many.rerandomize(30).compact()], "b": (cy.polyval([1, 2, 3], x), "text")}

    with cy.trace() as log:
        ctx, sk = toy_plan(function, (2, 0, 9), (2, -3, 3)).keygen()
    assert not log
    result = function(ctx.encrypt([9, 2], input=0), ctx.encrypt([3, -3], input=1))
    assert sk.decrypt(cy.loads(cy.dumps(result["a"][0]), ctx)).tolist() == [8784, 33]
    assert sk.decrypt(result["b"][0]).tolist() == [262, 17]


def test_a_flood_belongs_inside_the_function():
    def flooded(x):
        return (x * x).rerandomize(40)

    ctx, sk = toy_plan(flooded, (2, 0, 255)).keygen()
    assert sk.decrypt(flooded(ctx.encrypt([255, 3])).compact()).tolist() == [65025, 9]
    ctx, sk = toy_plan(np.square, (2, 0, 255)).keygen()
    x = ctx.encrypt([255, 3])
    assert sk.decrypt((x * x).rerandomize().compact()).tolist() == [65025, 9]
    with pytest.raises(cy.NoiseBudgetError):
        flooded(x)


def deep(x):
    for _ in range(99):
        x = x * x
    return x


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x[0] else -x, TypeError, "branch"),
        (lambda x: x[x[0]], TypeError, "index"),
        (lambda x: x / 2, TypeError, r"division \(/\)"),
        (lambda x: np.ones(3) // x, cy.RangeError, "holds 0"),
        (lambda x: x * 10**6 % 7, cy.RangeError, "remainder"),
        (lambda x: max(x), TypeError, "np.where"),
        (lambda x: np.sqrt(x), TypeError, "sqrt"),
        (lambda x: x * 0.5, cy.EncodingError, "0.5"),
        (lambda x: x * int(x.noise_budget), TypeError, "cannot be planned"),
        (lambda x: 5, TypeError, "returns encrypted"),
        (lambda x: x ** (2**200), cy.ParameterError, r"too deep.*product in <lambda>"),
        (deep, cy.ParameterError, r"too deep.*product in deep \(test_plans.py, line \d+\)"),
        (lambda x: (x + 1) ** 2000, cy.RangeError, "(?s)power.*1024 bits.*in <lambda>"),
        (lambda x: cy.less(x * 10**6, 5), cy.RangeError, "less"),
    ],
)
def test_what_cannot_be_planned_is_named(function, error, message):
    with pytest.raises(error, match=message):
        cy.plan(function, cy.Input(3, 0, 1))


def test_wrong_arguments():
    for arguments in [(score,), (score, (3, 0, 1)), (None, cy.Input(3, 0, 1))]:
        with pytest.raises(TypeError, match=r"cy\.Input"):
            cy.plan(*arguments)
    for fields in [(-1, 0, 1), ("ab", 0, 1), ((2.5,), 0, 1), (None, 0, 1), (3, 1, 0), (3, 0, 0.5)]:
        with pytest.raises(cy.ParameterError):
            cy.Input(*fields)
    with pytest.raises(cy.ParameterError, match="security"):
        cy.plan(np.sum, cy.Input(3, 0, 1), security=100)
    with pytest.raises(cy.EncodingError, match="memory"):
        cy.plan(np.sum, cy.Input(10**15, 0, 1))
    other = toy_plan(np.sum, (3, 0, 1)).keygen()[0].encrypt([0, 0, 1])
    for function in (lambda x: x + other, lambda x: other + x, lambda x: other):
        with pytest.raises(TypeError, match="as arguments"):
            toy_plan(function, (3, 0, 1))


def test_a_planned_context_takes_only_its_inputs():
    ctx, _ = toy_plan(np.add, (2, 0, 5), (2, 0, 30000)).keygen()
    for values, options, message in [
        ([1, 2], {}, "which of the plan's inputs"),
        ([1, 2], {"input": 2}, "0 to 1"),
        ([1, 2, 3], {"input": 0}, r"plan is for \(2,\)"),
        ([1, 6], {"input": 0}, "6 at position 1"),
        ([1, 2], {"input": 0, "range": (0, 2)}, "Leave range out"),
    ]:
        with pytest.raises(cy.EncodingError, match=message):
            ctx.encrypt(values, **options)
    with pytest.raises(cy.RangeError, match="beyond what was planned"):
        ctx.encrypt([1, 2], input=1) * 100
    with pytest.raises(cy.EncodingError, match="come from none"):
        cy.keygen(ctx.params, rotations=[])[0].encrypt([1], input=0)


@pytest.fixture(scope="module")
def stored():
    return cy.dumps(toy_plan(score, ((5, 64), 0, 16)))


def test_a_stored_plan_serves_a_client_and_holds_no_constant(stored):
    plan = cy.loads(stored, allow_insecure=True)
    assert plan == pickle.loads(pickle.dumps(plan)) == toy_plan(score, ((5, 64), 0, 16))
    assert repr(plan) == repr(toy_plan(score, ((5, 64), 0, 16)))
    assert len(split(stored)[1]) == 1
    assert b"9876543" not in stored
    # Other constants with the same bounds give the very same bytes.
    shuffled = WEIGHTS[::-1]
    assert cy.dumps(toy_plan(lambda x: (x @ shuffled + BIAS) ** 2, ((5, 64), 0, 16))) == stored
    ctx, sk = plan.keygen()
    server, data = cy.loads(cy.dumps(ctx), allow_insecure=True), integers(3, (5, 64), 0, 16)
    reply = cy.dumps(score(cy.loads(cy.dumps(sk.encrypt(data)), server)).compact())
    assert sk.decrypt(cy.loads(reply, ctx)).tolist() == score(data).tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h: h.update(lanes=[]), "from 1 to"),
        (lambda h: h.update(inputs=[]), "has inputs"),
        (lambda h: h["lanes"].append(h["lanes"][0]), "do not go together"),
        (lambda h: h["lanes"][0]["options"].update(guard=False), "do not go together"),
        (lambda h: h["inputs"][0].update(order=[0, 0]), "order"),
        (lambda h: h["inputs"][0].update(range=["0", "f" * 99]), "range"),
        (lambda h: h.update(automorphisms=[2]), "automorphisms"),
        (lambda h: h.update(counts={"<b>": 1}), "counts"),
        (lambda h: h.update(counts={"products": "many"}), "products"),
    ],
)
def test_impossible_plans(stored, change, message):
    with pytest.raises(cy.FormatError, match=message):
        cy.loads(with_header(stored, change))


def test_no_modulus_of_a_plan_is_less_secure_than_the_first():
    stored = cy.dumps(cy.plan(lambda x: x, cy.Input(1, 0, 10**30)))
    with pytest.raises(cy.FormatError, match="do not go together"):
        cy.loads(with_header(stored, lambda h: h["lanes"][1]["options"].update(security=None)))
