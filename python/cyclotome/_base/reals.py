"""Reads real and complex numbers as float64 and complex128. An error names the offending value."""

from __future__ import annotations

import cmath
import contextlib
import numbers
import operator
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import EncodingError
from .integers import read_exact
from .values import EXACT_FLOATS, Position, Reader, Shape, locate, refusal

Floats = NDArray[np.float64]


def read_reals(values: object, most: int, limit: str, *, message: bool = False) -> Floats:
    """Return at most ``most`` finite values, each as the nearest float. ``limit`` explains that.

    In a ``message``, which is to be encrypted, an integer that would be rounded is an error.
    """
    return _FloatReader(most, limit, "biuf", message).read(values)


def read_complex(values: object, most: int, limit: str, *, message: bool = False) -> NDArray[Any]:
    """Do as `read_reals` does, but return complex128 if any value has a complex type."""
    return _FloatReader(most, limit, "biufc", message).read(values)


def read_numbers(values: object, most: int, limit: str) -> NDArray[Any]:
    """Return integers exactly if all the values are whole, and else floats."""
    with contextlib.suppress(EncodingError):
        return read_exact(values, most, limit)
    return read_reals(values, most, limit)


def reciprocal(divisors: NDArray[Any]) -> NDArray[Any]:
    """Return the factors that divide by these plain values."""
    with np.errstate(all="ignore"):
        factors = np.asarray(1 / divisors)
    if not (is_finite := np.isfinite(factors)).all():
        index = int(is_finite.argmin())
        reason = "is too small to divide by." if divisors.item(index) else "is a division by zero."
        raise refusal(divisors.item(index), locate((), index, divisors.shape), reason)
    return factors


def float_types(values: Any) -> set[np.dtype[Any]]:
    """Return the floating types in values that were read without an error."""
    if hasattr(values, "columns"):  # a table, whose columns NumPy would give one type
        columns = (x for _, x in values.items()) if hasattr(values, "items") else values.columns
        return set().union(*map(float_types, columns))
    declared = getattr(getattr(values, "dtype", None), "numpy_dtype", None)
    array = np.asarray(values, dtype=declared)
    if array.dtype == object and array.size and isinstance(array.flat[0], np.ndarray):
        array = array.flat[0]
    return {array.dtype} if array.dtype.kind == "f" else set()


class _FloatReader(Reader):
    def __init__(self, most: int, limit: str, kinds: str, is_message: bool) -> None:
        super().__init__(most, limit)
        self._kinds, self._is_message = kinds, is_message

    def of_scalars(self, items: Sequence[Any], shape: Shape, position: Position) -> NDArray[Any]:
        converted: list[complex] = []
        try:
            converted.extend(map(self._convert, items))
        except EncodingError as reason:
            index = len(converted)
            raise refusal(items[index], locate(position, index, shape), str(reason)) from None
        return np.array(converted).reshape(shape)

    def of_integers(self, items: Sequence[int], shape: Shape, position: Position) -> NDArray[Any]:
        with contextlib.suppress(OverflowError):
            return self.read(np.array(items, dtype=np.int64).reshape(shape), position)
        return self.of_scalars(items, shape, position)

    def of_container(
        self, values: Any, converted: NDArray[Any], position: Position
    ) -> NDArray[Any]:
        kind, shape = converted.dtype.kind, converted.shape
        if kind not in "biufcO":
            reason = f"is not a number: its dtype is {converted.dtype}."
            raise refusal(converted.flat[0], locate(position, 0, shape), reason)
        if kind == "c" and kind not in self._kinds:
            index = int(np.argmax(converted.imag != 0))
            return self.of_scalars([converted.flat[index]], (), locate(position, index, shape))
        if kind == "O" and converted.ndim == 1 and _is_vector(converted[0]):  # as of embeddings
            return self.read(converted.tolist(), position)
        if kind == "O":
            return self.of_scalars(list(converted.flat), shape, position)

        with np.errstate(all="ignore"):  # long doubles may overflow, and a NaN may be signalling
            floats = converted.astype(np.complex128 if kind == "c" else np.float64, copy=False)
            is_usual = np.abs(floats) < (EXACT_FLOATS if self._is_message else np.inf)
        if is_usual.all():
            return floats
        # A table's floats may be its integers rounded, or stand for its missing values.
        originals = np.asarray(values.astype(object)) if hasattr(values, "isna") else converted
        for index in np.flatnonzero(~is_usual).tolist():
            item = originals.flat[index]
            try:
                self._convert(item)
            except EncodingError as reason:
                raise refusal(item, locate(position, index, shape), str(reason)) from None
        return floats

    def _convert(self, item: Any) -> complex:
        """Return one value as a float or a complex number. An error has just the reason."""
        if isinstance(item, np.ndarray) and item.ndim == 0:
            item = item[()]
        is_real = isinstance(item, numbers.Real | Decimal | np.bool_)
        if isinstance(item, np.timedelta64) or not (is_real or isinstance(item, numbers.Complex)):
            is_missing = item is None or item is np.ma.masked or type(item).__name__ == "NAType"
            raise EncodingError(
                "is missing. Fill it in, or leave it out."
                if is_missing
                else "is not a number. Give numbers, in a list or array."
            )
        if not is_real and "c" not in self._kinds:
            raise EncodingError(
                "is complex, and this takes reals. Give its real part, or use ctx.encrypt_slots."
            )
        number = _nearest(item, float if is_real else complex)
        is_integer = isinstance(item, numbers.Integral)
        if self._is_message and is_integer and number != operator.index(item):
            raise EncodingError(
                "is an integer that float64 cannot hold. Subtract an offset or, if it may be "
                "rounded, convert it to a float."
            )
        return number


def _is_vector(item: object) -> bool:
    return isinstance(item, list) or (isinstance(item, np.ndarray) and item.ndim > 0)


def _nearest(item: Any, kind: type[float] | type[complex]) -> complex:
    too_large = EncodingError("is too large for float64. Scale it first.")
    try:
        number = kind(item)
    except OverflowError:
        raise too_large from None
    except ValueError:  # Decimal's signalling NaN
        number = cmath.nan
    if cmath.isfinite(number):
        return number
    if cmath.isnan(number):
        raise EncodingError("is NaN, and not a finite number. Replace it, or leave it out.")
    if number != item:
        raise too_large
    raise EncodingError("is infinity, and not a finite number. Replace it, or leave it out.")
