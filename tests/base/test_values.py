"""Every form of input is read exactly, or refused by value and position."""

import array
import collections
import datetime
import enum
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy

T = 65537
ODD = 2**53 + 1  # the least integer that float64 rounds
GRID = np.arange(24).reshape(4, 6)


class Colour(enum.IntEnum):
    RED = 4


class Table:
    """A frame of another library, which converts to floats when its columns differ in type."""

    columns = ("a", "b")

    def __init__(self, rows):
        self.rows = rows

    def __array__(self, dtype=None, copy=None):
        return np.array(self.rows).astype(dtype)


def mixed_frame(integer):
    return pd.DataFrame({"a": [integer, 2], "b": [3.0, 4.0]})


def cases(table):
    return [pytest.param(*row, id=name) for name, row in table.items()]


def reduced(values, t=T):
    return np.asarray(np.array(values, dtype=object) % t).tolist()


SMALL = {
    **{
        order + code: (np.array([0, 1, 127], dtype=order + code), [0, 1, 127])
        for order in "<>"
        for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
    },
    "least int8": (np.array([-128, 127], dtype=np.int8), [-128, 127]),
    "greatest uint16": (np.array([65535], dtype=np.uint16), [65535]),
    "longdouble": (np.array([-3, 4], dtype=np.longdouble), [-3, 4]),
    "bool array": (np.array([True, False]), [1, 0]),
    "bool list": ([True, False], [1, 0]),
    "object array": (np.array([1, 2.0, True], dtype=object), [1, 2, 1]),
    "int": (-7, -7),
    "bool": (True, 1),
    "float": (-7.0, -7),
    "NumPy integer": (np.uint8(200), 200),
    "NumPy bool": (np.True_, 1),
    "NumPy float": (np.float32(9), 9),
    "no axes": (np.array(5), 5),
    "ends of the range": ([1 - T, T - 1], [1 - T, T - 1]),
    "floats": ([-0.0, 1e3], [0, 1000]),
    "other numbers": ([Fraction(6, 2), Decimal("5.00"), Colour.RED], [3, 5, 4]),
    "NumPy scalars": ([np.uint64(1), np.int8(-1), np.float16(2), np.array(3)], [1, -1, 2, 3]),
    "NumPy scalars of one type": (list(np.int8([-1, 2])), [-1, 2]),
    "nested": ([[[1], [2]], ([3], (4,))], [[[1], [2]], [[3], [4]]]),
    "rows of all kinds": ([range(2), np.ones(2), [4, 5]], [[0, 1], [1, 1], [4, 5]]),
    "range": (range(9, -9, -7), [9, 2, -5]),
    "empty range": (range(5, 0), []),
    "empty list": ([], []),
    "empty rows": ([[], []], [[], []]),
    "deque": (collections.deque([1, 2]), [1, 2]),
    "array.array": (array.array("h", [-1, 2]), [-1, 2]),
    "bytearray": (bytearray([1, 255]), [1, 255]),
    "memoryview": (memoryview(GRID), GRID.tolist()),
    "strided": (GRID.ravel()[::-5], [23, 18, 13, 8, 3]),
    "column": (GRID[:, 1], [1, 7, 13, 19]),
    "transposed": (GRID.T, GRID.T.tolist()),
    "broadcast": (np.broadcast_to(6, 3), [6, 6, 6]),
    "read-only": (np.frombuffer(GRID[0].tobytes(), dtype=np.int64), [0, 1, 2, 3, 4, 5]),
    "unaligned": (np.frombuffer(b"\0" + GRID[0].tobytes(), np.int64, offset=1), [0, 1, 2, 3, 4, 5]),
    "nothing masked": (np.ma.array([1, 2], mask=[0, 0]), [1, 2]),
    "series": (pd.Series([1, 2], index=[7, 0]), [1, 2]),
    "nullable": (pd.Series([1, 2], dtype="Int16"), [1, 2]),
    "nullable bool": (pd.Series([True, False], dtype="boolean"), [1, 0]),
    "nullable float": (pd.Series([1, 2], dtype="Float64"), [1, 2]),
    "categorical": (pd.Series([30, 10], dtype="category"), [30, 10]),
    "pandas array": (pd.array([1, 2]), [1, 2]),
    "index": (pd.Index([1, 2]), [1, 2]),
    "frame": (pd.DataFrame(GRID), GRID.tolist()),
    "mixed frame": (pd.DataFrame({"a": pd.array([1]), "b": [2.0], "c": [True]}), [[1, 2, 1]]),
    "foreign frame": (Table([[1, 2.0]]), [[1, 2]]),
}

