"""Extremes, sorting, searching and counting agree with NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._api.functions.ranking import integers, steps
from support import real_keys, seeds, toy_keys

RANGES = [(0, 1), (-3, 4), (5, 5), (100, 355), (-(2**31), 2**31 - 1), (-(2**63), 2**63 - 1)]
SHAPES = [(1,), (2,), (5,), (8,), (3, 4), (1, 3), (2, 3, 2)]
REDUCTIONS = [np.min, np.max, np.argmin, np.argmax]
TOLERANCE = 0.05


def slow(function):
    return pytest.param(function, marks=pytest.mark.slow)


def draw(seed, shape, low, high):
    """Many are equal, neighbours, or at the ends of the range."""
    random = np.random.default_rng(seed)
    inner = int(random.integers(low, high, endpoint=True))
    near = [low, high, inner, min(inner + 1, high), int(random.integers(low, high, endpoint=True))]
    return random.choice(np.array(near), shape)


def assert_equal(got, want):
    assert np.shape(got) == np.shape(want)
    assert (got.dtype == bool) == (np.asarray(want).dtype == bool)
    assert np.array_equal(got, want)


def assert_simulates(function, inputs, seed, **options):
    program = cy.compile(function, *inputs, security=None, **options)
    for i in range(3):
        values = [draw(seed + i + 9 * k, x.shape, x.low, x.high) for k, x in enumerate(inputs)]
        assert_equal(program.simulate(*values), function(*values))


def run(program, *values):
    """Everything passes through bytes, as between a client and a server."""
    program = cy.loads(cy.dumps(program), allow_insecure=True)
    ctx, sk = program.plan.keygen(insecure_seed=0)
    sent = [cy.loads(cy.dumps(ctx.encrypt(x, input=i)), ctx) for i, x in enumerate(values)]
    return sk.decrypt(cy.loads(cy.dumps(program(*sent)), ctx))


@st.composite
def inputs_and_axes(draw):
    shape = draw(st.sampled_from(SHAPES))
    axis = draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    return cy.Input(shape, *draw(st.sampled_from(RANGES))), axis


class TestIntegers:
    @settings(max_examples=6)
    @given(st.sampled_from(REDUCTIONS), inputs_and_axes(), st.booleans(), seeds)
    def test_extremes(self, function, case, keepdims, seed):
        assert_simulates(lambda x: function(x, case[1], keepdims=keepdims), case[:1], seed)

    @settings(max_examples=4)
    @given(st.sampled_from([np.sort, np.argsort]), inputs_and_axes(), seeds)
    def test_sorting(self, function, case, seed):
        assert_simulates(lambda x: function(x, case[1], kind="stable"), case[:1], seed)

    @pytest.mark.parametrize("function", [*REDUCTIONS, np.sort, np.median])
    def test_computed_values(self, function):
        assert_simulates(lambda x, y: function(x * y - x), [cy.Input(5, -2, 2)] * 2, 0)

    def test_scores(self):
        weights = np.array([[1, 0, 1, -1], [0, 1, 0, 1]])
        assert_simulates(
            lambda x: np.argmax(x @ weights + [0, 0, 0, 1], 1), [cy.Input((6, 2), 0, 2)], 0
        )
        program = compile_reals(lambda x: np.argmin(x @ (weights[:, :3] / 2), 1), (2, 2))
        assert program.simulate([[2, 3], [3, 2]]).tolist() == [0, 1]

    @pytest.mark.parametrize("function", [np.argmax, slow(np.argmin), slow(np.max)])
    def test_a_tournament(self, function, monkeypatch):
        monkeypatch.setattr(integers, "MAX_GROUP", 4)
        assert_simulates(lambda x: function(x, axis=1), [cy.Input((2, 7), -100, 99)], 1)

    @pytest.mark.parametrize("function", [np.median, slow(np.min), slow(lambda x: np.max(-x))])
    def test_counting_in_two_steps(self, function, monkeypatch):
        monkeypatch.setattr(steps, "_FEW_SLOTS", 0)
        monkeypatch.setattr(steps, "_TWICE_THE_DEPTH", 0)
        assert_simulates(function, [cy.Input(7, -37, 90)], 4)

    def test_several_axes_and_bools(self):
        assert_simulates(lambda x: x.max(axis=(0, 2)), [cy.Input((2, 3, 2), 0, 9)], 2)
        assert_simulates(lambda x: np.sort(x > 3), [cy.Input(4, 0, 9)], 3)
        assert_simulates(lambda x: (x > 3).argmax(), [cy.Input(4, 0, 9)], 3)

    def test_the_median_of_an_even_number_is_real(self):
        given = cy.Input(4, 0, 9)
        with pytest.raises(TypeError, match="mean of two"):
            cy.compile(np.median, given)
        program = cy.compile(np.median, given, tolerance=0.01, security=None)
        assert program.simulate([9, 0, 4, 7]) == pytest.approx(5.5, abs=0.01)

    def test_under_encryption(self):
        def function(x):
            return np.min(x), x.argmin(), np.sort(x), x.argsort()

        got = run(cy.compile(function, cy.Input(4, 0, 1000), security=None), [9, 4, 13, 6])
        assert [x.tolist() for x in got] == [4, 1, [4, 6, 9, 13], [1, 3, 0, 2]]

    def test_batches(self):
        given, values = cy.Input((2, 3), 0, 20, batched=True), draw(0, (5, 3), 0, 20)
        program = cy.compile(lambda x: (x.max(1), x.argmax(1)), given, security=None)
        assert np.array_equal(run(program, values), (values.max(1), values.argmax(1)))

    @pytest.mark.parametrize("function", [*REDUCTIONS, np.median])
    def test_an_empty_axis(self, function):
        with pytest.raises(ValueError, match=r"empty axis|no elements"):
            cy.compile(function, cy.Input(0, 0, 9))


class TestSearchingAndCounting:
    @settings(max_examples=4)
    @given(st.sampled_from(RANGES[:-1]), st.sampled_from(["left", "right"]), st.booleans(), seeds)
    def test_among_plain_values(self, ends, side, fractions, seed):
        plain = np.sort(draw(seed, 4, ends[0] - 1, ends[1] + 1)) + (0.5 if fractions else 0)
        given = [cy.Input((2, 3), *ends)]
        assert_simulates(lambda x: np.searchsorted(plain, x, side), given, seed)
        assert_simulates(lambda x: np.isin(x, plain, invert=side == "left"), given, seed)

    def test_among_encrypted_values(self):
        given = [cy.Input(3, -5, 300), cy.Input(4, -5, 300)]
        assert_simulates(np.isin, given, 0)
        assert_simulates(lambda a: np.isin([[-5], [7]], a), given[:1], 0)
        program = cy.compile(lambda a, v: a.searchsorted(v, "right"), *given, security=None)
        assert program.simulate([-5, 7, 7], [-5, 6, 7, 300]).tolist() == [1, 1, 3, 3]

    @settings(max_examples=4)
    @given(st.sampled_from(RANGES[:-1]), st.booleans(), st.booleans(), seeds)
    def test_histogram(self, ends, has_edges, has_weights, seed):
        edges = np.sort(draw(seed, 4, ends[0] - 1, ends[1] + 1))
        bins = (edges,) if has_edges else (3, ends)

        def function(x, w):
            return np.histogram(x, *bins, weights=w if has_weights else None)[0]

        assert_simulates(function, [cy.Input((2, 4), *ends), cy.Input((2, 4), -9, 9)], seed)

    def test_a_sum_by_group(self):
        def function(g, w):
            groups = np.array([1, 0, 1, 3, 1])
            counts = np.bincount(g, minlength=6), np.bincount(g + g, groups, minlength=9)
            return *counts, np.bincount(g, w, minlength=5), np.bincount(groups, w)

        values = np.array([4, 1, 1, 2, 4]), np.array([-(10**6), 5, 7, 0, 10**6 - 1])
        given = cy.Input(5, 1, 4), cy.Input(5, -(10**6), 10**6)
        got = run(cy.compile(function, *given, security=None), *values)
        assert [x.tolist() for x in got] == [x.tolist() for x in function(*values)]

    @pytest.mark.parametrize(
        ("function", "error", "message"),
        [
            (np.bincount, cy.RangeError, "no negative"),
            (lambda x: np.bincount(x + 1, [1, 2]), ValueError, "weights have the shape"),
            (lambda x: np.histogram(x, 4), TypeError, "range="),
            (lambda x: np.histogram(x, [3, 1]), ValueError, "monotonically"),
            (lambda x: np.histogram([1, 2], x), TypeError, "plain bins"),
            (lambda x: np.searchsorted([3, 1], x), ValueError, "sorted"),
            (lambda x: np.isin(x, [np.nan]), cy.EncodingError, "NaN"),
            (lambda x: np.sort(x, kind="fast"), ValueError, "kind"),
            (lambda x: np.sort(x, axis=1), ValueError, "axis"),
        ],
    )
    def test_refusals(self, function, error, message):
        with pytest.raises(error, match=message):
            cy.compile(function, cy.Input(3, -1, 9))


class TestOutsideACompiledFunction:
    @pytest.mark.parametrize(
        "function",
        [
            *REDUCTIONS,
            np.sort,
            np.median,
            np.bincount,
            lambda x: np.argsort(x, kind="stable"),
            lambda x: np.isin(x, [3, 9]),
            lambda x: np.searchsorted([1, 2], x),
            lambda x: np.histogram(x, 2, (0, 3))[0],
        ],
    )
    def test_small_ranges(self, function):
        ctx, sk = toy_keys("bfv", 257, 12, n=32)
        values = np.array([3, 1, 0, 3, 1])
        assert_equal(sk.decrypt(function(ctx.encrypt(values, range=(0, 3)))), function(values))

    def test_errors_point_to_compile(self):
        exact, real = toy_keys("bfv", 65537, 1)[0], real_keys(2)[0]
        for x in (exact.encrypt([1, 2, 3], range=(0, 255)), real.encrypt([0.5, 0.25, 0])):
            for function in (*REDUCTIONS, np.sort, np.argsort):
                with pytest.raises((TypeError, cy.NoiseBudgetError), match=r"cy\.compile"):
                    function(x)


def compile_reals(function, shape):
    given = cy.Input(shape, 2, 3, dtype=float)
    return cy.compile(function, given, tolerance=TOLERANCE, security=None)


def near_ties(seed, shape):
    random = np.random.default_rng(seed)
    return random.choice([2, 2.5, 2.9], shape) + random.uniform(0, 2 * TOLERANCE, shape)


class TestReals:
    def test_values_are_those_of_tied_elements(self):
        program = compile_reals(lambda x: (np.sort(x), np.median(x[:4])), 5)
        for x in [np.array([3, 2, 2.5, 2, 3]), *near_ties(0, (30, 5))]:
            got = np.append(*program.simulate(x))
            assert np.abs(got - np.append(np.sort(x), np.median(x[:4]))).max() <= TOLERANCE

    def test_an_index_is_one_of_the_tied(self):
        program = compile_reals(lambda x: (x.argmax(1), x.argmin(1), x.argsort()), (2, 4))
        for x in near_ties(1, (20, 2, 4)):
            greatest, least, order = program.simulate(x)
            chosen = np.take_along_axis(x, np.c_[greatest, least, order], 1)
            assert np.abs(chosen - np.c_[x.max(1), x.min(1), np.sort(x)]).max() < TOLERANCE
        got = program.simulate([[3, 2, 3, 2], [2.5] * 4])
        assert [x.tolist() for x in got] == [[0, 0], [1, 0], [[1, 3, 0, 2], [0, 1, 2, 3]]]

    def test_indices_under_encryption(self):
        program = compile_reals(lambda x: x.argmax(axis=1, keepdims=True)[::-1], (2, 3))
        values = [[2, 3, 3], [2.2, 2.1, 2.3]]
        assert run(program, values).tolist() == [[2], [1]]
        ctx, sk = program.plan.keygen()
        reply = program(ctx.encrypt(values))
        assert (reply.shape, reply.dtype, reply.range) == ((2, 1), np.int64, (0, 2))
        assert sk.decrypt(reply[0, 0]) == 2
        with pytest.raises(TypeError, match="one-hot"):
            reply + 1

    @pytest.mark.parametrize(
        "further", [lambda i: i + 1, lambda i: i == 1, np.sum, lambda i: cy.lookup([4, 5, 6], i)]
    )
    def test_no_index_is_computed_on(self, further):
        with pytest.raises(TypeError, match="one-hot"):
            compile_reals(lambda x: further(np.argmax(x)), 3)

    def test_searching_and_counting(self):
        def function(x):
            counts, _ = np.histogram(x, 4, (2, 3))
            return np.concatenate([counts, np.searchsorted([2.25, 2.6], x, "right")])

        x = np.array([2, 2.25, 2.4, 2.9, 3])
        assert_equal(compile_reals(function, 5).simulate(x), function(x))
