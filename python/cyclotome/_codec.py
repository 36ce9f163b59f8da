"""Each kind of object as a header and records."""

from __future__ import annotations

import enum
import math
import reprlib
import struct
from collections.abc import Callable
from typing import Any

from . import _core, _headers
from ._array import EncryptedArray, chunk_count
from ._ciphertext import Ciphertext
from ._errors import FormatError, KeyMismatchError, ParameterError
from ._frames import Reader, Writer
from ._headers import conform
from ._keys import Context, SecretKey
from ._memory import check_room_for_keys, ciphertext_bytes, usable_bytes
from ._params import Params

Storable = Params | Context | SecretKey | Ciphertext | EncryptedArray


class Kind(enum.IntEnum):
    """The number of each kind in the preamble."""

    PARAMS = 1
    CONTEXT = 2
    SECRET_KEY = 3
    CIPHERTEXT = 4
    ARRAY = 5


def encode(obj: Storable, write: Callable[[bytes], object]) -> None:
    """Write an object, a piece at a time."""
    if isinstance(obj, Params):
        Writer(write, Kind.PARAMS, _headers.describe_params(obj))
    elif isinstance(obj, Context):
        keys = obj._keys
        header = _describe_key_pair(obj) | {
            "automorphisms": keys and sorted(keys.exponents),
            "composes": keys is not None and keys.composes,
        }
        _core.write_context(obj._engine, Writer(write, Kind.CONTEXT, header))
    elif isinstance(obj, SecretKey):
        writer = Writer(write, Kind.SECRET_KEY, _describe_key_pair(obj._context))
        _core.write_context(obj._context._engine.for_encryption(), writer)
        _core.write_secret_key(obj._engine, writer)
    elif isinstance(obj, Ciphertext):
        _write_ciphertext(obj, Writer(write, Kind.CIPHERTEXT, {"layout": obj._layout}))
    else:
        held = obj._held()
        header = {"shape": obj.shape, "padded": len(held) > len(obj._chunks)}
        writer = Writer(write, Kind.ARRAY, header)
        for x in held:
            _write_ciphertext(x, writer)


def decode(reader: Reader, context: Context | None) -> Storable:
    """Read an object. A `FormatError` holds a clause, which the caller completes."""
    if reader.kind == Kind.PARAMS:
        return _headers.read_params(conform(reader.header, _headers.PARAMS))
    if reader.kind == Kind.CONTEXT:
        return _read_context(reader, conform(reader.header, _headers.CONTEXT))
    if reader.kind == Kind.SECRET_KEY:
        return _read_secret_key(reader, context)
    if reader.kind not in (Kind.CIPHERTEXT, Kind.ARRAY):
        raise FormatError(f"its kind, {reader.kind}, is unknown. It may be from a newer release")
    if context is None:
        raise TypeError("An encrypted value is stored without its keys. Give its context as ctx.")
    if reader.kind == Kind.ARRAY:
        return _read_array(reader, context)
    layout = conform(reader.header, _headers.CIPHERTEXT)["layout"]
    return _read_ciphertext(reader, context, layout)


def _describe_key_pair(context: Context) -> dict[str, Any]:
    return {
        "params": _headers.describe_params(context.params),
        "fingerprint": context.fingerprint,
        "insecure": context._seeded,
    }


def _write_ciphertext(x: Ciphertext, writer: Writer) -> None:
    _core.write_ciphertext(x._context._engine, x._engine, writer)


def _read_context(reader: Reader, header: dict[str, Any]) -> Context:
    params = _headers.read_params(header["params"])
    fingerprint = struct.unpack("<4Q", _headers.read_fingerprint(header))
    keys = _headers.read_automorphisms(header, params)
    exponents = None if keys is None else sorted(keys.exponents)
    try:
        if exponents is not None:
            check_room_for_keys(params, len(exponents) + 1)
        engine = _core.read_context(params._engine, fingerprint, exponents, reader.record)
    except ParameterError as error:
        raise FormatError(str(error).rstrip(".")) from None
    return Context(params, engine, keys, seeded=header["insecure"])


def _read_secret_key(reader: Reader, context: Context | None) -> SecretKey:
    own = _read_context(reader, conform(reader.header, _headers.KEY_PAIR))
    if context is None:
        context = own
    elif (context.fingerprint, context.params.q) != (own.fingerprint, own.params.q):
        raise KeyMismatchError("This secret key belongs to another context. Leave ctx out.")
    return SecretKey(context, _core.read_secret_key(context._engine, reader.record))


def _read_ciphertext(reader: Reader, context: Context, layout: Any) -> Ciphertext:
    # The key pair is checked first, since another one may well have other slots.
    engine = _core.read_ciphertext(context._engine, reader.record)
    if layout != "coefficients" and not (layout == "slots" and context.params.slots):
        raise FormatError(f"its layout cannot be {reprlib.repr(layout)}")
    return Ciphertext(context, engine, layout)


def _read_array(reader: Reader, context: Context) -> EncryptedArray:
    header, params = conform(reader.header, _headers.ARRAY), context.params
    shape = _headers.read_shape(header)
    chunks = [_read_ciphertext(reader, context, "slots")]
    count = chunk_count(math.prod(shape), params.slots)
    if count * ciphertext_bytes(params, chunks[0]._engine) > usable_bytes():
        raise FormatError(f"its {count} ciphertexts do not fit this machine's memory")
    chunks += [_read_ciphertext(reader, context, "slots") for _ in range(count - 1)]

    def left_over() -> Ciphertext | int:
        return _read_ciphertext(reader, context, "slots") if header["padded"] else 0

    return EncryptedArray(chunks, shape, left_over)
