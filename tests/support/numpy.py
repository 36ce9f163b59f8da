"""Holds a function on encrypted arrays equal to the same function on NumPy's."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import cyclotome as cy
from cyclotome._base.containers import take_apart
from support import assert_close, real_keys, run_program, seeds, toy_keys

LOW, HIGH = -3, 5
TOLERANCE = 1e-4


def integer_keys():
    return toy_keys("bgv", 786433, 10, n=16)


def shapes(min_dims=0, max_dims=3, min_side=1, max_side=4):
    return arrays.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def axes(shape):
    return st.integers(-len(shape), len(shape) - 1)


def some_axes(shape):
    """What a reduction takes."""
    return st.none() | arrays.valid_tuple_axes(len(shape)) | (axes(shape) if shape else st.none())


def values(seed, shape, dtype=int):
    """Random elements, of which the seed puts a share at the ends of the range."""
    random = np.random.default_rng(seed)
    inside = random.uniform(LOW, HIGH, shape)
    is_end = random.random(shape) < random.choice([0, 0.5, 1])
    return np.where(is_end, random.choice([LOW, HIGH], shape), inside).astype(dtype)


def _pairs(found, expected):
    assert type(found) is type(expected) or not isinstance(expected, list | tuple)
    return zip(take_apart(found)[0], take_apart(expected)[0], strict=True)


def check_integers(function, *plain):
    ctx, sk = integer_keys()
    found = function(*(ctx.encrypt(x, range=(LOW, HIGH)) for x in plain))
    for x, expected in _pairs(found, function(*(x.copy() for x in plain))):
        np.testing.assert_array_equal(sk.decrypt(x), expected, strict=True)
        assert np.all((x.range[0] <= expected) & (expected <= x.range[1]))


def check_reals(function, *plain):
    ctx, sk = real_keys(8, n=32, tolerance=TOLERANCE)
    found = function(*(ctx.encrypt(x, range=(LOW, HIGH)) for x in plain))
    for x, expected in _pairs(found, function(*(x.copy() for x in plain))):
        assert_close(sk, x, expected)


def compile_for(function, *plain, tolerance=None, batched=False, **options):
    dtypes = [float if x.dtype.kind == "f" else int for x in plain]
    inputs = [
        cy.Input(x.shape, LOW, HIGH, dtype=dtype, batched=batched)
        for x, dtype in zip(plain, dtypes, strict=True)
    ]
    tolerance = tolerance or (TOLERANCE if float in dtypes else None)
    return cy.compile(function, *inputs, tolerance=tolerance, security=None, **options)


def check_compiled(function, *plain, **options):
    found = run_program(compile_for(function, *plain, **options), *plain)
    for x, expected in _pairs(found, function(*(x.copy() for x in plain))):
        np.testing.assert_allclose(x, expected, rtol=0, atol=options.get("tolerance", TOLERANCE))
        assert (x.shape, x.dtype) == (np.shape(expected), expected.dtype)


# Each way to run a function, with the dtype of its inputs and the examples that it can afford.
WAYS = {
    "integers": (check_integers, int, 8),
    "reals": (check_reals, float, 3),
    "compiled integers": (check_compiled, int, 2),
    "compiled reals": (check_compiled, float, 2),
}


def hold_equal(case, way):
    """``case`` takes Hypothesis's ``draw``, and returns a function and the shapes of its inputs."""
    check, dtype, examples = WAYS[way]

    @settings(max_examples=examples)
    @given(st.composite(case)(), seeds)
    def run(drawn, seed):
        function, *its_shapes = drawn
        check(function, *(values(seed + i, shape, dtype) for i, shape in enumerate(its_shapes)))

    run()
