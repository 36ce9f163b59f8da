"""Random functions on reals stay within their error bounds, and those within the tolerance."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support.programs import exact, programs

SEEDS = st.integers(0, 999)


def samples(seed, inputs):
    """Values within the ranges, and then values at their ends."""
    random = np.random.default_rng(seed)
    inside = [np.asarray(random.uniform(x.low, x.high, x.shape)) for x in inputs]
    ends = [np.where(random.random(x.shape) < 0.5, x.low, x.high) for x in inputs]
    return inside, ends


def assert_within_bounds(sk, results, want, tolerance):
    for x, expected in zip(results, want, strict=True):
        assert x.shape == np.shape(expected)
        error = np.abs(sk.decrypt(x) - np.asarray(expected, dtype=float)).max(initial=0)
        assert error <= x.error_bound <= tolerance


def assert_compiles(function, inputs, tolerance, seed):
    program = cy.compile(function, *inputs, tolerance=tolerance, security=None)
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    assert stored.cost == program.cost
    ctx, sk = program.plan.keygen(insecure_seed=seed)
    for each, plain in zip((program, stored), samples(seed, inputs), strict=True):
        want = function(*plain)
        results = each(*(ctx.encrypt(x, input=i) for i, x in enumerate(plain)))
        assert_within_bounds(sk, results, want, tolerance)
        for x, expected in zip(each.simulate(*plain), want, strict=True):
            assert np.abs(x - np.asarray(expected, dtype=float)).max(initial=0) <= tolerance / 8


def assert_plans(function, inputs, tolerance, seed):
    ctx, sk = cy.plan(function, *inputs, tolerance=tolerance, security=None).keygen(seed)
    _, plain = samples(seed, inputs)
    results = function(*(ctx.encrypt(x, input=i) for i, x in enumerate(plain)))
    replies = cy.loads(cy.dumps([x.compact() for x in results]), ctx)
    assert_within_bounds(sk, replies, function(*plain), tolerance)


@settings(max_examples=10)
@given(steps=programs(4), tolerance=st.sampled_from([1e-2, 1e-4]), seed=SEEDS)
def test_numpy_programs(steps, tolerance, seed):
    def function(*xs):
        random, values = np.random.default_rng(seed), [exact(x) for x in xs]
        for _, step in steps.steps:
            x = exact(step(values))
            shape = x.shape[random.integers(x.ndim + 1) :]
            x = x * random.uniform(-1, 1, shape) if random.random() < 0.6 else x / 4
            values.append(exact(x + random.uniform(-1, 1, shape) if random.random() < 0.4 else x))
        return values[len(xs) :][-2:]

    inputs = [cy.Input(shape, -0.75, 1, dtype=float) for shape in steps.input_shapes]
    assert_compiles(function, inputs, tolerance, seed)
    assert_plans(function, inputs, tolerance, seed)


SHAPE = (3, 3)
STEPS = {
    "add": lambda a, b, _: a + b,
    "subtract": lambda a, b, _: a - b,
    "multiply": lambda a, b, _: a * b,
    "weighted": lambda a, b, c: c[0, 0] * a * b + c[1] * b,
    "cancel": lambda a, b, _: (a + 0.1 * b) - a,
    "scalar": lambda a, _, c: a * c[0, 0] + c[0, 1],
    "whole": lambda a, _, __: 2 * a - 1,
    "scale": lambda a, _, c: a * c[0],
    "offset": lambda a, _, c: a - c,
    "right": lambda a, _, c: a @ c,
    "left": lambda a, _, c: c @ a,
    "transpose": lambda a, _, __: a.T,
    "centre": lambda a, _, __: a - a.mean(axis=0),
    "column": lambda a, b, _: a[:, :1] * b,
    "constant": lambda a, _, c: a * 0 + c,
    "polyval": lambda a, _, c: cy.polyval(c[0] / 4, a),
}


@settings(max_examples=10)
@given(
    steps=st.lists(
        st.tuples(st.sampled_from(list(STEPS)), *[st.integers(0, 3)] * 2, SEEDS),
        min_size=1,
        max_size=6,
    ),
    widths=st.sampled_from([1, 1000, [1e-9, 1, 1e9]]),
    offset=st.sampled_from([0, 1000]),
    tolerance=st.sampled_from([1e-2, 1e-5]),
    seed=SEEDS,
)
def test_programs_that_reuse_their_values(steps, widths, offset, tolerance, seed):
    widths = np.asarray(widths, dtype=float)

    def function(x, y):
        values = [y, (x - offset * widths) / widths]
        for name, i, j, constant in steps:
            a, b = (values[-1 - k % len(values)] for k in (i, j))
            values.append(STEPS[name](a, b, np.random.default_rng(constant).uniform(-1, 1, SHAPE)))
        return values[-1], values[-2][0].sum()

    inputs = [
        cy.Input(SHAPE, (offset - 1) * widths, (offset + 1) * widths, dtype=float),
        cy.Input(SHAPE, 0, 0.5, dtype=float),
    ]
    assert_compiles(function, inputs, tolerance, seed)
    if widths.size == 1 and not offset:  # a plan has one range for all elements
        assert_plans(function, inputs, tolerance, seed)
