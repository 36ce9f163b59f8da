"""Bools, and NumPy's comparisons outside a compiled function."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import cyclotome as cy
from support import run_program, toy_keys

shapes = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
ORDER = [np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal]
ORDER += [operator.lt, operator.ge, operator.eq, operator.ne, np.maximum, np.minimum]
LOGIC = [operator.and_, operator.or_, operator.xor, operator.add, operator.mul, operator.ne]
LOGIC += [np.logical_and, np.logical_or, np.logical_xor, np.maximum, np.minimum, operator.lt]
REDUCTIONS = [np.any, np.all, np.sum, np.prod, np.count_nonzero]
REDUCTIONS += [x.reduce for x in (np.logical_xor, np.bitwise_xor, np.bitwise_and, np.logical_or)]


@pytest.fixture(scope="module")
def keys():
    return toy_keys("bgv", 65537, 9, n=16)


def assert_same(sk, x, expected):
    np.testing.assert_array_equal(sk.decrypt(x), expected, strict=True)
    assert x.dtype == np.asarray(expected).dtype


@st.composite
def two_arrays(draw, dtype, elements=None):
    both = npst.mutually_broadcastable_shapes(num_shapes=2, max_dims=2, min_side=0, max_side=3)
    return [draw(npst.arrays(dtype, x, elements=elements)) for x in draw(both).input_shapes]


def apply(function, values, encrypt, plain):
    return function(*(x if i == plain else encrypt(x) for i, x in enumerate(values)))


@given(two_arrays(np.int64, st.integers(-3, 4)), st.sampled_from(ORDER), st.integers(0, 2))
def test_order(keys, values, function, plain):
    ctx, sk = keys
    result = apply(function, values, lambda x: ctx.encrypt(x, range=(-3, 4)), plain)
    assert_same(sk, result, function(*values))


@pytest.mark.parametrize(
    "function",
    [
        abs,
        np.sign,
        lambda x: x.clip(-1, 2),
        lambda x: np.clip(x, [0, -9, 9, 3], [[1], [10**9]]),
        lambda x: np.clip(1, x, 2),
        lambda x: np.where(x, x, 7),
        lambda x: x.astype(bool),
        lambda x: ~x,
        lambda x: np.stack([x & 6, -3 | x, x ^ 1, x & 0, (x > 0) & 3]),
        lambda x: np.square(x > 0).astype(np.int64) + np.ones_like(x, dtype=bool),
        lambda x: np.stack([x < 0.5, x <= -2.5, x == 0.5, x != 4.0, x < 1e300]),
    ],
)
def test_functions_of_one_array(keys, function):
    (ctx, sk), values = keys, np.array([-3, 0, 1, 4])
    assert_same(sk, function(ctx.encrypt(values, range=(-3, 4))), function(values))


@given(two_arrays(bool), st.sampled_from(LOGIC), st.integers(0, 2))
def test_logic(keys, values, function, plain):
    ctx, sk = keys
    result = apply(function, values, lambda x: ctx.encrypt(x, range=(0, 1)).astype(bool), plain)
    assert_same(sk, ~result, ~function(*values))


@given(npst.arrays(bool, shapes), st.sampled_from(REDUCTIONS), st.data())
def test_reductions(keys, values, function, data):
    ctx, sk = keys
    axis = data.draw(st.none() | npst.valid_tuple_axes(values.ndim))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    x = ctx.encrypt(values, range=(0, 1)).astype(bool)
    assert_same(sk, function(x, **options), function(values, **options))


def test_the_older_names_and_encrypted_bools_stay_integers(keys):
    ctx, sk = keys
    x, bits = ctx.encrypt([0, 2], range=(0, 2)), ctx.encrypt([True, False])
    assert_same(sk, cy.less(x, 1) + cy.equal(x, 0), np.array([2, 0]))
    assert_same(sk, bits + bits, np.array([2, 0]))
    assert_same(sk, bits ^ [1, 1], np.array([0, 1]))
    assert_same(sk, cy.loads(cy.dumps(x < 1), ctx), np.array([True, False]))


def test_what_numpy_refuses_or_only_a_program_can_do(keys):
    ctx, _ = keys
    x = ctx.encrypt([0, 2], range=(0, 2))
    is_zero, unranged = x == 0, ctx.encrypt([0, 2])
    for use, advice in (
        (lambda: is_zero - is_zero, r"Use \^"),
        (lambda: True - is_zero, r"Use \^"),
        (lambda: -is_zero, r"Use \^"),
        (lambda: np.sign(is_zero), "astype"),
        (lambda: 2 < x & x < 1, "brackets"),
        (lambda: unranged < 1, "cy.compile"),
        (lambda: bool(is_zero[0]), "np.where"),
        (lambda: x in [+x], "np.where"),
        (lambda: np.array_equal([x], [x]), None),
        (lambda: np.where(is_zero), "both choices"),
        (lambda: x[is_zero], "np.where"),
        (lambda: operator.setitem(+x, is_zero, [1, 2]), "one value"),
        (lambda: hash(x), "unhashable"),
        (lambda: x == "text", "compared"),
    ):
        with pytest.raises(TypeError, match=advice):
            use()
    with pytest.raises(cy.EncodingError, match="nan"):
        operator.lt(x, np.nan)
    with pytest.raises(cy.NoiseBudgetError, match=r"cy\.compile"):
        operator.lt(ctx.encrypt([0], range=(0, 30000)), 5)


def test_inputs_of_bools():
    def function(a, b):
        return {"or": a + b, "count": (a ^ b).sum(), "all": np.all(a | ~b)}

    a, b = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], dtype=bool)
    given = cy.Input.like(a)
    assert (
        given == cy.Input(4, dtype=bool) == cy.Input(4, 0, 1, dtype=np.bool_) != cy.Input(4, 0, 1)
    )
    program = cy.compile(function, given, given, security=None)
    program = cy.loads(cy.dumps(program), allow_insecure=True)
    ctx, sk = cy.plan(function, given, given, security=None).keygen()
    planned = function(ctx.encrypt(a, input=0), ctx.encrypt(b, input=1))
    for results in (run_program(program, a, b), program.simulate(a, b), sk.decrypt(planned)):
        for name, expected in function(a, b).items():
            np.testing.assert_array_equal(results[name], expected, strict=True)
    assert program.plan.inputs == (given, given)
    with pytest.raises(cy.ParameterError, match="Bools are 0 or 1"):
        cy.Input(4, 0, 2, dtype=bool)
