"""The engine's writers and readers of records, for each family of schemes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._engine import native
from .._engine.parameters import BaseParameters


class Records(NamedTuple):
    write_ciphertext: Callable[..., None]
    write_context: Callable[..., None]
    write_secret_key: Callable[..., None]
    write_sparse_keys: Callable[..., None]
    read_ciphertext: Callable[..., Any]
    read_context: Callable[..., Any]
    read_secret_key: Callable[..., Any]
    read_sparse_keys: Callable[..., Any]


_EXACT = Records(
    native.write_ciphertext,
    native.write_context,
    native.write_secret_key,
    native.write_sparse_keys,
    native.read_ciphertext,
    native.read_context,
    native.read_secret_key,
    native.read_sparse_keys,
)
_REAL = Records(
    native.write_ckks_ciphertext,
    native.write_ckks_context,
    native.write_ckks_secret_key,
    native.write_ckks_sparse_keys,
    native.read_ckks_ciphertext,
    native.read_ckks_context,
    native.read_ckks_secret_key,
    native.read_ckks_sparse_keys,
)
_RECORDS = {"bfv": _EXACT, "bgv": _EXACT, "ckks": _REAL}


def records_of(params: BaseParameters) -> Records:
    return _RECORDS[params.scheme]
