"""Arrays of reals against NumPy."""

import operator
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import assert_close, real_keys, seeds

SHAPES = [(), (1,), (1, 1), (0,), (3, 0), (2,), (7,), (8,), (9,), (5, 3), (4, 4), (3, 1, 7), (37,)]
ARITHMETIC = [operator.add, operator.sub, operator.mul]
shapes = st.lists(st.integers(1, 6), min_size=1, max_size=3).map(tuple)


def draw(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


@pytest.mark.parametrize("shape", SHAPES)
def test_round_trip_and_sum(shape):
    ctx, sk = real_keys(0)
    values = draw(shape)
    for x in (ctx.encrypt(values), sk.encrypt(values)):
        assert (x.dtype, x.range) == (np.float64, (-1, 1))
        assert_close(sk, x, values)
        assert_close(sk, x.sum(), values.sum())


class TestEncrypt:
    def test_a_value_outside_the_range_is_named(self):
        ctx, _ = real_keys(0)
        with pytest.raises(cy.EncodingError, match=r"1.5 at position \(1, 0\) .*range="):
            ctx.encrypt([[0, 1], [1.5, 0]])
        with pytest.raises(cy.EncodingError, match=r"position 0 .*\(2.0, 3.0\).*range="):
            ctx.encrypt([0, 2], range=(2, 3))

    @pytest.mark.parametrize("ends", [(1, 0), (0, np.inf), (np.nan, 1), 5, (1, 2, 3), "01"])
    def test_bad_ranges(self, ends):
        with pytest.raises(cy.ParameterError, match="two finite numbers"):
            real_keys(0)[0].encrypt([0], range=ends)

    @pytest.mark.parametrize("dtype", ["f2", "f4"])
    @pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
    def test_a_short_float_may_be_the_rounded_end_of_the_range(self, dtype, form):
        ctx, sk = real_keys(0)
        values = np.array([[0.1, -0.3]], dtype)
        assert_close(sk, ctx.encrypt(form(values), range=(-0.3, 0.1)), values.astype(float))
        with pytest.raises(cy.EncodingError, match="range="):
            ctx.encrypt(np.nextafter(values, 1, dtype=dtype), range=(-0.3, 0.1))

    def test_the_bound_goes_by_the_range_and_not_the_values(self):
        ctx, _ = real_keys(1)
        small, large = (ctx.encrypt([x], range=(0, 50)) for x in (0, 50))
        assert (small * small).error_bound == (large * large).error_bound
        assert (small * small).error_bound > 10 * (ctx.encrypt([0]) ** 2).error_bound

    @pytest.mark.parametrize("end", [1e30, 1e308])
    def test_a_range_that_the_parameters_cannot_hold(self, end):
        with pytest.raises(cy.NoiseBudgetError, match=r"too wide.*range="):
            real_keys(0)[0].encrypt([0], range=(-end, end))

    def test_options_of_the_exact_schemes(self):
        ctx, _ = real_keys(0)
        with pytest.raises(cy.EncodingError, match="CKKS has no t"):
            ctx.encrypt([1], modular=True)
        with pytest.raises(cy.EncodingError, match="names an input of a plan"):
            ctx.encrypt([1], input=0)


OPERANDS = ["scalar", "whole", "plain", "row", "encrypted", "element", "own sum", "itself", "flip"]
STEPS = st.tuples(st.sampled_from(ARITHMETIC), st.sampled_from(OPERANDS), st.booleans())


@settings(max_examples=120)
@given(st.sampled_from(SHAPES), st.lists(STEPS, max_size=3), st.sampled_from([16, 64]), seeds)
def test_programs(shape, steps, n, seed):
    ctx, sk = real_keys(9, n=n, spare_bits=50)
    plain = draw(shape, seed)
    x = ctx.encrypt(plain)
    for index, (operation, kind, reflected) in enumerate(steps, start=seed + 1):
        if kind in ("own sum", "itself", "flip"):
            function = {"own sum": lambda x: np.sum(x) / 64, "itself": lambda x: x}.get(
                kind, lambda x: x[..., ::-1] if x.ndim else x
            )
            operand, twin = function(x), function(plain)
        else:
            sizes = {"scalar": (), "whole": (), "element": (), "row": shape[-1:]}
            twin = draw(sizes.get(kind, shape), index)
            twin = np.rint(3 * twin) if kind == "whole" else twin
            operand = ctx.encrypt(twin) if kind in ("encrypted", "element") else twin
        x = operation(operand, x) if reflected else operation(x, operand)
        plain = operation(twin, plain) if reflected else operation(plain, twin)
        assert_close(sk, x, plain)
    assert_close(sk, x.sum(), np.sum(plain))


@st.composite
def views(choose):
    shape = choose(shapes)
    index = tuple(choose(st.slices(k) | st.integers(0, k - 1) | st.just([0, 0])) for k in shape)
    return shape, index, choose(st.booleans())


@settings(max_examples=80)
@given(views(), st.sampled_from([16, 64]), st.booleans(), st.data())
def test_reductions_of_views(view, n, keepdims, data):
    ctx, sk = real_keys(5, n=n)
    shape, index, transposed = view
    plain = draw(shape)
    x, plain = (
        np.transpose(a[index]) if transposed else a[index]
        for a in (ctx.encrypt(plain) + 0.3, plain + 0.3)
    )
    assert_close(sk, x, plain)
    axes = tuple(i for i in range(plain.ndim) if data.draw(st.booleans()))
    assert_close(sk, x.sum(axes, keepdims=keepdims), plain.sum(axes, keepdims=keepdims))
    if plain.size:
        centred = x - np.mean(x, axes, keepdims=True)
        assert_close(sk, centred, plain - plain.mean(axes, keepdims=True))
    assert_close(sk, cy.loads(cy.dumps(x.compact()), ctx), plain)


@settings(max_examples=25)
@given(
    st.lists(st.integers(1, 6), min_size=3, max_size=3),
    st.sampled_from(["xy", "xw", "wx"]),
    st.sampled_from([16, 64, 256]),
    st.sampled_from([(), (2,)]),
)
def test_matrix_products(sizes, kinds, n, batch):
    ctx, sk = real_keys(4, n=n)
    a, b = draw((*batch, *sizes[:2]), 1), draw(sizes[1:], 2)
    x, y = (v if kind == "w" else ctx.encrypt(v) for v, kind in zip((a, b), kinds, strict=True))
    assert_close(sk, x @ y, a @ b)
    assert_close(sk, np.dot(x, y[:, 0]), a @ b[:, 0])


@pytest.mark.parametrize("shape", [(5, 3), (40, 7), (3, 50)])
def test_a_plain_matrix_takes_one_level(shape):
    ctx, sk = real_keys(1, n=64)
    weights, values = draw(shape), draw(shape[1], 1)
    assert_close(sk, weights @ ctx.encrypt(values), weights @ values)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.prod(x, axis=1),
        lambda x: x**5,
        lambda x: x**0,
        lambda x: -x / 3,
        lambda x: np.divide(x, [1, -2, Fraction(1, 3)]),
        lambda x: np.roll(x, 2) + x,
        lambda x: np.concatenate([x, [[0.5, 2, -3]], x * x]).sum(0),
        lambda x: np.stack([x[0], np.zeros_like(x[1]), np.full(3, 0.1)]) + 1,
        lambda x: cy.inner_product([x, x, 0.5], [x, 0.25, x]),
        lambda x: cy.product([x, x + 1, 0.5, x - 1]),
        lambda x: cy.where([True, False, True], x, 0.25),
        lambda x: pd.Series([0.5, 2.0]) @ x,
    ],
)
def test_functions(function):
    ctx, sk = real_keys(4)
    values = draw((2, 3))
    assert_close(sk, function(ctx.encrypt(values)), np.asarray(function(values), dtype=float))


