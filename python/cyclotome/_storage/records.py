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


def records_of(params: BaseParameters) -> Records:
    infix = "_ckks_" if params.scheme == "ckks" else "_"
    return Records(*(getattr(native, name.replace("_", infix, 1)) for name in Records._fields))
