"""One CKKS ciphertext, together with the keys that compute on it."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._base.reals import reciprocal
from ..._base.trace import traced
from .. import hoisting
from ..base_ciphertext import BaseCtxt
from ..keys import BaseSecret
from ..plaintext import BasePtxt
from ..protocol import Tick
from ..value import Operation
from .keys import RealKeys, RealSecret
from .plaintext import RealPtxt, encode_operand, read_slots
from .privacy import disguised, error_of_storing, has_integer_type
from .protocol import RealEngine

if TYPE_CHECKING:
    from ..native import CkksCiphertext, CkksPlaintext


class RealCtxt(BaseCtxt[RealKeys, "CkksCiphertext", "CkksPlaintext"]):
    """Real or complex slots. A value of two parts is always rescaled."""

    @property
    def engine(self) -> RealEngine[CkksCiphertext]:
        return self.keys.native

    @property
    def is_in_field(self) -> bool:
        return False

    @property
    def headroom(self) -> float:
        """The levels that are left."""
        return self.keys.params.native.depth - math.ceil(self.native.stage / 2)

    @property
    def error_bound(self) -> float:
        return self.native.error_bound

    @property
    def decrypted_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64 if self.native.is_real else np.complex128)

    def decrypt(self, secret: BaseSecret, signed: bool) -> NDArray[Any]:
        return self.checked_secret(secret, RealSecret).native.decrypt(self.native)

    def raw_slots(self, secret: BaseSecret) -> NDArray[np.complex128]:
        """Decrypt without the noise that protects the key."""
        return self.checked_secret(secret, RealSecret).native.raw_slots(self.native)

    def measure_noise(self, secret: BaseSecret) -> float:
        """The imaginary parts of real slots are noise alone, of the same law as the real parts'."""
        slots = self.raw_slots(secret)
        return log_largest(slots.imag) if self.native.is_real else math.nan

    def relinearize(self) -> RealCtxt:
        return self.derive(self.engine.relinearize(self.engine.rescale(self.native)))

    def mod_switch(self) -> RealCtxt:
        return self.derive(self.engine.drop_to_level(self.native, self.native.level + 1))

    def conjugate(self) -> RealCtxt:
        return self if self.native.is_real else self.follow(self.keys.routes.conjugation_route())

    @traced("divide")
    def divided_by(self, divisors: object) -> RealCtxt:
        return self.apply(operator.mul, reciprocal(read_slots(divisors, self.keys.params)))

    def outgoing(self) -> RealCtxt:
        """A rescaling after the bounds were rounded up might pass the guard, so it comes first."""
        if self.has_plain_operand and self.native.parts == 3:
            return self._form("outgoing", lambda: self.relinearize().outgoing())
        return super().outgoing()

    def rotations(self, steps: Iterable[int], axis: int, tick: Tick) -> list[RealCtxt]:
        slots = self.keys.params.slots
        routes = [self.keys.routes.shift_route((step % slots,), step) for step in steps]
        return list(map(self.derive, hoisting.follow(self.engine, self.native, routes, tick)))

    def tensor_natives(self, x: CkksCiphertext, y: CkksCiphertext) -> CkksCiphertext:
        return self.engine.tensor([x], [y])

    def multiply_natives(
        self, x: CkksCiphertext, y: CkksCiphertext, then_drop: bool
    ) -> CkksCiphertext:
        return self.engine.inner_product([x], [y], None)

    def _holding(self, data: CkksCiphertext, has_plain_operand: bool) -> RealCtxt:
        """Three parts wait for `relinearize`, which rescales in the same rounding."""
        rescaled = self.engine.rescale(data) if data.parts == 2 and data.stage % 2 else data
        if has_plain_operand:
            self._check_storable(rescaled)
        return super()._holding(rescaled, has_plain_operand)

    def _check_storable(self, x: CkksCiphertext) -> None:
        if added := error_of_storing(self.keys.params, x.state, period=None):
            self.engine.with_bounds(x, x.magnitude, x.error + added, x.is_real)

    def _multiply_plain(self, x: CkksCiphertext, plaintext: CkksPlaintext) -> CkksCiphertext:
        return self.engine.plain_sum([x], [plaintext])

    def _apply_plain(self, operation: Operation, other: object) -> CkksCiphertext:
        engine, x = self.engine, self.native
        if isinstance(other, BasePtxt):
            plaintext = self._multiplier(other)
        elif (values := read_slots(other, self.keys.params)).ndim:
            plaintext = encode_operand(self.keys.params, values)
        else:
            is_float = not has_integer_type(other) and values.item() not in (1j, -1j)
            if is_float and operation is operator.mul:
                values = disguised(values, self.keys.params.tolerance)
            return self._apply_scalar(operation, values.item())
        if operation is operator.mul:
            return self._multiply_plain(x, plaintext)
        return engine.add_plain(x, plaintext, operation is operator.sub)

    def _apply_scalar(self, operation: Operation, scalar: complex) -> CkksCiphertext:
        """A scalar of a complex type gives complex slots, as in NumPy, even if it is real."""
        engine, x = self.engine, self.native
        if isinstance(scalar, complex):
            x = engine.with_bounds(x, x.magnitude, x.error, False)
        if operation is operator.mul:
            return engine.weighted_sum([x], [scalar])
        return engine.add_scalar(x, operation(0, scalar))

    def _multiplier(self, value: object) -> CkksPlaintext:
        if isinstance(value, BasePtxt):
            return self.checked_plaintext(value, RealPtxt).native
        return encode_operand(self.keys.params, read_slots(value, self.keys.params))


def log_largest(errors: NDArray[Any]) -> float:
    """Return log2 of the largest absolute value, which is -inf for zeros."""
    largest = float(np.abs(errors).max(initial=0))
    return math.log2(largest) if largest else -math.inf
