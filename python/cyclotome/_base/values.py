"""Walks through scalars, lists, arrays and tables, for the readers in `integers` and `reals`.

NumPy converts only one container at a time here. Given nested ones, it would look for a common
dtype, and on the way round large integers, turn dates into numbers and drop masks.
"""

from __future__ import annotations

import array
import math
import numbers
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import EncodingError

Integers = NDArray[np.int64]
Exact = NDArray[Any]  # int64, or Python integers
Shape = tuple[int, ...]
Position = tuple[int, ...]  # of a value within what the user gave

NO_LIMIT = sys.maxsize, "no array has so many"  # as `most` and `limit`, for a reader

_MAX_DIMENSIONS = 32
EXACT_FLOATS = np.float64(2**53)
_BUFFERS = (bytearray, memoryview, array.array)
_DTYPED = {float, *(np.dtype(code).type for code in "?bBhHiIlLqQefdg")}


def is_operand(value: object) -> bool:
    """Whether this is a plain number or array, and not a type that handles operators itself.

    Such a type sets ``__array_ufunc__`` to None (NEP 13), as encrypted values do.
    """
    if getattr(value, "__array_ufunc__", ...) is None:
        return False
    if isinstance(value, numbers.Number | Sequence):
        return not isinstance(value, str | bytes)
    return any(hasattr(value, name) for name in ("__array__", "__index__", "tolist"))


def check_within(values: Exact, low: int, high: int, fault: str) -> None:
    """Raise `EncodingError` for the first value outside [low, high]. ``fault`` ends its text."""
    if values.size and (int(values.min()) < low or int(values.max()) > high):
        index = int(np.argmax((values < low) | (values > high)))
        raise refusal(values.item(index), locate((), index, values.shape), fault)


def check_each_within(values: Exact, low: Exact, high: Exact, advice: str = "") -> None:
    """Raise `EncodingError` for the first value outside its own bounds, which broadcast."""
    if np.any(is_outside := (values < low) | (values > high)):
        index = int(np.argmax(is_outside))
        ends = (show_value(np.broadcast_to(end, values.shape).item(index)) for end in (low, high))
        fault = f"is outside the range ({', '.join(ends)}). {advice}".rstrip()
        raise refusal(values.item(index), locate((), index, values.shape), fault)


class Reader(ABC):
    """Walks through what a user gave, and has a subclass convert each container or list."""

    def __init__(self, most: int, limit: str) -> None:
        self._most, self._limit = most, limit

    def read(self, values: Any, position: Position = ()) -> NDArray[Any]:
        """Return the values, which lie at ``position`` within what the user gave."""
        if _is_scalar(type(values)):
            return self.of_scalars([values], (), position)
        shape = _guess_shape(values, position)
        self._check_size(math.prod(shape))
        if _is_nest(type(values)):
            return self._of_nest(values, shape, position)
        if isinstance(values, range):
            return self.of_integers(values, shape, position)
        converted = _as_array(values, position)
        self._check_size(converted.size)
        _check_dimensions(len(position) + converted.ndim)
        is_masked = isinstance(values, np.ma.MaskedArray) and converted.dtype.kind != "V"
        if is_masked and values.mask.any():
            where = locate(position, int(values.mask.argmax()), converted.shape)
            raise EncodingError(f"The value{_at(where)} is masked. Fill it in, or leave it out.")
        if converted.size == 0:
            return self.of_scalars([], converted.shape, position)
        return self.of_container(values, converted, position)

    @abstractmethod
    def of_scalars(self, items: Sequence[Any], shape: Shape, position: Position) -> NDArray[Any]:
        """Read single values of any types, which fill this shape."""

    @abstractmethod
    def of_integers(self, items: Sequence[int], shape: Shape, position: Position) -> NDArray[Any]:
        """Do the same faster, for Python's integers."""

    @abstractmethod
    def of_container(
        self, values: Any, converted: NDArray[Any], position: Position
    ) -> NDArray[Any]:
        """Read one array, column or frame, given NumPy's conversion of it."""

    def _check_size(self, size: int) -> None:
        if size > self._most:
            raise EncodingError(f"{show_value(size)} values are too many: {self._limit}.")

    def _of_nest(self, values: Sequence[Any], outline: Shape, position: Position) -> NDArray[Any]:
        """Flatten the levels that are regular lists, and read what they hold."""
        items, shape = values, outline[:1]
        while (kinds := set(map(type, items))) and all(map(_is_nest, kinds)):
            if len(set(map(len, items))) > 1:
                break
            shape = outline[: len(shape) + 1]
            self._check_size(math.prod(shape))
            items = list(chain.from_iterable(items))

        if len(kinds) == 1 and kinds <= _DTYPED:
            return self.read(np.array(items).reshape(shape), position)
        if kinds <= {int, bool}:
            return self.of_integers(items, shape, position)
        if all(map(_is_scalar, kinds)):
            return self.of_scalars(items, shape, position)

        parts: list[NDArray[Any]] = []
        for index, item in enumerate(items):
            where = locate(position, index, shape)
            parts.append(part := self.read(item, where))
            self._check_size(len(items) * parts[0].size)
            if part.shape != parts[0].shape:
                raise EncodingError(
                    f"The values are not rectangular: {show_value(item)}{_at(where)} has shape "
                    f"{part.shape}, but the entries before it have {parts[0].shape}. Pad them "
                    "alike."
                )
        return np.stack(parts).reshape(shape + parts[0].shape)


