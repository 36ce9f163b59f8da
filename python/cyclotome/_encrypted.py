"""The operators and noise properties that both encrypted types have."""

from __future__ import annotations

import operator
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import ParameterError
from ._immutable import Picklable
from ._trace import active, record, traced
from ._values import integer_option, whole_number

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._ciphertext import Ciphertext
    from ._keys import Context
    from ._params import Params

# One of operator.add, operator.sub, operator.mul and multiply_onward.
Operation = Callable[[Any, Any], Any]
MOST_FLOOD_BITS = 10000
_DIVIDE = "Divide after decrypting, or use cy.lookup on a small range."
E = TypeVar("E", bound="Encrypted")


def multiply_onward(x: E, y: E) -> E:
    """Multiply two values whose product goes straight into another, which is faster in BGV."""
    product = x._operate("multiply", multiply_onward, y)
    return x * y if product is NotImplemented else product


def _row_name(verb: str, operand: object) -> str:
    if isinstance(operand, Encrypted):
        return verb
    return f"{verb}_plain" if whole_number(operand) is None else f"{verb}_scalar"


def _check_factor(operand: object) -> None:
    if isinstance(operand, np.matrix):
        raise TypeError(
            "With np.matrix, NumPy's * is the matrix product. Write @ for that, or give "
            "np.asarray(matrix) to multiply element by element."
        )


def _refusal(message: str) -> Callable[[Any, object], NoReturn]:
    def refuse(self: object, other: object) -> NoReturn:
        raise TypeError(message)

    return refuse


