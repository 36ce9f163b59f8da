"""`cy.Input`: what is public of an encrypted argument."""

from __future__ import annotations

import math
import numbers
import reprlib
import sys
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from . import exact, ranges
from .arguments import flag, integer_option
from .errors import EncodingError, ParameterError
from .ranges import Range
from .values import Exact, Shape, read_exact

_MAX_MODULUS = 2**60
_MAX_BOUNDS = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class Input:
    """An encrypted argument of a function to `compile` or `plan`. All that it says is public.

    Parameters
    ----------
    shape : int or tuple of int
    low, high : int or array_like
        Bounds on the elements, both included. Arrays broadcast to ``shape``, so a list has an entry
        for each column.
    dtype : type, default int
        An integer type. The bounds say how large the values are.
    batched : bool, default False
        Lets a program take any number of rows, ``shape[0]`` at a time.
    modulus : int, optional
        In place of bounds: arithmetic is modulo this prime or power of one.

    Examples
    --------
    >>> import cyclotome as cy
    >>> cy.Input((1000, 2), low=0, high=[120, 10**6], batched=True)
    Input(shape=(1000, 2), low=0, high=[120, 1000000], batched=True)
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

    def __post_init__(self) -> None:
        shape, batched = _read_shape(self.shape), flag("batched", self.batched)
        if not _is_integer_type(self.dtype):
            raise ParameterError(f"dtype={reprlib.repr(self.dtype)} is no integer type. Give int.")
        if batched and not (shape and shape[0]):
            raise ParameterError(f"A batched input needs a row or more, not the shape {shape}.")
        vars(self).update(shape=shape, dtype=int, batched=batched)
        if self.modulus is None:
            low, high = _read_bounds(self.low, self.high, shape, batched)
            vars(self).update(low=low, high=high)
        elif self.low is not None or self.high is not None:
            raise ParameterError("Integers modulo t have no bounds. Give modulus, or low and high.")
        elif not 2 <= (t := integer_option("modulus", self.modulus)) <= _MAX_MODULUS:
            raise ParameterError(f"modulus={t} is out of range: give one from 2 to 2^60.")
        else:
            vars(self).update(modulus=t)

    @classmethod
    def like(cls, samples: object, rows: int | None = None, margin: float = 0.25) -> Input:
        """Describe a table of integers by the range of each of its columns.

        Those ranges become public, so they tell the smallest and largest value of each column.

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
        values = read_exact(samples, sys.maxsize, "no array has so many")
        if not values.ndim or not values.size:
            raise ParameterError(f"Samples of the shape {values.shape} have no rows of values.")
        if not isinstance(margin, numbers.Real) or not 0 <= margin < math.inf:
            raise ParameterError(f"margin={reprlib.repr(margin)} is impossible: give 0 or more.")
        low, high = (np.asarray(ends, dtype=object) for ends in (values.min(0), values.max(0)))
        slack = -((low - high) * Fraction(str(float(margin))) // 1)
        count = len(values) if rows is None else integer_option("rows", rows)
        return cls((count, *values.shape[1:]), low - slack, high + slack, batched=rows is not None)

    def __eq__(self, other: object) -> bool:
        return _identity(self) == _identity(other) if isinstance(other, Input) else NotImplemented

    def __hash__(self) -> int:
        return hash(_identity(self))

    def __repr__(self) -> str:
        low, high = (reprlib.repr(np.asarray(end).tolist()) for end in (self.low, self.high))
        values = f"modulus={self.modulus}" if self.modulus else f"low={low}, high={high}"
        return f"Input(shape={self.shape}, {values}{', batched=True' * self.batched})"


def bounds_of(given: Input) -> tuple[Exact, Exact]:
    """Return the bounds of exact integers, as arrays that broadcast to the shape."""
    return exact.array(given.low), exact.array(given.high)


def range_of(given: Input) -> Range:
    """Return the least range that holds every element of exact integers."""
    return ranges.hull(*map(ranges.of_values, bounds_of(given)))


def _identity(given: Input) -> tuple[object, ...]:
    ends = [(np.shape(end), *np.ravel(end).tolist()) for end in (given.low, given.high)]
    return given.shape, *ends, given.batched, given.modulus


def _is_integer_type(dtype: Any) -> bool:
    try:
        return bool(np.dtype(dtype).kind in "biu")
    except TypeError:
        return False


def _read_shape(shape: Any) -> Shape:
    try:
        return np.broadcast_to(0, shape).shape
    except (TypeError, ValueError):
        raise ParameterError(
            f"shape={reprlib.repr(shape)} is impossible: give a tuple of lengths."
        ) from None


def _read_bounds(low: object, high: object, shape: Shape, batched: bool) -> tuple[Any, Any]:
    """Return each end as one integer, or else as the smallest array that broadcasts to it."""
    if low is None or high is None:
        raise ParameterError("An input needs the bounds low and high, or else a modulus.")
    ends = [_read_end(*named, shape) for named in (("low", low), ("high", high))]
    if (ends[0] > ends[1]).any():
        raise ParameterError(
            f"low={reprlib.repr(low)} is above high={reprlib.repr(high)}: a range has both ends "
            "included, and in that order."
        )
    if batched and any(end.ndim == len(shape) for end in ends):
        raise ParameterError("All rows of a batched input have the same bounds. Give those of one.")
    first, second = (end if end.ndim else end.item() for end in ends)
    return first, second


def _read_end(name: str, given: object, shape: Shape) -> Exact:
    try:
        end = read_exact(given, _MAX_BOUNDS, f"an input takes {_MAX_BOUNDS} bounds")
    except EncodingError as error:
        raise ParameterError(f"{name} must be an integer, or an array of them. {error}") from None
    try:
        np.broadcast_to(end, shape)
    except ValueError:
        raise ParameterError(
            f"{name} has the shape {end.shape}, which does not broadcast to {shape}."
        ) from None
    end = exact.array(exact.without_repeats(end) if end.size else 0).copy()
    while end.shape[:1] == (1,):
        end = end.reshape(end.shape[1:])
    end.flags.writeable = False
    return end
