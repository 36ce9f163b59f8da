"""Checks a result of BFV or BGV."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._api.array import EncryptedArray
from .._api.ciphertext import Ciphertext
from .._api.keys import SecretKey, encrypted_data
from .._base.facade import data_of
from .._engine.base_ciphertext import AnyCtxt
from .._engine.keys import Secret
from .._runtime.packed import PackedArray
from ..reference.polynomial import as_integers, centre
from ..reference.scheme import Scheme

_NOISE_TOLERANCE = 1e-6  # bits


def check_integers(
    sk: SecretKey, x: Ciphertext | EncryptedArray, expected: ArrayLike, engine_values: NDArray[Any]
) -> None:
    __tracebackhide__ = True
    data = encrypted_data(x)
    chunks, noises, components, secret = data.ciphertexts(), [], [], data_of(sk)
    assert isinstance(secret, Secret)
    for keys, key in zip(secret.public.components, secret.components, strict=True):
        params = keys.params
        scheme = Scheme(
            params.scheme, params.t, params.m, params.q, key.coefficients(), field=params.field
        )
        opened = [_open(scheme, chunk) for chunk in chunks if chunk.keys.params.t == params.t]
        noises += [noise for _, noise in opened]
        slots = [plaintext for plaintext, _ in opened]
        if opened:
            values = (
                data.packed.layout.collect(slots) if isinstance(data, PackedArray) else slots[0]
            )
            components.append((params.t, values))

    # Agreement modulo each plaintext modulus is agreement modulo their product.
    for t, values in components:
        _check_values(values, _shaped_like(data, expected), None if data.is_in_field else t)
        _check_engine_values(
            engine_values if len(components) == 1 else _reduce(engine_values, t), values
        )
    engine_noise = sk.noise(x)
    # Written so that a NaN fails.
    if not abs(engine_noise - max(noises)) <= _NOISE_TOLERANCE:
        raise AssertionError(
            f"sk.noise gives {engine_noise:.7f} bits, but the reference measures {max(noises):.7f}"
        )
    _check_bound("x", max(noises), x.noise_bound)
    # An array's largest bound could cover for a wrong one among the others.
    for index, (chunk, noise) in enumerate(zip(chunks, noises, strict=True)):
        _check_bound(f"ciphertext {index} of x", noise, chunk.native.bound)


def _open(scheme: Scheme, x: AnyCtxt) -> tuple[NDArray[np.int64], float]:
    """Return the slots or coefficients of x, and its noise."""
    try:
        adopted = scheme.adopt(Ciphertext(x))
    except ValueError as error:
        raise AssertionError(f"the reference rejects x: {error}") from error
    values = scheme.decrypt(adopted)
    return scheme.decode_slots(values) if x.holds == "slots" else values, scheme.noise(adopted)


def _shaped_like(x: AnyCtxt | PackedArray, expected: ArrayLike) -> NDArray[np.object_]:
    """Return the expected integers in the shape that x decrypts to."""
    try:
        wanted = as_integers(expected)
    except (TypeError, ValueError) as error:
        raise AssertionError(f"x holds integers, so it cannot match: {error}") from error
    if isinstance(x, PackedArray):
        if wanted.shape != x.shape:
            raise AssertionError(f"x has shape {x.shape}, but expected has shape {wanted.shape}")
        return wanted
    (n,) = x.shape
    in_rows = x.holds == "slots" and wanted.shape == x.keys.params.slot_shape
    if not in_rows and (wanted.ndim != 1 or wanted.size > n):
        raise AssertionError(f"x holds {n} {x.holds}, but expected has shape {wanted.shape}")
    return np.concatenate([wanted.ravel(), np.zeros(n - wanted.size, dtype=object)])


def _reduce(integers: NDArray[Any], t: int) -> NDArray[np.int64]:
    reduced = centre(integers.astype(object).ravel(), t)
    return np.array(reduced, dtype=np.int64).reshape(integers.shape)


def _check_values(values: NDArray[np.int64], wanted: NDArray[np.object_], t: int | None) -> None:
    """Compare modulo t or, with none, exactly."""
    reduced, how = (_reduce(wanted, t), f" modulo t={t}") if t else (wanted, "")
    wrong = np.argwhere(values != reduced)
    if len(wrong):
        first = tuple(wrong[0])
        residue = "" if wanted[first] == reduced[first] else f" (that is, {reduced[first]})"
        raise AssertionError(
            f"{len(wrong)} of {values.size} values differ{how}, first at "
            f"{wrong[0].tolist()}: decrypted {values[first]}, expected {wanted[first]}{residue}"
        )


def _check_engine_values(engine: NDArray[Any], values: NDArray[np.int64]) -> None:
    if engine.shape != values.shape:
        raise AssertionError(
            f"sk.decrypt gives shape {engine.shape}, but the reference gives {values.shape}"
        )
    wrong = np.argwhere(engine != values)
    if len(wrong):
        first = tuple(wrong[0])
        raise AssertionError(
            f"sk.decrypt gives {engine[first]} at {wrong[0].tolist()}, "
            f"but the reference gives {values[first]}"
        )


def _check_bound(name: str, noise: float, bound: float) -> None:
    if not noise <= bound:
        raise AssertionError(f"{name} has {noise:.7f} bits of noise, above its bound {bound:.7f}")
