"""Chebyshev series on ciphertexts."""

import numpy as np
import pytest
from numpy.polynomial import chebyshev

from cyclotome._base.facade import data_of
from cyclotome._circuits.approximations.evaluation import evaluate
from cyclotome._circuits.approximations.series import Series
from support import real_keys


def random_series(degree, zeros=slice(0)):
    coefficients = np.random.default_rng(degree).normal(size=degree + 1)
    coefficients[zeros] = 0
    return Series.of(coefficients)


@pytest.mark.parametrize("zeros", [slice(0), slice(0, None, 2), slice(1, None, 2), slice(1, -1)])
@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7, 8, 15, 21, 32, 63, 127])
def test_it_takes_the_least_depth_and_keeps_its_bound(degree, zeros):
    (ctx, sk), series = real_keys(7, tolerance=1e-3), random_series(degree, zeros)
    x = np.cos(np.linspace(0, np.pi, ctx.params.slots))
    encrypted = data_of(ctx.encrypt_slots(x))
    y = evaluate(encrypted.keys.engine.unguarded(), encrypted.native, series)
    expected = chebyshev.chebval(x, series.coefficients)
    assert y.stage == 2 * int(np.ceil(np.log2(series.degree + 1)))
    assert np.abs(data_of(sk).native.raw_slots(y) - expected).max() <= y.error < 1e-3
    assert np.abs(expected).max() <= y.magnitude


@pytest.mark.parametrize("degree", [15, 63, 255, 1023])
def test_the_products_grow_as_the_root_of_the_degree(degree):
    parts = (slice(0), slice(0, None, 2), slice(1, None, 2))
    whole, odd, even = (random_series(degree, zeros).schedule for zeros in parts)
    assert even.products < odd.products <= whole.products <= 2.3 * np.sqrt(degree)
    assert even.relinearizations < odd.relinearizations <= whole.relinearizations
    assert whole.relinearizations <= 2 * np.sqrt(degree)


@pytest.mark.parametrize("degree", [1, 2, 9, 100])
def test_its_slope_holds_at_complex_points_beside_the_interval(degree):
    series = random_series(degree)
    x = np.cos(np.linspace(0, np.pi, 3001))
    z = x + 2 * series.radius * np.exp(2j * np.pi * np.arange(8) / 8)[:, None]
    steepest = np.abs(chebyshev.chebval(z, chebyshev.chebder(series.coefficients))).max()
    assert steepest <= series.slope_within(2 * series.radius) <= 4 * steepest
    assert series.image[0] <= series(x).min() <= series(x).max() <= series.image[1]
