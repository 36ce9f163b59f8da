"""Each function of order, logic and reals equals NumPy's in a program, on random cases.

A case has a random shape, axis and range, and may be batched. Its values lie on a grid that takes
in both ends of the range, so that many are equal and no others are tied.
"""

import functools
import operator

import numpy as np
import pytest
import scipy.special

import cyclotome as cy

TOLERANCE = 0.05
EDGES = np.array([-2, 0, 1, 5])
RANGES = {
    int: [(-3, 4), (0, 255), (-1000, -7), (-(2**31), 2**31 - 1), (-(2**63), 2**63 - 1)],
    float: [(-2, 2), (0, 1), (-7, -3), (-1, 7)],
}
# One case of each is quick. The others are for a change to the compiler.
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]

RELATIONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
ELEMENTWISE = {
    **{x.__name__: x for x in (*RELATIONS, np.minimum, np.maximum)},
    "abs": lambda x, y: abs(x),
    "sign": lambda x, y: np.sign(x),
    "clip": lambda x, y: x.clip(-4, 1),
    "where": lambda x, y: np.where(x < y, x, 1),
    "logic": lambda x, y: ((x > 0) & (y > 0)) ^ ~((x > 0) | (y > 0)),
    "isin": lambda x, y: np.isin(x, EDGES),
    "searchsorted": lambda x, y: np.searchsorted(EDGES, x, "right"),
}
REDUCTIONS = [np.min, np.max, np.argmin, np.argmax, np.median, np.any, np.all, np.count_nonzero]
SMOOTH = {
    **{x.__name__: x for x in (np.sqrt, np.exp, np.log, np.log1p, np.tanh, np.sin, np.cos)},
    "expit": scipy.special.expit,
    "divide": lambda x: x / x[..., ::-1],
    "power": lambda x: x**-1.5 + 2**x,
    "norm": lambda x: np.linalg.norm(x, axis=-1, keepdims=True),
}


class Case:
    def __init__(self, name, seed, dtype, ranges=None):
        self.random = random = np.random.default_rng([seed, *f"{name} {dtype}".encode()])
        self.shape = tuple(random.integers(1, 5, random.integers(1, 4)).tolist())
        self.is_batched = len(self.shape) > 1 and random.random() < 0.4
        self.axis = int(random.integers(self.is_batched, len(self.shape)))
        self.axis -= len(self.shape) * int(random.integers(2))
        ranges = ranges or RANGES[dtype]
        self.dtype, (self.low, self.high) = dtype, ranges[random.integers(len(ranges))]

    def values(self, shape):
        low, high = self.low, self.high
        grid = np.linspace(low, high, 5)
        if self.dtype is int:
            grid = np.clip([low, low + 1, -1, 0, 1, high - 1, high], low, high)
        return self.random.choice(grid, shape)

    def check(self, function, count=1, is_real=False):
        tolerance = TOLERANCE if is_real or self.dtype is float else None
        given = cy.Input(self.shape, self.low, self.high, dtype=self.dtype, batched=self.is_batched)
        program = cy.compile(function, *[given] * count, tolerance=tolerance, security=None)
        for rows in (1, 3, 6):
            shape = (rows, *self.shape[1:]) if self.is_batched else self.shape
            values = [self.values(shape) for _ in range(count)]
            found, expected = program.simulate(*values), np.asarray(function(*values))
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            if expected.dtype == float:
                np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
            else:
                np.testing.assert_array_equal(found, expected)


def ranges_for(name, dtype):
    """NumPy's own absolute value of the least int64 overflows."""
    return RANGES[dtype][: -1 if name == "abs" else None]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", [int, float])
class TestOrder:
    @pytest.mark.parametrize("name", ELEMENTWISE)
    def test_elementwise(self, name, dtype, seed):
        Case(name, seed, dtype, ranges_for(name, dtype)).check(ELEMENTWISE[name], count=2)

    @pytest.mark.parametrize("function", REDUCTIONS)
    def test_reductions(self, function, dtype, seed):
        is_median = function is np.median  # which is a float64 in NumPy
        case = Case(function.__name__, seed, dtype, RANGES[dtype][:3] if is_median else None)
        axis = None if not case.is_batched and case.random.random() < 0.25 else case.axis
        reduce = functools.partial(function, axis=axis, keepdims=case.random.random() < 0.5)
        case.check((lambda x: reduce(x) * 1.0) if is_median else reduce, is_real=is_median)

    @pytest.mark.parametrize("function", [np.sort, np.argsort])
    def test_sorting(self, function, dtype, seed):
        case = Case(function.__name__, seed, dtype)
        case.check(lambda x: function(x, case.axis, kind="stable"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("name", SMOOTH)
def test_functions_of_reals(name, dtype, seed):
    Case(name, seed, dtype, [(1, 2), (1, 6), (3, 9)]).check(SMOOTH[name], is_real=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("function", [operator.and_, operator.or_, operator.xor])
def test_integers_with_a_plain_mask(function, seed):
    case = Case(function.__name__, seed, int)
    mask = int(case.random.integers(-64, 64)) << int(case.random.integers(12))
    case.check(lambda x: np.stack([function(x, mask), function(1, x)], -1))
