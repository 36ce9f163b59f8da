"""Reads integers of any size, exactly. An error names the offending value."""

from __future__ import annotations

import contextlib
import numbers
import operator
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import EncodingError
from .values import (
    EXACT_FLOATS,
    Exact,
    Integers,
    Position,
    Reader,
    Shape,
    check_within,
    locate,
    refusal,
)

FOR_REALS = "For real numbers, use cy.Params.ckks, or give cy.compile a tolerance=."
_MAX_DECIMAL_DIGITS = 10**4


def whole_number(value: Any) -> int | None:
    """Return the integer that one value equals, or ``None`` if there is none."""
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.timedelta64 | np.ndarray) or _is_huge_decimal(value):
        return None
    if isinstance(value, np.bool_):
        return int(value)
    try:
        if isinstance(value, numbers.Real | Decimal):
            return int(value) if int(value) == value else None  # type: ignore[arg-type]
        return operator.index(value)
    except (TypeError, ValueError, OverflowError):  # no number, NaN and infinity
        return None


def read_exact(values: object, most: int, limit: str) -> Exact:
    """Return at most ``most`` integers of any size. ``limit`` explains ``most``."""
    return _IntegerReader(most, limit).read(values)


def read_message(values: object, t: int, most: int, limit: str) -> Integers:
    """Return values to encrypt, all in (-t, t)."""
    exact = read_exact(values, most, limit)
    fault = f"is outside (-t, t) for t={t}. Choose a larger t or, for modular=True, reduce it."
    check_within(exact, 1 - t, t - 1, fault)
    return exact.astype(np.int64, copy=False)


def read_operand(values: object, t: int, most: int, limit: str) -> Integers:
    """Return int64 values that are congruent modulo t to an operand's, which have any size."""
    return congruent(read_exact(values, most, limit), t)


def congruent(values: Exact, t: int) -> Integers:
    """Return int64 values that are the same modulo t."""
    return np.asarray(values % t, dtype=np.int64) if values.dtype == object else values


class _IntegerReader(Reader):
    def of_scalars(self, items: Sequence[Any], shape: Shape, position: Position) -> Exact:
        integers: list[Any] = list(map(whole_number, items))
        if None in integers:
            index = integers.index(None)
            raise _no_integer(items[index], locate(position, index, shape))
        return self.of_integers(integers, shape, position)

    def of_integers(self, items: Sequence[int], shape: Shape, position: Position) -> Exact:
        with contextlib.suppress(OverflowError):
            return np.fromiter(items, dtype=np.int64, count=len(items)).reshape(shape)
        return np.fromiter(map(int, items), dtype=object, count=len(items)).reshape(shape)

    def of_container(self, values: Any, converted: NDArray[Any], position: Position) -> Exact:
        kind, shape = converted.dtype.kind, converted.shape
        if kind in "biu":
            fits = np.can_cast(converted.dtype, np.int64) or int(converted.max()) < 2**63
            return converted.astype(np.int64 if fits else object, copy=False)
        if kind not in "fO":
            reason = f"is not an integer: its dtype is {converted.dtype}."
            raise refusal(converted.flat[0], locate(position, 0, shape), reason)

        if kind == "f":
            with np.errstate(invalid="ignore"):  # a signalling NaN
                whole = np.isfinite(converted) & (converted == np.rint(converted))
            if whole.all() and (np.abs(converted) < EXACT_FLOATS).all():
                return converted.astype(np.int64)
            # A table's floats may be its integers rounded, or stand for its missing values.
            if hasattr(values, "isna"):  # pandas, which converts to objects column by column
                converted = np.asarray(values.astype(object))
            elif hasattr(values, "columns") and whole.all():
                index = int(np.argmax(np.abs(converted) >= EXACT_FLOATS))
                reason = "may have been rounded to a float. Give all columns one integer type."
                raise refusal(converted.flat[index], locate(position, index, shape), reason)
            if not whole.all():
                index = int(whole.argmin())
                raise _no_integer(converted.flat[index], locate(position, index, shape))
        return self.of_scalars(list(converted.flat), shape, position)


def _is_huge_decimal(value: object) -> bool:
    """Whether this is a Decimal such as 1e999999999, which would take hours to convert."""
    return isinstance(value, Decimal) and value.adjusted() > _MAX_DECIMAL_DIGITS


def _no_integer(value: Any, position: Position) -> EncodingError:
    if _is_huge_decimal(value):
        return refusal(value, position, "has too many digits. Reduce it modulo t.")
    advice = "Give integers, in a list or array."
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, np.timedelta64):
        try:
            int(value)  # type: ignore[arg-type]
            advice = f"Round or scale it first. {FOR_REALS}"
        except (ValueError, OverflowError):
            advice = "Replace it, or leave it out."
    return refusal(value, position, f"is not an integer. {advice}")
