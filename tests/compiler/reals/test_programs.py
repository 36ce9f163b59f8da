"""Compiled functions on reals: their values, their refusals, and what the compiler saves."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._compiler.passes.arithmetic import BALLS, DOWN, UP
from cyclotome._compiler.pipeline import can_add_up
from support import ciphertexts, run_program

RANDOM = np.random.default_rng(0)
Z = np.array([[0, 0.5], [0.25, 0]])
A, B = RANDOM.uniform(-1, 1, (2, 8, 8))


def real(shape, low=-1, high=1, **options):
    return cy.Input(shape, low, high, dtype=float, **options)


def compiled(function, *inputs, tolerance=1e-6, **options):
    return cy.compile(function, *inputs, tolerance=tolerance, security=None, **options)


def assert_gives(program, values, want):
    ctx, sk = program.plan.keygen()
    arguments = cy.loads(cy.dumps([ctx.encrypt(x, input=i) for i, x in enumerate(values)]), ctx)
    reply = cy.loads(cy.dumps(program(*arguments)), ctx)
    assert np.abs(sk.decrypt(reply) - want).max() <= reply.error_bound <= ctx.params.tolerance


def unused_slots(sk, x):
    """What the key's holder finds beside the elements."""
    layout = data_of(x).packed.layout
    slots = np.array([sk.decrypt(y)[: layout.period] for y in ciphertexts(x)])
    return slots[~layout.scatter(np.ones((), dtype=bool))]


@pytest.mark.parametrize(
    ("function", "bound", "values", "want"),
    [
        (lambda x, y: x**3 + 0.5 * x + y, 4, [[1.5, -0.25], [2, 4]], [6.125, 3.859375]),
        (lambda x, y: x * y, 128, [[90, -125.5], [70, 64]], [6300, -8032]),
        (lambda x: x + 3e9, 1, [[0.5]], [3000000000.5]),
        (lambda x: x + 3e9, 1, [[0.5, 0, -1]], [3000000000.5, 3e9, 2999999999]),
        (lambda x: x * 3e9, 1, [[0.5]], [1.5e9]),
        (lambda x: (x - x) * x + 0 * x + 0.75, 1, [[0.3]], [0.75]),
        (lambda x: x @ Z @ Z, 4, [[[1, 2], [3, 4]]], [[0.125, 0.25], [0.375, 0.5]]),
        (lambda x: ((x - x.mean()) ** 2).mean(), 110, [[101, 102, 106]], 14 / 3),
    ],
)
def test_known_values(function, bound, values, want):
    inputs = [real(np.shape(x), -bound, bound) for x in values]
    assert_gives(compiled(function, *inputs), values, want)


class TestIntegers:
    def test_an_integer_function_stays_exact(self):
        given = cy.Input(4, 0, 10**9)
        assert compiled(np.prod, given).plan == cy.compile(np.prod, given, security=None).plan

    def test_an_integer_input_meets_floats(self):
        program = compiled(lambda x: (x * 0.1).sum() + x.mean(), cy.Input(3, 0, 255))
        assert program.plan.params.scheme == "ckks"
        assert_gives(program, [[10, 20, 255]], 28.5 + 95)

    def test_an_integer_result_beside_a_real_one_is_exact(self):
        program = compiled(
            lambda x: {"sum": (x * x).sum(), "half": x / 2}, cy.Input(3, -999, 999), tolerance=10
        )
        ctx, sk = program.plan.keygen()
        reply = cy.loads(cy.dumps(program(ctx.encrypt([999, -998, 5]))), ctx)
        assert (reply["sum"].dtype, reply["half"].dtype) == (np.int64, np.float64)
        assert sk.decrypt(reply)["sum"] == program.simulate([999, -998, 5])["sum"] == 1994030


