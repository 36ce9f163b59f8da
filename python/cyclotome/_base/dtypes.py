"""The element types of encrypted arrays, and the bounds that are known on their values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import intervals, ranges
from .errors import RangeError
from .intervals import Interval
from .ranges import Range
from .values import Exact


class DType:
    """An element type. The defaults suit elements with no order, and so no range."""

    @property
    def public_range(self) -> Range | Interval | None:
        return None

    @property
    def label(self) -> tuple[str, ...]:
        """The words that a repr shows."""
        return ("modular",)

    def modular(self) -> DType:
        """Return the dtype of an intermediate value that may wrap around t without harm."""
        return self

    def rounded(self, widest: Range | None) -> DType:
        """Return the dtype to store after a plain operand was used, whose size it must hide."""
        return self

    def allowing_for_storage(self) -> DType:
        """For a plan: allow for the value being stored, and so `rounded`, at this point."""
        return self

    def decrypted(self, values: Exact) -> Exact:
        """Return decrypted values as users get them."""
        return values

    def of_plain(self, values: NDArray[Any]) -> DType:
        """Return the dtype of a plain operand that was read for an array of this one."""
        return self


class Modular(DType):
    """Integers modulo t."""


class Field(DType):
    """Elements of GF(t**k)."""


class Bytes(Field):
    """Elements of AES's GF(2**8), which decrypt to uint8."""

    def decrypted(self, values: Exact) -> Exact:
        return values.astype(np.uint8)


@dataclass(frozen=True, repr=False)
class Integer(DType):
    """Exact integers, all within `bounds`.

    Private bounds come from the encrypted values. They must never be stored, printed or put in a
    message, and must choose no circuit.
    """

    bounds: Range
    private: bool = False
    undeclared: bool = False  # the bounds derive from an array stored with no range
    from_constants: bool = False  # they tell of a program's constants, so they are stored rounded
    # For a plan: the bounds if one value on the way here had been stored, and so rounded.
    if_stored: Range | None = None

    @property
    def public_range(self) -> Range | None:
        return None if self.private else self.bounds

    @property
    def label(self) -> tuple[str, ...]:
        return () if self.private else ("range", ranges.show(self.bounds))

    def modular(self) -> DType:
        return Modular()

    def rounded(self, widest: Range | None) -> DType:
        """Round public bounds outward to powers of two, but no further than t holds."""
        if self.private:
            return self
        low, high = ranges.round_outward(self.bounds)
        bounds = (max(low, widest[0]), min(high, widest[1])) if widest else (low, high)
        return replace(self, bounds=bounds, from_constants=False)

    def allowing_for_storage(self) -> DType:
        rounded = ranges.round_outward(self.bounds)
        return replace(self, if_stored=ranges.hull(rounded, self.if_stored or rounded))

    def decrypted(self, values: NDArray[Any]) -> Exact:
        """Round the approximate values that CKKS gives."""
        return np.asarray(np.rint(values), dtype=np.int64) if values.dtype.kind == "f" else values

    def of_plain(self, values: NDArray[Any]) -> DType:
        return plain_dtype(values)


class Bool(Integer):
    """0 or 1, with NumPy's meaning. At a tie of reals, it may be anything between them."""

    @property
    def label(self) -> tuple[str, ...]:
        return ("bool",)

    def decrypted(self, values: NDArray[Any]) -> Exact:
        return np.asarray(values > 0.5)


class Indices(Integer):
    """Indices that hang on the order of reals. Each is a line of weights along one more axis.

    The right index has the weight 1, one that is tied with it has any, and the others have 0. So
    no sum of them is an index, and only decryption picks one.
    """

    @property
    def label(self) -> tuple[str, ...]:
        return ("indices",)

    def decrypted(self, values: NDArray[Any]) -> Exact:
        return np.asarray(np.argmax(values > 0.5, axis=-1), dtype=np.int64)


def check_computable(*dtypes: DType) -> None:
    if any(isinstance(dtype, Indices) for dtype in dtypes):
        raise TypeError(
            "The argmax, argmin or argsort of reals is held as one-hot weights, which only "
            "decryption makes indices of. Return it as it is, or use np.max or np.sort."
        )


