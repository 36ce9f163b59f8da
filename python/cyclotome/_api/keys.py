"""`keygen`, `Context` and `SecretKey`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn, SupportsIndex, TypeVar

import numpy as np

from .._base.containers import map_values
from .._base.facade import Facade, data_of, wrap_shared
from .._base.trace import traced
from .._base.values import Exact, Integers
from .._compiler.tracing import TracedArray
from .._engine.automorphisms import Automorphisms
from .._engine.ciphertext import Ctxt
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.keys import BaseSecret, Keys, Secret
from .._engine.plaintext import Contents, Ptxt, read_vector
from .._engine.value import unwrap
from .._runtime.encryption import decrypt_array, encrypt_array, encryptors
from .._runtime.keygen import generate_keys
from .._runtime.packed import PackedArray
from .array import EncryptedArray
from .ciphertext import Ciphertext, Plaintext
from .overwrites import Overwrites
from .params import Params

Key = TypeVar("Key", bound=Keys | Secret, covariant=True)


class Encryptor(Facade[Key]):
    """The three ways to encrypt, under the public key or under the secret key."""

    __slots__ = ()

    @property
    def params(self) -> Params:
        """The parameters."""
        params: Params = wrap_shared(encryptors(self._data)[0].params)
        return params

    @traced("encrypt")
    def encrypt(
        self,
        values: object,
        *,
        range: tuple[int, int] | None = None,
        input: SupportsIndex | str | None = None,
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
        input : int or str, optional
            Under a plan with several inputs, the number or the name of this one. It sets the shape
            and range.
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
        data = encrypt_array(self._data, values, range, input, modular)
        is_in_c_order = isinstance(values, list | tuple) or (
            isinstance(values, np.ndarray) and values.flags.c_contiguous
        )
        return EncryptedArray(data, Overwrites(is_in_c_order))

    @traced("encrypt")
    def encrypt_slots(self, values: object) -> Ciphertext:
        """Encrypt values as the slots of one ciphertext, padded with zeros."""
        return self._encrypt_vector(values, "slots")

    @traced("encrypt")
    def encrypt_coefficients(self, values: object) -> Ciphertext:
        """Encrypt a polynomial of up to n coefficients, lowest first. It works for any ``t``."""
        return self._encrypt_vector(values, "coefficients")

    def _encrypt_vector(self, values: object, holds: Contents) -> Ciphertext:
        keys, (engine, *_) = encryptors(self._data)
        message = Ptxt(keys.params, read_vector(values, keys.params, holds, message=True), holds)
        return Ciphertext(Ctxt(keys, engine.encrypt(message.native), holds))


class Context(Encryptor[Keys], of=(Keys, RealKeys), made_by="cy.keygen"):
    """The public half of a key pair: the parameters, the public key and the evaluation keys.

    Make one with `keygen`. It never holds the secret, and any number of threads may share it.
    """

    __slots__ = ()

    @property
    def fingerprint(self) -> str:
        """A name for the key pair, in hexadecimal."""
        return self._data.fingerprint

    @property
    def plan(self) -> Any:
        """The `Plan` that the keys were made for, or ``None``."""
        return self._data.plan and wrap_shared(self._data.plan)

    def for_encryption(self) -> Context:
        """Return a small context with the public key alone, for those who only encrypt.

        Its values can be added, and multiplied by plain ones. To multiply or rotate them, load them
        with the whole context.
        """
        small: Context = wrap_shared(self._data.for_encryption())
        return small

    def encode_slots(self, values: object) -> Plaintext:
        """Encode an operand for ciphertexts of slots. Values of any size are reduced modulo t."""
        return self._encode(values, "slots")

    def encode_coefficients(self, values: object) -> Plaintext:
        """Encode a polynomial operand, lowest coefficient first, reduced modulo t."""
        return self._encode(values, "coefficients")

    def __repr__(self) -> str:
        keys, rotations = self._data, self._data.automorphisms
        kind = f"rotation_keys={len(rotations.exponents)}" if rotations else "for_encryption"
        planned = "planned " if keys.plan else ""
        return f"<Context {planned}depth={self.params.depth} {kind} {keys.summary}>"

    def _encode(self, values: object, holds: Contents) -> Plaintext:
        params = self._data.params
        return Plaintext(Ptxt(params, read_vector(values, params, holds, message=False), holds))


class SecretKey(Encryptor[Secret], of=(Secret, RealSecret), made_by="cy.keygen"):
    """The secret half of a key pair. Make one with `keygen`.

    It encrypts as a `Context` does, with less noise, and it alone decrypts.
    """

    __slots__ = ()

    def decrypt(self, x: object, signed: bool = True) -> Any:
        """Decrypt into a new int64 array, or one of Python integers if int64 cannot hold them.

        Parameters
        ----------
        x : Ciphertext or EncryptedArray
            An array gives its own shape. A ciphertext gives all its slots or coefficients, flat.
            Tuples, lists and dicts of them give the same containers.
        signed : bool, default True
            Whether the values lie in (-t/2, t/2], or else in [0, t). Under a plan, which chose t,
            a negative value is then a `RangeError`. A field's elements are never negative.
        """
        return map_values(lambda each: self._decrypt(encrypted_data(each), bool(signed)), x)

    def _decrypt(self, data: Ctxt | PackedArray, signed: bool) -> Exact:
        key = self._data.components[0]
        if isinstance(data, PackedArray):
            return decrypt_array(self._data, data, signed)
        if data.holds == "slots":
            return data.keys.encoder.decrypt_slots(key, data.native, signed)
        return key.decrypt(data.native, False, signed)

    def noise(self, x: Ciphertext | EncryptedArray) -> float:
        """Measure log2 of the noise's largest coefficient. Never share it: it leaks the key."""
        return max(y.measure_noise(self._data) for y in encrypted_data(x).ciphertexts())

    def noise_budget(self, x: Ciphertext | EncryptedArray) -> float:
        """Measure the bits by which the noise may still grow."""
        return min(y.limit - y.measure_noise(self._data) for y in encrypted_data(x).ciphertexts())

    def coefficients(self) -> Integers:
        """Copy out the secret's n coefficients. They are in {-1, 0, 1} if m is a prime power."""
        return self._data.components[0].coefficients()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A SecretKey is never pickled, so that it cannot leave by accident. Send the context, "
            "or store the key on purpose with cy.save."
        )

    def __repr__(self) -> str:
        return f"<SecretKey {self._data.public.summary}>"


def encrypted_data(x: object) -> Ctxt | PackedArray:
    if isinstance(data := unwrap(x), TracedArray):
        data.ciphertexts()  # which says why it has none
    if not isinstance(data, Ctxt | PackedArray):
        raise TypeError(f"Expected a Ciphertext or an EncryptedArray, but got {type(x).__name__}.")
    return data


def key_data(key: Encryptor[Keys | Secret]) -> Keys | Secret:
    """Return the data of a `Context` or a `SecretKey`."""
    return data_of(key)


def key_pair(secret: BaseSecret) -> tuple[Context, SecretKey]:
    return wrap_shared(secret.public), SecretKey(secret)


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
        owner = "program.plan" if name == "Program" else hasattr(params, "keygen") and name.lower()
        advice = f" Call {owner}.keygen(), which makes the keys that it needs." if owner else ""
        raise TypeError(f"keygen takes a Params, but got {name}.{advice}")
    keys = Automorphisms.asked_for(data_of(params).cube, rotations, automorphisms)
    return key_pair(generate_keys(data_of(params), keys, insecure_seed))