@pytest.mark.parametrize(
    ("function", "given", "tolerance", "error", "words"),
    [
        (lambda x: x, real(2), None, cy.ParameterError, "needs a tolerance"),
        (lambda x: x * 0.5, cy.Input(2, 0, 9), None, cy.EncodingError, "tolerance="),
        (lambda x: x / 2, cy.Input(2, 0, 9), None, TypeError, "tolerance="),
        (lambda x: x, real(2), 0, cy.ParameterError, "tolerance"),
        (lambda x: x + 1e12 - 1e12, real(2), 1e-6, cy.ParameterError, "(?s)float64.*line"),
        (lambda x: x * np.nan, real(2), 1e-6, cy.EncodingError, "NaN"),
        (lambda x: x**1000, real(2, -9, 9), 1e-6, cy.RangeError, "(?s)might pass.*line"),
        (lambda x: x * 0.5, cy.Input(2, 0, 2**60), 1e6, cy.RangeError, "53 bits"),
    ],
)
@pytest.mark.parametrize("make", [cy.compile, cy.plan])
def test_refusals(make, function, given, tolerance, error, words):
    with pytest.raises(error, match=words):
        make(function, given, tolerance=tolerance, security=None)


@pytest.mark.parametrize(
    ("function", "depth"),
    [
        (lambda x, y: ((x - A[0]) / B[0] @ A + 0.3) @ B * 0.7, 1),
        (lambda x, y: 0.3 * (x * x) * y, 2),
        (lambda x, y: (x * y) * y * A[0], 2),
        (lambda x, y: (0.3 * x + B[0] * y + 1.5) * 0.7, 1),
        (lambda x, y: (0.3 * x) * (0.7 * y) @ A, 2),
        (lambda x, y: (x * A[0] * y).mean(), 2),
        (lambda x, y: (3 * x - 2 * y) * -1, 0),
        (lambda x, y: (x * A[0] + y)[:3], 1),
        (lambda x, y: (0.5 * x + 0.25)[1:], 1),
        (lambda x, y: x[:3], 1),
    ],
)
def test_constants_and_masks_take_few_levels(function, depth):
    program, values = compiled(function, real(8), real(8)), RANDOM.uniform(-1, 1, (2, 8))
    assert program.plan.params.depth == depth
    assert_gives(program, values, function(*values))


class TestSizes:
    LOW, HIGH = np.array([0, -1e9, 1e6 - 1]), np.array([1e-9, 1e9, 1e6 + 1])

    def standardized(self, x):
        return (x - (self.LOW + self.HIGH) / 2) * (2 / (self.HIGH - self.LOW))

    @pytest.mark.parametrize(
        "rest", [lambda z: z @ A[:3], lambda z: z * z, lambda z: z[:, 0] * z[:, 1]]
    )
    def test_columns_of_any_size_cost_little_more(self, rest):
        program = compiled(lambda x: rest(self.standardized(x)), real((5, 3), self.LOW, self.HIGH))
        usual = compiled(lambda x: rest(x * B[0, :3]), real((5, 3)))
        assert program.plan.params.log_q <= usual.plan.params.log_q + 12
        values = np.where(RANDOM.random((5, 3)) < 0.5, self.LOW, self.HIGH)
        assert_gives(program, [values], rest(self.standardized(values)))

    def test_a_scaled_input_decrypts_within_the_tolerance_or_not_at_all(self):
        def encrypted(function, end):
            program = compiled(function, real(2, -end, end), tolerance=1e-3)
            ctx, sk = program.plan.keygen()
            return program, sk, ctx.encrypt([end, 1])

        _, sk, x = encrypted(lambda x: x / 1e3, 1e3)
        assert np.abs(sk.decrypt(x) - [1e3, 1]).max() <= x.error_bound <= 1e-3
        program, sk, x = encrypted(lambda x: x / 1e6, 1e6)
        with pytest.raises(cy.NoiseBudgetError, match="have the compiled function return it"):
            sk.decrypt(x)
        assert np.abs(sk.decrypt(program(x)) - [1, 1e-6]).max() <= 1e-3
        program, sk, x = encrypted(lambda x: (x / 1e6, x), 1e6)
        assert np.abs(sk.decrypt(program(x))[1] - [1e6, 1]).max() <= 1e-3

    def test_a_scaled_input_is_not_computed_on(self):
        program = compiled(self.standardized, real(3, self.LOW, self.HIGH))
        ctx, _ = program.plan.keygen()
        x = pickle.loads(pickle.dumps(ctx.encrypt(self.HIGH)))
        for work in (lambda: x + 1, lambda: x[0], x.sum, lambda: np.stack([x, x])):
            with pytest.raises(cy.EncodingError, match="centred and scaled"):
                work()

    def test_folding_gives_way_where_it_would_cancel(self):
        def function(x):
            return (x + 1e11 - 1e11 + np.array([0, 0.1])) * 0.3 @ np.array([0.7, 0.1])

        assert_gives(
            compiled(function, real(2), tolerance=1e-3), [[1, -1]], function(np.array([1, -1]))
        )

    def test_a_finer_tolerance_takes_a_larger_modulus(self):
        plans = [compiled(lambda x: x * x, real(4), tolerance=x).plan for x in (1e-2, 1e-7, 1e-13)]
        assert plans[0].params.log_q + 20 < plans[1].params.log_q < plans[2].params.log_q - 20
        assert_gives(
            compiled(lambda x: x * x, real(4), tolerance=1e-13), [[1, -1, 0.1, 0]], [1, 1, 0.01, 0]
        )


