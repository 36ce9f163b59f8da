"""Ranges that are fitted to samples, and the growth of errors that is measured on them."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._compiler.samples import values as sample_values
from cyclotome._compiler.samples.growth import SAFETY, measure
from cyclotome._compiler.samples.values import Values
from cyclotome._ir.graph import Graph, Node, Op

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(60, 8))
POINTS = RANDOM.uniform(0.2, 0.8, 8)
WEIGHTS = RANDOM.normal(size=(3, 8, 8)) / 3
ROTATION = np.linalg.qr(WEIGHTS[0])[0]
TOLERANCE = 1e-3


def reals(shape, end, batched=False):
    return cy.Input(shape, -end, end, dtype=float, batched=batched)


def compiled(function, *inputs, samples, tolerance=TOLERANCE):
    return cy.compile(function, *inputs, tolerance=tolerance, samples=samples, security=None)


def checks(program):
    return data_of(program).executable.program.checks


def runner(program):
    ctx, sk = program.plan.keygen(insecure_seed=0)
    return lambda *xs: sk.decrypt(program(*(ctx.encrypt(x, input=i) for i, x in enumerate(xs))))


def outcomes(program, function, calls):
    """Tell which calls pass. Each is right or refused, when it is simulated and encrypted alike."""
    found = []
    for run in (program.simulate, runner(program)):
        found.append([])
        for call in calls:
            try:
                got = run(*call)
            except cy.RangeError:
                found[-1].append(False)
                continue
            assert np.abs(got * 1.0 - function(*call)).max() <= program.plan.params.tolerance
            found[-1].append(True)
    assert found[0] == found[1]
    return found[0]


def iterated(step, count):
    return lambda x: functools.reduce(lambda y, _: step(y), range(count), x)


FUNCTIONS = {
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "arcsin": np.arcsin,
    "tan": np.tan,
    "reciprocal": lambda x: 1 / x,
    "of negatives": lambda x: 1 / (x - 1),
    "sigmoid": lambda x: 1 / (1 + np.exp(-9 * x)),
    "gelu": lambda x: 0.5 * x * (1 + np.tanh(0.8 * (x + 0.044 * x**3))),
    "tower": lambda x: np.exp(np.exp(x)),
    "high power": lambda x: x**9,
    "log-sum-exp": lambda x: np.log(np.exp(x).sum()),
    "log-softmax": lambda x: x - x.max() - np.log(np.exp(x - x.max()).sum()),
    "softmax": lambda x: np.exp(x) / np.exp(x).sum(),
    "logistic map": iterated(lambda x: 3.2 * x * (1 - x), 8),
    # The range that the first term's check gives makes the comparison a constant.
    "a check that only a constant needs": lambda x: 0 * np.exp(x) + (x > 500) + x,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_right_or_refused(name):
    function = FUNCTIONS[name]
    program = compiled(function, reals(8, 1000), samples=POINTS)
    calls = [(POINTS * factor,) for factor in (1, 1.1, 1.4, 2, 0.3, 0, -1, 1200)]
    calls.insert(0, (POINTS[::-1],))
    with np.errstate(all="ignore"):
        passed = outcomes(program, function, calls)
    assert passed[0]
    assert passed[1]
    assert not passed[-1]


def test_a_chain_has_one_check_and_is_still_fused():
    program = compiled(FUNCTIONS["gelu"], reals(8, 1000), samples=POINTS)
    assert (checks(program), program.graph.count("approximation(")) == (1, 1)


def test_a_range_that_is_about_as_tight_is_not_checked():
    program = compiled(np.tanh, reals(8, 1), samples=np.linspace(-0.6, 0.6, 8))
    assert checks(program) == 0
    assert "ranges: proved" in repr(program)
    assert outcomes(program, np.tanh, [(np.linspace(-1, 1, 8),)]) == [True]


def test_the_repr_says_what_is_not_proved_and_there_is_no_error_bound():
    program = compiled(np.tanh, reals(8, 100), samples=POINTS)
    for each in (program, cy.loads(cy.dumps(program), allow_insecure=True)):
        assert "checked in 1 ciphertext\n" in repr(each)
        assert "measured on samples, not proved" in repr(each)
        ctx, _ = each.plan.keygen()
        assert ctx.encrypt(POINTS).error_bound > 0
        assert each(ctx.encrypt(POINTS)).error_bound is None


def test_a_program_with_checks_and_bootstraps_is_stored():
    def iterated(x):
        for _ in range(16):
            x = x @ np.array([[2, -1], [0, 3]]) / 4 + np.tanh(x * x[::-1]) / 4
        return x

    samples = [(x,) for x in np.random.default_rng(0).uniform(-1, 1, (20, 2))]
    program = compiled(iterated, reals(2, 4), samples=samples, tolerance=0.01)
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    assert stored.cost.bootstraps == program.cost.bootstraps > 0
    assert runner(stored)(*samples[0]) == pytest.approx(iterated(*samples[0]), abs=0.01)


def test_no_sample_is_stored():
    """Small changes that keep the ranges' rounded ends leave every byte as it is."""

    def stored(samples):
        return cy.dumps(compiled(np.tanh, reals((4, 8), 100, batched=True), samples=samples))

    assert stored(ROWS) == stored(ROWS[::-1] * (1 + 1e-6))


