"""The check of a range under encryption, and the witness that travels with a result."""

import copy
import pickle

import numpy as np
import pytest
from scipy import stats

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._circuits.range_check import ALARM, MAX_PASS, MIN_GAP, USUAL_GAP, Check

ROWS = 64
SAMPLES = np.linspace(-2, 2, 4 * ROWS).reshape(-1, 4)


def function(x):
    return {"tanh": np.tanh(x), "first": x[:, 0]}


@pytest.fixture(scope="module")
def program():
    given = cy.Input((ROWS, 4), -1e6, 1e6, dtype=float, batched=True)
    options = {"tolerance": 0.01, "samples": SAMPLES, "security": None, "summands": 64}
    return cy.compile(function, given, **options)


@pytest.fixture(scope="module")
def keys(program):
    return program.plan.keygen(insecure_seed=0)


def with_one(value, rows=ROWS):
    x = np.resize(SAMPLES, (rows, 4))
    x[-3, 2] = value
    return x


@pytest.fixture(scope="module")
def replies(program, keys):
    """One that passes, and one that does not."""
    return [program(keys[0].encrypt(with_one(x))) for x in (0, 9)]


def slots_of(reply, sk):
    (witness,) = data_of(reply).witnesses
    return witness.slots(data_of(sk))


@pytest.mark.parametrize("gap", [USUAL_GAP, 1e-2, 1e-6, MIN_GAP * 2**8])
@pytest.mark.parametrize("inner", [1e-3, 0.25, 0.75, 1.3, 40])
def test_a_witness_is_small_within_the_inner_radius_and_vast_beyond_the_outer(inner, gap):
    check = Check(inner / 4, inner, inner * (1 + gap))
    within = np.linspace(-1, 1, 1001) * (inner + 3 * check.slack)
    beyond = (check.outer - 3 * check.slack) * np.geomspace(1, 1e3, 50)
    assert check(check.centre + within).max() <= 1
    with np.errstate(over="ignore"):
        assert check(check.centre + np.append(beyond, -beyond)).min() >= ALARM
    if gap == USUAL_GAP:
        assert check.depth == 6 + (inner > 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_slot_of_many_from_just_inside_to_far_outside(program, keys, sign):
    (ctx, sk), passed = keys, []
    sizes = [2, 2.5, *np.arange(2.6, 3.6, 0.1), 5, 40, 1e3, 1e6]
    for size in sizes:
        x = with_one(sign * size)
        try:
            got = sk.decrypt(program(ctx.encrypt(x)))
        except cy.RangeError:
            continue
        assert np.abs(got["tanh"] - np.tanh(x)).max() <= 0.01
        passed.append(size)
    assert passed == sizes[: len(passed)]
    assert 2.5 <= passed[-1] < 3.5


@pytest.mark.parametrize("rows", [3, ROWS + 3, 3 * ROWS])
def test_every_batch_is_checked(program, keys, rows):
    ctx, sk = keys
    for x in (with_one(9, rows), with_one(9, rows)[::-1]):
        with pytest.raises(cy.RangeError, match="fitted to its samples"):
            sk.decrypt(program(ctx.encrypt(x)))
        with pytest.raises(cy.RangeError, match="fitted to its samples"):
            program.simulate(x)
    assert sk.decrypt(program(ctx.encrypt(with_one(0, rows))))["first"].shape == (rows,)


def test_equal_slots_cannot_wrap_around_to_a_pass():
    """The witness of a scalar would be one coefficient, which lands anywhere modulo Q."""
    given = cy.Input((), -9, 9, dtype=float)
    program = cy.compile(np.tanh, given, tolerance=0.01, samples=1.0, security=None)
    ctx, sk = program.plan.keygen(insecure_seed=0)
    for x in np.linspace(1.36, 2, 40):
        slots = slots_of(program(ctx.encrypt(x)), sk)
        assert np.abs(slots - slots.mean()).max() > MAX_PASS


def test_a_pass_tells_nothing(program, keys):
    ctx, sk = keys
    at_the_centre, at_the_edge, again = (
        slots_of(program(ctx.encrypt(np.full((ROWS, 4), x)))["tanh"], sk) for x in (0, 2.5, 2.5)
    )
    assert min(x.real.std() for x in (at_the_centre, at_the_edge)) > 2**48
    assert stats.ks_2samp(at_the_centre.real, at_the_edge.real).pvalue > 1e-3
    assert abs(np.corrcoef(at_the_edge.real, again.real)[0, 1]) < 0.25


WAYS = {
    "as it is": lambda x, good, ctx: x,
    "stored": lambda x, good, ctx: cy.loads(cy.dumps(x), ctx),
    "stored in a container": lambda x, good, ctx: cy.loads(cy.dumps({"a": [good, x]}), ctx)["a"][1],
    "pickled": lambda x, good, ctx: pickle.loads(pickle.dumps(x)),
    "copied": lambda x, good, ctx: copy.deepcopy(x).copy(),
    "another row": lambda x, good, ctx: x[0],
    "no row": lambda x, good, ctx: x[:0],
    "reshaped": lambda x, good, ctx: x.T.reshape(-1),
    "negated": lambda x, good, ctx: -x,
    "shifted": lambda x, good, ctx: 1 - x,
    "times 0": lambda x, good, ctx: x * 0,
    "added to another": lambda x, good, ctx: good + x,
    "less itself": lambda x, good, ctx: x - x,
    "added to a fresh array": lambda x, good, ctx: np.zeros_like(good) + x,
    "joined": lambda x, good, ctx: np.concatenate([good, x])[:2],
    "stacked": lambda x, good, ctx: np.stack([good, x]),
    "added and stored": lambda x, good, ctx: cy.loads(cy.dumps(good + x), ctx),
    "compacted": lambda x, good, ctx: x.compact(),
    "rerandomized": lambda x, good, ctx: x.rerandomize(),
}


@pytest.mark.parametrize("way", WAYS)
def test_no_way_of_holding_a_result_loses_its_witness(keys, replies, way):
    (ctx, sk), (good, bad) = keys, (x["tanh"] for x in replies)
    held = WAYS[way](good, good, ctx)
    sk.decrypt(held)
    assert held.error_bound is None
    with pytest.raises(cy.RangeError, match="fitted to its samples"):
        sk.decrypt(WAYS[way](bad, good, ctx))


def test_every_result_has_the_witness(keys, replies):
    with pytest.raises(cy.RangeError):
        keys[1].decrypt(replies[1]["first"])


def test_many_stored_results_keep_as_many_witnesses_as_can_pass(keys, replies):
    (ctx, sk), (good, bad) = keys, (cy.dumps(x["tanh"]) for x in replies)

    def joined(stored):
        return cy.loads(cy.dumps(np.concatenate([cy.loads(x, ctx) for x in stored])), ctx)

    many = joined([good] * 60)
    assert 1 < len(data_of(many).witnesses) <= 8
    sk.decrypt(many)
    with pytest.raises(cy.RangeError):
        sk.decrypt(joined([good] * 30 + [bad] + [good] * 29))


def test_the_reply_is_as_large_as_its_cost_says(program, replies):
    assert len(cy.dumps(replies[0])) == pytest.approx(program.cost.reply_bytes, rel=0.1)