# Messages at t near 2**60, where a pass through float64 would show.
WIDE = {
    "int64": (np.array([ODD, -ODD]), [ODD, -ODD]),
    "uint64": (np.array([ODD], dtype=">u8"), [ODD]),
    "with a float": ([ODD, 1.0], [ODD, 1]),
    "with a float32": ([2**24 + 1, np.float32(1)], [2**24 + 1, 1]),
    "unsigned and signed": ([np.uint64(ODD), np.int64(-1)], [ODD, -1]),
    "rows of two dtypes": ([np.array([ODD]), np.array([1.0])], [[ODD], [1]]),
    "large floats": (np.array([2.0**58, -(2.0**53)]), [2**58, -(2**53)]),
    "nullable": (pd.Series([ODD, 1], dtype="Int64"), [ODD, 1]),
    "mixed frame": (mixed_frame(ODD), [[ODD, 3], [2, 4]]),
    "unsigned frame": (pd.DataFrame({"a": np.uint64([ODD]), "b": [-1]}), [[ODD, -1]]),
    "list of mixed frames": ([mixed_frame(ODD)], [[[ODD, 3], [2, 4]]]),
}

BEYOND_T = {
    **WIDE,
    "t": ([T, -T], [T, -T]),
    "int": (-(10**40), -(10**40)),
    "least int64": (np.int64(-(2**63)), -(2**63)),
    "ends of int64": (np.array([-(2**63), 2**63 - 1]), [-(2**63), 2**63 - 1]),
    "top bit": (np.array([2**63, 2**64 - 1], dtype=np.uint64), [2**63, 2**64 - 1]),
    "top bit alone": (np.uint64(2**64 - 1), 2**64 - 1),
    "top bit and a sign": ([2**63 + 1, -1], [2**63 + 1, -1]),
    "top bit in a row": ([np.uint64([2**64 - 1]), [-1]], [[2**64 - 1], [-1]]),
    "long integers": ([10**5000, np.int64(3), True], [10**5000, 3, 1]),
    "vast floats": (np.array([1e300, -1e19]), [int(1e300), -(10**19)]),
    "range": (range(2**63 - 1, 2**63 + 1), [2**63 - 1, 2**63]),
}

MASKED = np.ma.array([1, 2], mask=[0, 1])
NOT_INTEGERS = {
    "fraction": ([1, 2.5], "2.5 at position 1"),
    "fraction alone": (2.5, "2.5 is not"),
    "nearly whole": (np.array([1 + 2**-52]), "1.0000000000000002 at position 0"),
    "in a matrix": (np.array([[1, 2], [0.5, 4]]), "0.5 at position (1, 0)"),
    "in a transposed matrix": (np.array([[1, 2], [0.5, 4]]).T, "0.5 at position (0, 1)"),
    "in a row": ([[1, 2], np.array([3, 0.5])], "0.5 at position (1, 1)"),
    "beside a long integer": ([10**30, 0.5], "0.5 at position 1"),
    "Fraction": ([Fraction(1, 3)], "Fraction(1, 3) at position 0"),
    "Decimal": ([Decimal("1.5")], "1.5') at position 0"),
    "Decimal NaN": ([Decimal("sNaN")], "NaN') at position 0"),
    "vast Decimal": ([Decimal("1e999999999")], "at position 0 has too many digits"),
    "NaN": ([0.0, np.nan], "nan at position 1"),
    "signalling NaN": (np.uint32([0x7FA00000]).view(np.float32), "nan at position 0"),
    "infinity": (np.float16([1, -np.inf]), "-inf at position 1"),
    "masked": (MASKED, "position 1 is masked"),
    "masked row": ([[[1, 2], MASKED]], "position (0, 1, 1) is masked"),
    "masked in a deque": (collections.deque([MASKED]), "position (0, 1) is masked"),
    "masked constant": ([1, np.ma.masked], "position 1 is masked"),
    "masked object": (np.array([1, np.ma.masked], dtype=object), "masked at position 1"),
    "NA": ([1, pd.NA], "<NA> at position 1"),
    "NA in a series": (pd.Series([1, None], dtype="Int64"), "<NA> at position 1"),
    "NA in a pandas array": (pd.array([1, None]), "<NA> at position 1"),
    "NA in a frame": (pd.DataFrame({"a": [1], "b": pd.array([None], "Int8")}), "<NA> at position"),
    "missing category": (pd.Series([1, None], dtype="category"), "nan at position 1"),
    "fraction in a frame": (mixed_frame(0.5), "0.5 at position (0, 0)"),
    "string in a frame": (pd.DataFrame({"a": [1], "b": ["2"]}), "'2' at position (0, 1)"),
    "rounded by a foreign frame": (Table([[1.0, ODD]]), "(0, 1) may have been rounded"),
    "None": ([1, None], "None at position 1"),
    "string": ([1, "2"], "'2' at position 1"),
    "string array": (np.array(["1"]), "'1' at position 0"),
    "bytes": ([b"1"], "b'1' at position 0"),
    "a class": ([int], "<class 'int'> at position 0"),
    "complex": ([1, 2j], "2j at position 1"),
    "complex array": (np.array([1 + 0j]), "(1+0j) at position 0"),
    "date": ([datetime.date(2020, 1, 2)], "2020, 1, 2) at position 0"),
    "dates": (np.array(["2020-01-02"], dtype="M8[D]"), "2020-01-02 at position 0"),
    "dates in a series": (pd.Series(pd.to_datetime(["2020-01-02"])), "2020-01-02"),
    "nanoseconds in a row": ([np.array([5], dtype="M8[ns]")], "005 at position (0, 0)"),
    "durations in a row": ([[1], np.array([5], "m8[ns]")], "5 nanoseconds at position (1, 0)"),
    "duration": ([1, np.timedelta64(5, "ns")], "5 nanoseconds at position 1"),
    "records": (np.zeros(1, dtype="i4,i4"), "(0, 0) at position 0"),
    "masked records": (np.ma.zeros(1, dtype="i4,i4"), "(0, 0) at position 0"),
    "ragged": ([[1, 2], [3]], "[3] at position 1"),
    "ragged deep down": ([[[1], [2]], [[3], [4, 5]]], "[4, 5] at position (1, 1)"),
    "number among rows": ([[1], 2], "2 at position 1"),
    "row among numbers": ([1, [2]], "[2] at position 1"),
    "series of lists": (pd.Series([[1], [2]]), "[1] at position 0"),
    "set in a list": ([{1}], "{1} at position 0"),
}