@dataclass(frozen=True, repr=False)
class Real(DType):
    """Real numbers, whose exact values lie within `bounds`. Those are always public."""

    bounds: Interval
    from_constants: bool = False  # they tell of a program's constants, so they are stored rounded
    # Whether every value was 0 or 1 when it was encrypted. That is private, as an Integer's bounds
    # may be: it is never stored or printed, and only lets the array be a condition.
    is_indicator: bool = False

    @property
    def public_range(self) -> Interval:
        return self.bounds

    @property
    def label(self) -> tuple[str, ...]:
        return "range", intervals.show(self.bounds)

    def rounded(self, widest: Range | None) -> DType:
        return Real(intervals.round_outward(self.bounds))

    def of_plain(self, values: NDArray[Any]) -> DType:
        return plain_dtype(values)


def plain_dtype(values: NDArray[Any]) -> Integer | Real:
    if values.dtype.kind == "f":
        return Real(intervals.of_values(values))
    return Integer(ranges.of_values(values))


def as_real(dtype: DType) -> Real:
    """Return the dtype that exact integers have as reals."""
    return real_result("conversion to reals", lambda bounds: bounds, dtype)


def real_result(operation: str, rule: Callable[..., Any], *operands: DType) -> Real:
    """Return the dtype of a real result. ``rule`` maps bounds to its own, as exact fractions."""
    ordered = [dtype for dtype in operands if isinstance(dtype, Integer | Real)]
    if len(ordered) < len(operands):
        raise RangeError(
            f"This {operation} takes integers modulo t as real numbers, which they are not. Give "
            "their cy.Input a low and a high, in place of a modulus."
        )
    bounds = intervals.apply(rule, *(dtype.bounds for dtype in ordered))
    return Real(bounds, any(dtype.from_constants for dtype in ordered))


def result_dtype(
    operation: str,
    rule: Callable[..., Range],
    *operands: DType,
    real_rule: Callable[..., Any] | None = None,
) -> DType:
    """Return the dtype of a result, which is real if any operand is.

    ``rule`` maps the operands' bounds to its own. It gets those of reals as fractions, unless
    there is a ``real_rule`` for them.
    """
    check_computable(*operands)
    if any(isinstance(dtype, Real) for dtype in operands):
        return real_result(operation, real_rule or rule, *operands)
    exact = [dtype for dtype in operands if isinstance(dtype, Integer)]
    if not exact:
        return next((dtype for dtype in operands if not isinstance(dtype, Bytes)), operands[0])
    if len(exact) < len(operands):
        raise RangeError(
            f"This {operation} mixes an exact array with one modulo t, so it might wrap around "
            "unseen. Encrypt both with modular=True, or both without."
        )
    stored = any(dtype.if_stored for dtype in exact)
    return Integer(
        rule(*(dtype.bounds for dtype in exact)),
        private=any(dtype.private for dtype in exact),
        undeclared=any(dtype.undeclared for dtype in exact),
        from_constants=any(dtype.from_constants for dtype in exact),
        if_stored=rule(*(dtype.if_stored or dtype.bounds for dtype in exact)) if stored else None,
    )


def declared_range(dtype: DType, operation: str) -> Range:
    """Return the public range of an operand whose circuit depends on it."""
    if isinstance(dtype, Field):
        raise RangeError(
            f"cy.{operation} needs ranges, and a field's elements have none. Leave field unset, or "
            "write a polynomial: in GF(t^k), x ** (t**k - 1) is 0 for x = 0, and 1 elsewhere."
        )
    if isinstance(dtype, Real):
        raise TypeError(
            f"cy.{operation} takes integers here, and an operand is real. Decrypt it first, or "
            "approximate the function by cy.polyval."
        )
    if not isinstance(dtype, Integer) or dtype.private:
        raise RangeError(
            f"This {operation} needs a range for every encrypted operand, and one has none. "
            "Declare it, as in ctx.encrypt(values, range=(0, 255)), or give its cy.Input a low and "
            "a high."
        )
    return dtype.bounds


def sender_must_declare(fault: str) -> RangeError:
    """Return the error for an operand that was stored with no range."""
    return RangeError(
        f"{fault}: an operand was stored with no range narrower than t holds, so it may be any "
        "such integer. Its sender must declare one, as in ctx.encrypt(values, range=(0, 255)), or "
        "give modular=True for arithmetic modulo t."
    )
