"""Programs on reals that are too deep for one chain of levels."""

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._compiler.reals.bootstraps import Schedule, place_bootstraps
from cyclotome._compiler.reals.periods import periods_of
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir.program import Writer
from cyclotome._runtime.executor import Executor
from cyclotome._runtime.machines.clear import ClearRealMachine

UNIT = cy.Input(4, -1, 1, dtype=float)
VALUES = np.array([1, -1, 0.3, 0])


def compiled(function, *inputs, tolerance=1e-3):
    return cy.compile(function, *inputs, tolerance=tolerance, security=None)


def assert_within_bound(program, values, want):
    ctx, sk = program.plan.keygen(insecure_seed=0)
    reply = program(*(ctx.encrypt(x, input=i) for i, x in enumerate(values)))
    assert np.abs(sk.decrypt(reply) - want).max() <= reply.error_bound <= ctx.params.tolerance


def loop(count, size=1):
    """It neither forgets its input nor amplifies an error much."""

    def function(x):
        for _ in range(count):
            x = x - (x * x) * (0.25 / count / size)
        return x

    return function


def test_a_loop_is_bootstrapped_and_stored():
    program = compiled(loop(60), UNIT)
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    assert program.plan.params.bootstrap
    assert stored.cost == program.cost
    assert program.cost.bootstraps == -(-120 // program.plan.params.depth) - 1
    assert np.allclose(stored.simulate(VALUES), loop(60)(VALUES))
    assert_within_bound(stored, [VALUES], loop(60)(VALUES))


def test_a_bootstrap_has_the_range_and_the_precision_that_are_needed():
    function, given = loop(55, 1000), cy.Input(4, -1000, 1000, dtype=float)
    assert_within_bound(
        compiled(function, given, tolerance=1e-6), [1000 * VALUES], function(1000 * VALUES)
    )


def test_many_inputs_are_sent_at_a_late_level():
    def function(*xs):
        return loop(60)(sum(xs) / 200)

    program, values = compiled(function, *[UNIT] * 200), [VALUES] * 200
    plan = cy.loads(cy.dumps(program.plan), allow_insecure=True)
    ctx, sk = plan.keygen(insecure_seed=0)
    sent = [cy.dumps(ctx.encrypt(x, input=i)) for i, x in enumerate(values)]
    assert 0.9 < sum(map(len, sent)) / program.cost.input_bytes < 1.1
    assert len(sent[0]) < 0.7 * len(cy.dumps(ctx.encrypt_slots(VALUES)))
    query = [cy.loads(x, ctx) for x in sent]
    assert np.allclose(sk.decrypt(query[0]), VALUES, atol=1e-3)
    reply = cy.loads(cy.dumps(program), allow_insecure=True)(*query)
    assert np.abs(sk.decrypt(reply) - function(*values)).max() <= reply.error_bound <= 1e-3


@pytest.mark.slow
def test_a_padded_result_is_masked_after_bootstraps():
    assert_within_bound(compiled(lambda x: loop(55)(x)[1:], UNIT), [VALUES], loop(55)(VALUES)[1:])


@pytest.mark.parametrize("count", [2, pytest.param(5, marks=pytest.mark.slow)])
def test_values_share_their_bootstraps(count):
    def function(*xs):
        return sum(map(loop(52), xs))

    program, values = compiled(function, *[UNIT] * count), [VALUES / (i + 1) for i in range(count)]
    steps = data_of(program).executable.program.steps
    assert {len(x.inputs) for x in steps if x.name == "bootstrap"} <= {1, 2}
    assert program.cost.bootstraps <= 104 // (program.plan.params.depth - 2)
    assert_within_bound(program, values, function(*values))


@pytest.mark.parametrize("seed", range(20))
def test_placing_keeps_the_values_the_periods_and_the_levels(seed):
    random, writer = np.random.default_rng(seed), Writer(3)
    wires = [0, 1, 2]
    for _ in range(60):
        x, y = random.choice(wires[-4:], 2).tolist()
        if (kind := random.integers(4)) == 0:
            wires += writer.emit("products", [x, y], False, 1, None)
        elif kind == 1:
            turned = writer.emit("rotate", [x], (int(random.choice([1, 2, 4, 12])),), 1, None)[0]
            total = writer.emit(
                "weighted_sum", [x, turned], (1, int(random.choice([1, -1]))), 1, None
            )
            wires += writer.emit("weighted_sum", total, (0.5,), 1, None)
        else:
            wires += writer.emit("weighted_sum", [x, y], (0.25, -1), 1, None)
    program, periods = writer.finish(wires[-3:]), [2, 8, 8]
    schedule = Schedule(int(random.integers(3, 7)), packs=bool(seed % 2))
    placed = place_bootstraps(program, periods, 64, schedule)
    assert max(placed.depths) <= schedule.levels < max(program.depths)

    executor = Executor([ClearRealMachine(Hypercube.of_complex_slots(128))])
    inputs = [(np.resize(random.uniform(-1, 1, period), 64),) for period in periods]
    want, got = (executor.run(x, inputs, lambda: None) for x in (program, placed))
    assert np.allclose(got, want)
    every = Writer.after(placed).finish(range(len(placed.depths)))
    for (x,), period in zip(
        executor.run(every, inputs, lambda: None), periods_of(placed, periods), strict=True
    ):
        assert np.allclose(x, np.roll(x, period))


def test_a_loop_that_amplifies_its_errors_is_refused():
    def chaos(x):
        for _ in range(120):
            x = 2 * x * x - 1
        return x

    with pytest.raises(cy.ParameterError, match="tolerance"):
        compiled(chaos, UNIT)


@pytest.mark.slow
def test_a_hundred_bootstraps():
    program = compiled(loop(1200), UNIT)
    assert program.cost.bootstraps >= 100
    assert_within_bound(program, [VALUES], loop(1200)(VALUES))


@pytest.mark.slow
def test_bootstraps_replace_a_huge_ring():
    program = cy.compile(loop(45), UNIT, tolerance=1e-2)
    assert program.cost.bootstraps
    assert program.plan.params.n <= 2**16