READERS = ["encrypt", "encrypt_slots", "encrypt_coefficients", "encode_slots"]


@pytest.mark.parametrize(("values", "expected"), cases(SMALL))
def test_messages(ctx, sk, values, expected):
    result = sk.decrypt(ctx.encrypt(values, modular=True), signed=False)
    assert result.dtype == np.int64
    assert result.tolist() == reduced(expected)
    if result.ndim <= 1:
        padded = [*result.flat] + [0] * (16 - result.size)
        for encrypt in (ctx.encrypt_slots, sk.encrypt_coefficients):
            assert sk.decrypt(encrypt(values), signed=False).tolist() == padded


@pytest.mark.parametrize(("values", "expected"), cases(WIDE))
def test_wide_messages_keep_every_bit(make_keys, values, expected):
    ctx, sk = make_keys(0, t=cy.batching_prime(60, 16), rotations=[])
    assert sk.decrypt(ctx.encrypt(values, modular=True)).tolist() == expected


@pytest.mark.parametrize(
    ("values", "expected"), cases(SMALL) + cases({f"large {k}": v for k, v in BEYOND_T.items()})
)
def test_operands_on_either_side(ctx, sk, values, expected):
    exact = np.array(expected, dtype=object)
    xs = [ctx.encrypt(np.full(exact.shape, 3), modular=True)]
    if exact.ndim <= 1:
        xs.append(ctx.encrypt_slots([3] * 16))
    for x in xs:
        results = [x + values, values + x, x - values, values - x, x * values, values * x]
        wanted = [3 + exact, exact + 3, 3 - exact, exact - 3, 3 * exact, exact * 3]
        for result, want in zip(results, wanted, strict=True):
            assert type(result) is type(x)
            got = sk.decrypt(result, signed=False).ravel()[: exact.size]
            assert got.reshape(exact.shape).tolist() == reduced(want)


@pytest.mark.parametrize(("values", "words"), cases(NOT_INTEGERS))
def test_refusals_name_the_value_and_its_position(ctx, values, words):
    uses = [getattr(ctx, name) for name in READERS]
    for x in (ctx.encrypt(1), ctx.encrypt_slots(1)):
        uses += [lambda v, x=x: x + v, lambda v, x=x: v - x, lambda v, x=x: v * x]
    for use in uses:
        with pytest.raises(cy.EncodingError, match=re.escape(words)):
            use(values)


@pytest.mark.parametrize(
    "values", [None, "12", b"12", {1, 2}, {1: 2}, {1: 2}.keys(), (k for k in [1]), pd.NA, object()]
)
def test_what_is_no_array_is_refused(ctx, values):
    for name in READERS:
        with pytest.raises(cy.EncodingError, match="is not an integer"):
            getattr(ctx, name)(values)
    for x in (ctx.encrypt([1, 2]), ctx.encrypt_slots([1, 2])):
        with pytest.raises(TypeError):
            x + values
        with pytest.raises(TypeError):
            values * x


