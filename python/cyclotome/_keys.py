"""Key generation, encryption and decryption."""

from __future__ import annotations

import hashlib
import reprlib
import secrets
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, SupportsIndex

import numpy as np

from . import _core
from ._array import EncryptedArray
from ._array_encryption import decrypt_array, encrypt_array
from ._automorphisms import Automorphisms
from ._ciphertext import Ciphertext, Layout, Plaintext, read_vector
from ._encoder import encoder_of
from ._encrypted import Encrypted
from ._errors import KeyMismatchError, MissingKeyError, ParameterError
from ._immutable import Immutable
from ._machine import Machine
from ._memory import check_room_for_keys
from ._packing.circuit import Vector
from ._params import Params
from ._progress import Progress
from ._trace import traced
from ._values import Exact, Integers, whole_number

if TYPE_CHECKING:
    from ._bootstrap.keys import RefreshKeys
    from ._planning.plan import Plan


class _Encryptor(Immutable, ABC):
    """The three ways to encrypt, under the public key or under the secret key."""

    __slots__ = ()

    @abstractmethod
    def _public(self) -> Context:
        """Return the context that results belong to."""

    @abstractmethod
    def _sealers(self) -> Sequence[_core.Context | _core.SecretKey]:
        """Return what encrypts, for each plaintext modulus."""

    def _seal(self, values: Exact, layout: Layout) -> Ciphertext:
        context = self._public()
        message = Plaintext(context.params, values, layout)
        return Ciphertext(context, self._sealers()[0].encrypt(message._engine), layout)

    @traced("encrypt")
    def encrypt(
        self,
        values: object,
        *,
        range: tuple[int, int] | None = None,
        input: SupportsIndex | None = None,
        modular: bool = False,
    ) -> EncryptedArray:
        """Encrypt an integer array of any shape and size.

        Parameters
        ----------
        values : array_like
            Integers: of any integer dtype, bool, or floats with integer values, as an array, a
            number, nested lists, a range, or a pandas column or frame. With a ``field`` they are
            its elements.
        range : (int, int), optional
            Public bounds on the values, both included. Comparisons need them, and so does whoever
            computes on a stored array. Without them, the array keeps private bounds from its
            values, which never leave the process.
        input : int, optional
            Under a plan with several inputs, which of them this is. It sets the shape and range.
        modular : bool, default False
            Asks for arithmetic modulo t, on values in (-t, t). Otherwise every result is exact, and
            one that might wrap around t is a `RangeError`.

        Raises
        ------
        EncodingError
            For any other value, which it names, or if ``t`` gives no slots.
        RangeError
            If exact values, or their range, do not fit (-t/2, t/2].
        """
        return encrypt_array(self._public(), self._sealers(), values, range, input, modular)

    @traced("encrypt")
    def encrypt_slots(self, values: object) -> Ciphertext:
        """Encrypt values as the slots of one ciphertext, padded with zeros."""
        vector = read_vector(values, self._public(), "slots", message=True)
        return self._seal(vector, "slots")

    @traced("encrypt")
    def encrypt_coefficients(self, values: object) -> Ciphertext:
        """Encrypt a polynomial of up to n coefficients, lowest first. It works for any ``t``."""
        vector = read_vector(values, self._public(), "coefficients", message=True)
        return self._seal(vector, "coefficients")


