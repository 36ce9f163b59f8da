"""Checks of encrypted results against the multiprecision reference."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._api.array import EncryptedArray
from .._api.ciphertext import Ciphertext
from .._api.keys import SecretKey
from .._base.errors import Error
from .._base.facade import data_of
from .._runtime.forms.parts import argument_of, split_into_parts
from .._runtime.packed import PackedArray
from ._integers import check_integers
from ._reals import check_reals

__all__ = ["assert_matches"]


def assert_matches(sk: SecretKey, x: Ciphertext | EncryptedArray, expected: ArrayLike) -> None:
    """Decrypt with the reference, and check the value, the measured noise and the noise bound.

    Parameters
    ----------
    sk : SecretKey
        The key that `x` is encrypted under.
    x : Ciphertext or EncryptedArray
        The result to check.
    expected : array_like
        Integers of any size, compared modulo t, or a field's elements. Under CKKS, real or complex
        numbers, or fractions. For an `EncryptedArray` they have its shape. For a `Ciphertext` they
        are flat and padded with zeros, or in `slot_shape`.

    Raises
    ------
    AssertionError
        Unless the reference decrypts `x` to `expected`, ``sk.decrypt(x)`` and ``sk.noise(x)`` agree
        with the reference, and that noise is at most ``x.noise_bound``. Under CKKS, both
        decryptions must lie within ``x.error_bound`` of `expected`.
    ImportError
        If the package was built without NTL.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=1), rotations=[])
    >>> x = ctx.encrypt([1, 2, 3])
    >>> assert_matches(sk, x * x, [1, 4, 9])
    >>> assert_matches(sk, x * x, [1, 4, 8])
    Traceback (most recent call last):
        ...
    AssertionError: 1 of 3 values differ modulo t=65537, first at [2]: decrypted 9, expected 8
    >>> ctx, sk = cy.keygen(cy.Params.ckks(depth=1), rotations=[])
    >>> assert_matches(sk, ctx.encrypt([0.5, -0.25]) ** 2, [0.25, 0.0625])
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if not isinstance(sk, SecretKey):
        raise TypeError(f"sk must be a SecretKey, not {type(sk).__name__}")
    if not isinstance(x, (Ciphertext, EncryptedArray)):
        raise TypeError(f"x must be a Ciphertext or an EncryptedArray, not {type(x).__name__}")
    try:
        decrypted = np.asarray(sk.decrypt(x))
    except Error as error:
        raise AssertionError(f"the engine does not decrypt x with this key: {error}") from error
    if isinstance(data := data_of(x), PackedArray) and data.encoded_as is not None:
        _check_parts(sk, data, expected, decrypted)
        return
    check = check_reals if x.params.scheme == "ckks" else check_integers
    check(sk, x, expected, decrypted)


def _check_parts(
    sk: SecretKey, x: PackedArray, expected: ArrayLike, decrypted: NDArray[Any]
) -> None:
    """Check an input that its program takes in other forms."""
    __tracebackhide__ = True
    np.testing.assert_array_equal(decrypted, expected)
    for part, values in zip(split_into_parts(x), argument_of(x).encode(decrypted), strict=True):
        assert_matches(sk, EncryptedArray(part), values)
