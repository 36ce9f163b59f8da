"""Each approximation keeps its bound, with as much noise as its margins allow."""

import numpy as np
import pytest
import scipy.special

from cyclotome import RangeError
from cyclotome._circuits.approximations import methods, reductions, saturation
from cyclotome._circuits.approximations.functions import (
    EXP,
    LOG,
    LOG1P,
    Kink,
    Power,
    RealFunction,
    Threshold,
)
from cyclotome._engine.hypercube import Hypercube
from cyclotome._runtime.machines.clear import ClearRealMachine


class NoisyMachine(ClearRealMachine):
    """Adds the largest noise that the proof lets pass, and checks what the circuit assumes."""

    def __init__(self):
        super().__init__(Hypercube.of_complex_slots(16))
        self._random = np.random.default_rng(0)

    def real_part(self, xs, limit):
        return [2 * (xs[0] + limit * self._random.choice([-1, 1], len(xs[0])))]

    def assume(self, xs, end):
        assert np.abs(xs[0]).max() <= end * (1 + 1e-12)
        return list(xs)

    def chebyshev(self, xs, series):
        assert np.abs(xs[0]).max() <= 1 + series.radius * (1 + 1e-6)
        return super().chebyshev(xs, series)


def run(approximation, x):
    centre, radius = approximation.window
    machine, values = NoisyMachine(), [(x - centre) / radius]
    for step in approximation.program.steps:
        values += getattr(machine, step.name)([values[i] for i in step.inputs], step.argument)
    return values[approximation.program.outputs[0]]


def dense(low, high):
    """Return points that crowd at both ends, and at 0."""
    near = (high - low) * np.geomspace(1e-15, 1, 500)
    points = [np.linspace(low, high, 1001), low + near, high - near, near, -near]
    return np.clip(np.concatenate(points), low, high)


def power(exponent):
    return Power.of("power", exponent)


def plain(ufunc):
    return RealFunction(ufunc.__name__, ufunc)


@pytest.mark.parametrize(
    ("function", "domain", "accuracy", "method", "depth"),
    [
        (EXP, (-5, 5), 1e-6, methods.Squarings, 4),
        (EXP, (-2000, 0), 1e-6, methods.Squarings, 8),
        (EXP, (-1e5, 3), 1e-3, methods.Squarings, 13),
        (plain(scipy.special.expit), (-30, 30), 1e-4, methods.Squarings, 7),
        (plain(np.tanh), (-1e5, 2e4), 1e-4, saturation.Saturating, 25),
        (plain(np.sin), (-100, 100), 1e-9, methods.Squarings, 8),
        (plain(np.cbrt), (-1, 1), 0.2, methods.Squarings, 6),
        (LOG, (1, 100), 1e-6, methods.Squarings, 6),
        (LOG, (1e-4, 1e4), 1e-4, reductions.ReducedLogarithm, 21),
        (LOG1P, (-0.999999, 1), 1e-4, reductions.ReducedLogarithm, 16),
        (power(-1), (3, 3), 1e-4, methods.Squarings, 2),
        (power(-1), (1e-3, 1e3), 1e-4, reductions.Goldschmidt, 15),
        (power(0.5), (0, 1), 1e-3, methods.Squarings, 9),
        (power(0.5), (0, 100), 1e-4, reductions.ReducedPower, 27),
        (power(-0.5), (1e-5, 10), 1e-3, reductions.ReducedPower, 17),
        (Kink.of("abs", -1, 1), (-1, 1), 0.1, methods.TimesSign, 5),
        (Kink.of("abs", -1, 1), (-1, 0.1), 1e-6, methods.TimesSign, 25),
        (Kink.of("abs", -1, 1), (-1, 1), 2e-10, methods.TimesSign, 42),
        (Kink.of("ramp", 0, 1), (-3, 10), 1e-2, methods.TimesSign, 12),
    ],
    ids=str,
)
def test_the_bound_holds_for_any_deviation_within_reach(function, domain, accuracy, method, depth):
    approximation, x = function.approximate(domain, accuracy), dense(*domain)
    error, slope, reach = approximation.bound
    assert isinstance(approximation, method)
    assert approximation.program.depth <= depth
    assert error <= accuracy
    for deviation in (0, reach, -reach, min(reach, error / max(slope, 1e-9))):
        actual = np.abs(run(approximation, x + deviation) - function(x)).max()
        assert actual <= error + slope * abs(deviation)


@pytest.mark.parametrize(("width", "accuracy"), [(10, 1e-3), (1e-2, 0.1), (1e-9, 1e-9)])
def test_a_threshold_is_sharp_outside_its_ends_and_between_0_and_1_within(width, accuracy):
    approximation = Threshold.of("comparison", (0, width)).approximate((-1, 11), accuracy)
    x = np.concatenate([dense(-1, 11), np.linspace(0, width, 101)])
    is_tie = (x > 0) & (x < width)
    for deviation in (approximation.bound.reach, -approximation.bound.reach):
        y = run(approximation, x + deviation)
        assert np.abs(y - (x > 0))[~is_tie].max() <= approximation.bound.error <= accuracy
        assert np.abs(y - 0.5).max() <= 0.5 + approximation.bound.error


@pytest.mark.parametrize(
    ("ufunc", "domain"),
    [
        (np.tan, (0, 2)),
        (np.floor, (0, 1)),
        (np.rint, (0.1, 0.9)),
        (scipy.special.dawsn, (-1e9, 2e9)),
    ],
)
def test_poles_jumps_and_narrow_peaks_have_no_series(ufunc, domain):
    assert plain(ufunc).approximate(domain, 1e-2) is None


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [(LOG, 0, 1), (LOG1P, -1, 0), (power(-1), -1e9, 0.3), (power(0.5), -1e-300, 1)],
)
def test_a_range_that_leaves_the_domain_is_refused(function, low, high):
    with pytest.raises(RangeError, match="has an argument in the range"):
        function.image(np.array(float(low)), np.array(float(high)))


@pytest.mark.parametrize("ufunc", [np.sin, np.cosh, np.tanh, scipy.special.j0, np.abs])
def test_the_image_of_each_interval_is_tight(ufunc):
    low, high = np.sort(np.random.default_rng(1).uniform(-9, 9, (2, 50)), axis=0)
    values = ufunc(np.linspace(low, high, 4001))
    least, greatest = plain(ufunc).image(low, high)
    for gap in (values.min(axis=0) - least, greatest - values.max(axis=0)):
        assert np.all((gap >= -1e-14) & (gap < 3e-3))
