"""Comparisons and tables, on every pair of values."""

import collections

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import _core
from support import SCHEMES, toy_keys

T = 65537
PAIRS = [(cy.less, np.less), (cy.equal, np.equal), (cy.maximum, np.maximum)]
ranges = st.tuples(st.integers(-20, 20), st.integers(0, 8)).map(lambda x: (x[0], sum(x)))


def everything(bounds):
    return np.arange(bounds[0], bounds[1] + 1)


@pytest.mark.parametrize(("function", "numpy"), PAIRS)
@pytest.mark.parametrize("scheme", SCHEMES)
@given(first=ranges, second=ranges)
def test_every_pair_encrypted_or_plain(scheme, function, numpy, first, second):
    ctx, sk = toy_keys(scheme, T, 5)
    a, b = np.meshgrid(everything(first), everything(second))
    x, y = ctx.encrypt(a, range=first), ctx.encrypt(b, range=second)
    expected = numpy(a, b).astype(int)
    for result in (function(x, y), function(x, b), function(a.tolist(), y)):
        assert sk.decrypt(result).tolist() == expected.tolist()
        assert sk.decrypt(result.sum()) == expected.sum()
    assert sk.decrypt(function(x, second[0])).tolist() == numpy(a, second[0]).tolist()
    assert (function(a, b).dtype, function(a, b).tolist()) == (np.int64, expected.tolist())


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("depth", range(10))
def test_the_depth_is_what_the_range_needs_and_no_more(scheme, depth):
    ctx, sk = toy_keys(scheme, T, depth, n=1024)
    values = np.arange(2**depth + 1)
    x = ctx.encrypt(values, range=(0, 2**depth))
    assert sk.decrypt(cy.less(x, 1)).tolist() == (values < 1).tolist()
    table = np.random.default_rng(depth).integers(-30000, 30000, len(values))
    assert sk.decrypt(cy.lookup(table, x)).tolist() == table.tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_table_takes_the_degree_of_its_polynomial(scheme):
    ctx, sk = toy_keys(scheme, T, 1)
    x = ctx.encrypt([0, 7, 100], range=(0, 100))
    assert sk.decrypt(cy.lookup(np.arange(200) ** 2 - 3, x)).tolist() == [-3, 46, 9997]
    assert sk.decrypt(cy.less(x, [10**30, 101, 500])).tolist() == [1, 1, 1]
    assert sk.decrypt(cy.maximum(-5, x)).tolist() == [0, 7, 100]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_plain_values_far_outside_the_range_add_no_degree(scheme):
    ctx, sk = toy_keys(scheme, T, 3)
    x, far = ctx.encrypt([0, 3, 2], range=(0, 3)), [-(10**30), 10**30, 2]
    assert sk.decrypt(cy.less(x, far)).tolist() == [0, 1, 0]
    assert sk.decrypt(cy.equal(far, x)).tolist() == [0, 0, 1]
    assert sk.decrypt(cy.maximum(x, [-30000, 30000, 1])).tolist() == [0, 30000, 2]


def test_a_difference_may_wrap_but_must_have_no_more_cases_than_t():
    ctx, sk = toy_keys("bfv", 17, 4, n=8)
    x, y = ctx.encrypt([8, 0], range=(0, 8)), ctx.encrypt([-8, 0], range=(-8, 0))
    assert sk.decrypt(cy.equal(x, y)).tolist() == [0, 1]
    with pytest.raises(cy.RangeError, match="18 cases"):
        cy.less(x, ctx.encrypt([0, 0], range=(-8, 1)))


def test_a_vast_range_is_refused_at_once():
    ctx, _ = toy_keys("bfv", cy.batching_prime(50), 1)
    with pytest.raises(cy.RangeError, match="at most 65537 values"):
        cy.less(ctx.encrypt([0], range=(0, 2**40)), 5)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("hidden", range(1, 8))