def test_an_encrypted_value_is_no_message(ctx):
    x = ctx.encrypt([1])
    for values in (x, [x], ctx.encrypt_slots([1])):
        with pytest.raises(cy.EncodingError, match="cannot read an encrypted value"):
            ctx.encrypt(values)


@pytest.mark.parametrize(
    ("values", "words"),
    cases(
        {
            "t": ([0, T], "65537 at position 1"),
            "-t": (-T, "-65537 is outside"),
            "matrix": ([[0, 0], [70000, 0]], "70000 at position (1, 0)"),
            "float": ([7e4], "70000 at position 0"),
            "least int64": (np.array([-(2**63)]), f"{-(2**63)} at position 0"),
            "greatest uint64": (np.uint64([1, 2**64 - 1]), f"{2**64 - 1} at position 1"),
            "wraps to 1": ([2**64 + 1], f"{2**64 + 1} at position 0"),
            "too long to print": ([-(2**20000)], "-2**20000 or less at position 0"),
        }
    ),
)
def test_messages_out_of_range(ctx, sk, values, words):
    for encrypt in (ctx.encrypt, ctx.encrypt_slots, sk.encrypt_coefficients):
        with pytest.raises(cy.EncodingError, match=re.escape(words) + ".* t=65537"):
            encrypt(values)


def test_the_range_is_exact_at_the_largest_modulus(make_keys):
    t = 2**60
    ctx, sk = make_keys(0, t=t, rotations=[])
    x = ctx.encrypt_coefficients([t - 1, 1 - t, t // 2, -t // 2])
    assert sk.decrypt(x)[:4].tolist() == [-1, 1, t // 2, t // 2]
    with pytest.raises(cy.EncodingError, match=f"{t} at position 1"):
        ctx.encrypt_coefficients(np.uint64([t - 1, t]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: range(10**12),
        lambda: range(10**30),
        lambda: [range(10**12)],
        lambda: [[1], range(10**12)],
        lambda: [[[0] * 10**5] * 10**5] * 10**5,
        lambda: [0, [[[0] * 10**5] * 10**5] * 10**5],
        lambda: np.broadcast_to(1.0, 10**15),
        lambda: [np.broadcast_to(1, 10**8)] * 10**5,
        lambda: pd.RangeIndex(10**15),
    ],
)
def test_huge_inputs_are_refused_unread(ctx, make):
    for use in (ctx.encrypt, ctx.encrypt_slots, ctx.encrypt(1).__add__):
        with pytest.raises(cy.EncodingError, match="too many"):
            use(make())


def test_endless_nesting(ctx):
    first, last, deep = [], [0], 0
    first += [first, first]
    last.append(last)
    for _ in range(33):
        deep = [deep]
    for values in (first, last, deep):
        with pytest.raises(cy.EncodingError, match="nested more than 32"):
            ctx.encrypt(values)


def test_one_ciphertext_takes_n_values_in_a_clear_order(ctx):
    with pytest.raises(cy.EncodingError, match=r"17 values.*holds 16.*ctx\.encrypt"):
        ctx.encrypt_slots(range(17))
    with pytest.raises(cy.EncodingError, match=r"shape \(2, 3\)"):
        ctx.encrypt_slots([[1, 2, 3], [4, 5, 6]])


def test_inputs_are_neither_changed_nor_kept(ctx, sk):
    values = np.arange(-8, 8)
    x, plaintext = ctx.encrypt(values), ctx.encode_slots(values)
    y = x * values
    assert values.tolist() == list(range(-8, 8))
    values[:] = 0
    assert sk.decrypt(y).tolist() == [k * k for k in range(-8, 8)]
    assert sk.decrypt(ctx.encrypt_slots([]) + plaintext).tolist() == list(range(-8, 8))


NUMBERS = st.one_of(
    st.integers(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1).map(np.int64),
    st.integers(0, 2**64 - 1).map(np.uint64),
    st.integers(-(2**70), 2**70).map(float),
    st.integers(-(2**30), 2**30).map(np.float32),
)


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=5))
def test_any_mixture_of_numbers_is_read_exactly(make_keys, rows):
    ctx, sk = make_keys(0, rotations=[])
    expected = [[int(value) % T for value in row] for row in rows]
    assert sk.decrypt(ctx.encrypt(0, modular=True) + rows, signed=False).tolist() == expected
