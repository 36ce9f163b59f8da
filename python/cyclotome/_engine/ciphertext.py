"""One ciphertext of the engine, together with the keys that compute on it."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .._base.errors import KeyMismatchError
from .._base.progress import Progress
from .._base.trace import traced
from .._base.values import Exact, is_operand
from . import hoisting, native
from .hypercube import Shift
from .keys import Keys, Secret
from .plaintext import Contents, Ptxt, read_vector
from .protocol import Tick
from .value import Operation, Value, multiply_then_drop


class Ctxt(Value):
    """The data behind `Ciphertext`, and the operand of the circuits of bootstrapping and AES."""

    def __init__(
        self,
        keys: Keys,
        data: native.Ciphertext,
        holds: Contents = "slots",
        has_plain_operand: bool = False,
    ) -> None:
        self._keys, self.native, self.holds = keys, data, holds
        self.has_plain_operand, self.forms = has_plain_operand, {}

    @property
    def keys(self) -> Keys:
        return self._keys

    @property
    def is_in_field(self) -> bool:
        return self.holds == "slots" and self.keys.params.field is not None

    @property
    def shape(self) -> tuple[int]:
        """The shape of the decrypted values."""
        return (self.keys.params.slots if self.holds == "slots" else self.keys.params.n,)

    @property
    def limit(self) -> float:
        """log2 of the largest noise that still decrypts correctly at its modulus."""
        return self.keys.engine.limit(self.native)

    @property
    def noise_budget(self) -> float:
        return self.limit - self.native.bound

    headroom = noise_budget

    def measure_noise(self, secret: Secret) -> float:
        return secret.for_modulus(self.keys.params.t).noise(self.native)

    def ciphertexts(self) -> Sequence[Ctxt]:
        return (self,)

    def with_ciphertexts(self, xs: Sequence[Ctxt]) -> Ctxt:
        return xs[0].with_plain_operand(self.has_plain_operand)

    def with_plain_operand(self, has_one: bool = True) -> Ctxt:
        return Ctxt(self.keys, self.native, self.holds, has_one)

    def derive(self, result: native.Ciphertext, *others: Ctxt) -> Ctxt:
        """Wrap the engine's result of an operation on this ciphertext and on any others."""
        has_plain_operand = any(x.has_plain_operand for x in (self, *others))
        return Ctxt(self.keys, result, self.holds, has_plain_operand)

    def outgoing(self) -> Ctxt:
        engine = self.keys.engine
        hide = engine.hide_operands if self.has_plain_operand else engine.hide_trivial
        return self._form("outgoing", lambda: Ctxt(self.keys, hide(self.native), self.holds))

    def compact(self) -> Ctxt:
        x = self.outgoing()
        return x.derive(x.keys.engine.compact(x.native))

    def rerandomize(self, flood_bits: int) -> Ctxt:
        x = self.outgoing()
        return x.derive(x.keys.engine.rerandomize(x.native, flood_bits))

    def relinearize(self) -> Ctxt:
        return self.derive(self.keys.native.relinearize(self.native))

    def tensor(self, other: Ctxt) -> Ctxt:
        host = _with_evaluation_keys(self, other)
        return host.derive(host.keys.native.tensor(self.native, other.native), self, other)

    @classmethod
    def sum_of_products(cls, pairs: Sequence[tuple[Ctxt, Ctxt]]) -> Ctxt:
        host = _with_evaluation_keys(*itertools.chain(*pairs))
        xs, ys = [x.native for x, _ in pairs], [y.native for _, y in pairs]
        with Progress("Multiplying", len(pairs)) as progress:
            total = host.keys.engine.inner_product(xs, ys, progress)
        return host.derive(total, *itertools.chain(*pairs))

    def apply(self, operation: Operation, other: object) -> Ctxt:
        if isinstance(other, Ctxt):
            host, x, y = _with_evaluation_keys(self, other), self.native, other.native
            if operation is multiply_then_drop:
                product = host.keys.engine.inner_product_then_drop([x], [y], None)
                return host.derive(product, self, other)
            if operation is operator.mul:
                return host.derive(host.keys.native.multiply(x, y), self, other)
            return host.derive(host.keys.engine.add(x, y, operation is operator.sub), self, other)
        if not isinstance(other, Ptxt) and not is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return Ctxt(self.keys, self._apply_plain(operation, other), self.holds, True)

    def follow(self, route: hoisting.Route) -> Ctxt:
        """Apply some automorphisms in turn, each of which has a key."""
        return self.derive(hoisting.follow(self.keys.engine, self.native, [route], None)[0])

    def automorphism(self, k: int) -> Ctxt:
        return self.follow(self._route(k))

    @traced("frobenius")
    def frobenius(self, j: int = 1) -> Ctxt:
        cube = self.keys.params.cube
        if cube.prime == 1:
            t = self.keys.params.t
            raise TypeError(f"t={t} gives no slots at m={cube.m}, and no Frobenius map.")
        return self.automorphism(pow(cube.prime, j, cube.m))

    @traced("rotate")
    def shift(self, shift: Shift) -> Ctxt:
        return self.follow(self.keys.routes.shift_route(shift))

    def rotations(self, steps: Iterable[int], axis: int, tick: Tick) -> list[Ctxt]:
        """Rotate along an axis by each step, from one decomposition."""
        engine, cube = self.keys.engine, self.keys.params.cube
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

    @traced("linear_map")
    def linear_map(self, terms: Mapping[int, object]) -> Ctxt:
        routes = list(map(self._route, terms))
        paired = zip(routes, list(map(self._multiplier, terms.values())), strict=True)
        with Progress("Mapping") as progress:
            image = hoisting.linear_map(self.keys.engine, self.native, paired, progress)
        return Ctxt(self.keys, image, self.holds, True)

    def check_holds_as(self, other: Ctxt | Ptxt) -> None:
        if other.holds != self.holds:
            raise TypeError(
                f"A ciphertext of {self.holds} cannot be combined with {other.holds}. "
                "Encrypt and encode both in the same way."
            )

    def _route(self, k: int) -> hoisting.Route:
        return self.keys.routes.route(operator.index(k), self.holds == "slots")

    def _apply_plain(self, operation: Operation, other: object) -> native.Ciphertext:
        keys, x = self.keys, self.native
        if isinstance(other, Ptxt):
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
        """Return any plain operand as a plaintext."""
        params = self.keys.params
        if isinstance(value, Ptxt):
            self.check_holds_as(value)
            if self.holds == "slots" and value.params.field != params.field:
                raise KeyMismatchError(
                    f"This plaintext was encoded for field={value.params.field}, but the "
                    f"ciphertext has field={params.field}. Encode it with the ciphertext's context."
                )
            return value.native
        if not is_operand(value):
            raise TypeError(f"linear_map takes plain operands, but got {type(value).__name__}.")
        return self._encode(read_vector(value, params, self.holds, message=False))


def noisiest(xs: Iterable[Ctxt]) -> Ctxt:
    """Return the ciphertext with the least noise budget."""
    return min(xs, key=lambda x: x.noise_budget)


def _with_evaluation_keys(first: Ctxt, *others: Ctxt) -> Ctxt:
    """Check that operands go together, and return one that has evaluation keys, if any has."""
    for other in others:
        first.check_holds_as(other)
    return next((x for x in (first, *others) if x.keys.automorphisms is not None), first)