class TestReplies:
    @pytest.mark.parametrize(
        "function", [lambda x: x[:3], lambda x: (x * x)[::3], lambda x: x[:7] / 3 + 1]
    )
    def test_unused_slots_are_cleared(self, function):
        program = compiled(function, real(8))
        ctx, sk = program.plan.keygen()
        assert np.abs(unused_slots(sk, program(ctx.encrypt(np.ones(8))))).max() <= 1e-6

    @pytest.mark.parametrize("rows", [1, 5, 8, 19])
    @pytest.mark.parametrize("shares_weights", [False, True])
    def test_batches(self, rows, shares_weights):
        def function(x, w=A[0, :3]):
            return (x * x) @ w + 7.5

        inputs = [real((8, 3), 2, 3, batched=True), *[real(3)] * shares_weights]
        values = [RANDOM.uniform(2, 3, (rows, 3)), B[0, :3]][: len(inputs)]
        program = compiled(function, *inputs)
        assert_gives(program, values, function(*values))
        assert np.allclose(program.simulate(*values), function(*values))
        ctx, sk = program.plan.keygen()
        reply = program(*(ctx.encrypt(x, input=i) for i, x in enumerate(values)))
        assert np.abs(unused_slots(sk, reply)).max(initial=0) <= 1e-6

    def test_the_plan_and_the_reply_tell_only_the_size_of_a_constant(self):
        programs = [compiled(lambda x, c=c: x * c, real(4)) for c in (0.7, 0.71)]
        assert cy.dumps(programs[0].plan) == cy.dumps(programs[1].plan)
        ctx, _ = programs[0].plan.keygen()
        first, second = (cy.loads(cy.dumps(f(ctx.encrypt(np.ones(4)))), ctx) for f in programs)
        assert (first.range, first.error_bound) == (second.range, second.error_bound)

    def test_summands(self):
        program = compiled(np.sum, real(4), summands=1000)
        assert can_add_up(data_of(program).executable, 1000)
        assert not can_add_up(data_of(program).executable, 10**6)

    def test_flood_bits_widen_the_noise_of_decryption(self):
        plain, flooded = (compiled(lambda x: x * x, real(4), flood_bits=bits) for bits in (0, 20))
        assert flooded.plan.params.flood_bits == 20
        assert flooded.plan.params.log_q >= plain.plan.params.log_q + 15
        assert_gives(flooded, [[1, 0.5, 0, -1]], [1, 0.25, 0, 1])

    def test_a_flood_in_the_function_is_within_the_tolerance(self):
        assert_gives(compiled(lambda x: (x * 0.3).rerandomize(8), real(2)), [[1, -1]], [0.3, -0.3])


