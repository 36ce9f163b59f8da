"""Each kind of object as a header and records."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from .._base.containers import is_container, put_together, take_apart
from .._base.errors import FormatError
from .._compiler.cost import Compiled
from .._engine.ciphertext import Ctxt
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.ckks.parameters import RealParameters
from .._engine.keys import BaseKeys, Keys, Secret
from .._engine.parameters import Parameters
from .._engine.plan import PlanData
from .._runtime.joint.members import CommitteeData, PartyData
from .._runtime.packed import PackedArray
from . import headers, keys, members, plans, programs, values
from .frames import Reader, Writer
from .parameters import describe_params, read_params
from .structures import describe_structure, read_structure


class Kind(enum.IntEnum):
    """The number of each kind in the preamble."""

    PARAMS = 1
    CONTEXT = 2
    SECRET_KEY = 3
    CIPHERTEXT = 4
    ARRAY = 5
    PLAN = 6
    PROGRAM = 7
    CONTAINER = 8
    COMMITTEE = 9
    PARTY = 10


_VALUES = (Kind.CIPHERTEXT, Kind.ARRAY)
ENCRYPTED_KINDS = (*_VALUES, Kind.CONTAINER)


class _Codec(NamedTuple):
    of: tuple[type, ...]
    write: Callable[[Any, Callable[[object], Writer]], object]  # given a Writer factory
    read: Callable[[Reader, Any], object]  # with the keys that the caller gave, or None


_CODECS = {
    Kind.PARAMS: _Codec(
        (Parameters, RealParameters),
        lambda params, start: start(describe_params(params)),
        lambda reader, _: read_params(headers.conform(reader.header, headers.PARAMS)),
    ),
    Kind.PLAN: _Codec(
        (PlanData,),
        lambda plan, start: start(plans.describe_plan(plan)),
        lambda reader, _: plans.read_plan(headers.conform(reader.header, plans.PLAN)),
    ),
    Kind.CONTEXT: _Codec(
        (Keys, RealKeys), keys.write_context, lambda reader, _: keys.read_context(reader)
    ),
    Kind.SECRET_KEY: _Codec((Secret, RealSecret), keys.write_secret_key, keys.read_secret_key),
    Kind.CIPHERTEXT: _Codec((Ctxt, RealCtxt), values.write_ciphertext, values.read_ciphertext),
    Kind.ARRAY: _Codec((PackedArray,), values.write_array, values.read_array),
    Kind.PROGRAM: _Codec(
        (Compiled,), programs.write_program, lambda reader, _: programs.read_program(reader)
    ),
    Kind.COMMITTEE: _Codec(
        (CommitteeData,),
        lambda committee, start: start(members.describe_committee(committee)),
        lambda reader, _: members.read_committee(headers.conform(reader.header, members.COMMITTEE)),
    ),
    Kind.PARTY: _Codec(
        (PartyData,), members.write_party, lambda reader, _: members.read_party(reader)
    ),
}
KINDS = {of: kind for kind, codec in _CODECS.items() for of in codec.of}


def encode(data: object, write: Callable[[bytes], object]) -> None:
    """Write the data of a public object, a piece at a time."""
    if is_container(data):
        _write_container(data, write)
    else:
        kind = KINDS[type(data)]
        _CODECS[kind].write(data, lambda header: Writer(write, kind, header))


def decode(reader: Reader, context: BaseKeys | None) -> object:
    """Undo `encode`. The caller prefixes a `FormatError` with "Cannot load ...: "."""
    if reader.kind not in list(Kind):
        raise FormatError(f"its kind, {reader.kind}, is unknown. It may be from a newer release")
    if reader.kind in ENCRYPTED_KINDS and context is None:
        raise TypeError("An encrypted value is stored without its keys. Give its context as ctx.")
    read = _read_container if reader.kind == Kind.CONTAINER else _CODECS[reader.kind].read
    return read(reader, context)


def _write_container(container: object, write: Callable[[bytes], object]) -> None:
    """Each encrypted value follows with its own header, as a record."""
    items, structure = take_apart(container)
    kinds = [KINDS[type(x)] for x in items]
    writer = Writer(
        write, Kind.CONTAINER, {"structure": describe_structure(structure), "kinds": kinds}
    )

    def start(header: object) -> Writer:
        writer.json(header)
        return writer

    for x, kind in zip(items, kinds, strict=True):
        _CODECS[kind].write(x, start)


def _read_container(reader: Reader, context: BaseKeys | None) -> object:
    header = headers.conform(reader.header, {"structure": dict, "kinds": [int]})
    structure, kinds = read_structure(header["structure"]), header["kinds"]
    if len(take_apart(structure)[0]) != len(kinds) or not set(kinds).issubset(_VALUES):
        raise FormatError("its containers do not hold encrypted values")

    def read(kind: Kind) -> object:
        reader.header = reader.json()
        return _CODECS[kind].read(reader, context)

    return put_together(map(read, kinds), structure)