def test_a_network_that_cannot_be_proved_in_as_few_levels():
    def network(x):
        return np.tanh(np.tanh(x @ WEIGHTS[0]) @ WEIGHTS[1] * 4) @ WEIGHTS[2]

    given = reals((4, 8), 50, batched=True)
    program = compiled(network, given, samples=ROWS)
    proved = cy.compile(network, given, tolerance=TOLERANCE, security=None)
    assert program.cost.work < proved.cost.work / 2
    outlier = np.vstack([ROWS[:6], ROWS[:1] * 15])
    assert outcomes(program, network, [(ROWS[:9],), (outlier,)]) == [True, False]


def correlations(x):
    centred = x - x.mean(axis=0)
    scales = 1 / np.sqrt((centred * centred).mean(axis=0))
    return centred.T @ centred / len(x) * scales * scales[:, None]


def test_a_domain_that_only_the_samples_keep():
    table = ROWS[:16, :3]
    with pytest.raises(cy.RangeError, match="samples="):
        cy.compile(correlations, reals(table.shape, 9), tolerance=TOLERANCE)
    program = compiled(correlations, reals(table.shape, 9), samples=table)
    calls = [(table * [factor, 1, 1],) for factor in (1, 0.9, 1e-3, 0)]
    assert outcomes(program, correlations, calls) == [True, True, False, False]


@pytest.mark.parametrize("options", [{"samples": [0.0, 1.0]}, {"parties": 2}], ids=str)
def test_a_refusal_advises_samples_only_where_they_could_be_added(options):
    with pytest.raises(cy.RangeError, match=r"This log.* adding a constant\.") as refusal:
        cy.compile(np.log, reals(2, 1), tolerance=TOLERANCE, **options)
    assert "samples=" not in str(refusal.value)


@pytest.mark.parametrize("sizes", [1, [1e-3, 1, 1e4]], ids=["alike", "unlike"])
def test_corrcoef(sizes):
    table = ROWS[:16, :3] @ WEIGHTS[0, :3, :3] * sizes
    function = functools.partial(np.corrcoef, rowvar=False)
    program = compiled(function, cy.Input.like(table), samples=table)
    flat = np.column_stack([table[:, :2], np.full(16, table[0, 2])])
    assert outcomes(program, function, [(table,), (flat,)]) == [True, False]


def test_the_check_of_a_domain_ends_before_its_pole():
    program = compiled(np.reciprocal, reals(2, 9), samples=[0.1, 2.0], tolerance=0.01)
    lows = np.append(np.geomspace(0.1, 1e-3, 24), [0, -0.01, -1])
    with np.errstate(divide="ignore"):
        passed = outcomes(program, np.reciprocal, [(np.array([x, 1]),) for x in lows])
    assert passed == sorted(passed, reverse=True)
    assert 0.01 < lows[passed].min() < 0.05


def test_samples_at_the_end_of_a_domain_are_refused():
    with pytest.raises(cy.RangeError, match=r"sqrt .* no room for a check(.|\n)*test_samples.py"):
        compiled(np.sqrt, reals(2, 9), samples=[0.0, 1.0])
    with pytest.raises(cy.RangeError, match="This log has an argument"):
        compiled(np.log, reals(2, 9), samples=[-1.0, 1.0])
    with pytest.raises(cy.RangeError, match="float64"):
        compiled(iterated(lambda x: x * x, 12), reals(2, 9), samples=[1.0, 8.0])


def test_the_rows_that_a_batch_lacks_pass_though_zeros_would_not():
    def directions(x):
        return x / np.linalg.norm(x, axis=1, keepdims=True)

    program = compiled(directions, reals((4, 8), 50, batched=True), samples=ROWS)
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    with_zeros = np.vstack([ROWS[:4], np.zeros(8)])
    with np.errstate(invalid="ignore"):
        passed = outcomes(stored, directions, [(ROWS[:1],), (ROWS[:6],), (with_zeros,)])
    assert passed == [True, True, False]
    (filler,) = data_of(program).executable.fillers
    assert np.abs(64 * filler - ROWS).max(axis=1).min() > 0.1


