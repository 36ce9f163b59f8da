"""One ciphertext of any scheme, together with the keys that compute on it."""

from __future__ import annotations

import itertools
import operator
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.errors import KeyMismatchError
from .._base.progress import Progress
from .._base.trace import traced
from .._base.values import is_operand
from . import hoisting
from .hypercube import Shift
from .keys import BaseKeys, BaseSecret
from .plaintext import BasePtxt, Contents
from .protocol import BaseEngine, P, Tick
from .value import Operation, Value, multiply_then_drop

if TYPE_CHECKING:
    from typing_extensions import Self

    from .native import Ciphertext, CkksCiphertext

K_co = TypeVar("K_co", bound=BaseKeys, covariant=True)
N = TypeVar("N", bound="Ciphertext | CkksCiphertext")
SecretT = TypeVar("SecretT", bound=BaseSecret)
PtxtT = TypeVar("PtxtT", bound=BasePtxt)


class BaseCtxt(Value, Generic[K_co, N, P]):
    """The data behind `Ciphertext`: keys K, and a ciphertext N of their engine, which takes P."""

    def __init__(
        self, keys: K_co, data: N, holds: Contents = "slots", has_plain_operand: bool = False
    ) -> None:
        self._keys, self.native, self.holds = keys, data, holds
        self.has_plain_operand, self.forms = has_plain_operand, {}

    @property
    def keys(self) -> K_co:
        return self._keys

    @property
    @abstractmethod
    def engine(self) -> BaseEngine[N, P]: ...

    @property
    @abstractmethod
    def decrypted_dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def decrypt(self, secret: BaseSecret, signed: bool) -> NDArray[Any]:
        """Return all its slots or coefficients."""

    @abstractmethod
    def measure_noise(self, secret: BaseSecret) -> float:
        """Return log2 of the noise, or NaN if the secret key cannot tell it from the values."""

    @abstractmethod
    def relinearize(self) -> Self: ...

    @abstractmethod
    def mod_switch(self) -> Self: ...

    @abstractmethod
    def rotations(self, steps: Iterable[int], axis: int, tick: Tick) -> list[Self]:
        """Rotate along an axis by each step, from one decomposition."""

    @abstractmethod
    def tensor_natives(self, x: N, y: N) -> N: ...

    @abstractmethod
    def multiply_natives(self, x: N, y: N, then_drop: bool) -> N: ...

    @abstractmethod
    def _multiply_plain(self, x: N, plaintext: P) -> N: ...

    @abstractmethod
    def _apply_plain(self, operation: Operation, other: object) -> N: ...

    @abstractmethod
    def _multiplier(self, value: object) -> P:
        """Return any plain operand as a plaintext."""

    @property
    def shape(self) -> tuple[int]:
        """The shape of the decrypted values."""
        return (self.keys.params.slots if self.holds == "slots" else self.keys.params.n,)

    @property
    def limit(self) -> float:
        """log2 of the largest noise that still decrypts correctly, or else of the tolerance."""
        return self.engine.limit(self.native)

    @property
    def noise_budget(self) -> float:
        return self.limit - self.native.bound

    def ciphertexts(self) -> Sequence[Self]:
        return (self,)

    def with_ciphertexts(self, xs: Sequence[Self]) -> Self:
        return xs[0].with_plain_operand(self.has_plain_operand)

    def with_plain_operand(self, has_one: bool = True) -> Self:
        return self._holding(self.native, has_one)

    def derive(self, result: N, *others: Self) -> Self:
        """Wrap the engine's result of an operation on this ciphertext and on any others."""
        return self._holding(result, any(x.has_plain_operand for x in (self, *others)))

    def outgoing(self) -> Self:
        hide = self.engine.hide_operands if self.has_plain_operand else self.engine.hide_trivial
        return self._form("outgoing", lambda: self._holding(hide(self.native), False))

    def compact(self) -> Self:
        x = self.outgoing()
        return x.derive(x.engine.compact(x.native))

    def rerandomize(self, flood_bits: int) -> Self:
        x = self.outgoing()
        return x.derive(x.engine.rerandomize(x.native, flood_bits))

    def tensor(self, other: Self) -> Self:
        host = self._host(other)
        return host.derive(host.tensor_natives(self.native, other.native), self, other)

    @classmethod
    def sum_of_products(cls, pairs: Sequence[tuple[Self, Self]]) -> Self:
        host = cls._host(*itertools.chain(*pairs))
        xs, ys = [x.native for x, _ in pairs], [y.native for _, y in pairs]
        with Progress("Multiplying", len(pairs)) as progress:
            total = host.engine.inner_product(xs, ys, progress)
        return host.derive(total, *itertools.chain(*pairs))

    def apply(self, operation: Operation, other: Any) -> Self:
        if isinstance(other, BaseCtxt):
            return self._apply_encrypted(operation, other)
        if not isinstance(other, BasePtxt) and not is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return self._holding(self._apply_plain(operation, other), True)

    def follow(self, route: hoisting.Route) -> Self:
        """Apply some automorphisms in turn, each of which has a key."""
        return self.derive(hoisting.follow(self.engine, self.native, [route], None)[0])

    def automorphism(self, k: int) -> Self:
        return self.follow(self._route(k))

    @traced("rotate")
    def shift(self, shift: Shift) -> Self:
        return self.follow(self.keys.routes.shift_route(shift))

    @traced("linear_map")
    def linear_map(self, terms: Mapping[int, object]) -> Self:
        for value in terms.values():
            if not isinstance(value, BasePtxt) and not is_operand(value):
                raise TypeError(f"linear_map takes plain operands, but got {type(value).__name__}.")
        routes = list(map(self._route, terms))
        paired = zip(routes, list(map(self._multiplier, terms.values())), strict=True)
        with Progress("Mapping") as progress:
            image = hoisting.linear_map(
                self.engine, self.native, paired, self._multiply_plain, progress
            )
        return self._holding(image, True)

    def checked_secret(self, secret: BaseSecret, kind: type[SecretT]) -> SecretT:
        """Return a secret key of this family of schemes. The engine checks the key pair."""
        if not isinstance(secret, kind):
            raise self._other_scheme("secret key", secret.public.params.scheme)
        return secret

    def checked_plaintext(self, plaintext: BasePtxt, kind: type[PtxtT]) -> PtxtT:
        """Return a plaintext of this family of schemes. The engine checks its ring."""
        if not isinstance(plaintext, kind):
            raise self._other_scheme("plaintext", plaintext.params.scheme)
        self._check_holds(plaintext.holds)
        return plaintext

    def _holding(self, data: N, has_plain_operand: bool) -> Self:
        return type(self)(self.keys, data, self.holds, has_plain_operand)

    def _route(self, k: int) -> hoisting.Route:
        return self.keys.routes.route(operator.index(k), self.holds == "slots")

    def _apply_encrypted(self, operation: Operation, other: Any) -> Self:
        host, x, y = self._host(other), self.native, other.native
        if operation in (operator.mul, multiply_then_drop):
            return host.derive(
                host.multiply_natives(x, y, operation is multiply_then_drop), self, other
            )
        return host.derive(host.engine.add(x, y, operation is operator.sub), self, other)

    def _host(self, *others: Self) -> Self:
        """Check that operands go together, and return one that has evaluation keys, if any has."""
        for other in others:
            if type(other) is not type(self):
                raise self._other_scheme("ciphertext", other.keys.params.scheme)
            self._check_holds(other.holds)
        return next((x for x in (self, *others) if x.keys.automorphisms is not None), self)

    def _check_holds(self, holds: Contents) -> None:
        if holds != self.holds:
            raise TypeError(
                f"A ciphertext of {self.holds} cannot be combined with {holds}. "
                "Encrypt and encode both in the same way."
            )

    def _other_scheme(self, noun: str, scheme: str) -> KeyMismatchError:
        return KeyMismatchError(
            f"A {self.keys.params.scheme.upper()} ciphertext does not go with a {scheme.upper()} "
            f"{noun}, which belongs to another key pair. Use the keys from one call of keygen."
        )


AnyCtxt = BaseCtxt[BaseKeys, Any, Any]
BaseCtxtT = TypeVar("BaseCtxtT", bound=AnyCtxt)