def _is_scalar(kind: type) -> bool:
    if issubclass(kind, (int, float, str, bytes, np.generic)):
        return True
    return is_keyed(kind) or not (hasattr(kind, "__array__") or hasattr(kind, "__len__"))


def is_keyed(kind: type) -> bool:
    """Whether this is a mapping or a set, which NumPy or a loop would read as its keys."""
    return issubclass(kind, Set) or (hasattr(kind, "keys") and not hasattr(kind, "__array__"))


def iterate(values: Iterable[object]) -> Iterator[object]:
    """Go along the first axis, as NumPy does. A loop over a DataFrame would give its labels."""
    is_frame = hasattr(values, "keys") and hasattr(values, "__array__")
    return iter(np.asarray(values, dtype=object) if is_frame else values)


def _is_nest(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, (str, bytes, range, *_BUFFERS))


def _guess_shape(values: Any, position: Position) -> Shape:
    """Return the shape that the first entries suggest, without reading the others."""
    shape: list[int] = []
    while _is_nest(type(values)):
        shape.append(len(values))
        _check_dimensions(len(position) + len(shape))
        values = next(iter(values), None)
    if isinstance(values, range):  # len() stops at 2**63
        shape.append(max(0, -((values.start - values.stop) // values.step)))
    elif isinstance(inner := getattr(values, "shape", None), tuple):
        shape.extend(length for length in inner if isinstance(length, int))
    elif isinstance(values, _BUFFERS):
        shape.append(len(values))
    _check_dimensions(len(position) + len(shape))
    return tuple(shape)


def _check_dimensions(count: int) -> None:
    if count > _MAX_DIMENSIONS:
        raise EncodingError(f"The values are nested more than {_MAX_DIMENSIONS} deep.")


def _as_array(values: Any, position: Position) -> NDArray[Any]:
    typed = isinstance(values, _BUFFERS) or hasattr(values, "__array__")
    try:
        return np.asarray(values, dtype=None if typed else object)
    except (TypeError, ValueError) as error:
        raise refusal(values, position, f"is not an array of numbers: {error}") from None


def locate(position: Position, index: int, shape: Shape) -> Position:
    return position + tuple(map(int, np.unravel_index(index, shape)))


def refusal(value: object, position: Position, reason: str) -> EncodingError:
    return EncodingError(f"The value {show_value(value)}{_at(position)} {reason}")


def _at(position: Position) -> str:
    return f" at position {position[0] if len(position) == 1 else position}" if position else ""


def show_value(value: object) -> str:
    """Name a value in a message, briefly."""
    if isinstance(value, int) and value.bit_length() > 128:
        power = f"2**{value.bit_length() - 1}"
        return f"-{power} or less" if value < 0 else f"{power} or more"
    if isinstance(value, np.generic):
        return repr(value.item()) if isinstance(value, np.character) else str(value)
    shortener = reprlib.Repr()
    shortener.maxlevel, shortener.maxother = 2, 60
    try:
        return shortener.repr(value)
    except ValueError:  # it holds an integer that is too long to print
        return f"of type {type(value).__name__}"
