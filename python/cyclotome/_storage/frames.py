"""The frame of every stored object: a preamble, a header, and records with checksums.

The caller prefixes a `FormatError` from here with "Cannot load ...: ".
"""

from __future__ import annotations

import json
import os
import struct
import weakref
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .._base.errors import FormatError

MAGIC = b"\x89CYCLO\r\n"  # its first byte and its line end do not survive handling as text
ENVELOPE_MAGIC = b"\x89CYPTY\r\n"  # of what parties send, which has a frame of its own
VERSION = 1
MAX_HEADER_BYTES = 2**25

_PREAMBLE = struct.Struct("<8sHH")
_WORD = struct.Struct("<I")


def kind_of(file: BinaryIO) -> int | None:
    """Read the kind from the preamble of any version. None for a file of something else."""
    preamble = file.read(_PREAMBLE.size)
    is_ours = len(preamble) == _PREAMBLE.size and preamble.startswith(MAGIC)
    return _PREAMBLE.unpack(preamble)[2] if is_ours else None


class Writer:
    """Writes the frame, piece by piece."""

    def __init__(self, write: Callable[[bytes], object], kind: int, header: object) -> None:
        self._write = write
        self._checksum = 0
        self._put(_PREAMBLE.pack(MAGIC, VERSION, kind))
        self.json(header)

    def json(self, value: object) -> None:
        text = json.dumps(value, separators=(",", ":"), default=np.generic.item).encode()
        if len(text) > MAX_HEADER_BYTES:
            raise ValueError(
                f"This object's description takes {len(text)} bytes, and at most "
                f"{MAX_HEADER_BYTES} can be stored."
            )
        self.record(text)

    def record(self, contents: bytes) -> None:
        self.start(len(contents))
        self.append(contents)

    def start(self, size: int) -> None:
        """Begin a record of this many bytes."""
        self._left = size
        self._put(_WORD.pack(size))

    def append(self, piece: bytes) -> None:
        """Add to the record. Its last piece closes it."""
        self._put(piece)
        self._left -= len(piece)
        if not self._left:
            self._write(_WORD.pack(self._checksum))

    def _put(self, data: bytes) -> None:
        self._checksum = zlib.crc32(data, self._checksum)
        self._write(data)


class _Place(NamedTuple):
    """Where a record's contents are in a file, and the running checksum on either side of them."""

    offset: int
    size: int
    before: int
    after: int


class LaterRecords:
    """Records that are read, and checked, when they are first needed. It keeps their file open."""

    def __init__(self, file: BinaryIO, pass_over: Callable[[int], _Place]) -> None:
        self._pass_over, self._name = pass_over, os.fsdecode(file.name)
        self._places: list[_Place] = []
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def skip(self, size: int) -> int:
        """Pass over the next record, and return a number for `fetch`."""
        self._places.append(self._pass_over(size))
        return len(self._places) - 1

    def fetch(self, number: int) -> bytes:
        offset, size, before, after = self._places[number]
        contents = os.pread(self._descriptor, size, offset)
        if len(contents) != size or zlib.crc32(contents, before) != after:
            raise FormatError(
                f"Cannot load a rotation key from {self._name!r}: the file is damaged, or has "
                "changed since it was opened."
            )
        return contents


class Reader:
    """Reads the frame, and hands out nothing that has not passed its checksum."""

    def __init__(self, file: BinaryIO, tick: Callable[[int], None], lazy: bool = False) -> None:
        self._file = file
        self._tick = tick
        preamble = file.read(_PREAMBLE.size)
        if preamble.startswith(ENVELOPE_MAGIC):
            raise FormatError(
                "it is a party's message or share. Give those bytes as they are to party.step, "
                "party.finish, committee.context or multiparty.combine"
            )
        if not preamble.startswith(MAGIC):
            raise FormatError(
                "it does not begin as the output of cy.dumps and cy.save does. Move it as bytes, "
                "never as text"
                if preamble
                else "it is empty"
            )
        preamble += self._take(_PREAMBLE.size - len(preamble))
        _, version, self.kind = _PREAMBLE.unpack(preamble)
        if version != VERSION:
            raise FormatError(
                f"it has format version {version}, and this release reads {VERSION}. Upgrade "
                "Cyclotome, unless the data is damaged"
            )
        self._checksum = zlib.crc32(preamble)
        self.header: Any = self.json()
        self.later = LaterRecords(file, self._pass_over) if lazy and file.seekable() else None

    def json(self) -> Any:
        text = self.record(MAX_HEADER_BYTES)
        try:
            return json.loads(text.decode())
        except (ValueError, RecursionError):
            raise FormatError("its header is not JSON") from None

    def record(self, most: int) -> bytes:
        """Return the next record, which may have up to `most` bytes."""
        prefix = self._take(_WORD.size)
        (size,) = _WORD.unpack(prefix)
        if size > most:
            raise FormatError(f"a record claims {size} bytes, where at most {most} are possible")
        contents = self._take(size)
        self._checksum = zlib.crc32(contents, zlib.crc32(prefix, self._checksum))
        if self._take(_WORD.size) != _WORD.pack(self._checksum):
            raise FormatError("it is damaged, as its checksum does not match")
        self._tick(size)
        return contents

    def finish(self) -> None:
        """Check that nothing follows."""
        self.later = None  # which refers to this reader, and would keep its file open
        if self._file.read(1):
            raise FormatError("other bytes follow its end. Store each object on its own")

    def _pass_over(self, size: int) -> _Place:
        """Skip the contents of the next record. The checksum that follows it starts the next."""
        prefix = self._take(_WORD.size)
        if prefix != _WORD.pack(size):
            raise FormatError(f"a record does not have the {size} bytes that it must")
        offset, before = self._file.tell(), zlib.crc32(prefix, self._checksum)
        self._file.seek(size, os.SEEK_CUR)
        (self._checksum,) = _WORD.unpack(self._take(_WORD.size))
        return _Place(offset, size, before, self._checksum)

    def _take(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise FormatError("it is cut short")
        return data