def test_in_place_operators():
    ctx, sk = real_keys(3)
    x, plain = ctx.encrypt(draw(3)), draw(3)
    for operation in (operator.iadd, operator.imul, operator.itruediv, operator.isub):
        x, plain = operation(x, 0.3), operation(plain, 0.3)
    assert_close(sk, x, plain)


def test_ints_take_no_level():
    ctx, sk = real_keys(0)
    x = ctx.encrypt([0.5, -0.25])
    assert_close(sk, -(x * 3 - 0.1) * np.int8(2) / 1 + x * -0.0, [-2.8, 1.7])


def test_the_magnitude_follows_the_range():
    ctx, sk = real_keys(2, spare_bits=12)
    x = ctx.encrypt([1000.5, 999.5, 1001], range=(999, 1001)) - 1000
    assert x.range == (-1, 1)
    assert_close(sk, x**4, [0.0625, 0.0625, 1])


@pytest.mark.parametrize("function", [lambda x, y: x @ y, lambda x, y: x.T * y[:, ::-1]])
@pytest.mark.parametrize("values", [np.ones((2, 6, 6)), np.sign(draw((2, 6, 6)))])
def test_moves_do_not_add_up_the_bounds_of_their_diagonals(function, values):
    ctx, sk = real_keys(3, n=512)
    x, y = map(ctx.encrypt, values)
    result = function(x, y)
    assert_close(sk, result, function(*values))
    assert sk.noise(result, function(*values)) < result.noise_bound < x.noise_bound + 11