def test_samples_of_zero_leave_room():
    program = compiled(np.exp, reals(2, 100), samples=np.zeros(2))
    assert outcomes(program, np.exp, [(np.array([0, x]),) for x in (0, 0.5, 9)]) == [1, 1, 0]


def test_integer_inputs_in_digits_beside_a_fitted_function():
    def function(x):
        return expit(x @ np.array([[1, -1], [2, -3]])) * (x > 1)

    counts = RANDOM.integers(0, 4, (9, 2))
    program = compiled(function, cy.Input((4, 2), 0, 255, batched=True), samples=counts)
    assert outcomes(program, function, [(counts[:3],), (counts[:3] + 90,)]) == [True, False]


def test_a_function_of_integers_stays_exact():
    program = cy.compile(lambda x: x * x, cy.Input(2, 0, 99), samples=[1, 2], security=None)
    assert program.plan.params.t
    assert list(runner(program)(np.array([99, 0]))) == [9801, 0]


def test_a_linear_recurrence_whose_proved_range_runs_away():
    function = iterated(lambda x: x @ ROTATION + x * 1e-3, 24)
    program = compiled(function, reals(8, 500), samples=POINTS)
    assert outcomes(program, function, [(POINTS,), (POINTS * 600,)]) == [True, False]


def test_the_last_steps_are_proved_for_factors_unlike_the_samples():
    def function(x, y):
        return y * np.exp(np.tanh(x @ ROTATION) @ ROTATION)

    program = compiled(function, reals(8, 50), reals(8, 1), samples=(POINTS, POINTS / 100))
    assert outcomes(program, function, [(POINTS, POINTS)]) == [True]


def test_a_factor_that_is_zero_in_all_samples_hides_no_error():
    def function(x, gate):
        return iterated(lambda y: np.tanh(y @ WEIGHTS[0] * 2), 3)(np.tanh(x @ WEIGHTS[1]) * gate)

    program = compiled(function, reals(8, 3), reals(8, 1), samples=(POINTS, np.zeros(8)))
    assert outcomes(program, function, [(POINTS, POINTS)]) == [True]


def test_a_restart_has_room_for_the_roundings_of_a_wide_range():
    def function(x):
        return np.log(np.exp(x) @ np.ones(10))

    x = np.random.default_rng(3).uniform(-5, 5, (20, 10))
    program = compiled(function, reals(x.shape, 10), samples=x)
    assert program.simulate(x) == pytest.approx(function(x), abs=TOLERANCE)


def test_samples_that_narrow_no_range_add_no_level():
    def function(x):
        return np.maximum(x @ ROTATION, 0).reshape(4, 2).max(axis=1)

    rows = np.random.default_rng(0).uniform(-1, 1, (30, 8))
    proved, fitted = (
        compiled(function, reals(8, 1), samples=samples, tolerance=0.1)
        for samples in (None, [(row,) for row in rows])
    )
    assert fitted.plan.params.depth == proved.plan.params.depth
    assert np.abs(fitted.simulate(rows[0]) - function(rows[0])).max() < 0.1


def test_a_softmax_of_narrow_samples_is_checked_once():
    def function(x):
        terms = np.exp((y := x @ ROTATION) - y.max())
        return terms / terms.sum()

    program = compiled(function, reals(8, 100), samples=POINTS)
    assert checks(program) == 2  # of the arguments of exp, and of their sum
    assert outcomes(program, function, [(POINTS,), (100 * POINTS,)]) == [True, False]


def test_a_loop_with_bootstraps():
    """A bootstrap wraps a value that is out of range, but only after its check."""

    def function(x, later):
        x = iterated(lambda y: np.sin(y @ ROTATION * 0.7), 4)(x)
        return iterated(lambda y: np.sin(y @ ROTATION * 0.7), 4)(x + later)

    zeros, one = np.zeros(8), np.eye(8)[5]
    inputs = reals(8, 1e4), reals(8, 1e4)
    program = compiled(function, *inputs, samples=(POINTS, zeros), tolerance=0.01)
    assert program.cost.bootstraps
    calls = [(POINTS, zeros), (one * 1e4, zeros), *((POINTS, one * x) for x in (9, 1e4))]
    assert outcomes(program, function, calls) == [True, False, False, False]


