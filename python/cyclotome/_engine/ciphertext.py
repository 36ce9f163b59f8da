"""One ciphertext of BFV or BGV, together with the keys that compute on it."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base.errors import KeyMismatchError
from .._base.trace import traced
from .._base.values import Exact
from . import hoisting, native
from .base_ciphertext import BaseCtxt, BaseCtxtT
from .hypercube import Shift
from .keys import BaseSecret, Keys, Secret
from .plaintext import BasePtxt, Ptxt, read_vector
from .protocol import Engine, Tick
from .value import Operation


class Ctxt(BaseCtxt[Keys, native.Ciphertext, native.Plaintext]):
    """An exact ciphertext, and the operand of the circuits of bootstrapping and AES."""

    @property
    def engine(self) -> Engine[native.Ciphertext, native.Plaintext]:
        return self.keys.native

    @property
    def is_in_field(self) -> bool:
        return self.holds == "slots" and self.keys.params.field is not None

    @property
    def headroom(self) -> float:
        return self.noise_budget

    @property
    def error_bound(self) -> float:
        return 0.0

    @property
    def decrypted_dtype(self) -> np.dtype[Any]:
        is_wide = self.holds == "slots" and self.keys.encoder.order > 2**63
        return np.dtype(object if is_wide else np.int64)

    def decrypt(self, secret: BaseSecret, signed: bool) -> Exact:
        key = self.checked_secret(secret, Secret).components[0]
        if self.holds == "slots":
            return self.keys.encoder.decrypt_slots(key, self.native, signed)
        return key.decrypt(self.native, False, signed)

    def measure_noise(self, secret: BaseSecret) -> float:
        key = self.checked_secret(secret, Secret).for_modulus(self.keys.params.t)
        return key.noise(self.native)

    def relinearize(self) -> Ctxt:
        return self.derive(self.keys.native.relinearize(self.native))

    def mod_switch(self) -> Ctxt:
        return self.derive(self.keys.native.mod_switch(self.native))

    @traced("frobenius")
    def frobenius(self, j: int = 1) -> Ctxt:
        cube = self.keys.params.cube
        if cube.prime == 1:
            t = self.keys.params.t
            raise TypeError(f"t={t} gives no slots at m={cube.m}, and no Frobenius map.")
        return self.automorphism(pow(cube.prime, j, cube.m))

    def rotations(self, steps: Iterable[int], axis: int, tick: Tick) -> list[Ctxt]:
        engine, cube = self.engine, self.keys.params.cube
        plans = [(step, cube.rotation(step, axis)) for step in steps]
        routes = [self.keys.routes.shift_route(x, step) for step, shifts in plans for x in shifts]
        images = iter(hoisting.follow(engine, self.native, routes, tick))

        def joined(shifts: list[Shift]) -> native.Ciphertext:
            """An axis that is not native takes two automorphisms, which a mask combines."""
            if len(shifts) == 1:
                return next(images)
            straight, wrapped = next(images), next(images)
            mask = self.keys.encoder.mask(axis, -shifts[1][axis])
            change = engine.multiply_plain(engine.add(straight, wrapped, True), mask)
            return engine.add(wrapped, change, False)

        return [self.derive(joined(shifts)) for _, shifts in plans]

    def tensor_natives(self, x: native.Ciphertext, y: native.Ciphertext) -> native.Ciphertext:
        return self.keys.native.tensor(x, y)

    def multiply_natives(
        self, x: native.Ciphertext, y: native.Ciphertext, then_drop: bool
    ) -> native.Ciphertext:
        if then_drop:
            return self.engine.inner_product_then_drop([x], [y], None)
        return self.keys.native.multiply(x, y)

    def _multiply_plain(
        self, x: native.Ciphertext, plaintext: native.Plaintext
    ) -> native.Ciphertext:
        return self.engine.multiply_plain(x, plaintext)

    def _apply_plain(self, operation: Operation, other: object) -> native.Ciphertext:
        keys, x = self.keys, self.native
        if isinstance(other, BasePtxt):
            plaintext = self._multiplier(other)
        else:
            values = read_vector(other, keys.params, self.holds, message=False)
            if self._is_scalar(values):
                scalar = int(values) % keys.params.t
                if operation is operator.mul:
                    return keys.native.multiply_scalar(x, scalar)
                return keys.engine.add_scalar(x, operation(0, scalar))
            plaintext = self._encode(values)
        if operation is operator.mul:
            return keys.engine.multiply_plain(x, plaintext)
        return keys.engine.add_plain(x, plaintext, operation is operator.sub)

    def _is_scalar(self, values: Exact) -> bool:
        """Tell an integer modulo t from a vector, and from any other element of a field."""
        return values.ndim == 0 and not (self.is_in_field and int(values) >= self.keys.params.t)

    def _encode(self, values: Exact) -> native.Plaintext:
        """Encode a plain operand. A single number becomes a constant plaintext."""
        encoder = self.keys.encoder
        if self.holds == "slots" and values.ndim:
            return encoder.encode_slots(values)
        if self._is_scalar(values) or self.holds != "slots":
            return encoder.encode_coefficients(values.astype(np.int64))
        return encoder.constant(int(values))

    def _multiplier(self, value: object) -> native.Plaintext:
        params = self.keys.params
        if not isinstance(value, BasePtxt):
            return self._encode(read_vector(value, params, self.holds, message=False))
        plaintext = self.checked_plaintext(value, Ptxt)
        if self.holds == "slots" and plaintext.params.field != params.field:
            raise KeyMismatchError(
                f"This plaintext was encoded for field={plaintext.params.field}, but the "
                f"ciphertext has field={params.field}. Encode it with the ciphertext's context."
            )
        return plaintext.native


def noisiest(xs: Iterable[BaseCtxtT]) -> BaseCtxtT:
    """Return the ciphertext with the least noise budget."""
    return min(xs, key=lambda x: x.noise_budget)
