"""What a party sends has a piece for each plaintext modulus, and all but the last have a length."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

from ..._base.errors import FormatError

Data = bytes | memoryview
Messages = list[tuple[int, Data]]  # each with its party

_LENGTH = struct.Struct("<Q")


def join(pieces: Sequence[bytes]) -> bytes:
    *first, last = pieces
    return b"".join([*(x for piece in first for x in (_LENGTH.pack(len(piece)), piece)), last])


def split(messages: Iterable[tuple[int, Data]], count: int) -> list[Messages]:
    """Undo `join` for each party's message, and return the pieces by their plaintext modulus."""
    pieces: list[Messages] = [[] for _ in range(count)]
    for party, message in messages:
        rest = memoryview(message)
        for each in pieces[:-1]:
            if len(rest) < _LENGTH.size:
                raise FormatError(f"party {party}'s message is cut short")
            end = _LENGTH.size + _LENGTH.unpack_from(rest)[0]
            each.append((party, rest[_LENGTH.size : end]))
            rest = rest[end:]
        pieces[-1].append((party, rest))
    return pieces
