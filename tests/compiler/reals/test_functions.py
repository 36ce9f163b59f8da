"""Functions of reals in compiled programs, under encryption."""

import numpy as np
import pytest
import scipy.special

import cyclotome as cy
from support import assert_close, real_keys

W = np.random.default_rng(0).normal(size=(4, 4)) / 2


def reals(shape, low, high, **options):
    return cy.Input(shape, low, high, dtype=float, **options)


def compiled(function, *inputs, tolerance=1e-2):
    return cy.compile(function, *inputs, tolerance=tolerance, security=None)


def run(program, *values):
    ctx, sk = program.plan.keygen(insecure_seed=0)
    reply = program(*(ctx.encrypt(x, input=i) for i, x in enumerate(values)))
    return sk.decrypt(cy.loads(cy.dumps(reply), ctx))


def check(function, given, values, tolerance):
    """The program, as it is stored, and its simulation both equal NumPy."""
    stored = cy.dumps(compiled(function, given, tolerance=tolerance))
    program, expected = cy.loads(stored, allow_insecure=True), np.asarray(function(values))
    for result in (run(program, values), program.simulate(values)):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert np.abs(1.0 * result - expected).max() <= tolerance
    return program


def spread(shape, low, high):
    """Return values over a whole range, ends included, in no order."""
    steps = np.random.default_rng(1).permutation(np.linspace(0, 1, np.prod(shape)))
    return np.clip(low + np.subtract(high, low) * steps.reshape(shape), low, high)


def dense(low, high):
    """Return 500 points, which crowd at both ends and at 0. They leave unused slots."""
    near = (high - low) * np.geomspace(1e-9, 0.1, 50)
    points = [np.linspace(low, high, 300), low + near, high - near, near, -near]
    return np.clip(np.concatenate(points), low, high)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)


def plain_softmax(x):
    return np.exp(x) / np.sum(np.exp(x))


def newton_reciprocal(a, y=0.5):
    for _ in range(9):
        y = y + y * (1 - a * y)
    return y


def newton_inverse_root(a, y=0.5):
    for _ in range(6):
        y = y * (1.5 - 0.5 * a * y * y)
    return y


def layer_norm(x):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)


ELEMENTWISE = {
    "exp": (np.exp, -5, 5, 1e-6),
    "sigmoid": (sigmoid, -30, 30, 1e-5),
    "newton's reciprocal": (newton_reciprocal, 0.2, 3, 1e-6),
    "newton's inverse root": (newton_inverse_root, 0.5, 4, 1e-6),
    "tanh": (np.tanh, -5, 5, 1e-9),
    "sin": (np.sin, 1e8, 1e8 + 20, 1e-4),
    "cos": (np.cos, -7, 7, 1e-4),
    "erf": (scipy.special.erf, -4, 4, 1e-4),
    "log": (np.log, 1e-3, 1e4, 1e-2),
    "log1p": (np.log1p, -0.9, 10, 1e-4),
    "log10": (np.log10, 1, 100, 1e-4),
    "reciprocal": (np.reciprocal, 0.01, 1000, 1e-2),
    "negative divisor": (lambda x: 3 / x, -10, -1, 1e-5),
    "sqrt": (np.sqrt, 0, 100, 1e-3),
    "powers": (lambda x: x**1.5 + 2**x + (x + 1) ** -2, 0, 4, 1e-3),
    "softplus": (lambda x: np.log(1 + np.exp(x)), -30, 30, 1e-4),
    "divisor with cancellation": (lambda x: 1 / (x * x - 2 * x + 2), -5, 5, 1e-4),
    "abs": (abs, -5, 2, 1e-2),
    "relu": (lambda x: np.maximum(x, 0), -5, 5, 1e-3),
    "minimum": (lambda x: np.minimum(0.5, x), -1, 1, 1e-2),
    "clip": (lambda x: x.clip(-1, 2), -5, 5, 1e-2),
    "leaky relu": (lambda x: np.where(x > 0, x, 0.1 * x), -5, 5, 1e-2),
}


@pytest.mark.parametrize(
    ("function", "low", "high", "tolerance"), ELEMENTWISE.values(), ids=ELEMENTWISE
)
def test_each_meets_its_tolerance_over_its_whole_range(function, low, high, tolerance):
    check(function, reals(500, low, high), dense(low, high), tolerance)