STEPS = [
    lambda a, b, _: a * b,
    lambda a, b, c: a @ c + b,
    lambda a, b, _: a @ b.T / 3,
    lambda a, _, c: np.tanh(a @ c),
    lambda a, b, _: np.exp(a / 2) - b,
    lambda a, b, _: b / (1 + a * a),
    lambda a, _, __: a - a.mean(axis=0),
    lambda a, b, _: np.sin(a[:, :1] + 5) * b,
    lambda a, _, __: np.log((a * a).sum(axis=0)) + a,
]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(i, marks=pytest.mark.slow) for i in range(1, 40))]
)
def test_random_functions_on_inputs_unlike_their_samples(seed):
    random = np.random.default_rng(seed)
    steps = [
        (STEPS[random.integers(len(STEPS))], random.integers(2), random.uniform(-1, 1, (3, 3)))
        for _ in range(4)
    ]

    def function(x, y):
        values = [y, x]
        for step, back, constant in steps:
            values.append(step(values[-1], values[-2 - back % (len(values) - 1)], constant))
        return values[-1], values[-2]

    def both(x, y):
        return np.stack(function(x, y))

    samples = list(map(tuple, random.uniform(-1, 1, (6, 2, 3, 3))))
    program = compiled(both, reals((3, 3), 300), reals((3, 3), 300), samples=samples)
    others = [tuple(random.uniform(-end, end, (2, 3, 3))) for end in (0.1, 1, 1.2, 1.5, 4, 300)]
    with np.errstate(all="ignore"):
        assert outcomes(program, both, [samples[0], *others])[0]


def test_measured_growth_is_about_the_largest_sum_of_derivatives():
    x = Node(Op.INPUT, (), 0, (1, 8), bounds=(np.array(-1.0), np.array(1.0)))
    cut = Node(Op.RESTART, (x,), None, x.shape, bounds=x.bounds)
    product = Node.of(Op.MATMUL_PLAIN, [cut], WEIGHTS[0], None)
    square = Node.of(Op.PRODUCTS, [product, product], None, None)
    growth = measure(Graph((x, cut, product, square), (square,)), [ROWS[:5, None]])
    exact = (2 * abs(ROWS[:5] @ WEIGHTS[0]) * abs(WEIGHTS[0]).sum(axis=0)).max()
    assert 0.6 < growth.factors[cut][square] / SAFETY / exact < 2.5


def test_values_that_made_way_are_computed_again(monkeypatch):
    monkeypatch.setattr(sample_values, "_MAX_BYTES", 2 * ROWS.nbytes)
    nodes = [Node(Op.INPUT, (), 0, (8,))]
    for _ in range(20):
        nodes.append(Node.of(Op.ADD, [nodes[-1], nodes[len(nodes) // 2]], None, None))
    counts = [1]
    for _ in range(20):
        counts.append(counts[-1] + counts[len(counts) // 2])
    values = Values([ROWS])
    for i in (20, 3, 19, 0):
        assert np.allclose(values[nodes[i]], counts[i] * ROWS)


class TestForms:
    ONE = reals((4, 8), 50, batched=True)

    @pytest.mark.parametrize(
        "samples",
        [
            ROWS.tolist(),
            list(map(tuple, ROWS)),
            (ROWS,),
            [ROWS],
            [(ROWS[:7],), (ROWS[7:],)],
            pd.DataFrame(ROWS),
        ],
        ids=["lists", "rows as tuples", "tuple", "list", "calls", "frame"],
    )
    def test_all_give_one_program(self, samples):
        want = compiled(np.tanh, self.ONE, samples=ROWS)
        assert compiled(np.tanh, self.ONE, samples=samples).graph == want.graph

    @pytest.mark.parametrize(
        ("samples", "error", "message"),
        [
            ([], cy.ParameterError, "empty list"),
            (ROWS, cy.ParameterError, "has 1 array, and the function has 2 inputs"),
            ((ROWS, POINTS, POINTS), cy.ParameterError, "has 3 arrays"),
            ((ROWS[:, :7], POINTS), cy.ParameterError, r"'x' has the shape \(60, 7\).* \(8,\)"),
            ((ROWS[:0], POINTS), cy.ParameterError, "one or more rows"),
            ((ROWS, ROWS), cy.ParameterError, r"'w' has the shape \(60, 8\), and needs \(8,\)"),
            ((ROWS * np.nan, POINTS), cy.EncodingError, r"'x'.*nan"),
            ((ROWS, "text"), cy.EncodingError, "'w'"),
            ([(ROWS, POINTS), (ROWS, POINTS + 1)], cy.EncodingError, r"samples\[1\].*'w'.*outside"),
        ],
    )
    def test_what_is_refused(self, samples, error, message):
        with pytest.raises(error, match=message):
            compiled(lambda x, w: np.tanh(x @ w), self.ONE, reals(8, 1), samples=samples)

    def test_batched_inputs_need_equally_many_rows(self):
        with pytest.raises(cy.ParameterError, match=r"equally many rows, not \[5, 60\]"):
            compiled(np.add, self.ONE, self.ONE, samples=(ROWS, ROWS[:5]))

    def test_integers_modulo_t_have_no_samples(self):
        with pytest.raises(cy.ParameterError, match="modulo t"):
            cy.compile(np.negative, cy.Input(2, modulus=17), samples=[1, 2])
