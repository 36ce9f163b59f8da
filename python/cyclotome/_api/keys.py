"""`keygen`, `Context` and `SecretKey`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.containers import map_values
from .._base.facade import Facade, data_of, wrap_shared
from .._base.trace import traced
from .._base.values import Integers
from .._compiler.tracing import TracedArray
from .._engine.automorphisms import Automorphisms
from .._engine.base_ciphertext import AnyCtxt, BaseCtxt
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.keys import BaseKeys, BaseSecret, Keys, Secret, encryptors, public_keys
from .._engine.plaintext import Contents
from .._engine.value import unwrap
from .._runtime.encryption.arrays import decrypt_array, encrypt_array
from .._runtime.families import family_of
from .._runtime.keygen import generate_keys
from .._runtime.packed import PackedArray
from .array import EncryptedArray
from .ciphertext import Ciphertext, Plaintext
from .memory.overwrites import Overwrites
from .noise import measure
from .params import Params

Key = TypeVar("Key", bound=BaseKeys | BaseSecret, covariant=True)


class Encryptor(Facade[Key]):
    """The three ways to encrypt, under the public key or under the secret key."""

    __slots__ = ()

    @property
    def params(self) -> Params:
        """The parameters."""
        params: Params = wrap_shared(public_keys(self._data).params)
        return params

    @traced("encrypt")
    def encrypt(
        self,
        values: object,
        range: tuple[float, float] | None = None,
        *,
        input: SupportsIndex | str | None = None,
        modular: bool = False,
    ) -> EncryptedArray:
        """Encrypt an array of any shape and size: of integers or, under CKKS, of reals.

        Parameters
        ----------
        values : array_like
            Integers: of any integer dtype, bool, or floats with integer values, as an array, a
            number, nested lists, a range, or a pandas column or frame. With a ``field`` they are
            its elements. CKKS takes any finite reals.
        range : (low, high), optional
            Public bounds on the values, both included. Comparisons need them, and so does whoever
            computes on a stored array. Without them, the array keeps private bounds from its
            values, which never leave the process. Under CKKS the error bound depends on the range,
            so it is always public, and (-1, 1) by default.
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
    def encrypt_slots(self, values: object, range: tuple[float, float] | None = None) -> Ciphertext:
        """Encrypt values as the slots of one ciphertext, padded with zeros.

        Under CKKS they are real or, if their type is, complex. ``range`` is then a public bound on
        both their parts, and (-1, 1) by default.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.ckks(depth=1), rotations=[])
        >>> x = ctx.encrypt_slots([1.5, -2.5], range=(-4, 4))
        >>> sk.decrypt(x * x)[:2].round(4)
        array([2.25, 6.25])
        """
        return self._encrypt_vector(values, "slots", range)

    @traced("encrypt")
    def encrypt_coefficients(self, values: object) -> Ciphertext:
        """Encrypt a polynomial of up to n coefficients, lowest first. It works for any ``t``."""
        return self._encrypt_vector(values, "coefficients")

    def _encrypt_vector(self, values: object, holds: Contents, ends: object = None) -> Ciphertext:
        keys, engine = public_keys(self._data), encryptors(self._data)[0]
        family = family_of(keys.params)
        message = family.plaintext.message(keys.params, values, holds, ends)
        return Ciphertext(family.ciphertext(keys, engine.encrypt(message.native), holds))


class Context(Encryptor[BaseKeys], of=(Keys, RealKeys), made_by="cy.keygen"):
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
        """Encode an operand for ciphertexts of slots. BFV and BGV reduce its values modulo t."""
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
        return Plaintext(family_of(params).plaintext.operand(params, values, holds))


class SecretKey(Encryptor[BaseSecret], of=(Secret, RealSecret), made_by="cy.keygen"):
    """The secret half of a key pair. Make one with `keygen`.

    It encrypts as a `Context` does, with less noise, and it alone decrypts.
    """

    __slots__ = ()

    def decrypt(self, x: object, signed: bool = True) -> Any:
        """Decrypt into a new int64 array, or one of Python integers if int64 cannot hold them.

        CKKS gives float64 or complex128, within ``x.error_bound`` of the exact values. That counts
        the noise which decryption adds, so that a result does not give the key away.

        Parameters
        ----------
        x : Ciphertext or EncryptedArray
            An array gives its own shape. A ciphertext gives all its slots or coefficients, flat.
            Tuples, lists and dicts of them give the same containers.
        signed : bool, default True
            Whether the values lie in (-t/2, t/2], or else in [0, t). Under a plan, which chose t,
            a negative value is then a `RangeError`. A field's elements are never negative. Reals
            ignore it.
        """
        return map_values(lambda each: self._decrypt(encrypted_data(each), bool(signed)), x)

    def _decrypt(self, data: AnyCtxt | PackedArray, signed: bool) -> NDArray[Any]:
        if isinstance(data, PackedArray):
            return decrypt_array(self._data, data, signed)
        return data.decrypt(self._data, signed)

    def noise(self, x: Ciphertext | EncryptedArray, expected: object = None) -> float:
        """Measure log2 of the noise's largest coefficient. Never share it: it leaks the key.

        Under CKKS it is log2 of the largest error, before decryption adds its own noise.

        Parameters
        ----------
        x : Ciphertext or EncryptedArray
        expected : array_like, optional
            CKKS only: the exact values of an array, or of a ciphertext's first slots. Complex slots
            need them. Without them, real slots are measured on their imaginary parts, which hold
            noise of the same law but not the rounding of plain values.
        """
        return max(each.noise for each in measure(self._data, encrypted_data(x), expected))

    def noise_budget(self, x: Ciphertext | EncryptedArray, expected: object = None) -> float:
        """Measure the bits by which the noise may still grow. See `noise`."""
        return min(each.budget for each in measure(self._data, encrypted_data(x), expected))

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


def encrypted_data(x: object) -> AnyCtxt | PackedArray:
    if isinstance(data := unwrap(x), TracedArray):
        data.ciphertexts()  # which says why it has none
    if not isinstance(data, BaseCtxt | PackedArray):
        raise TypeError(f"Expected a Ciphertext or an EncryptedArray, but got {type(x).__name__}.")
    return data


def key_data(key: Encryptor[BaseKeys | BaseSecret]) -> BaseKeys | BaseSecret:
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
        ``2 * log2(n)`` keys, from which every rotation and automorphism is composed. Under
        CKKS that includes conjugation.
    automorphisms : list of int
        Exponents k that get a key for X -> X**k. A `MissingKeyError` names those that a rotation
        along another axis needs, and -1 is CKKS's conjugation.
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
