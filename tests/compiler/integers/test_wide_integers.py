"""Comparisons and tables of computed integers under CKKS, and the choice of that scheme."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import run_program

RELATIONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def compiled(function, *inputs, **options):
    return cy.compile(function, *inputs, security=None, **options)


def assert_equal(result, expected):
    np.testing.assert_array_equal(result, np.asarray(expected), strict=True)


def test_a_threshold_on_a_squared_distance():
    template = np.append([-100, 100, 0, 0, 0], np.random.default_rng(0).integers(-90, 90, 59))

    def is_near(x):
        return ((x - template) ** 2).sum() < 5000

    program = compiled(is_near, cy.Input(64, -100, 100))
    program = cy.loads(cy.dumps(program), allow_insecure=True)
    assert program.plan.params.scheme == "ckks"
    at_4999, at_5000 = (
        template + np.pad(x, (0, 59)) for x in ([70, -9, 3, 3, 0], [70, -10, 0, 0, 0])
    )
    farthest = np.where(template < 0, 100, -100)
    for x, expected in ((template, True), (at_4999, True), (at_5000, False), (farthest, False)):
        assert_equal(run_program(program, x), expected)


@pytest.mark.parametrize("bits", [24, pytest.param(37, marks=pytest.mark.slow)])
def test_differences_of_0_and_1_are_told_apart_at_the_ends_of_a_wide_range(bits):
    def function(a, b, c):
        return np.stack([relation(a * b, c) for relation in RELATIONS])

    top_a, top_b = 2 ** (bits // 2), 2 ** (bits - bits // 2)
    a = np.repeat([top_a, -top_a, 0, 1, top_a, -top_a], 3)
    b = np.repeat([top_b - 1, top_b - 1, 5, 1, top_b, top_b], 3)
    c = np.append((a * b)[:12] + np.tile([-1, 0, 1], 4), np.repeat([-(2**bits), 2**bits], 3))
    inputs = (cy.Input(18, -top, top) for top in (top_a, top_b, 2**bits))
    assert_equal(run_program(compiled(function, *inputs), a, b, c), function(a, b, c))


@settings(max_examples=5)
@given(st.data(), st.sampled_from(RELATIONS), st.integers(9, 17))
def test_a_score_is_compared_as_in_python(data, relation, bits):
    low, high = sorted(data.draw(st.tuples(*[st.integers(-(2**bits), 2**bits)] * 2)))
    values = st.sampled_from([low, high]) | st.integers(low, high)
    x = np.array(data.draw(st.lists(values, min_size=6, max_size=6))).reshape(3, 2)
    weights = np.array([2**bits - 1, -77])
    threshold = x @ weights + [-1, 0, 1]
    program = compiled(lambda x: relation(x @ weights, threshold), cy.Input((3, 2), low, high))
    assert_equal(program.simulate(x), relation(x @ weights, threshold))


def test_rows_in_batches_and_choices_on_wide_values():
    def function(x):
        score = x[:, 0] * x[:, 1]
        return np.stack([np.maximum(score, 7), abs(score), np.where(score == 0, 9, x[:, 0])], 1)

    program = compiled(function, cy.Input((4, 2), -1000, 1000, batched=True))
    x = np.array([[1000, 1000], [-1000, 1000], [0, 3], [2, 3], [2, 4], [-1, 1]])
    assert_equal(run_program(program, x), function(x))


@pytest.mark.parametrize(("top", "is_ckks"), [(7, False), (127, True)])
def test_the_scheme_is_chosen_by_the_size_of_the_table(top, is_ckks):
    program = cy.compile(lambda a, b: a * b > 5, *[cy.Input(4, -top, top)] * 2)
    assert (program.plan.params.scheme == "ckks") == is_ckks


def test_a_tolerance_does_not_make_integer_results_dearer():
    inputs = [cy.Input(4, 0, 2000)] * 2
    costs = {compiled(lambda a, b: a * b > 5, *inputs, tolerance=x).cost for x in (None, 1e-9)}
    assert len(costs) == 1


def test_flood_bits_floods_the_reply_as_under_the_exact_schemes():
    inputs, x = [cy.Input(2, 0, 2000)] * 2, np.array([2, 3])
    flooded = compiled(lambda a, b: a * b > 5, *inputs, flood_bits=4)
    explicit = compiled(lambda a, b: (a * b > 5).rerandomize(4), *inputs)
    assert flooded.cost == explicit.cost != compiled(lambda a, b: a * b > 5, *inputs).cost
    assert_equal(run_program(flooded, x, x), [False, True])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda a, b: a**3 * b < 7, cy.RangeError, r"needs CKKS.* within ±2\^38. Narrow"),
        (lambda a, b: (a * b < 7) * 2**60, cy.ParameterError, "cannot keep its integers exact"),
    ],
)
def test_what_is_too_wide_is_refused(function, error, message):
    with pytest.raises(error, match=message) as raised:
        compiled(function, *[cy.Input(2, 0, 4000)] * 2)
    assert "tolerance" not in str(raised.value)


TABLES = {
    "two": [7, -3],
    "few": [5, -40, 0, 17, 17, 3, 1000],
    "alternating": [0, 2**20] * 50,
    "random": np.random.default_rng(0).integers(-(2**15), 2**15, 600).tolist(),
    "brackets": np.minimum(np.maximum(np.arange(9000) - 2000, 0) * 3, 11111).tolist(),
    "reals": np.random.default_rng(0).normal(size=40).tolist(),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_among_reals(table):
    def function(i, j, x):
        found = cy.lookup(table, i + j)
        return found, found * x

    top = len(table) - 1
    sums = np.append(
        np.linspace(0, top, 100).astype(int), np.clip([2000, 2001, 5703, 5704], 0, top)
    )
    values = sums // 2, sums - sums // 2, np.linspace(-1, 1, 104)
    inputs = cy.Input(104, 0, top // 2), cy.Input(104, 0, top - top // 2)
    program = compiled(function, *inputs, cy.Input(104, -1, 1, dtype=float), tolerance=1e-2)
    for result, expected in zip(run_program(program, *values), function(*values), strict=True):
        assert result.dtype == expected.dtype
        assert abs(result - expected).max() <= 1e-2


@pytest.mark.parametrize(
    ("function", "length"),
    [
        (np.max, 20),
        (lambda x: (x > 50000).all(), 200),
        (lambda x: (x >= x.max()).sum(), 3),
        (lambda x: (np.clip(x, 1000, 90000) < x[::-1]).sum(), 4),
    ],
)
def test_many_comparisons_are_multiplied_beside_a_mean(function, length):
    x = np.random.default_rng(0).integers(50001, 10**6, length)
    program = compiled(lambda x: (function(x), x.mean()), cy.Input(length, 0, 10**6), tolerance=0.1)
    found, mean = run_program(program, x)
    assert found == function(x)
    assert mean == pytest.approx(x.mean(), abs=0.1)


def test_integers_and_reals_mix():
    def function(k, x):
        early = np.where(cy.equal(k * k, 4), x, 0.5) + cy.less(k * k, 3) + k % 3
        return early + cy.lookup([10, 0, 100], (x > 0).astype(int) + (x > 0.5)) + (x > 0).sum() // 2

    k, x = np.arange(-3, 4), np.linspace(-0.95, 0.85, 7)
    program = compiled(
        function, cy.Input(7, -3, 3), cy.Input(7, -1, 1, dtype=float), tolerance=0.02
    )
    assert abs(run_program(program, k, x) - function(k, x)).max() <= 0.02


def test_a_table_at_a_tie_lies_between_the_two_answers():
    def function(x):
        return cy.lookup([0.0, 1.0, 100.0], (x > 0).astype(int) + (x > 0.5))

    program = compiled(function, cy.Input(200, -1, 1, dtype=float), tolerance=0.05)
    result = program.simulate(np.linspace(0, 0.05, 200))
    assert -0.05 <= result.min() < result.max() <= 1.05


def test_a_long_table_among_reals_is_refused():
    table = np.arange(5000) ** 2 % 1009
    with pytest.raises(cy.RangeError, match=r"5000 cases.* may have 4097"):
        compiled(
            lambda k: cy.lookup(table, k.sum()) / 3, cy.Input(2, 0, [2499, 2500]), tolerance=0.1
        )
