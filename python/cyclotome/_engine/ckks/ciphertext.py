"""One CKKS ciphertext, together with the keys that compute on it."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import hoisting
from ..base_ciphertext import BaseCtxt
from ..keys import BaseSecret
from ..plaintext import BasePtxt
from ..protocol import Tick
from ..value import Operation
from .keys import RealKeys, RealSecret
from .plaintext import RealPtxt
from .protocol import RealEngine

if TYPE_CHECKING:
    from ..native import CkksCiphertext, CkksPlaintext


class RealCtxt(BaseCtxt[RealKeys, "CkksCiphertext", "CkksPlaintext"]):
    """Real or complex slots. Every operation but `tensor` leaves its result rescaled."""

    @property
    def engine(self) -> RealEngine[CkksCiphertext]:
        return self.keys.native

    @property
    def is_in_field(self) -> bool:
        return False

    @property
    def headroom(self) -> float:
        return -math.ceil(self.native.stage / 2)

    @property
    def error_bound(self) -> float:
        return self.native.error_bound

    @property
    def decrypted_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64 if self.native.is_real else np.complex128)

    def decrypt(self, secret: BaseSecret, signed: bool) -> NDArray[Any]:
        return self.checked_secret(secret, RealSecret).native.decrypt(self.native)

    def measure_noise(self, secret: BaseSecret, expected: object = None) -> float:
        slots = self.checked_secret(secret, RealSecret).native.raw_slots(self.native)
        return math.log2(np.abs(slots.imag).max())

    def relinearize(self) -> RealCtxt:
        return self.derive(self.engine.relinearize(self.engine.rescale(self.native)))

    def mod_switch(self) -> RealCtxt:
        return self.derive(self.engine.drop_to_level(self.native, self.native.level + 1))

    def conjugate(self) -> RealCtxt:
        return self if self.native.is_real else self.automorphism(-1)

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

    def _multiply_plain(self, x: CkksCiphertext, plaintext: CkksPlaintext) -> CkksCiphertext:
        return self.engine.rescale(self.engine.plain_sum([x], [plaintext]))

    def _apply_plain(self, operation: Operation, other: object) -> CkksCiphertext:
        if operation is operator.mul:
            return self._multiply_plain(self.native, self._multiplier(other))
        return self.engine.add_plain(
            self.native, self._multiplier(other), operation is operator.sub
        )

    def _multiplier(self, value: object) -> CkksPlaintext:
        if isinstance(value, BasePtxt):
            return self.checked_plaintext(value, RealPtxt).native
        return RealPtxt(self.keys.params, np.asarray(value)).native
