"""Each kind of object as a header and records."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from .._base.errors import FormatError
from .._engine.ciphertext import Ctxt
from .._engine.keys import Keys, Secret
from .._engine.parameters import Parameters
from .._engine.plan import PlanData
from .._runtime.array import Array
from . import headers, keys, values
from .frames import Reader, Writer


class Kind(enum.IntEnum):
    """The number of each kind in the preamble."""

    PARAMS = 1
    CONTEXT = 2
    SECRET_KEY = 3
    CIPHERTEXT = 4
    ARRAY = 5
    PLAN = 6


ENCRYPTED_KINDS = (Kind.CIPHERTEXT, Kind.ARRAY)


class _Codec(NamedTuple):
    of: type
    write: Callable[[Any, Callable[[object], Writer]], object]  # given a Writer factory
    read: Callable[[Reader, Any], object]  # with the keys that the caller gave, or None


_CODECS = {
    Kind.PARAMS: _Codec(
        Parameters,
        lambda params, start: start(headers.describe_params(params)),
        lambda reader, _: headers.read_params(headers.conform(reader.header, headers.PARAMS)),
    ),
    Kind.PLAN: _Codec(
        PlanData,
        lambda plan, start: start(headers.describe_plan(plan)),
        lambda reader, _: headers.read_plan(headers.conform(reader.header, headers.PLAN)),
    ),
    Kind.CONTEXT: _Codec(Keys, keys.write_context, lambda reader, _: keys.read_context(reader)),
    Kind.SECRET_KEY: _Codec(Secret, keys.write_secret_key, keys.read_secret_key),
    Kind.CIPHERTEXT: _Codec(Ctxt, values.write_ciphertext, values.read_ciphertext),
    Kind.ARRAY: _Codec(Array, values.write_array, values.read_array),
}
KINDS = {codec.of: kind for kind, codec in _CODECS.items()}


def encode(data: object, write: Callable[[bytes], object]) -> None:
    """Write the data of a public object, a piece at a time."""
    kind = KINDS[type(data)]
    _CODECS[kind].write(data, lambda header: Writer(write, kind, header))


def decode(reader: Reader, context: Keys | None) -> object:
    """Undo `encode`. The caller prefixes a `FormatError` with "Cannot load ...: "."""
    if reader.kind not in _CODECS:
        raise FormatError(f"its kind, {reader.kind}, is unknown. It may be from a newer release")
    if reader.kind in ENCRYPTED_KINDS and context is None:
        raise TypeError("An encrypted value is stored without its keys. Give its context as ctx.")
    return _CODECS[reader.kind].read(reader, context)
