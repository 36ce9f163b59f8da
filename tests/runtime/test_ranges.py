"""Declared ranges, and what arithmetic makes of them."""

import itertools
import re

import numpy as np
import pytest

import cyclotome as cy
from support import SCHEMES, make_params, toy_keys

T = 65537


@pytest.fixture(params=SCHEMES)
def keys(request):
    return toy_keys(request.param, T, 4, n=16)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x + y,
        lambda x, y: x - y,
        lambda x, y: 7 - x,
        lambda x, y: -x,
        lambda x, y: x * y,
        lambda x, y: x * x,
        lambda x, y: np.square(y),
        lambda x, y: x**0,
        lambda x, y: x**3,
        lambda x, y: x**4,
        lambda x, y: x * [-5, 2] + 1,
        lambda x, y: x.sum(),
        lambda x, y: np.prod(x),
        lambda x, y: x @ x,
        lambda x, y: x @ y,
        lambda x, y: x @ [[1, -2], [-7, 3]],
        lambda x, y: np.concatenate([x, y, [100]]),
        lambda x, y: cy.maximum(x, y),
        lambda x, y: cy.where(cy.less(x, 0), y, 50),
    ],
)
def test_a_range_is_that_of_all_possible_results(keys, function):
    ctx, _ = keys
    ranges = [(-2, 3), (-4, -1)]
    pairs = (itertools.product(range(low, high + 1), repeat=2) for low, high in ranges)
    results = [function(np.array(x), np.array(y)) for x, y in itertools.product(*pairs)]
    y = function(*(ctx.encrypt([low, high], range=(low, high)) for low, high in ranges))
    assert y.range == (np.min(results), np.max(results))


def test_the_range_of_a_polynomial_is_exact_and_its_terms_may_wrap(keys):
    ctx, sk = keys
    y = cy.polyval([10**6, -2000, 1], ctx.encrypt([990, 1005], range=(990, 1005)))
    assert (y.range, sk.decrypt(y).tolist()) == ((0, 100), [100, 25])


def test_modular_arithmetic_wraps(keys):
    ctx, sk = keys
    y = ctx.encrypt([30000], modular=True) * 2
    assert (y.range, sk.decrypt(y).tolist()) == (None, [60000 - T])


def test_forty_counts_never_wrap(keys):
    ctx, _ = keys
    counts = [ctx.encrypt(2516, range=(0, 3000)) for _ in range(40)]
    with pytest.raises(cy.RangeError, match=r"\(0, 33000\).*t=\d+ would do"):
        sum(counts)
    with pytest.raises(cy.RangeError, match=r"\(0, 120000\)") as error:
        np.stack(counts).sum()
    t = int(re.search(r"t=(\d+) would do", str(error.value))[1])
    ctx, sk = cy.keygen(make_params(ctx.params.scheme, t, 0))
    assert sk.decrypt(ctx.encrypt([2516] * 40, range=(0, 3000)).sum()) == 100640


def test_the_ends_of_the_plaintext_space(keys):
    ctx, sk = keys
    x = ctx.encrypt([-(T // 2), T // 2], range=(-(T // 2), T // 2))
    assert sk.decrypt(-x).tolist() == [T // 2, -(T // 2)]
    for leave in (lambda: x + 1, lambda: x - [0, 1], lambda: ctx.encrypt(0, range=(0, T // 2 + 1))):
        with pytest.raises(cy.RangeError, match="wrap"):
            leave()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * T,
        lambda x: x - [T, 0],
        lambda x: x * np.array([2**63, 1], dtype=np.uint64),
        lambda x: x @ [2**62, 2**62],
        lambda x: x @ [10**40, 0],
        lambda x: x ** (10**18),
        lambda x: cy.polyval([0, T], x),
        lambda x: cy.polyval([0] * 10**5 + [1], x),
        lambda x: cy.inner_product([x, T], [x, 1]),
        lambda x: cy.product([x] * 16),
        lambda x: cy.where([1, 0], x, T),
        lambda x: cy.maximum(x, T),
        lambda x: cy.lookup([0, 1, T], x),
        lambda x: np.stack([x, [T, 0]]),
    ],
)
def test_plain_operands_count_in_full_and_not_modulo_t(keys, function):
    with pytest.raises(cy.RangeError):
        function(keys[0].encrypt([1, 2], range=(0, 2)))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x + y,
        lambda x, y: y * x,
        lambda x, y: x @ y,
        lambda x, y: np.stack([x, y]),
        lambda x, y: cy.inner_product([x, y], [x, y]),
        lambda x, y: cy.less(y, 1),
        lambda x, y: cy.equal(x, y),
        lambda x, y: cy.maximum(y, x),
        lambda x, y: cy.where(y, x, x),
        lambda x, y: cy.where(x, y, 0),
        lambda x, y: cy.lookup([1, 2], y),
    ],
)
def test_a_missing_range_is_an_error(keys, function):
    ctx, _ = keys
    with pytest.raises(cy.RangeError, match=r"needs a range|mixes an exact array"):
        function(ctx.encrypt([0, 1], range=(0, 1)), ctx.encrypt([0, 1], modular=True))


def test_values_are_checked_against_the_range(keys):
    for key in keys:
        with pytest.raises(cy.EncodingError, match=r"9 at position \(1, 0\).*range \(0, 8\)"):
            key.encrypt([[0, 8], [9, 0]], range=(0, 8))


@pytest.mark.parametrize("ends", [[0, 5], np.array([0, 5], "u1"), (np.int8(0), 5.0)])
def test_a_range_as_users_hold_it(keys, ends):
    bounds = keys[0].encrypt([1], range=ends).range
    assert (bounds, set(map(type, bounds))) == ((0, 5), {int})


@pytest.mark.parametrize("ends", [5, (5, 0), (0, 1.5), (0, None), (0, 1, 2), "05", range(5), ()])
def test_what_is_no_range(keys, ends):
    with pytest.raises(cy.ParameterError, match=r"\(low, high\)"):
        keys[0].encrypt([1], range=ends)
