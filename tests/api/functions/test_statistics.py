"""Means, variances and correlations."""

import numpy as np
import pytest
from hypothesis import strategies as st

import cyclotome as cy
from support import assert_close, real_keys, run_program
from support.numpy import (
    HIGH,
    LOW,
    axes,
    check_compiled,
    check_reals,
    compile_for,
    hold_equal,
    integer_keys,
    shapes,
    some_axes,
    values,
)

MATRIX = values(1, (3, 4))


def moments(draw):
    shape, ddof = draw(shapes()), draw(st.sampled_from([0, 0.5]))
    axis, keepdims = draw(some_axes(shape)), draw(st.booleans())

    def function(x):
        return [x.mean(axis, keepdims=keepdims), np.var(x, axis, ddof=ddof, keepdims=keepdims)]

    return function, shape


def averages(draw):
    shape, keepdims, shift = draw(shapes(1)), draw(st.booleans()), draw(st.sampled_from([0.1, 4]))
    axis = draw(axes(shape))
    along, each = values(0, shape[axis]) + shift, values(1, shape) + 4

    def function(x):
        return [np.average(x, axis, along, keepdims=keepdims), np.average(x, weights=each)]

    return function, shape


def covariances(draw):
    count, rowvar = draw(st.integers(2, 5)), draw(st.booleans())
    options = draw(st.sampled_from([{}, {"bias": True}, {"ddof": 0}, {"bias": True, "ddof": 1}]))
    shape = draw(st.sampled_from([(count,), (3, count)]))[:: 1 if rowvar else -1]

    def function(x, y):
        return [np.cov(x, rowvar=rowvar, **options), np.cov(x, y, rowvar, **options)]

    return function, shape, (count,)


@pytest.mark.parametrize("way", ["reals", "compiled reals"])
@pytest.mark.parametrize("case", [moments, averages, covariances])
def test_it_equals_numpy(case, way):
    hold_equal(case, way)


def test_statistics_of_integers_are_real():
    def function(x):
        return [x.mean(0), x.var(ddof=1), np.cov(x, [1, 0, 2, 5]), np.average(x, 1, [1, 2, 3, 4])]

    check_compiled(function, MATRIX, tolerance=1e-5)


def test_a_standard_deviation_may_be_zero():
    rows = np.array([[LOW, HIGH, LOW, HIGH], [1, 1, 1, 1], [0.5, 1, 2, 4]])
    check_compiled(lambda x: x.std(axis=1, ddof=1), rows, tolerance=1e-2)


def test_encrypted_weights():
    def function(x):
        return [np.average(x, 1, weights=x[0] + 4), np.average([1, 2, 3], weights=x[:, 0] + 4)]

    check_compiled(function, MATRIX * 1.0, tolerance=1e-3)


def test_a_variance_beside_unused_slots_has_a_tight_range():
    ctx, sk = real_keys(2)
    variance = ctx.encrypt([101, 102, 106], range=(100, 110)).var()
    assert_close(sk, variance, 14 / 3)
    assert variance.range == (0, pytest.approx(25))


def test_a_variance_far_from_zero():
    def function(x):
        return x.var(), np.cov(x, x[::-1])

    plain = 1e6 + values(2, 50, float)
    given = cy.Input(50, 1e6 + LOW, 1e6 + HIGH, dtype=float)
    found = run_program(cy.compile(function, given, tolerance=1e-4, security=None), plain)
    for x, expected in zip(found, function(plain), strict=True):
        np.testing.assert_allclose(x, expected, rtol=0, atol=1e-4)


def test_each_column_has_its_own_range():
    columns = cy.Input((4, 2), [0, 100], [2, 101], dtype=float)
    program = cy.compile(lambda x: np.cov(x.T, ddof=0)[1], columns, tolerance=1e-3, security=None)
    assert "(2,) in (-0.5, 0.5)" in program.graph.splitlines()[-2]


def test_a_batched_function_may_take_the_moments_of_each_row():
    def function(x):
        return (x - x.mean(1, keepdims=True)) * x.var(1, keepdims=True)

    more = values(2, (7, 4), float)
    found = run_program(compile_for(function, more[:3], batched=True), more)
    np.testing.assert_allclose(found, function(more), atol=1e-4)
    with pytest.raises(cy.ParameterError, match="batches"):
        compile_for(lambda x: x - x.var(0), more[:3], batched=True)


def test_a_correlation_is_fitted_to_samples():
    rows = np.array([[-3, 5, 1, 2], [4, -2, 0, 1.5]])
    examples = [(rows * scale,) for scale in (0.8, 1)]
    check_compiled(np.corrcoef, rows[:, ::-1] * 0.9, tolerance=1e-3, samples=examples)


def test_a_correlation_needs_samples():
    with pytest.raises(cy.RangeError, match="samples="):
        compile_for(np.corrcoef, MATRIX * 1.0)


@pytest.mark.parametrize("function", [np.mean, np.var, np.std, np.average, np.cov, np.corrcoef])
def test_integers_need_a_tolerance(function):
    with pytest.raises(TypeError, match="tolerance"):
        function(integer_keys()[0].encrypt(MATRIX))
    with pytest.raises(TypeError, match="tolerance"):
        compile_for(function, MATRIX)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (np.std, cy.NoiseBudgetError, "cy.compile"),
        (np.corrcoef, TypeError, "cy.compile"),
        (lambda x: x.var(1, ddof=4), ValueError, "no degree of freedom"),
        (lambda x: np.var(x, where=True), TypeError, "where"),
        (lambda x: np.cov(x[None]), ValueError, "vector or a matrix"),
        (lambda x: np.average(x, weights=[1, 2, 3]), TypeError, "axis"),
        (lambda x: np.average(x, 1, [1, 2, 3]), ValueError, "do not match"),
        (lambda x: np.average(x, 0, [1, 2, -3]), ZeroDivisionError, "zero"),
    ],
)
def test_refusals(use, error, message):
    with pytest.raises(error, match=message):
        check_reals(use, MATRIX * 1.0)
