"""In-place operators make new values, and never give another answer than NumPy's."""

import copy
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import toy_keys

CTX, SK = toy_keys("bfv", 65537, 4, n=16)
PLAIN = np.arange(6).reshape(2, 3)
IN_PLACE = [operator.iadd, operator.isub, operator.imul]
SELECTIONS = [
    lambda x: x[:1],
    lambda x: x[..., ::-1],
    lambda x: x[..., 1:],
    lambda x: x[-1:, None],
    lambda x: x[[0]],
    lambda x: x.T,
    lambda x: x.reshape(-1),
    np.transpose,
    lambda x: np.roll(x, 1),
    lambda x: np.concatenate([x]),
    operator.pos,
    copy.copy,
    lambda x: x**1,
]


def test_doubling_each_row():
    x = CTX.encrypt(PLAIN)
    for row in x:
        row *= 2
    assert SK.decrypt(row).tolist() == [6, 8, 10]
    for read in (SK.decrypt, np.sum, lambda x: x + 1, lambda x: x.compact()):
        with pytest.raises(TypeError, match="in-place"):
            read(x)


def test_accumulating_into_a_row():
    x = CTX.encrypt(PLAIN)
    total = x[0]
    total += x[1]
    assert SK.decrypt(total + x[1]).tolist() == [6, 9, 12]
    with pytest.raises(TypeError, match="in-place"):
        total + x[0]


def test_an_element_is_a_copy_as_in_numpy():
    x = CTX.encrypt([1, 2])
    total = x[0]
    total += x[1]
    assert SK.decrypt(total + x[0]) == 4


@pytest.mark.parametrize("plain", [PLAIN, np.asfortranarray(PLAIN)], ids=["C", "F"])
def test_a_reshape_is_a_view_in_either_order_of_memory(plain):
    x = CTX.encrypt(plain) + 0
    flat = x.reshape(-1) if plain.flags.c_contiguous else x.T.reshape(-1)
    flat += 1
    with pytest.raises(TypeError, match="in-place"):
        SK.decrypt(x)


def test_a_refused_assignment_loses_nothing():
    x = CTX.encrypt(PLAIN)
    with pytest.raises(TypeError, match="item assignment"):
        x[0] += 1
    assert np.array_equal(SK.decrypt(x), PLAIN)


def test_another_name_keeps_the_old_value():
    x = y = CTX.encrypt([1, 2])
    y += 1
    y **= 2
    y @= np.eye(2, dtype=int)
    assert (SK.decrypt(x).tolist(), SK.decrypt(y).tolist()) == ([1, 2], [4, 9])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(SELECTIONS + IN_PLACE)), max_size=7))
def test_each_array_is_numpy_s_or_refuses_to_be_read(steps):
    pairs = [(CTX.encrypt(PLAIN), PLAIN.copy())]
    for i, step in steps:
        x, plain = pairs[i % len(pairs)]
        if not plain.size:
            continue
        try:
            if step in IN_PLACE:
                pairs[i % len(pairs)] = step(x, 2), step(plain, 2)
            else:
                pairs.append((step(x), step(plain)))
        except TypeError:
            assert any(each in IN_PLACE for _, each in steps)
    for x, plain in pairs:
        try:
            assert np.array_equal(SK.decrypt(x), plain)
        except TypeError:
            assert any(each in IN_PLACE for _, each in steps)
