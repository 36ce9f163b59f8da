"""The arithmetic that a single ciphertext and an encrypted array share."""

from __future__ import annotations

import numbers
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .._base.facade import Facade, data_of
from .._base.integers import whole_number
from .._base.trace import is_tracing, record, traced
from .keys import BaseKeys

if TYPE_CHECKING:
    from typing_extensions import Self

# One of operator.add, operator.sub, operator.mul and multiply_then_drop.
Operation = Callable[[Any, Any], Any]
V = TypeVar("V", bound="Value")


class Value(ABC):
    """An encrypted value. Every operation makes a new one."""

    __array_ufunc__ = None  # so that NumPy leaves `array + x` to the reflected operators

    # Whether a plain operand was used since the value was encrypted, loaded or made `outgoing`.
    has_plain_operand: bool
    forms: dict[str, Any]  # caches exported forms, so that each is rerandomized only once

    @property
    @abstractmethod
    def keys(self) -> BaseKeys:
        """The public keys that compute on it."""

    @property
    @abstractmethod
    def is_in_field(self) -> bool:
        """Whether it holds elements of a field, and not integers."""

    @property
    @abstractmethod
    def headroom(self) -> float:
        """A number that is larger where more multiplications are left."""

    @property
    @abstractmethod
    def error_bound(self) -> float:
        """A bound on the absolute error of what decryption gives."""

    @abstractmethod
    def apply(self, operation: Operation, other: object) -> Self:
        """Return ``operation(self, other)``, or NotImplemented for an operand of another type."""

    @classmethod
    @abstractmethod
    def sum_of_products(cls, pairs: Sequence[tuple[Self, Self]]) -> Self:
        """Add one or more products, and then scale and relinearize once."""

    @abstractmethod
    def with_plain_operand(self, has_one: bool = True) -> Self:
        """Return the same ciphertexts, with that `has_plain_operand`."""

    @abstractmethod
    def outgoing(self) -> Self:
        """Return the value for export: rerandomized, if it could reveal a plain operand."""

    @abstractmethod
    def compact(self) -> Self:
        """Return the outgoing form under the least modulus that decrypts."""

    @abstractmethod
    def rerandomize(self, flood_bits: int) -> Self:
        """Return the outgoing form plus an encryption of zero."""

    def __add__(self, other: object) -> Self:
        return operate("add", operator.add, self, other)

    def __sub__(self, other: object) -> Self:
        return operate("subtract", operator.sub, self, other)

    def __mul__(self, other: object) -> Self:
        return operate("multiply", operator.mul, self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: object) -> Self:
        return record(_row_name("subtract", other), lambda: (-self).apply(operator.add, other))

    @traced("negate")
    def __neg__(self) -> Self:
        negative = self * (self.keys.params.cube.prime - 1 if self.is_in_field else -1)
        return negative.with_plain_operand(self.has_plain_operand)

    def __pow__(self, exponent: int) -> Self:
        """Square and multiply, from the lowest bit, which takes the least depth."""
        square, power = self, None
        while exponent > 1:
            if exponent & 1:
                power = square if power is None else multiply_then_drop(power, square)
            exponent >>= 1
            is_last = exponent == 1 and power is None
            square = square * square if is_last else multiply_then_drop(square, square)
        if exponent == 0:
            return self * 0 + 1
        return square if power is None else power * square

    def _form(self, name: str, make: Callable[[], Self]) -> Self:
        """Compute and cache an entry of `forms`. Threads that race all get the first result."""
        form: Self = self.forms.get(name) or self.forms.setdefault(name, make())
        return form


def unwrap(operand: object) -> Any:
    """Return the `Value` behind a public encrypted value, and anything else as it is."""
    data = data_of(operand) if isinstance(operand, Facade) else None
    return data if isinstance(data, Value) else operand


def operate(verb: str, operation: Operation, x: V, other: object) -> V:
    """Apply an operation, as one row of any trace."""
    if not is_tracing():
        return x.apply(operation, other)
    return record(_row_name(verb, other), lambda: x.apply(operation, other))


def multiply_then_drop(x: V, y: V) -> V:
    """Multiply two values whose product goes straight into another, which is faster in BGV."""
    product: V = operate("multiply", multiply_then_drop, x, y)
    return product


def _row_name(verb: str, operand: object) -> str:
    if isinstance(operand, Value):
        return verb
    is_scalar = isinstance(operand, numbers.Number) or getattr(operand, "ndim", None) == 0
    return f"{verb}_scalar" if is_scalar or whole_number(operand) is not None else f"{verb}_plain"
