"""`cy.Input`: what is public of an encrypted argument."""

from __future__ import annotations

import contextlib
import math
import numbers
import reprlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from . import exact, intervals, ranges
from .arguments import flag, integer_option
from .columns import (
    column_names,
    read_columns,
)
from .dtypes import Bool, DType, Integer, Modular, Real
from .errors import EncodingError, ParameterError
from .integers import FOR_REALS, read_exact
from .ranges import Range
from .reals import float_types, read_reals
from .values import NO_LIMIT, Exact, Shape

_MAX_MODULUS = 2**60
_MAX_BOUNDS = 2**20
_KINDS = {"f": float, "b": bool}


@dataclass(frozen=True, eq=False, repr=False)
class Input:
    """An encrypted argument of a function to `compile` or `plan`. All that it says is public.

    Parameters
    ----------
    shape : int or tuple of int
    low, high : number or array_like
        Bounds on the elements, both included. Arrays broadcast to ``shape``, so a list has an entry
        for each column.
    dtype : type, default int
        An integer type, a floating one for reals, or bool. The bounds say how large the values
        are, and bools need none.
    batched : bool, default False
        Lets a program take any number of rows, ``shape[0]`` at a time.
    modulus : int, optional
        In place of bounds: arithmetic is modulo this prime or power of one.
    columns : sequence of str, optional
        Names along the last axis. A DataFrame is then taken by those, in any order. An input that
        has none takes those of the imported model that it goes into.

    Examples
    --------
    >>> import cyclotome as cy
    >>> cy.Input((1000, 2), low=0, high=[120, 10**6], batched=True)
    Input(shape=(1000, 2), low=0, high=[120, 1000000], batched=True)
    >>> cy.Input(3, -0.5, 2, dtype=float)
    Input(shape=(3,), low=-0.5, high=2.0, dtype=float)
    >>> cy.Input(16, modulus=257)
    Input(shape=(16,), modulus=257)
    """

    shape: Shape
    low: Any = None
    high: Any = None
    _: KW_ONLY
    dtype: Any = int
    batched: bool = False
    modulus: int | None = None
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        shape, batched = _read_shape(self.shape), flag("batched", self.batched)
        dtype = _read_dtype(self.dtype)
        if batched and not (shape and shape[0]):
            raise ParameterError(f"A batched input needs a row or more, not the shape {shape}.")
        vars(self).update(shape=shape, dtype=_KINDS.get(dtype.kind, int), batched=batched)
        vars(self).update(columns=read_columns(self.columns, shape))
        if self.dtype is bool:
            _check_bools(self.low, self.high, self.modulus)
            vars(self).update(low=0, high=1)
        elif self.modulus is None:
            low, high = _read_bounds(self.low, self.high, shape, batched, dtype)
            vars(self).update(low=low, high=high)
        elif self.dtype is float:
            raise ParameterError("Reals have no modulus. Give low and high, or else dtype=int.")
        elif self.low is not None or self.high is not None:
            raise ParameterError("Integers modulo t have no bounds. Give modulus, or low and high.")
        elif not 2 <= (t := integer_option("modulus", self.modulus)) <= _MAX_MODULUS:
            raise ParameterError(f"modulus={t} is out of range: give one from 2 to 2^60.")
        else:
            vars(self).update(modulus=t)

    @classmethod
    def like(cls, samples: object, rows: int | None = None, margin: float = 0.25) -> Input:
        """Describe a table by the range of each of its columns. It is of reals if it has a float.

        Those ranges become public, so they tell the smallest and largest value of each column. So
        do the names of a DataFrame's columns.

        Parameters
        ----------
        samples : array_like
            A row for each sample.
        rows : int, optional
            Gives a batched input of this many rows. Without it, the shape is that of the samples.
        margin : float, default 0.25
            Widens each range on both sides, by this share of its width.

        Examples
        --------
        >>> import cyclotome as cy
        >>> cy.Input.like([[20, 1000], [60, 5000]], rows=100)
        Input(shape=(100, 2), low=[10, 0], high=[70, 6000], batched=True)
        """
        values = _read_samples(samples)
        if not values.ndim or not values.size:
            raise ParameterError(f"Samples of the shape {values.shape} have no rows of values.")
        if not isinstance(margin, numbers.Real) or not 0 <= margin < math.inf:
            raise ParameterError(f"margin={reprlib.repr(margin)} is impossible: give 0 or more.")
        shape = len(values) if rows is None else integer_option("rows", rows), *values.shape[1:]
        is_batched, columns = rows is not None, column_names(samples)
        if _are_bools(samples):
            return cls(shape, dtype=bool, batched=is_batched, columns=columns)
        low, high = (np.asarray(ends, dtype=object) for ends in (values.min(0), values.max(0)))
        dtype = float if values.dtype.kind == "f" else int
        with np.errstate(all="ignore"):  # an end that overflows is refused as infinite
            slack = (high - low) * Fraction(str(float(margin)))
            slack = slack if dtype is float else -(-slack // 1)
            return cls(
                shape, low - slack, high + slack, dtype=dtype, batched=is_batched, columns=columns
            )

    def __eq__(self, other: object) -> bool:
        return _identity(self) == _identity(other) if isinstance(other, Input) else NotImplemented

    def __hash__(self) -> int:
        return hash(_identity(self))

    def __repr__(self) -> str:
        low, high = (reprlib.repr(np.asarray(end).tolist()) for end in (self.low, self.high))
        values = f"modulus={self.modulus}" if self.modulus else f"low={low}, high={high}"
        values = "dtype=bool" if self.dtype is bool else values
        values += ", dtype=float" * (self.dtype is float)
        values += ", batched=True" * self.batched
        values += f", columns={reprlib.repr(self.columns)}" * bool(self.columns)
        return f"Input(shape={self.shape}, {values})"


def bounds_of(given: Input) -> tuple[Exact, Exact]:
    """Return the bounds of exact integers or of reals, as arrays that broadcast to the shape."""
    if given.dtype is float:
        return np.asarray(given.low), np.asarray(given.high)
    return exact.array(given.low), exact.array(given.high)


def range_of(given: Input) -> Range:
    """Return the least range that holds every element of exact integers."""
    return ranges.hull(*map(ranges.of_values, bounds_of(given)))


def dtype_of(given: Input) -> DType:
    """Return the dtype of its array, with the least range that holds every element."""
    if given.dtype is float:
        return Real((float(np.min(given.low)), float(np.max(given.high))))
    if given.dtype is bool:
        return Bool((0, 1))
    return Modular() if given.modulus else Integer(range_of(given))


def _identity(given: Input) -> tuple[object, ...]:
    ends = [(np.shape(end), *np.ravel(end).tolist()) for end in (given.low, given.high)]
    return given.shape, *ends, given.dtype, given.batched, given.modulus, given.columns


def _read_dtype(given: Any) -> np.dtype[Any]:
    with contextlib.suppress(TypeError, ValueError):
        dtype: np.dtype[Any] = np.dtype(getattr(given, "numpy_dtype", given))
        if given is not None and dtype.kind in "biuf":
            return dtype
    raise ParameterError(
        f"dtype={reprlib.repr(given)} is no integer type, and no real one. Give int, float or bool."
    )


def _check_bools(low: Any, high: Any, modulus: object) -> None:
    ends = ((low, 0), (high, 1))
    if modulus is not None or not all(x is None or np.array_equal(x, end) for x, end in ends):
        raise ParameterError(
            "Bools are 0 or 1, so leave low, high and modulus out. Or else give dtype=int."
        )


def _are_bools(samples: object) -> bool:
    return all(isinstance(x, bool | np.bool_) for x in np.asarray(samples).flat)


def _read_samples(samples: Any) -> Exact:
    """Return integers exactly, unless a float or a fraction is among the samples."""
    with contextlib.suppress(EncodingError):
        integers = read_exact(samples, *NO_LIMIT)
        if isinstance(samples, list | tuple) or not float_types(samples):
            is_typed = isinstance(samples, np.ndarray) and samples.dtype != object
            items = () if is_typed else np.asarray(samples, dtype=object).flat
            if not any(isinstance(item, float | np.floating) for item in items):
                return integers
    return read_reals(samples, *NO_LIMIT)


def _read_shape(shape: Any) -> Shape:
    try:
        return np.broadcast_to(0, shape).shape
    except (TypeError, ValueError):
        raise ParameterError(
            f"shape={reprlib.repr(shape)} is impossible: give a tuple of lengths."
        ) from None


def _read_bounds(
    low: object, high: object, shape: Shape, batched: bool, dtype: np.dtype[Any]
) -> tuple[Any, Any]:
    """Return each end as one number, or else as the smallest array that broadcasts to it."""
    if low is None or high is None:
        raise ParameterError("An input needs the bounds low and high, or else a modulus.")
    ends = [_read_end(*named, shape, dtype) for named in (("low", low), ("high", high))]
    if (ends[0] > ends[1]).any():
        raise ParameterError(
            f"low={reprlib.repr(low)} is above high={reprlib.repr(high)}: a range has both ends "
            "included, and in that order."
        )
    if batched and any(end.ndim == len(shape) for end in ends):
        raise ParameterError("All rows of a batched input have the same bounds. Give those of one.")
    first, second = (end if end.ndim else end.item() for end in ends)
    return first, second


def _read_end(name: str, given: object, shape: Shape, dtype: np.dtype[Any]) -> Exact:
    is_real = dtype.kind == "f"
    read: Callable[[object, int, str], Exact] = read_reals if is_real else read_exact
    try:
        end = read(given, _MAX_BOUNDS, f"an input takes {_MAX_BOUNDS} bounds")
    except EncodingError as error:
        fault = str(error).replace(FOR_REALS, "For real numbers, give dtype=float.")
        noun = "a number" if is_real else "an integer"
        raise ParameterError(f"{name} must be {noun}, or an array of them. {fault}") from None
    try:
        np.broadcast_to(end, shape)
    except ValueError:
        raise ParameterError(
            f"{name} has the shape {end.shape}, which does not broadcast to {shape}."
        ) from None
    end = exact.without_repeats(end) if end.size else np.zeros((), dtype=np.int64)
    if is_real:
        end = np.array(intervals.as_rounded_to([dtype], end, end)[name == "high"] + 0.0)
    else:
        end = exact.array(end).copy()
    while end.shape[:1] == (1,):
        end = end.reshape(end.shape[1:])
    end.flags.writeable = False
    return end
