"""Reading floats as users hold them, intervals, and inputs of reals."""

import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base import intervals, ranges
from cyclotome._base.reals import float_types, read_complex, read_reals

VALUES = [[0.5, -1.0], [0.25, 0.0]]
ends = st.floats(-1e3, 1e3)
pairs = st.tuples(ends, ends).map(sorted).map(tuple)


def read(values):
    return read_reals(values, 100, "too many", message=True)


@pytest.mark.parametrize(
    "values",
    [
        *(np.array(VALUES, dtype) for dtype in ["f2", "f4", ">f8", ">f4", "g", object]),
        VALUES,
        np.asfortranarray(VALUES),
        np.array(VALUES)[::-1, ::-1].copy()[::-1, ::-1],
        np.ma.array(VALUES, mask=False),
        [(Decimal("0.5"), -1), np.array([Fraction(1, 4), False])],
        [[np.float32(0.5), np.int8(-1)], [np.array(0.25), np.False_]],
        pd.Series(list(np.array(VALUES))),
        pd.DataFrame({"a": [0.5, 0.25], "b": [-1, 0]}),
        pd.DataFrame({"a": [0.5, 0.25], "b": [-1, 0]}).convert_dtypes(),
        pd.DataFrame({"a": pd.Categorical([0.5, 0.25]), "b": [Decimal(-1), Decimal(0)]}),
    ],
)
def test_every_form_gives_the_same_floats(values):
    result = read(values)
    assert result.dtype == np.dtype("=f8")
    assert result.tolist() == VALUES


def test_arrow_columns():
    pa = pytest.importorskip("pyarrow")
    short = pa.array([0.5, 0.25], pa.float32())
    rows = pa.FixedSizeListArray.from_arrays(pa.array(np.ravel(VALUES), pa.float32()), 2)
    for values in (pa.table({"a": short, "b": [-1, 0]}), rows, pa.chunked_array([rows])):
        assert read(values).tolist() == VALUES
        assert float_types(values) == {np.dtype(np.float32)}
    with pytest.raises(cy.EncodingError, match="position 1"):
        read(pa.array([0.5, None]))
    frame = pd.DataFrame({"a": [0.5, 0.25], "b": [-1, 0]}).convert_dtypes(dtype_backend="pyarrow")
    assert read(frame).tolist() == VALUES
    frame.iloc[1, 0] = None
    with pytest.raises(cy.EncodingError, match=r"position \(1, 0\) is missing"):
        read(frame)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (np.nan, "NaN"),
        (Decimal("sNaN"), "NaN"),
        (-np.inf, "infinity"),
        (Decimal("Infinity"), "infinity"),
        (10**400, "too large"),
        (Decimal("1e999999999"), "too large"),
        (Fraction(10**400, 3), "too large"),
        (2**53 + 1, "float64 cannot hold"),
        (np.uint64(2**64 - 1), "float64 cannot hold"),
        (1j, "complex"),
        (None, "missing"),
        (pd.NA, "missing"),
        ("0.5", "not a number"),
        (np.timedelta64(1), "not a number"),
    ],
    ids=lambda x: x if isinstance(x, str) else type(x).__name__,
)
@pytest.mark.parametrize("form", [list, lambda x: np.array(x, object), pd.DataFrame])
def test_a_bad_value_is_named_with_its_position(bad, words, form):
    rows = [[0.5, 1], [bad, 0]]
    values = pd.DataFrame(rows, dtype=object) if form is pd.DataFrame else form(rows)
    with pytest.raises(cy.EncodingError, match=rf"at position \(1, 0\) .*{words}"):
        read(values)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.array([0, np.inf], "f2"), "infinity"),
        (np.array([0, 2j]), "complex"),
        (np.array([0, 2**53 + 1]), "float64 cannot hold"),
        (range(2**53, 2**53 + 2), "float64 cannot hold"),
        (np.ma.array([0.0, 1.0], mask=[0, 1]), "masked"),
        (pd.Series([0, None], dtype="Float32"), "missing"),
        (pd.Series([0, None], dtype="Int64"), "missing"),
    ],
)
def test_so_is_one_in_a_typed_array(values, words):
    with pytest.raises(cy.EncodingError, match=f"at position 1 .*{words}"):
        read(values)


def test_a_frame_does_not_round_its_integers_unseen():
    frame = pd.DataFrame({"a": [0.5, 0.5], "b": [2**60, 2**60 + 1]})
    with pytest.raises(cy.EncodingError, match=rf"{2**60 + 1} at position \(1, 1\)"):
        read(frame)
    assert read(frame[:1]).tolist() == [[0.5, 2.0**60]]
    assert read_reals(frame, 4, "an operand is rounded, as in NumPy")[1, 1] == 2.0**60


