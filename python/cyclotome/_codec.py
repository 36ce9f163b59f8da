"""Each kind of object as a header and records."""

from __future__ import annotations

import enum
import math
import reprlib
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _headers
from ._array import EncryptedArray, Facts
from ._bootstrap.keys import RefreshKeys, key_sets
from ._bounds import Bounds
from ._ciphertext import Ciphertext
from ._errors import FormatError, KeyMismatchError, ParameterError
from ._evaluator import Block, Encrypting
from ._frames import Reader, Writer
from ._headers import conform
from ._keys import Context, SecretKey
from ._memory import check_room_for_keys, ciphertext_bytes, usable_bytes
from ._packing.layout import Layout, Packed, Shape, dense_count, shortest_period
from ._params import Params
from ._planning.plan import Plan

Storable = Params | Plan | Context | SecretKey | Ciphertext | EncryptedArray


class Kind(enum.IntEnum):
    """The number of each kind in the preamble."""

    PARAMS = 1
    CONTEXT = 2
    SECRET_KEY = 3
    CIPHERTEXT = 4
    ARRAY = 5
    PLAN = 6


ENCRYPTED_KINDS = (Kind.CIPHERTEXT, Kind.ARRAY)


def encode(obj: Storable, write: Callable[[bytes], object]) -> None:
    """Write an object, a piece at a time."""
    if isinstance(obj, Params):
        Writer(write, Kind.PARAMS, _headers.describe_params(obj))
    elif isinstance(obj, Plan):
        Writer(write, Kind.PLAN, _headers.describe_plan(obj))
    elif isinstance(obj, Context):
        keys = obj._keys
        header = _describe_key_pair(obj) | {
            "automorphisms": keys and sorted(keys.exponents),
            "composes": keys is not None and keys.composes,
        }
        if obj._refresh:
            header["refresh_automorphisms"] = _refresh_exponents(obj.params)
        writer = Writer(write, Kind.CONTEXT, header)
        for lane in obj._lanes:
            _core.write_context(lane._engine, writer)
        if obj._refresh:
            for further in obj._refresh.engines:
                _core.write_context(further, writer)
            _core.write_sparse_keys(obj._refresh.sparse, writer)
    elif isinstance(obj, SecretKey):
        writer = Writer(write, Kind.SECRET_KEY, _describe_key_pair(obj._context))
        for lane in obj._context._lanes:
            _core.write_context(lane._engine.for_encryption(), writer)
        for engine in obj._engines:
            _core.write_secret_key(engine, writer)
    elif isinstance(obj, Ciphertext):
        writer = Writer(write, Kind.CIPHERTEXT, {"layout": obj._layout})
        _core.write_ciphertext(obj._context._engine, obj._outgoing()._engine, writer)
    else:
        _write_array(obj._outgoing(), write)


def decode(reader: Reader, context: Context | None) -> Storable:
    """Read an object. A `FormatError` holds a clause, which the caller completes."""
    if reader.kind == Kind.PARAMS:
        return _headers.read_params(conform(reader.header, _headers.PARAMS))
    if reader.kind == Kind.PLAN:
        return _headers.read_plan(conform(reader.header, _headers.PLAN))
    if reader.kind == Kind.CONTEXT:
        return _read_context(reader, _headers.CONTEXT)
    if reader.kind == Kind.SECRET_KEY:
        return _read_secret_key(reader, context)
    if reader.kind not in ENCRYPTED_KINDS:
        raise FormatError(f"its kind, {reader.kind}, is unknown. It may be from a newer release")
    if context is None:
        raise TypeError("An encrypted value is stored without its keys. Give its context as ctx.")
    if reader.kind == Kind.ARRAY:
        return _read_array(reader, context)
    layout = conform(reader.header, _headers.CIPHERTEXT)["layout"]
    return _read_ciphertext(reader, context, layout)


def _describe_key_pair(context: Context) -> dict[str, Any]:
    header = {
        "params": _headers.describe_params(context.params),
        "fingerprint": context.fingerprint,
        "insecure": context._seeded,
    }
    if context._plan:
        header["plan"] = _headers.describe_plan(context._plan)
        header["further_fingerprints"] = [lane.fingerprint for lane in context._others]
    return header


def _read_context(reader: Reader, schema: dict[str, Any]) -> Context:
    planned = isinstance(reader.header, dict) and "plan" in reader.header
    if isinstance(reader.header, dict) and "refresh_automorphisms" in reader.header:
        schema = schema | _headers.REFRESHING
    header = conform(reader.header, schema | _headers.PLANNED if planned else schema)
    plan = _headers.read_plan(header["plan"]) if planned else None
    lanes = plan._lanes if plan else (_headers.read_params(header["params"]),)
    names = [header["fingerprint"], *header.get("further_fingerprints", ())]
    if plan and (header["params"], len(names)) != (header["plan"]["lanes"][0], len(lanes)):
        raise FormatError("its keys are not those of its plan")
    keys = _headers.read_automorphisms(header, lanes[0])
    exponents = None if keys is None else sorted(keys.exponents)
    if header.get("refresh_automorphisms", []) != (_refresh_exponents(lanes[0]) if keys else []):
        raise FormatError("its keys are not those of its bootstrap")
    contexts = []
    try:
        if exponents is not None:
            check_room_for_keys(lanes, len(exponents) + 1)
        for params, name in zip(lanes, names, strict=True):
            fingerprint = _headers.read_fingerprint(name)
            engine = _core.read_context(params._engine, fingerprint, exponents, reader.record)
            refresh = _read_refresh_keys(reader, params, fingerprint) if keys else None
            contexts.append(Context(params, engine, keys, header["insecure"], refresh=refresh))
    except ParameterError as error:
        raise FormatError(str(error).rstrip(".")) from None
    return contexts[0]._under_plan(plan, contexts[1:]) if plan else contexts[0]