@pytest.mark.filterwarnings("ignore:overflow encountered in exp")
@pytest.mark.parametrize(
    ("function", "low", "high", "tolerance"),
    [
        (sigmoid, -1e4, 3e4, 1e-4),
        (lambda x: 2 / (3 + np.exp(x)), -10, 800, 1e-4),
        (np.arccos, -0.5, 1, 1e-3),
        (np.cbrt, -8, 0, 1e-2),
        (np.log, 1e-7, 1, 1e-6),
        pytest.param(np.arcsin, -1, 1, 1e-4, marks=pytest.mark.slow),
        pytest.param(np.arccosh, 1, 10, 1e-3, marks=pytest.mark.slow),
        pytest.param(np.sqrt, 0, 1, 3e-6, marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("is_encrypted", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_steep_functions(function, low, high, tolerance, is_encrypted):
    program, x = compiled(function, reals(500, low, high), tolerance=tolerance), dense(low, high)
    result = run(program, x) if is_encrypted else program.simulate(x)
    assert np.abs(result - function(x)).max() <= tolerance


@pytest.mark.parametrize(
    ("function", "shape", "end", "tolerance"),
    [
        pytest.param(layer_norm, (2, 8), 3, 1e-4, marks=pytest.mark.slow),
        (lambda x: (x - x.mean()) / np.sqrt(x.var() + 1e-5), (8,), 3, 1e-4),
        (np.std, (100,), 50, 1e-3),
        pytest.param(softmax, (100,), 10, 1e-6, marks=pytest.mark.slow),
        pytest.param(np.max, (64,), 10, 1e-6, marks=pytest.mark.slow),
    ],
)
def test_rows_that_magnify_errors(function, shape, end, tolerance):
    program = compiled(function, reals(shape, -end, end), tolerance=tolerance)
    for x in (spread(shape, -end, end), spread(shape, end - 1e-3, end)):
        assert np.abs(program.simulate(x) - function(x)).max() <= tolerance


def test_a_loop_may_converge_until_its_range_is_a_point():
    def converge(x):
        for _ in range(8):
            x = np.cos(x) / 64 + x[::-1] / 64 + 0.5
        return x

    program, x = compiled(converge, reals(3, -1, 1), tolerance=1e-6), np.array([-1, 0.2, 1])
    assert program.simulate(x) == pytest.approx(converge(x), abs=1e-6)


def test_a_whole_float_makes_integers_real():
    check(lambda x: (x * 1.0) ** -1, cy.Input(3, 1, 5), np.array([1, 4, 5]), 1e-3)


ARRAYS = {
    "quotient": (lambda x: x[:, 0] / x[:, 1], (5, 2), [-3, 1], [3, 10], 1e-4),
    "columns of both signs": (lambda x: 1 / x, (3, 2), [1, -2000], [2, -1000], 1e-4),
    "log of unlike columns": (np.log, (3, 2), [1e-3, 1e5], [1e-2, 1e6], 1e-4),
    "encrypted exponent": (lambda x: x[0] ** x[1], (2, 3), 1, 2, 1e-3),
    "norm": (lambda x: x / np.linalg.norm(x, axis=1, keepdims=True), (2, 3), 1, 2, 1e-3),
    "max": (lambda x: x.max(axis=1), (4, 3), -1, 1, 0.05),
    "min": (np.min, (2,), -1, 1, 0.05),
    "softmax": (softmax, (2, 3), -10, 10, 1e-3),
    "softmax of columns": (lambda x: softmax(x / 2, 0), (3, 2), -4, 4, 1e-3),
    "softmax with two maxima": (
        lambda x: np.exp(x - x.max()) / np.exp(x - x.max()).sum(),
        (2,),
        -900,
        900,
        1e-2,
    ),
    "softmax with no maximum": (plain_softmax, (2,), -300, 300, 1e-3),
    "layers": (lambda x: np.tanh(sigmoid(x @ W + 1) @ W), (3, 4), -1, 1, 1e-4),
    "view with other values beside it": (
        lambda x: np.log(x[:2]),
        (4,),
        [1, 1, -99, 0],
        [2, 2, 0, 99],
        1e-4,
    ),
    "decided by the ranges": (
        lambda x: np.where(x > 2, 0, abs(x + 1).clip(max=9)),
        (3,),
        -1,
        1,
        1e-4,
    ),
}


@pytest.mark.parametrize(
    ("function", "shape", "low", "high", "tolerance"), ARRAYS.values(), ids=ARRAYS
)
def test_functions_of_arrays(function, shape, low, high, tolerance):
    check(function, reals(shape, low, high), spread(shape, low, high), tolerance)


def test_the_sigmoid_is_one_short_series():
    program = check(sigmoid, reals(3, -30, 30), np.array([-12, 0.5, 30]), 1e-6)
    assert program.simulate([-12, 0.5, 30]) == pytest.approx([6.144e-6, 0.6224593, 1], abs=1e-6)
    assert program.plan.params.depth <= 10


def test_the_map_onto_the_window_folds_into_a_matrix():
    depths = [
        compiled(f, reals((3, 4), -3, 3)).plan.params.depth
        for f in (
            lambda x: np.tanh(x @ np.diag([1.1] * 4)[::-1] + 1),
            lambda x: np.tanh(x * 1.1 + 1),
        )
    ]
    assert depths[0] == depths[1]


def test_a_short_last_batch_stays_within_the_domain():
    check(np.log, reals((4, 2), 5, 9, batched=True), spread((7, 2), 5, 9), 1e-3)


def test_a_log_sum_exp_keeps_its_sum_away_from_0():
    def function(x):
        return np.log(np.exp(x - x.max()).sum()) + x.max()

    program, x = compiled(function, reals(2, -400, 400), tolerance=0.1), np.array([399.0, 400])
    assert program.simulate(x) == pytest.approx(function(x), abs=0.1)


def log_sum_exp(x, axis=-1):
    top = x.max(axis=axis, keepdims=True)
    return np.log(np.exp(x - top).sum(axis=axis)) + top.squeeze(axis)


def log_softmax(x):
    z = x - x.max(axis=-1, keepdims=True)
    return z - np.log(np.exp(z).sum(axis=-1, keepdims=True))


@pytest.mark.parametrize(
    "function",
    [lambda x: np.log(np.exp(x).sum(axis=0)), lambda x: log_sum_exp(x, 0), log_softmax],
    ids=["plain", "shifted", "log-softmax"],
)
def test_a_log_sum_exp_takes_no_true_maximum(function):
    program, x = compiled(function, reals((2, 3), -20, 20)), spread((2, 3), -20, 20)
    assert run(program, x) == pytest.approx(function(x), abs=1e-2)
    assert "TimesSign" not in program.graph
    assert "TimesSign" in compiled(np.max, reals(2, -1, 1)).graph


@pytest.mark.parametrize(
    "function",
    [
        lambda x, top, logs: logs,
        lambda x, top, logs: logs - top,
        lambda x, top, logs: logs + top[::-1],
        lambda x, top, logs: (x - top) + logs,
        lambda x, top, logs: (x - top) - logs.T,
        lambda x, top, logs: (x[0, 0] - top) + top,
        lambda x, top, logs: np.log2(np.exp(0.5 * (x - top)).sum(axis=1)),
    ],
)
def test_maxima_that_do_not_cancel_are_kept(function):
    def whole(x):
        top = x.max(axis=1, keepdims=True)
        return function(x, top, np.log(np.exp(x - top).sum(axis=1, keepdims=True)))

    x = np.array([[-2, 1], [2, 0.5]])
    program = compiled(whole, reals(x.shape, -2, 2), tolerance=0.1)
    assert program.simulate(x) == pytest.approx(whole(x), abs=0.1)


@pytest.mark.parametrize("function", [softmax, log_sum_exp])
def test_narrow_rows_that_lie_far_apart(function):
    low = np.array([[-9], [100]])
    check(function, reals((2, 2), low, low + 1), low + np.array([0.0, 1]), 1e-2)


def test_logaddexp():
    def function(x):
        return np.stack([np.logaddexp(0, x), np.logaddexp(x, x[::-1])])

    check(function, reals(16, -30, 30), spread(16, -30, 30), 1e-3)


def test_a_mean_of_the_rows_that_pass_a_filter():
    def mean(age, salary):
        chosen = age > 40
        return (salary * chosen).sum() / np.maximum(chosen.sum(), 1)

    program = compiled(mean, cy.Input(1000, 0, 120), cy.Input(1000, 0, 100_000))
    salary = np.linspace(100_000, 0, 1000).astype(int)
    for count in (0, 1, 2, 1000):
        age = 40 + (np.arange(1000) < count)
        assert program.simulate(age, salary) == pytest.approx(mean(age, salary), abs=0.01)


def test_a_quotient_by_another_rows_sum_is_no_softmax():
    def crossed(x):
        e = np.exp(x)
        return e / e.sum(axis=1)

    program, x = compiled(crossed, reals((2, 2), -1, 1)), spread((2, 2), -1, 1)
    assert program.simulate(x) == pytest.approx(crossed(x), abs=1e-2)


def test_the_argmax_of_a_softmax_is_that_of_its_logits():
    given, x = reals((2, 2), -1, 1), [[0, -1], [0.5, 1]]
    program = compiled(lambda x: softmax(x).argmax(1), given, tolerance=0.1)
    assert program.graph.count("approximation(") == 1
    assert program.simulate(x).tolist() == [0, 1]


def test_an_argmax_across_the_rows_of_a_softmax_is_not_that_of_its_logits():
    program = compiled(lambda x: softmax(x).argmax(0), reals((2, 2), -1, 1), tolerance=0.1)
    assert program.simulate([[0, -1], [0.5, 1]]).tolist() == [0, 1]


@pytest.mark.parametrize("by_own_row", [True, False])
def test_a_layer_norm_lies_within_the_root_of_its_length(by_own_row):
    def normalized(x):
        return x / np.sqrt((x**2).mean(axis=1, keepdims=by_own_row) + 0.1)

    program, x = compiled(normalized, reals((4, 4), -3, 3)), np.diag([3, 0, 0, 0.1])[::-1]
    assert ("(4, 4) in (-2, 2)" in program.graph) == by_own_row
    assert program.simulate(x) == pytest.approx(normalized(x), abs=1e-2)


UNARY = (
    np.tanh,
    np.sin,
    sigmoid,
    abs,
    lambda x: np.maximum(x, 0.2),
    lambda x: np.exp(x / 4),
    lambda x: 1 / (1 + x * x),
    lambda x: np.sqrt(x * x + 0.1),
    lambda x: np.log(abs(x) + 0.5),
    lambda x: x @ W,
    lambda x: x[::-1] * 0.7 - 0.3,
    lambda x: x - x.mean(axis=1, keepdims=True),
)
BINARY = (np.add, np.subtract, np.multiply, np.minimum, lambda x, y: x / (2 + np.cos(y)))


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(i, marks=pytest.mark.slow) for i in range(2, 60))]
)
def test_random_compositions(seed):
    def function(x):
        random, values = np.random.default_rng(seed), [x]
        for _ in range(4):
            y = UNARY[random.integers(len(UNARY))](values[-1])
            other = values[random.integers(len(values))]
            values.append(
                BINARY[random.integers(len(BINARY))](y, other) if random.random() < 0.3 else y
            )
        return values[-1]

    low, tolerance = -1.0 - seed % 3, 0.1 ** (1 + seed % 4)
    check(function, reals((6, 4), low, 2), spread((6, 4), low, 2), tolerance)


@pytest.mark.slow
def test_a_relu_under_secure_parameters():
    program = cy.compile(lambda x: np.maximum(x, 0), reals(500, -5, 5), tolerance=1e-2)
    ctx, sk = program.plan.keygen()
    assert_close(sk, program(ctx.encrypt(x := dense(-5, 5))), np.maximum(x, 0))


class TestComparisons:
    def test_they_are_exact_away_from_ties(self):
        def compare(x):
            return np.stack([x < 0.5, x <= 0.5, x == 0.5, x != 0.5, x > 0.5, x >= 0.5])

        check(compare, reals(7, 0, 1), np.array([0, 0.25, 0.4375, 0.5, 0.5625, 0.75, 1]), 1 / 16)

    def test_bools_have_numpys_meaning(self):
        def combine(x):
            a, b = x > 0.3, x < 0.7
            bools = np.stack(
                [a & b, a | ~b, a ^ b, a + b, a * b, a & np.array([True, False, True])]
            )
            return bools, bools.sum(), a.any(), b.all(), a.astype(float), np.where(a, 3, 5)

        x = np.array([0.1, 0.5, 0.9])
        program = compiled(combine, reals(3, 0, 1), tolerance=0.1)
        for result, expected in zip(run(program, x), combine(x), strict=True):
            assert result.dtype == expected.dtype
            assert np.abs(1.0 * result - expected).max() <= 0.1

    def test_a_tie_lies_between_the_two_answers(self):
        def choose(x):
            return np.where(x > 0, 10.0, 20.0), np.sign(x)

        x = np.linspace(-0.02, 0.02, 401)
        chosen, signs = run(compiled(choose, reals(401, -1, 1)), x)
        assert np.all(abs(chosen - 15) <= 5.01)
        assert np.all(abs(signs) <= 1.01)
        for result, expected in zip((chosen, signs), choose(x), strict=True):
            assert result.dtype == np.float64
            assert np.abs(result - expected)[abs(x) >= 0.01].max() <= 0.01

    def test_integers_have_no_ties(self):
        def on_integers(x):
            return np.stack([np.sign(x), np.maximum(x, 1), cy.less(x, 1) + (x == 2)])

        check(on_integers, cy.Input(7, -3, 3), np.arange(-3, 4), 0.4)

    @pytest.mark.parametrize("function", [abs, lambda x: np.where(x, 3, 4)])
    def test_integers_that_need_no_approximation(self, function):
        check(function, cy.Input(2, 0, 1), np.array([0, 1]), 0.4)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: 1 / x, cy.RangeError, r"quotient .* range \(-1, 2\), and at 0 it is inf"),
        (lambda x: np.log(x + 1), cy.RangeError, r"log .* range \(0, 3\), and at 0 it is -inf"),
        (lambda x: x**0.5, cy.RangeError, r"power .* range \(-1, 2\), and at -1 it is nan"),
        (lambda x: np.exp(400 * x), cy.RangeError, "exp .* it is inf"),
        (lambda x: np.exp(400 * x) > 1, cy.RangeError, "exp .* it is inf"),
        (lambda x: np.arcsin(x), cy.RangeError, "arcsin .* it is nan"),
        (lambda x: np.sqrt(1e10 * (x + 1)), cy.ParameterError, "sqrt .* end of its domain"),
        (lambda x: (-2) ** x, cy.RangeError, "base .* above 0, not -2"),
        (lambda x: np.tan(x), cy.ParameterError, r"tan .* range \(-1, 2\).* a pole or a jump"),
        (lambda x: np.floor(x), cy.ParameterError, "floor .* a pole or a jump"),
        (lambda x: np.exp(20 * x), cy.ParameterError, "float64 has too few digits"),
        (lambda x: np.exp(-1e12 * (x - 0.3) ** 2), cy.ParameterError, "too wide"),
        (lambda x: np.exp(x + 1e15 - 1e15), cy.ParameterError, "float64"),
        (lambda x: x & x, TypeError, "take bools"),
        (lambda x: (x > 0) @ (x > 1), TypeError, "astype"),
        (lambda x: x.astype(int), TypeError, "cannot become int64"),
        (lambda x: x ** [1, 2], TypeError, "exponent is one number"),
        (lambda x: x // 2, TypeError, "only integers"),
        (lambda x: x[:0].max(), ValueError, "empty axis has no maximum"),
    ],
)
def test_what_cannot_be_right_is_refused_with_its_line(function, error, message):
    with pytest.raises(error, match=f"(?s){message}.*test_functions.py, line"):
        compiled(function, reals(2, -1, 2))


class TestOutsideACompiledFunction:
    @pytest.mark.parametrize(
        "function",
        [np.exp, np.log, np.sqrt, lambda x: x / (x + 1), lambda x: 2**x, lambda x: np.exp(-40 - x)],
    )
    def test_smooth_functions_keep_their_bound(self, function):
        (ctx, sk), x = real_keys(7, tolerance=1e-3), np.linspace(1, 3, 20)
        assert_close(sk, function(ctx.encrypt(x, range=(1, 3))), function(x))

    @pytest.mark.parametrize(
        ("function", "error"),
        [
            (abs, TypeError),
            (lambda x: x > 0, TypeError),
            (np.max, TypeError),
            (lambda x: np.sin(500 * x), cy.NoiseBudgetError),
            (lambda x: np.sqrt(1e4 * (x + 1)), cy.NoiseBudgetError),
        ],
    )
    def test_the_others_point_to_compile(self, function, error):
        with pytest.raises(error, match=r"cy\.compile"):
            function(real_keys(7, tolerance=1e-3)[0].encrypt([0.5, 0]))