class TestPolyval:
    @given(st.lists(st.sampled_from([0, 1, -2, 0.3, -0.7]), min_size=1, max_size=17))
    def test_it_takes_the_least_depth(self, coefficients):
        has_float = any(isinstance(a, float) for a in coefficients)
        factors = max((k + has_float for k, a in enumerate(coefficients) if a and k), default=1)
        ctx, sk = real_keys((factors - 1).bit_length(), n=16)
        values = draw(8)
        expected = np.polynomial.polynomial.polyval(values, coefficients)
        assert_close(sk, cy.polyval(coefficients, ctx.encrypt(values[:5])), expected[:5])
        assert_close(sk, cy.polyval(coefficients, ctx.encrypt_slots(values)), expected)
        assert cy.polyval(coefficients, values) == pytest.approx(expected)

    def test_complex_slots(self):
        ctx, sk = real_keys(2, n=16)
        z = draw(8) + 1j * draw(8, 1)
        assert_close(
            sk, cy.polyval([0.5, 0, 1, -0.3], ctx.encrypt_slots(z)), 0.5 + z**2 - 0.3 * z**3
        )

    def test_only_the_result_must_meet_the_tolerance(self):
        ctx, sk = real_keys(3)
        values = 64 * draw(5)
        x = ctx.encrypt(values, range=(-64, 64))
        with pytest.raises(cy.NoiseBudgetError):
            x**6
        assert_close(sk, cy.polyval([0, 0, 0, 0, 0, 0, 2**-36], x), values**6 / 2**36)

    def test_a_vast_degree_is_refused_before_the_work(self):
        with pytest.raises(cy.NoiseBudgetError, match="polyval takes 17 levels"):
            cy.polyval(np.full(2**17, 0.5), real_keys(2)[0].encrypt([0.5]))


class TestWhere:
    def test_a_condition_of_zeros_and_ones(self):
        ctx, sk = real_keys(1)
        c, x = ctx.encrypt([[True, False, True]], range=(0, 1)), ctx.encrypt([0.5, 0.25, -1])
        assert_close(sk, cy.where(c[0], x, 0.1), [0.5, 0.1, -1])
        assert_close(sk, cy.where(c, 7, -0.5), [[7, -0.5, 7]])

    def test_any_other_is_refused(self):
        ctx, _ = real_keys(1)
        c = ctx.encrypt([1, 0], range=(0, 1))
        for other in (ctx.encrypt([1, 0.5], range=(0, 1)), c + c, cy.loads(cy.dumps(c), ctx)):
            with pytest.raises(cy.RangeError, match=r"c \* x \+ \(1 - c\) \* y"):
                cy.where(other, 1, 2)


class TestUnderAPlan:
    @pytest.fixture
    def planned(self):
        inputs = cy.Input(3, [0, -5, 10], 20.5, dtype=float), cy.Input(3, -1, 9)
        plan = cy.plan(lambda x, k: (x * k, k * k + 1), *inputs, tolerance=1e-3, security=None)
        return plan.keygen()

    def test_integers_stay_exact_until_they_meet_a_real(self, planned):
        ctx, sk = planned
        x, k = ctx.encrypt([0.5, -5, 20.5], input="x"), sk.encrypt([-1, 0, 9], input="k")
        assert_close(sk, x * k, [-0.5, 0, 184.5])
        assert_close(sk, k / 4, [-0.25, 0, 2.25])
        squares = cy.loads(cy.dumps(k * k + 1), ctx)
        assert (squares.dtype, squares.error_bound) == (np.int64, 0)
        assert sk.decrypt(squares).tolist() == [2, 1, 82]
        with pytest.raises(cy.RangeError, match="negative"):
            sk.decrypt(k, signed=False)
        with pytest.raises(TypeError, match="needs exact integers"):
            cy.lookup(np.arange(20), k)

    def test_each_element_has_its_own_range(self, planned):
        ctx, _ = planned
        with pytest.raises(cy.EncodingError, match=r"position 2 .*\(10.0, 20.5\).*range="):
            ctx.encrypt([0, 0, 0], input="x")
        with pytest.raises(cy.EncodingError, match="Leave range out"):
            ctx.encrypt([0, 0, 10], range=(0, 10), input="x")
        with pytest.raises(cy.NoiseBudgetError, match="beyond what was planned"):
            ctx.encrypt([0, 0, 10], input="x") ** 16