def _refresh_exponents(params: Params) -> list[list[int]]:
    return [exponents for _, exponents in key_sets(params)]


def _read_refresh_keys(
    reader: Reader, params: Params, fingerprint: tuple[int, ...]
) -> RefreshKeys | None:
    engines = [
        _core.read_context(each._engine, fingerprint, exponents, reader.record)
        for each, exponents in key_sets(params)
    ]
    if not engines:
        return None
    return RefreshKeys(params, engines, _core.read_sparse_keys(engines[0], reader.record))


def _read_secret_key(reader: Reader, context: Context | None) -> SecretKey:
    own = _read_context(reader, _headers.KEY_PAIR)

    def identity(context: Context) -> list[object]:
        return [(lane.fingerprint, lane.params.q) for lane in context._lanes]

    if context is None:
        context = own
    elif identity(context) != identity(own):
        raise KeyMismatchError("This secret key belongs to another context. Leave ctx out.")
    engines = [_core.read_secret_key(lane._engine, reader.record) for lane in context._lanes]
    return SecretKey(context, engines)


def _read_ciphertext(reader: Reader, context: Context, layout: Any) -> Ciphertext:
    # The key pair is checked first, since another one may well have other slots.
    engine = _core.read_ciphertext(context._engine, reader.record)
    if layout != "coefficients" and not (layout == "slots" and context.params.slots):
        raise FormatError(f"its layout cannot be {reprlib.repr(layout)}")
    return Ciphertext(context, engine, layout)


def _write_array(x: EncryptedArray, write: Callable[[bytes], object]) -> None:
    layout = x._packed.layout
    dense = np.array_equal(layout.places.ravel(), np.arange(layout.size))
    ends = x._bounds and (x.range or x._evaluator.widest)
    header = {
        "shape": x.shape,
        "range": ends and _headers.describe_range(ends),
        "blocks": layout.count,
        "period": layout.period,
        "dense": dense,
        "padded": x._packed.padding != 0,
    }
    writer = Writer(write, Kind.ARRAY, header | ({"bytes": True} if x._facts.of_bytes else {}))
    for block in x._packed.blocks:
        for lane, part in zip(x._context._lanes, block, strict=True):
            _core.write_ciphertext(lane._engine, part, writer)
    if not dense:
        gaps = zlib.compress(np.diff(layout.places.ravel(), prepend=0).astype("<i8").tobytes(), 1)
        writer.start(len(gaps))
        writer.append(gaps)


def _read_array(reader: Reader, context: Context) -> EncryptedArray:
    flag = reader.header.pop("bytes", False) if isinstance(reader.header, dict) else False
    of_bytes = conform(flag, bool, "bytes")
    header = conform(reader.header, _headers.ARRAY)
    shape, count, period = _headers.read_shape(header), header["blocks"], header["period"]

    def read_block() -> Block:
        return tuple(_read_ciphertext(reader, lane, "slots")._engine for lane in context._lanes)

    blocks, evaluator = [read_block()], Encrypting(context)
    if count * sum(ciphertext_bytes(context.params, x) for x in blocks[0]) > usable_bytes():
        raise FormatError(f"its {count} ciphertexts do not fit this machine's memory")
    fits = period == shortest_period(period, evaluator.n)
    if not fits or count < dense_count(math.prod(shape), period):
        raise FormatError(f"{count} ciphertexts with the period {period} cannot hold its shape")
    bounds = None
    if header["range"] is not None:
        if evaluator.has_field:
            raise FormatError("a field's elements have no range")
        ends = _headers.read_range(header["range"], math.prod(evaluator.moduli))
        bounds = Bounds(ends, undeclared=ends == evaluator.widest)
    blocks += [read_block() for _ in range(count - 1)]

    if header["dense"]:
        layout = Layout.dense(shape, evaluator.n).with_period(period)
    else:
        layout = Layout(_read_places(reader, shape), evaluator.n, period)
    if not _is_possible(layout, count):
        raise FormatError("its layout is impossible")
    packed = Packed(tuple(blocks), layout, None if header["padded"] else 0)
    if of_bytes and (context._encoder.order != 256 or not evaluator.has_field):
        raise FormatError("its elements are not bytes")
    return EncryptedArray(evaluator, packed, Facts(bounds, of_bytes=of_bytes, is_outgoing=True))


def _read_places(reader: Reader, shape: Shape) -> Any:
    size = 8 * math.prod(shape)
    record = reader.record(2 * size + 64)
    try:
        gaps = zlib.decompressobj().decompress(record, size + 1)
        return np.frombuffer(gaps, dtype="<i8").cumsum().reshape(shape)
    except (zlib.error, ValueError):
        raise FormatError("its layout does not match its shape") from None


def _is_possible(layout: Layout, count: int) -> bool:
    """Tell whether each element has its own slot within a period, and each block an element."""
    if layout.places.min(initial=0) < 0 or layout.count != count:
        return False
    if np.max(layout.slots, initial=0) >= layout.period:
        return False
    used = layout.scatter(np.ones((), dtype=bool))
    return bool(np.count_nonzero(used) == layout.size and (not layout.size or layout.loads.all()))
