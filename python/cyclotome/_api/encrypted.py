"""The operators and noise properties that both public encrypted types have."""

from __future__ import annotations

import math
import reprlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import integer_option
from .._base.errors import ParameterError
from .._base.facade import Facade, data_of, wrap, wrap_shared
from .._base.integers import whole_number
from .._base.trace import traced
from .._circuits.bootstrap.run import bootstrap_all
from .._circuits.real_bootstrap.run import bootstrap_reals
from .._compiler.tracing import TracedArray
from .._engine.base_ciphertext import AnyCtxt, BaseCtxt
from .._engine.ciphertext import noisiest
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.plaintext import BasePtxt
from .._runtime.array import Array
from .._runtime.packed import PackedArray
from .functions.operands import stack_lists
from .params import Params

if TYPE_CHECKING:
    from typing_extensions import Self

Data = TypeVar("Data", bound=AnyCtxt | Array, covariant=True)
E = TypeVar("E", bound="Encrypted[Any]")
MAX_FLOOD_BITS = 10000
_DIVIDE = "Divide after decrypting, or use cy.lookup on a small range."


def operand_data(operand: object) -> Any:
    """Return the data of an encrypted value or a `Plaintext`, and anything else as it is."""
    data = data_of(operand) if isinstance(operand, Facade) else None
    return data if isinstance(data, BaseCtxt | Array | BasePtxt) else stack_lists(operand)


def read_flood_bits(given: object) -> int:
    bits = integer_option("flood_bits", given)
    if not 0 <= bits <= MAX_FLOOD_BITS:
        raise ParameterError(f"flood_bits={bits} is out of range: give 0 to {MAX_FLOOD_BITS}.")
    return bits


def _arithmetic(method: str) -> Callable[[E, object], E]:
    def apply(x: E, other: object) -> E:
        if method == "__mul__" and isinstance(other, np.matrix):
            raise TypeError(
                "With np.matrix, NumPy's * is the matrix product. Write @ for that, or give "
                "np.asarray(matrix) to multiply element by element."
            )
        result: E = wrap(getattr(data_of(x), method)(operand_data(other)))
        return result

    return apply


def _refusal(message: str) -> Callable[[Any, object], Any]:
    def refuse(self: object, other: object) -> NoReturn:
        raise TypeError(message)

    return refuse


class Encrypted(Facade[Data]):
    """An encrypted value. Every operation makes a new one."""

    __slots__ = ()

    # With these, NumPy and pandas leave `array + x` to the reflected operators below.
    __array_ufunc__ = None
    __pandas_priority__ = 5000

    @property
    def params(self) -> Params:
        """The parameters of the key pair."""
        params: Params = wrap_shared(self._data.keys.params)
        return params

    @property
    def noise_bound(self) -> float:
        """log2 of a bound on the noise, at the current modulus. It needs no secret key.

        Under CKKS it is log2 of `error_bound`, and the limit is log2 of the tolerance.
        """
        if bound := self._data.error_bound:  # a scaled input's is not that of its ciphertexts
            return math.log2(bound)
        return float(max(x.native.bound for x in self._data.ciphertexts()))

    @property
    def error_bound(self) -> float | None:
        """A public bound on the absolute error of what decryption gives. It is 0 for integers.

        It is None for what comes of a program that was compiled with ``samples``.
        """
        data = self._data
        is_measured = isinstance(data, PackedArray) and data.witnesses is not None
        return None if is_measured else data.error_bound

    @property
    def noise_budget(self) -> float:
        """The bits by which the noise bound may still grow."""
        worst = noisiest(self._data.ciphertexts())
        return worst.limit - self.noise_bound if self._data.error_bound else worst.noise_budget

    @traced("compact")
    def compact(self) -> Self:
        """Return the same values under the least modulus that still decrypts, for a reply.

        Next to no noise budget is left, so do it last. An array whose elements are strewn over many
        ciphertexts is first gathered into few, if there is a level and there are keys for that.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=3), rotations=[])
        >>> x = ctx.encrypt_slots([3]) ** 2
        >>> len(x.moduli), len(x.compact().moduli)
        (4, 1)
        """
        return self._new(self._read().compact())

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
        return self._new(self._read().rerandomize(read_flood_bits(flood_bits)))

    @traced("bootstrap")
    def bootstrap(self) -> Self:
        """Return the same values with fresh noise, and so with the parameters' ``depth`` again.

        The parameters need the option ``bootstrap``. The first call also encodes the constants.
        Under CKKS it restores levels and not precision: it adds at most ``tolerance / 2**depth``
        to `error_bound`.

        Raises
        ------
        NoiseBudgetError
            If the value has used the budget that the parameters keep for this. Under CKKS, also if
            it may be larger than ``2**(spare_bits + 1)``, or the result would pass the tolerance.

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
        data: Any = self._read()
        if isinstance(data, TracedArray):
            return self._new(data.bootstrap())
        xs = data.ciphertexts()
        if isinstance(xs[0], RealCtxt):
            period = (
                data.packed.layout.period
                if isinstance(data, PackedArray)
                else data.keys.params.slots
            )
            return self._new(data.with_ciphertexts(bootstrap_reals(xs, period)))
        return self._new(data.with_ciphertexts(bootstrap_all(xs)))

    __add__ = __radd__ = _arithmetic("__add__")
    __mul__ = __rmul__ = _arithmetic("__mul__")
    __sub__ = _arithmetic("__sub__")
    __rsub__ = _arithmetic("__rsub__")

    def __neg__(self) -> Self:
        return self._new(-self._read())

    def __pos__(self) -> Self:
        return self._new(self._read())

    def __pow__(self, exponent: object) -> Self:
        """Raise to a plain power, at the least depth."""
        number = whole_number(exponent)
        if number is None:
            raise TypeError(f"An exponent is one plain integer, not {reprlib.repr(exponent)}.")
        if number < 0:
            raise ValueError("An encrypted value has no negative powers.")
        return self._new(self._read() ** number)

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
            "Decrypt it first, or use np.where or cy.where."
        )

    def __int__(self) -> NoReturn:
        raise TypeError(
            "An encrypted value cannot become an int, or an element of a plain array. Decrypt it "
            "or, within cy.compile, assign to np.zeros_like of an encrypted array."
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        # These two answer False to any error in a conversion, and a list hides this value from
        # __array_function__. So they get elements whose == is the error.
        if sys._getframe(1).f_code.co_name in ("array_equal", "array_equiv"):
            element = np.empty(1, dtype=object)
            element[0] = self
            return np.broadcast_to(element.reshape(()), self._data.shape)
        # Else NumPy would wrap it as one object, and np.dot would multiply element by element.
        raise TypeError(
            "NumPy cannot read an encrypted value. Use its operators, np.stack for a list of "
            "them, np.zeros_like for an array to assign to and cy.lookup to index with one, or "
            "decrypt it."
        )

    def _new(self, data: Any) -> Self:
        return type(self)(data)

    def _describe(self, facts: str) -> str:
        budget, keys = self.noise_budget, self._data.keys
        facts += f" error_bound={self.error_bound:.2g}" if self.error_bound else ""
        return f"<{type(self).__name__} {facts} noise_budget={budget:.1f} {keys.summary}>"