def test_values_are_complex_only_if_a_type_is():
    assert read_complex([1, 0.5], 2, "").dtype == np.float64
    assert read_complex([1, 0.5 + 0j], 2, "").dtype == np.complex128
    with pytest.raises(cy.EncodingError, match="position 1 is NaN"):
        read_complex(np.array([1, complex(0, np.nan)]), 2, "")


@given(pairs, pairs, st.sampled_from([operator.add, operator.sub, operator.mul]))
def test_arithmetic_on_intervals_is_rounded_outward(a, b, operation):
    low, high = intervals.apply(lambda a, b: ranges.combine(operation, a, b), a, b)
    corners = [operation(Fraction(x), Fraction(y)) for x in a for y in b]
    assert low <= min(corners) < np.nextafter(low, np.inf)
    assert high >= max(corners) > np.nextafter(high, -np.inf)


@given(pairs, st.lists(st.floats(-9, 9), min_size=1, max_size=9))
def test_the_range_of_a_polynomial_holds_its_values(bounds, coefficients):
    terms = {k: a for k, a in enumerate(coefficients) if a}
    low, high = intervals.apply(lambda ends: intervals.of_polynomial(terms, ends), bounds)
    for x in map(Fraction, np.linspace(*bounds, 17).clip(*bounds)):
        assert low <= sum(Fraction(a) * x**k for k, a in terms.items()) <= high


def test_the_range_of_a_polynomial_knows_that_terms_cancel():
    chebyshev = dict(enumerate(np.polynomial.chebyshev.cheb2poly([0] * 15 + [1]).tolist()))
    bounds = intervals.apply(lambda ends: intervals.of_polynomial(chebyshev, ends), (-1, 1))
    assert bounds == pytest.approx((-1, 1), abs=0.002)


@pytest.mark.parametrize("exponent", [0, 3, 64, 65, 1000])
@pytest.mark.parametrize("bounds", [(-1.5, 0.5), (0.1, 1.0), (-3.0, -2.0)])
def test_the_range_of_a_power_holds_its_ends(bounds, exponent):
    low, high = intervals.apply(lambda ends: intervals.power(ends, exponent), bounds)
    assert all(low <= Fraction(end) ** exponent <= high for end in bounds)


class TestInput:
    @pytest.mark.parametrize("dtype", [float, np.float64, np.float32, "f2", pd.Float64Dtype()])
    def test_any_floating_type_gives_reals(self, dtype):
        given = cy.Input((4, 2), [-1, Fraction(1, 2)], 2, dtype=dtype)
        assert (given.dtype, given.low.tolist(), given.high) == (float, [-1, 0.5], 2)
        assert given == cy.Input((4, 2), [-1.0, 0.5], 2.0, dtype=float)
        assert cy.Input(2, 0, 1, dtype=dtype) != cy.Input(2, 0, 1)

    def test_bounds_hold_what_a_short_float_makes_of_them(self):
        given = cy.Input(1, 0.1, 0.1, dtype=np.float32)
        assert (given.low, given.high) == (0.1, float(np.float32(0.1)))

    @pytest.mark.parametrize(
        ("options", "words"),
        [
            ({"low": 0, "high": np.inf, "dtype": float}, "infinity"),
            ({"low": [0, np.nan], "high": 1, "dtype": float}, "position 1 is NaN"),
            ({"low": 0.5, "high": 0.25, "dtype": float}, "above"),
            ({"modulus": 17, "dtype": float}, "no modulus"),
            ({"low": 0, "high": 1, "dtype": complex}, "int, float or bool"),
            ({"low": 0, "high": 0.5}, "dtype=float"),
        ],
    )
    def test_refusals(self, options, words):
        with pytest.raises(cy.ParameterError, match=words):
            cy.Input(2, **options)

    def test_like_takes_the_samples_type_and_widens_each_column(self):
        frame = pd.DataFrame({"age": [20, 60], "rate": [0.5, 0.5]})
        expected = cy.Input((9, 2), [10, 0.5], [70, 0.5], dtype=float, batched=True)
        for samples in (frame.values, frame.values.tolist()):
            assert cy.Input.like(samples, rows=9) == expected
        named = cy.Input(
            (9, 2), [10, 0.5], [70, 0.5], dtype=float, batched=True, columns=frame.columns
        )
        for samples in (frame, frame.convert_dtypes()):
            assert cy.Input.like(samples, rows=9) == named
        assert cy.Input.like([1.0, 3.0], margin=0) == cy.Input(2, 1, 3, dtype=float)
        assert cy.Input.like(frame[["age"]].convert_dtypes()).dtype is int
        with pytest.raises(cy.EncodingError, match="position 1 is NaN"):
            cy.Input.like([1.0, np.nan])