class Encrypted(Picklable, ABC):
    """An encrypted value. Every operation makes a new one."""

    __slots__ = ("_forms",)
    _forms: dict[str, Any]  # in which it leaves the process, each made once

    # With these, NumPy and pandas leave `array + x` to the reflected operators below.
    __array_ufunc__ = None
    __pandas_priority__ = 5000

    @property
    @abstractmethod
    def _context(self) -> Context:
        """The keys."""

    @property
    @abstractmethod
    def _holds_elements(self) -> bool:
        """Whether the values are those of a field, and not integers modulo t."""

    @property
    @abstractmethod
    def _decrypted_shape(self) -> tuple[int, ...]:
        """The shape of what ``decrypt`` gives."""

    @abstractmethod
    def _ciphertexts(self) -> tuple[Ciphertext, ...]:
        """Return the ciphertexts that hold the value."""

    @abstractmethod
    def _apply(self, operation: Operation, other: object) -> Self:
        """Return ``operation(self, other)``, or NotImplemented for an operand of another type."""

    @classmethod
    @abstractmethod
    def _inner_product(cls, pairs: Sequence[tuple[Self, Self]]) -> Self:
        """Return the sum of one or more products, scaled and relinearized once."""

    @property
    @abstractmethod
    def _has_plain_operand(self) -> bool:
        """Whether one went in since the value was encrypted, loaded or made outgoing."""

    @abstractmethod
    def _with_plain_operand(self, has_one: bool = True) -> Self:
        """Return the same ciphertexts, with that answer to `_has_plain_operand`."""

    @abstractmethod
    def _outgoing(self) -> Self:
        """Return the value as it leaves the process: with no plain operand to be read from it."""

    @abstractmethod
    def _reply(self, name: str, *arguments: int) -> Self:
        """Return what the engine's method makes of each ciphertext of the outgoing form."""

    @abstractmethod
    def _holding(self, ciphertexts: Sequence[Ciphertext]) -> Self:
        """Return the same value, in ciphertexts that stand for its own."""

    def _needed_to_load(self) -> tuple[Context]:
        return (self._context,)

    def _form(self, name: str, make: Callable[[], Self]) -> Self:
        """Make a form once. Threads that race for it all get the first."""
        form: Self = self._forms[name] if name in self._forms else make()
        return self._forms.setdefault(name, form)  # type: ignore[no-any-return]

    def _operate(self, verb: str, operation: Operation, other: object) -> Self:
        """Apply an operation, as one row of any trace."""
        if not active.get():
            return self._apply(operation, other)
        return record(_row_name(verb, other), lambda: self._apply(operation, other))

    def _weakest(self) -> Ciphertext:
        """Return the ciphertext with the least noise budget."""
        return min(self._ciphertexts(), key=lambda x: x.noise_budget)

    @property
    def _reserve(self) -> float:
        """A number that is larger where more levels are left."""
        return self.noise_budget

    @property
    def _has_keys(self) -> bool:
        """False in a dry run."""
        return True

    @property
    def _levels_spent(self) -> int:
        """Those that are known of."""
        return 0

    @property
    def params(self) -> Params:
        """The parameters of the key pair."""
        return self._context.params

    @property
    def noise_bound(self) -> float:
        """log2 of a bound on the noise, at the current modulus. It needs no secret key."""
        return max(x._engine.bound for x in self._ciphertexts())

    @property
    def noise_budget(self) -> float:
        """The bits by which the noise bound may still grow."""
        return min(x._limit - x._engine.bound for x in self._ciphertexts())

    @traced("compact")
    def compact(self) -> Self:
        """Return the same values under the least modulus that still decrypts, for a reply.

        Next to no noise budget is left, so do it last.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=3), rotations=[])
        >>> x = ctx.encrypt_slots([3]) ** 2
        >>> len(x.moduli), len(x.compact().moduli)
        (4, 1)
        """
        return self._reply("compact")

    @traced("rerandomize")
    def rerandomize(self, flood_bits: SupportsIndex = 0) -> Self:
        """Add a fresh encryption of zero, so that the result cannot be linked to this value.

        Parameters
        ----------
        flood_bits : int, default 0
            If not 0, also adds uniform noise that reaches this many bits above `noise_bound`. That
            drowns what the old noise tells the key's holder of the computation. It spends
            ``flood_bits + log2(n)`` bits of budget, or about that.
        """
        bits = integer_option("flood_bits", flood_bits)
        if not 0 <= bits <= MOST_FLOOD_BITS:
            raise ParameterError(f"flood_bits={bits} is out of range: give 0 to {MOST_FLOOD_BITS}.")
        return self._reply("rerandomize", bits)

    @traced("bootstrap")
    def bootstrap(self) -> Self:
        """Return the same values with fresh noise, and so with the parameters' ``depth`` again.

        The parameters need the option ``bootstrap``. The first call also encodes the constants.

        Raises
        ------
        NoiseBudgetError
            If the value has used the budget that the parameters keep for this.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bgv(t=257, depth=1, bootstrap="thin", security=None))
        >>> x = ctx.encrypt([2, 3], modular=True)
        >>> for _ in range(3):
        ...     x = (x * x).bootstrap()
        >>> sk.decrypt(x, signed=False)
        array([256, 136])
        """
        return self._holding(self._context._refresh_keys().refresh(self._ciphertexts()))

    def __add__(self, other: object) -> Self:
        return self._operate("add", operator.add, other)

    def __sub__(self, other: object) -> Self:
        return self._operate("subtract", operator.sub, other)

    def __mul__(self, other: object) -> Self:
        _check_factor(other)
        return self._operate("multiply", operator.mul, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: object) -> Self:
        return record(_row_name("subtract", other), lambda: (-self)._apply(operator.add, other))

    @traced("negate")
    def __neg__(self) -> Self:
        negative = self * (self.params.t - 1 if self._holds_elements else -1)
        return negative._with_plain_operand(self._has_plain_operand)

    def __pos__(self) -> Self:
        return self

    def __pow__(self, exponent: object) -> Self:
        """Raise to a plain power, at the least depth."""
        remaining = self._read_exponent(exponent)
        square, power = self, None
        while remaining > 1:
            if remaining & 1:
                power = square if power is None else multiply_onward(power, square)
            remaining >>= 1
            last = remaining == 1 and power is None
            square = square * square if last else multiply_onward(square, square)
        if remaining == 0:
            return self * 0 + 1
        return square if power is None else power * square

    @staticmethod
    def _read_exponent(exponent: object) -> int:
        number = whole_number(exponent)
        if number is None:
            raise TypeError(f"An exponent is one plain integer, not {reprlib.repr(exponent)}.")
        if number < 0:
            raise ValueError("An encrypted value has no negative powers.")
        return number

    __rpow__ = _refusal("An exponent cannot be encrypted. Use cy.lookup on a table of powers.")
    __truediv__ = __rtruediv__ = _refusal(f"Encrypted values have no division (/). {_DIVIDE}")
    __floordiv__ = __rfloordiv__ = _refusal(f"Encrypted values have no division (//). {_DIVIDE}")
    __mod__ = __rmod__ = _refusal(f"Encrypted values have no division's remainder (%). {_DIVIDE}")
    __eq__ = _refusal("Encrypted values cannot be compared by == or !=. Decrypt, or use cy.equal.")
    __lt__ = __le__ = __gt__ = __ge__ = _refusal(
        "Encrypted values cannot be compared by <, <=, > or >=. Decrypt, or use cy.less."
    )
    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "An encrypted value is neither true nor false, so no `if` or bool() can branch on it. "
            "Decrypt it first, or use cy.where."
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        # These two answer False to any error in a conversion, and a list hides this value from
        # __array_function__. So they get elements whose == is the error.
        if sys._getframe(1).f_code.co_name in ("array_equal", "array_equiv"):
            element = np.empty(1, dtype=object)
            element[0] = self
            return np.broadcast_to(element.reshape(()), self._decrypted_shape)
        # Else NumPy would wrap it as one object, and np.dot would multiply element by element.
        raise TypeError(
            "NumPy cannot read an encrypted value. Use its operators, np.stack for a list of them "
            "and cy.lookup to index with one, or decrypt it."
        )

    def _describe(self, what: str) -> str:
        return (
            f"<{type(self).__name__} {what} noise_budget={self.noise_budget:.1f} "
            f"{self._context._summary()}>"
        )
