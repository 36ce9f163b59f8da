"""Encrypted arrays beside mappings, matrices, pandas, and types that NumPy dispatches to."""

import collections
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest

import cyclotome as cy
from support import toy_keys

CTX, SK = toy_keys("bfv", 65537, 3, n=16)
PLAIN = np.array([[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "kind", [dict, collections.UserDict, collections.ChainMap, types.MappingProxyType]
)
@pytest.mark.parametrize(
    "use",
    [
        CTX.encrypt,
        CTX.encrypt_slots,
        lambda table: CTX.encrypt([table, table]),
        lambda table: CTX.encrypt([1, 1]) * table,
        lambda table: cy.lookup(table, CTX.encrypt([1], range=(0, 1))),
        lambda table: cy.lookup(table, [1]),
        lambda table: cy.polyval(table, CTX.encrypt([1])),
        lambda table: cy.inner_product(table, [CTX.encrypt([1])] * 2),
    ],
)
def test_a_mapping_is_never_taken_for_its_keys(kind, use):
    with pytest.raises((cy.EncodingError, TypeError)):
        use(kind({0: 10, 1: 20}))


@pytest.mark.parametrize("columns", [None, ["a", "b"]])
def test_a_frame_is_never_taken_for_its_labels(columns):
    xs, frame = list(CTX.encrypt(PLAIN)), pd.DataFrame([[5, 6], [7, 8]], columns=columns)
    assert SK.decrypt(cy.inner_product(xs, frame)).tolist() == [26, 44]
    assert SK.decrypt(cy.inner_product(frame, xs)).tolist() == [26, 44]
    assert SK.decrypt(cy.inner_product(xs, frame.iloc[1])).tolist() == [31, 46]
    with pytest.raises(cy.ParameterError, match="must list integers"):
        cy.keygen(CTX.params, rotations=frame)
    with pytest.raises(TypeError):
        CTX.encrypt_slots([1]).rotate_many(frame)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix():
    x, matrix = CTX.encrypt(PLAIN), np.matrix(PLAIN)
    for product in (lambda: x * matrix, lambda: matrix * x):
        with pytest.raises(TypeError, match=r"np\.matrix"):
            product()
    assert np.array_equal(SK.decrypt(x @ matrix), PLAIN @ matrix)
    assert np.array_equal(SK.decrypt(x + matrix), PLAIN + matrix)
    assert np.array_equal(SK.decrypt(np.multiply(x, matrix)), np.multiply(PLAIN, matrix))


@pytest.mark.parametrize(
    "table",
    [
        pd.Series([10, 20, 30], index=[2, 0, 1]),
        pd.Series([10, 20, 30, 40], index=[3, 2, 1, 0]),
        pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}, index=[1, 2, 0]),
    ],
)
def test_a_lookup_goes_by_labels(table):
    labels = [0, 2, 1, 0]
    looked_up = cy.lookup(table, CTX.encrypt(labels, range=(0, 2)))
    assert np.array_equal(SK.decrypt(looked_up), table.loc[labels])
    assert np.array_equal(cy.lookup(table, labels), table.loc[labels])


@pytest.mark.parametrize("index", [[1, 2, 3], list("abc"), [0, 0, 1]])
def test_a_label_that_is_missing_or_repeated(index):
    with pytest.raises(cy.RangeError, match="to_numpy"):
        cy.lookup(pd.Series([1, 2, 3], index=index), CTX.encrypt([1], range=(0, 1)))


@pytest.mark.parametrize("compare", [np.array_equal, np.array_equiv])
def test_lists_of_encrypted_values_are_not_called_unequal(compare):
    x, ciphertext = CTX.encrypt([1, 2]), CTX.encrypt_slots([1])
    for a, b in [([x], [x]), ([x], [[1, 2]]), (x, x), (ciphertext, ciphertext), ((x, x), [x, x])]:
        with pytest.raises(TypeError):
            compare(a, b)


def test_pandas_on_either_side_of_a_matrix_product():
    x, frame, series = CTX.encrypt(PLAIN), pd.DataFrame(PLAIN.T), pd.Series([5, 6])
    for plain in (frame, series):
        assert np.array_equal(SK.decrypt(plain @ x), plain.to_numpy() @ PLAIN)
        assert np.array_equal(SK.decrypt(x @ plain), PLAIN @ plain.to_numpy())
    assert (frame @ series).tolist() == [23, 34]


def test_pandas_that_is_imported_later():
    program = """
import sys, cyclotome as cy
assert "pandas" not in sys.modules
import pandas as pd
ctx, sk = cy.keygen(cy.Params.bfv(65537, 1, n=16, security=None))
assert sk.decrypt(pd.Series([1, 2]) @ ctx.encrypt([3, 4])) == 11
"""
    subprocess.run([sys.executable, "-c", program], check=True)


class Foreign:
    def __array_ufunc__(self, *arguments, **options):
        return "theirs"

    def __array_function__(self, *arguments):
        return "theirs"


@pytest.mark.parametrize(
    "use", [np.add, np.divide, np.matmul, np.dot, np.outer, lambda *xs: np.concatenate(xs)]
)
def test_a_foreign_type_gets_its_turn(use):
    assert use(CTX.encrypt([1]), Foreign()) == "theirs"