def test_an_argument_must_be_as_the_proof_assumed():
    program = compiled(lambda x, y: x * y, real(4), real(4, -2, 2))
    ctx, _ = program.plan.keygen()
    x, y = (ctx.encrypt(np.ones(4), input=i) for i in range(2))
    with pytest.raises(cy.RangeError, match="may leave its range"):
        program(y, y)
    with pytest.raises(cy.NoiseBudgetError, match="fresh"):
        program(x, x + x)


def test_the_cost_is_that_of_the_stored_objects():
    program = compiled(lambda x: (x * x) @ A, real((20, 8)))
    ctx, _ = program.plan.keygen()
    x, cost = ctx.encrypt(np.ones((20, 8))), program.cost
    for counted, stored in [
        (cost.key_bytes, ctx),
        (cost.input_bytes, x),
        (cost.reply_bytes, program(x)),
    ]:
        assert len(cy.dumps(stored)) <= counted <= 1.15 * len(cy.dumps(stored))
    assert "CKKS" in repr(program)
    assert "matmul_plain" in program.graph


def test_keys_keep_to_their_limit():
    roomy = compiled(lambda x: x @ np.tile(A, (4, 4)), real(32))
    limit = roomy.cost.key_bytes * 2 // 3
    program = compiled(lambda x: x @ np.tile(A, (4, 4)), real(32), max_key_bytes=limit)
    assert len(cy.dumps(program.plan.keygen()[0])) <= limit
    assert_gives(program, [np.ones(32)], np.tile(A, (4, 4)).sum(axis=0))


class TestPlans:
    def test_a_value_may_be_stored_on_the_way(self):
        def function(x, hop=lambda x: x):
            return (hop((x @ A)[:5]) ** 2).sum() * 0.1

        ctx, sk = cy.plan(function, real(8), tolerance=1e-6, security=None).keygen()
        result = function(ctx.encrypt(np.ones(8)), lambda x: cy.loads(cy.dumps(x), ctx))
        assert abs(sk.decrypt(result.compact()) - function(np.ones(8))) <= 1e-6

    def test_ranges_keep_a_loop_small(self):
        def squaring(x):
            for _ in range(8):
                x = 2 * x**2 - 1
            return x

        ctx, sk = cy.plan(squaring, real(4), tolerance=1e-4, security=None).keygen()
        values = np.array([1, -1, 0.3, 0])
        assert np.abs(sk.decrypt(squaring(ctx.encrypt(values))) - squaring(values)).max() <= 1e-4

    def test_a_plan_is_stored_with_its_inputs(self):
        inputs = real((2, 2), [0.1, -3], 0.7), cy.Input(2, 0, 9)
        plan = cy.plan(lambda x, k: x * k, *inputs, tolerance=1e-3)
        assert cy.loads(cy.dumps(plan)) == plan
        assert pickle.loads(pickle.dumps(plan)).inputs == inputs


@pytest.mark.parametrize("operation", ["add", "multiply", "matmul"])
def test_rounded_arithmetic_holds_the_exact_result(operation):
    a, b = RANDOM.normal(size=(2, 6, 6)) * 10.0 ** RANDOM.integers(-9, 9, (2, 6, 6))
    fractions = np.vectorize(Fraction, otypes=[object])
    want = getattr(np, operation)(fractions(a), fractions(b))
    low, high = (fractions(getattr(x, operation)(a, b)) for x in (DOWN, UP))
    assert np.all((low <= want) & (want <= high))
    ball = getattr(BALLS, operation)(a, b)
    assert np.all(abs(fractions(ball.real) - want) <= fractions(ball.imag))
    whole = getattr(UP, operation)(np.rint(A * 9), np.rint(B * 9))
    assert np.array_equal(whole, getattr(np, operation)(np.rint(A * 9), np.rint(B * 9)))


@pytest.mark.slow
def test_a_wide_matrix_at_full_size():
    weights, query = RANDOM.normal(0, 0.05, (10000, 384)), RANDOM.uniform(-1, 1, 384)
    program = cy.compile(lambda x: weights @ x, real(384), tolerance=1e-3)
    assert np.abs(run_program(program, query) - weights @ query).max() <= 1e-3
