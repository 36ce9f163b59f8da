"""Reads integers in the forms that users hold them, and refuses everything else by name."""

from __future__ import annotations

import numbers
import operator
import reprlib
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import EncodingError

Integers = NDArray[np.int64]

_MOST_DIMENSIONS = 32
_EXACT_FLOATS = 2.0**53


def whole_number(value: Any) -> int | None:
    """Return the integer that one value equals, or ``None`` if there is none."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.timedelta64 | np.ndarray):
        return None
    if isinstance(value, np.bool_):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        try:
            return int(value) if int(value) == value else None  # type: ignore[arg-type]
        except (ValueError, OverflowError):  # NaN and infinity
            return None
    return operator.index(value) if hasattr(value, "__index__") else None


def is_plain(value: object) -> bool:
    """Tell whether a value is a number or an array of some kind, integer or not."""
    if isinstance(value, numbers.Number | list | tuple | range | bytearray | memoryview):
        return True
    return any(hasattr(value, name) for name in ("__array__", "__index__", "tolist"))


def read_message(values: object, t: int, most: int, limit: str) -> Integers:
    """Return at most ``most`` values to encrypt, all in (-t, t). ``limit`` explains ``most``."""
    exact = _read(values, most, limit)
    if exact.size and (int(exact.min()) <= -t or int(exact.max()) >= t):
        wrong = np.asarray(np.abs(exact.astype(object)) >= t)
        advice = f"is outside (-t, t) for t={t}. Reduce it modulo t, or choose a larger t."
        raise _refusal(exact, int(wrong.argmax()), advice)
    return exact.astype(np.int64, copy=False)


def read_operand(values: object, t: int, most: int, limit: str) -> Integers:
    """Return int64 values that are congruent modulo t to an operand's, which have any size."""
    exact = _read(values, most, limit)
    if np.can_cast(exact.dtype, np.int64):
        return exact.astype(np.int64, copy=False)
    return np.asarray(exact % (t if exact.dtype == object else np.uint64(t))).astype(np.int64)


def _read(values: object, most: int, limit: str) -> NDArray[Any]:
    """Return the values exactly: in an integer dtype, or as Python integers."""
    if isinstance(values, range):
        _check_size(max(0, -((values.start - values.stop) // values.step)), most, limit)
    _refuse_masked(values, ())
    array = _as_array(values)
    _check_size(array.size, most, limit)
    if array.dtype.kind in "biu":
        return array
    if array.dtype.kind == "f":
        small = np.abs(array) < np.float64(_EXACT_FLOATS)
        if small.all() and (array == np.rint(array)).all():
            return array.astype(np.int64)
    if not isinstance(values, np.ndarray | np.generic):
        # Finding one dtype for mixed values may have rounded integers, or made them strings.
        array = _as_array(values, object)
    elif array.dtype.kind not in "fO" and array.size:
        raise _refusal(array, 0, f"is not an integer: its dtype is {array.dtype}.")
    return _read_one_by_one(array)


def _check_size(size: int, most: int, limit: str) -> None:
    if size > most:
        raise EncodingError(f"{_show(size)} values are too many: {limit}.")


def _as_array(values: Any, dtype: type | None = None) -> NDArray[Any]:
    try:
        if dtype is not None and hasattr(values, "iloc"):  # a pandas frame converts by column
            values = values.astype(dtype)
        return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise EncodingError(
            f"{_show(values)} is not a rectangular array of integers: {error}"
        ) from None


def _refuse_masked(values: object, position: tuple[int, ...]) -> None:
    """Look for masks at any depth, since NumPy's conversion would expose what lies under them."""
    if isinstance(values, np.ma.MaskedArray) and not values.dtype.names:
        if values.mask.any():
            inner = np.unravel_index(np.ma.getmaskarray(values).argmax(), values.shape)
            where = _at(position + tuple(map(int, inner)))
            raise EncodingError(f"The value{where} is masked. Fill it in, or leave it out.")
    elif isinstance(values, list | tuple):
        if len(position) == _MOST_DIMENSIONS:
            raise EncodingError(f"The values are nested more than {_MOST_DIMENSIONS} deep.")
        nested = (list, tuple, np.ma.MaskedArray)
        if any(issubclass(kind, nested) for kind in set(map(type, values))):
            for index, item in enumerate(values):
                _refuse_masked(item, (*position, index))


def _read_one_by_one(array: NDArray[Any]) -> NDArray[np.object_]:
    integers = np.empty(array.size, dtype=object)
    for index, value in enumerate(array.flat):
        integers[index] = whole_number(value)
        if integers[index] is None:
            numeric = isinstance(value, numbers.Real | Decimal)
            advice = "Round or scale it first." if numeric else "Give integers, in a list or array."
            raise _refusal(array, index, f"is not an integer. {advice}")
    return integers.reshape(array.shape)


def _refusal(array: NDArray[Any], index: int, reason: str) -> EncodingError:
    position = tuple(map(int, np.unravel_index(index, array.shape)))
    return EncodingError(f"The value {_show(array.flat[index])}{_at(position)} {reason}")


def _at(position: tuple[int, ...]) -> str:
    return f" at position {position[0] if len(position) == 1 else position}" if position else ""


def _show(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"{'-' if value < 0 else ''}2**{value.bit_length() - 1} or more"
    if isinstance(value, np.generic):
        return repr(value.item()) if isinstance(value, np.character) else str(value)
    try:
        return reprlib.repr(value)
    except ValueError:  # it holds an integer that is too long to print
        return f"This {type(value).__name__}"