class Context(_Encryptor):
    """The public half of a key pair: the parameters, the public key and the evaluation keys.

    Make one with `keygen`. It never holds the secret, and any number of threads may share it.
    """

    __module__ = "cyclotome"
    __slots__ = (
        "_encoder",
        "_engine",
        "_keys",
        "_machine",
        "_others",
        "_params",
        "_plan",
        "_refresh",
        "_repeatable",
        "_seeded",
    )

    def __init__(
        self,
        params: Params,
        engine: _core.Context,
        keys: Automorphisms | None,
        seeded: bool,
        plan: Plan | None = None,
        others: Iterable[Context] = (),
        refresh: RefreshKeys | None = None,
    ) -> None:
        self._params = params
        self._engine = engine
        self._keys = keys  # None if there are no evaluation keys
        self._seeded = seeded  # whether the keys came from a seed
        # Whether its randomness does too. That of a loaded context never does.
        self._repeatable = repeatable = seeded and engine.is_seeded
        self._plan = plan
        self._others = tuple(others)  # a key pair for each of the plan's further moduli
        self._refresh = refresh

        self._encoder = encoder = encoder_of(params)

        def encode(vector: Vector) -> _core.Plaintext:
            return encoder.encode_slots(vector.expand(params.slots), plan is not None)

        def draw_seed() -> tuple[int, ...]:
            return struct.unpack("<4Q", bytes(32) if repeatable else secrets.token_bytes(32))

        self._machine = Machine(params, engine, self._automorphisms, encode, draw_seed)

    @property
    def params(self) -> Params:
        """The parameters."""
        return self._params

    @property
    def fingerprint(self) -> str:
        """A name for the key pair, in hexadecimal."""
        return struct.pack("<4Q", *self._engine.fingerprint).hex()

    def for_encryption(self) -> Context:
        """Return a small context with the public key alone, for those who only encrypt.

        Its values can be added, and multiplied by plain ones. To multiply or rotate them, load them
        with the whole context.
        """
        engine, others = self._engine.for_encryption(), map(Context.for_encryption, self._others)
        return Context(self._params, engine, None, self._seeded, self._plan, others)

    def encode_slots(self, values: object) -> Plaintext:
        """Encode an operand for ciphertexts of slots. Values of any size are reduced modulo t."""
        vector = read_vector(values, self, "slots", message=False)
        return Plaintext(self._params, vector, "slots")

    def encode_coefficients(self, values: object) -> Plaintext:
        """Encode a polynomial operand, lowest coefficient first, reduced modulo t."""
        vector = read_vector(values, self, "coefficients", message=False)
        return Plaintext(self._params, vector, "coefficients")

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        from ._storage import pickle_context

        return pickle_context(self)

    def __repr__(self) -> str:
        keys = f"rotation_keys={len(self._keys.exponents)}" if self._keys else "for_encryption"
        planned = "planned " if self._plan else ""
        return f"<Context {planned}depth={self._params.depth} {keys} {self._summary()}>"

    @property
    def _automorphisms(self) -> Automorphisms:
        advice = "This context is for encryption alone: load the value with the whole context."
        if self._keys and self._plan and not self._keys.composes:
            advice = "A plan has the keys for its function alone: plan the whole computation."
            return Automorphisms(self._params._cube, self._keys.exponents, advice=advice)
        return self._keys or Automorphisms(self._params._cube, [], advice=advice)

    @property
    def _lanes(self) -> tuple[Context, ...]:
        """A context for each plaintext modulus."""
        return (self, *self._others)

    @property
    def _warnings(self) -> list[str]:
        return list(dict.fromkeys(["INSECURE"] * self._seeded + self._params._warnings))

    def _refresh_keys(self) -> RefreshKeys:
        if self._refresh:
            return self._refresh
        advice = (
            "this context is for encryption alone. Load the value with the whole context."
            if self._params.bootstrap
            else 'the parameters have no room for one. Give them bootstrap="thin" or "full", or '
            "give an aes.Circuit bootstrap=True."
        )
        raise MissingKeyError(f"There are no keys for a bootstrap, as {advice}")

    def _under_plan(self, plan: Plan, others: Iterable[Context] = ()) -> Context:
        lanes = (other._under_plan(plan) for other in others)
        return Context(self._params, self._engine, self._keys, self._seeded, plan, lanes)

    def _check_same_keys(self, other: Context) -> None:
        def identity(context: Context) -> list[object]:
            return [(lane._engine.fingerprint, lane._params.m) for lane in context._lanes]

        if other is not self and identity(other) != identity(self):
            raise KeyMismatchError(
                "This array belongs to another key pair. Equal parameters are not enough: use the "
                "context and the secret key from one call of keygen."
            )

    def _summary(self) -> str:
        params = self._params
        key = " ".join([self.fingerprint[:8], *self._warnings])
        return f"{params.scheme.upper()} t={params.t} n={params.n} key={key}"

    def _public(self) -> Context:
        return self

    def _sealers(self) -> list[_core.Context]:
        return [lane._engine for lane in self._lanes]


class SecretKey(_Encryptor):
    """The secret half of a key pair. Make one with `keygen`.

    It encrypts as a `Context` does, with less noise, and it alone decrypts.
    """

    __module__ = "cyclotome"
    __slots__ = ("_context", "_engines")

    def __init__(self, context: Context, engines: Iterable[_core.SecretKey]) -> None:
        self._context = context
        self._engines = tuple(engines)  # one for each plaintext modulus

    @property
    def params(self) -> Params:
        """The parameters."""
        return self._context.params

    def decrypt(self, x: Ciphertext | EncryptedArray, signed: bool = True) -> Exact:
        """Decrypt into a new int64 array, or one of Python integers if int64 cannot hold them.

        Parameters
        ----------
        x : Ciphertext or EncryptedArray
            An array gives its own shape. A ciphertext gives all its slots or coefficients, flat.
        signed : bool, default True
            Whether the values lie in (-t/2, t/2], or else in [0, t). Under a plan, which chose t,
            a negative value is then a `RangeError`. A field's elements are never negative.
        """
        if isinstance(x, EncryptedArray):
            self._context._check_same_keys(x._context)
            return decrypt_array(self._engines, x, bool(signed))
        (chunk,) = _ciphertexts(x)
        if chunk._layout == "slots":
            return chunk._context._encoder.decrypt_slots(
                self._engines[0], chunk._engine, bool(signed)
            )
        return self._engines[0].decrypt(chunk._engine, False, bool(signed))

    def noise(self, x: Ciphertext | EncryptedArray) -> float:
        """Measure log2 of the noise's largest coefficient. Never share it: it leaks the key."""
        return max(self._for(chunk).noise(chunk._engine) for chunk in _ciphertexts(x))

    def noise_budget(self, x: Ciphertext | EncryptedArray) -> float:
        """Measure the bits by which the noise may still grow."""
        return min(chunk._limit - self.noise(chunk) for chunk in _ciphertexts(x))

    def coefficients(self) -> Integers:
        """Copy out the secret's n coefficients. They are in {-1, 0, 1} if m is a prime power."""
        return self._engines[0].coefficients()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A SecretKey is never pickled, so that it cannot leave by accident. Send the context, "
            "or store the key on purpose with cy.save."
        )

    def __repr__(self) -> str:
        return f"<SecretKey {self._context._summary()}>"

    def _public(self) -> Context:
        return self._context

    def _sealers(self) -> Sequence[_core.SecretKey]:
        return self._engines

    def _for(self, x: Ciphertext) -> _core.SecretKey:
        """Return the key for x's plaintext modulus, or else any, which will refuse it."""
        lanes = zip(self._context._lanes, self._engines, strict=True)
        return next((key for lane, key in lanes if lane.params.t == x.params.t), self._engines[0])