@pytest.mark.parametrize("condition", [[1, 0, 1], [-2, 0, 3]])
def test_where(scheme, hidden, condition):
    ctx, sk = toy_keys(scheme, T, 6)
    plain = [np.array(condition), np.array([[30000], [-30000]]), np.array([-30000, 30000, 5])]
    operands = [
        ctx.encrypt(x, range=(x.min(), x.max())) if hidden >> i & 1 else x
        for i, x in enumerate(plain)
    ]
    assert sk.decrypt(cy.where(*operands)).tolist() == np.where(*plain).tolist()
    assert cy.where(*plain).tolist() == np.where(*plain).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("table", [[5, -6, 70], np.arange(18).reshape(3, 2, 3), np.zeros((3, 0))])
def test_lookup_indexes_as_numpy_does(scheme, table):
    ctx, sk = toy_keys(scheme, T, 3)
    index = np.array([[-3, -1], [0, 2]])
    expected = np.asarray(table)[index].tolist()
    assert sk.decrypt(cy.lookup(table, ctx.encrypt(index, range=(-3, 2)))).tolist() == expected
    assert cy.lookup(table, index.astype(float)).tolist() == expected
    assert sk.decrypt(cy.lookup(ctx.encrypt(table), index)).tolist() == expected
    for bounds in [(-4, 2), (-3, 3)]:
        with pytest.raises(cy.RangeError, match="table of 3"):
            cy.lookup(table, ctx.encrypt(index, range=bounds))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (np.array([2**63 + 1, 2**53 + 1, 0], dtype=np.uint64), np.array([2**63 - 1, 2**53, -1])),
        (np.array([2**53 + 1, 2**62 + 1]), np.array([2.0**53, 2.0**62])),
        ([2**64 - 1, -1, 2**63], [2**64 - 2, 2**63, 2**63]),
        ([10**30, -(10**30), 5], [10**30 + 1, 0, 5]),
        (np.array([0, 200, 255], dtype=np.uint8), [-1, 200, 2**70]),
    ],
)
def test_plain_answers_are_exact_for_huge_and_unsigned_values(a, b):
    for x, y in [(a, b), (b, a)]:
        pairs = [(int(u), int(v)) for u, v in zip(x, y, strict=True)]
        assert cy.less(x, y).tolist() == [u < v for u, v in pairs]
        assert cy.equal(x, y).tolist() == [u == v for u, v in pairs]
        assert cy.maximum(x, y).tolist() == list(map(max, pairs))
        assert cy.where(cy.less(x, y), x, y).tolist() == list(map(min, pairs))
        assert cy.lookup(x, [1, 0]).tolist() == [pairs[1][0], pairs[0][0]]


def test_plain_unsigned_values_do_not_wrap_after_a_comparison():
    a, b = np.array([[0, 255], [1, 200]], dtype=np.uint8)
    assert (cy.maximum(a, b) * 2 - 300).tolist() == [-298, 210]
    assert (cy.less(a, b) - cy.less(b, a)).tolist() == [1, -1]


def test_what_cannot_be_compared():
    ctx, _ = toy_keys("bfv", T, 1)
    x = ctx.encrypt([0], range=(0, 1))
    for use in (
        lambda: cy.less(ctx.encrypt_slots([1]), 1),
        lambda: cy.lookup(x, x),
        lambda: cy.lookup(3, x),
    ):
        with pytest.raises(TypeError):
            use()
    with pytest.raises(cy.EncodingError, match=r"0\.5"):
        cy.less(x, 0.5)


@pytest.mark.parametrize("t", [17, T, 2**60 - 93])
@given(st.data())
def test_interpolation(t, data):
    residues = st.integers(0, t - 1)
    values, first = data.draw(st.lists(residues, max_size=17)), data.draw(residues)
    coefficients = _core.interpolate(values, first, t, None)
    at = [sum(c * (first + i) ** k for k, c in enumerate(coefficients)) for i in range(len(values))]
    assert [value % t for value in at] == values


def test_a_mapping_is_no_condition():
    ctx, _ = toy_keys("bfv", 65537, 1, n=16)
    for x in (ctx.encrypt([1, 2], range=(0, 3)), [1, 2]):
        with pytest.raises(cy.EncodingError, match="not an integer"):
            cy.where(collections.UserDict({0: 1, 1: 0}), x, 0)