class TestRefusals:
    @pytest.mark.parametrize(
        ("function", "words"),
        [
            (lambda x: x * x * x * x, "product takes 1 level after the 2 .*depth=3"),
            (lambda x: x**16, "power takes 4 levels after the 0 .*depth=4.*cy.compile"),
            (lambda x: x**4 @ draw((3, 2)), "matrix product takes 1 level"),
            (lambda x: np.prod(np.concatenate([x, x])), "np.prod takes 3 levels"),
            (lambda x: x**4 * 2**28, r"product might .*range=.*spare_bits=.*cy.compile"),
            (lambda x: x**4 + 1e10, "sum might .*larger tolerance: float64"),
            (lambda x: x * 1e300 * 1e300, "product might"),
        ],
    )
    def test_the_guard_names_the_operation_and_the_way_out(self, function, words):
        with pytest.raises(cy.NoiseBudgetError, match=words):
            function(real_keys(2)[0].encrypt(draw(3)))

    @pytest.mark.parametrize("function", [lambda x: x * 2**26, lambda x: (x * 2**14) ** 2])
    def test_the_spare_bits_that_it_names_will_do(self, function):
        with pytest.raises(cy.NoiseBudgetError) as error:
            function(real_keys(1)[0].encrypt(0.5))
        ctx, sk = real_keys(1, spare_bits=int(re.search(r"spare_bits=(\d+)", str(error.value))[1]))
        assert_close(sk, function(ctx.encrypt(0.5)), function(0.5))

    def test_given_primes_are_named_in_place_of_depth_and_spare_bits(self):
        x = real_keys(None, q_bits=(50, 40), tolerance=0.01)[0].encrypt([1], range=(-128, 128))
        with pytest.raises(cy.NoiseBudgetError, match=r"might overflow.*more bits in q_bits"):
            x * x
        with pytest.raises(cy.NoiseBudgetError, match="q_bits 3 or more primes"):
            x**4

    @pytest.mark.parametrize("operation", [*ARITHMETIC, operator.truediv, operator.matmul])
    @pytest.mark.parametrize("bad", [np.nan, np.inf, 1j, None])
    def test_a_bad_operand_is_named(self, operation, bad):
        with pytest.raises(cy.EncodingError, match="at position 1"):
            operation(real_keys(2)[0].encrypt([0.5, 0.5]), [0.5, bad])

    @pytest.mark.parametrize("divisor", [0, -0.0, [1, 0], 5e-324])
    def test_division_by_zero(self, divisor):
        with pytest.raises(cy.EncodingError, match=r"division by zero|too small"):
            real_keys(2)[0].encrypt([0.5, 0.5]) / divisor

    def test_a_table_takes_integers(self):
        with pytest.raises(TypeError, match="an operand is real"):
            cy.lookup([1, 2], real_keys(2)[0].encrypt([0, 1]))

    def test_exact_keys_point_to_ckks(self, ctx):
        x = ctx.encrypt([1, 2])
        for work in (lambda: x * 0.5, lambda: x / 2, x.mean, lambda: ctx.encrypt([0.5])):
            with pytest.raises((TypeError, cy.EncodingError), match=r"Params.ckks.*tolerance="):
                work()
        with pytest.raises(cy.KeyMismatchError):
            x + real_keys(2)[0].encrypt([0.5, 0.5])
        with pytest.raises(cy.KeyMismatchError):
            real_keys(2)[1].decrypt(x)


Z = [[0, 0.5], [0.25, 0]]


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        (lambda x: x[0] ** 3 + 0.5 * x[0] + x[1], [[1.5, -0.25], [2, 4]], [6.125, 3.859375]),
        (lambda x: x[0] * x[1], [[90, -125.5], [70, 64]], [6300, -8032]),
        (lambda x: (x - x) * x + 0 * x + 0.75, [0.5], [0.75]),
        (lambda x: x @ Z @ Z, [[1, 2], [3, 4]], [[0.125, 0.25], [0.375, 0.5]]),
        (lambda x: ((x - x.mean()) ** 2).mean(), [101, 102, 106], 14 / 3),
    ],
)
def test_cases_that_other_libraries_get_wrong(function, values, expected):
    ctx, sk = real_keys(4)
    most = np.abs(values).max()
    assert_close(sk, function(ctx.encrypt(values, range=(-most, most))), expected)


def test_constants_whose_scaled_values_pass_64_bits():
    ctx, sk = real_keys(1, tolerance=1e-3, spare_bits=40)
    x = ctx.encrypt(0.5)
    assert_close(sk, x + 3e9, 3000000000.5)
    assert_close(sk, x * 3e9, 1.5e9)