def _ciphertexts(x: object) -> tuple[Ciphertext, ...]:
    if not isinstance(x, Encrypted):
        raise TypeError(f"Expected a Ciphertext or an EncryptedArray, but got {type(x).__name__}.")
    return x._ciphertexts()


def _derive_seed(params: Params, insecure_seed: object) -> tuple[int, ...]:
    """Hash in the ring and the moduli, so that keys which cannot work together never match."""
    number = whole_number(insecure_seed)
    if number is None or np.asarray(insecure_seed).dtype == bool:
        raise ParameterError(
            f"insecure_seed must be an integer, not {reprlib.repr(insecure_seed)}. "
            "Leave it out for secure keys."
        )
    identity: tuple[object, ...] = (
        hex(number),
        params.scheme,
        params.t,
        params.n,
        params.q,
        params.p,
    )
    if params.m != 2 * params.n or params.field:
        identity += (params.m, params.field)
    if params.bootstrap:
        identity += (params.bootstrap,)
    return struct.unpack("<4Q", hashlib.sha256(repr(identity).encode()).digest())


def keygen(
    params: Params,
    rotations: Iterable[int] | None = None,
    automorphisms: Iterable[int] = (),
    insecure_seed: int | None = None,
) -> tuple[Context, SecretKey]:
    """Generate a key pair.

    Parameters
    ----------
    params : Params
    rotations : list of int, optional
        The steps along the last axis that get a key, and ``[]`` for none. The default is about
        ``2 * log2(n)`` keys, from which every rotation and automorphism is composed.
    automorphisms : list of int
        Exponents k that get a key for X -> X**k. A `MissingKeyError` names those that a rotation
        along another axis needs.
    insecure_seed : int, optional
        Makes the keys and the encryptions repeatable, and so worthless. For tests.

    Returns
    -------
    context : Context
        Public.
    secret_key : SecretKey

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1), rotations=[1])
    >>> sk.decrypt(ctx.encrypt_slots([5, 6, 7]).rotate(1))[:3]
    array([6, 7, 0])
    """
    if not isinstance(params, Params):
        name = type(params).__name__
        advice = f" Call {name.lower()}.keygen(), which makes the keys that it needs."
        raise TypeError(
            f"keygen takes a Params, but got {name}.{advice * hasattr(params, 'keygen')}"
        )
    keys = Automorphisms.asked_for(params, rotations, automorphisms)
    check_room_for_keys([params], len(keys.exponents) + 1)
    return make_keys(params, keys, insecure_seed)


def make_keys(
    params: Params, keys: Automorphisms, insecure_seed: int | None
) -> tuple[Context, SecretKey]:
    """Generate a key pair for one plaintext modulus."""
    from ._bootstrap.keys import RefreshKeys, key_sets  # which builds on this module

    def seed(params: Params) -> tuple[int, ...] | None:
        return None if insecure_seed is None else _derive_seed(params, insecure_seed)

    secret = _core.make_secret_key(params._engine, seed(params))
    sets = [(params, sorted(keys.exponents)), *key_sets(params)]
    count = sum((len(exponents) + 1) * each._engine.digit_count for each, exponents in sets)
    with Progress("Generating keys", count, unit="digit") as progress:
        engine = _core.make_context(secret, sets[0][1], progress)
        refresh = RefreshKeys.generate(params, secret, seed, progress) if params.bootstrap else None
    context = Context(params, engine, keys, insecure_seed is not None, refresh=refresh)
    return context, SecretKey(context, [secret])
