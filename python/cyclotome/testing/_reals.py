"""Checks a result of CKKS."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._api.array import EncryptedArray
from .._api.ciphertext import Ciphertext
from .._api.keys import SecretKey, encrypted_data
from .._base.facade import data_of
from .._runtime.packed import PackedArray
from ..reference.ckks.embedding import Fixed
from ..reference.ckks.scheme import RealScheme


def check_reals(
    sk: SecretKey, x: Ciphertext | EncryptedArray, expected: ArrayLike, decrypted: NDArray[Any]
) -> None:
    """The engine's decryption has noise of its own, so each is compared with the expected."""
    __tracebackhide__ = True
    wanted, bound = _shaped_like(x, expected), data_of(x).error_bound
    if decrypted.shape != wanted.shape:
        raise AssertionError(f"sk.decrypt gives shape {decrypted.shape}, not {wanted.shape}")
    if decrypted.dtype.kind == "i":  # rounded, and so exact
        _check_within("the reference", _decrypt(sk, x), wanted, 0.5)
        _check_within("sk.decrypt", decrypted, wanted, 0)
        return
    _check_within("the reference", _decrypt(sk, x), wanted, bound)
    _check_within("sk.decrypt", decrypted, wanted, bound)
    if x.params.guard and not x.noise_budget >= 0:
        raise AssertionError(f"x has the bound {bound:.3g}, above the tolerance")


def _decrypt(sk: SecretKey, x: Ciphertext | EncryptedArray) -> NDArray[Any]:
    data = encrypted_data(x)
    scheme = RealScheme(x.params.n, x.params.q, sk.coefficients())
    try:
        rows = [scheme.decrypt(scheme.adopt(Ciphertext(y))) for y in data.ciphertexts()]
    except ValueError as error:
        raise AssertionError(f"the reference rejects x: {error}") from error
    if not isinstance(data, PackedArray):
        return rows[0]
    slots, plan = data.packed.layout.collect(rows), data.keys.plan
    if plan and (position := data.normalized_as) is not None:
        return plan.normalization(position).undo(plan.inputs[position], slots.real)
    return slots


def _shaped_like(x: Ciphertext | EncryptedArray, expected: ArrayLike) -> NDArray[np.object_]:
    wanted = np.asarray(expected, dtype=object)
    try:
        Fixed.of(wanted)
    except (TypeError, ValueError) as error:
        raise AssertionError(f"x holds numbers, so it cannot match: {error}") from error
    if isinstance(x, EncryptedArray):
        if wanted.shape != x.shape:
            raise AssertionError(f"x has shape {x.shape}, but expected has shape {wanted.shape}")
        return wanted
    if wanted.ndim != 1 or wanted.size > x.params.slots:
        raise AssertionError(
            f"x holds {x.params.slots} slots, but expected has shape {wanted.shape}"
        )
    return np.concatenate([wanted, np.zeros(x.params.slots - wanted.size, dtype=object)])


def _check_within(who: str, values: NDArray[Any], wanted: NDArray[Any], bound: float) -> None:
    differences = Fixed.of(np.nan_to_num(values)).plus(Fixed.of(wanted), -1).rounded()
    is_close = np.abs(differences).reshape(wanted.shape) <= bound
    if len(wrong := np.argwhere(~(is_close & np.isfinite(values)))):
        first = tuple(wrong[0])
        raise AssertionError(
            f"{len(wrong)} of {wanted.size} values are off by more than {bound:.3g}, first at "
            f"{wrong[0].tolist()}: {who} gives {values[first]}, expected {wanted[first]}"
        )
