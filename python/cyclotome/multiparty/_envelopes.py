"""The bytes of a message or a share. docs/reference/format.md describes them.

Every party checks every byte that all others broadcast, which can be most of its work. So, unlike a
stored object's frame, an envelope is read without a copy, and its checksum is GMAC under a key of
zeros, which is faster than CRC-32. Like that, it catches accidents, and is no signature.
"""

from __future__ import annotations

import contextlib
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .._base.errors import FormatError, ProtocolError
from .._runtime.joint import Data
from .._storage.frames import ENVELOPE_MAGIC

Buffer = bytes | bytearray | memoryview
SHARE = 0  # in the place of a message's round

_VERSION = 1
_HEADER = struct.Struct("<8sHHHH32s")  # magic, version, round, sender, records, scope
_GMAC = Cipher(algorithms.AES(bytes(16)), modes.GCM(bytes(12)))
_CHECKSUM_BYTES = 16
_MAX_PIECE = 2**30  # OpenSSL counts bytes in an int
_MAX_NAMED = 8


class Envelope(NamedTuple):
    round: int  # from 1, or else SHARE
    sender: int
    scope: bytes  # a message's committee, or a share's key pair
    records: Sequence[Data]

    def to_bytes(self) -> bytes:
        count = len(self.records)
        header = _HEADER.pack(ENVELOPE_MAGIC, _VERSION, self.round, self.sender, count, self.scope)
        pieces = [header, struct.pack(f"<{count}Q", *map(len, self.records)), *self.records]
        return b"".join([*pieces, _checksum(pieces)])


class Damaged(NamedTuple):
    """An item of a list that is no intact envelope."""

    position: int
    claimed_sender: int | None

    def error(self, noun: str, missing: Sequence[int], parties: int) -> ProtocolError:
        """Name whoever is missing, since the damage may be in the sender's own number."""
        claimed = [x for x in range(parties) if x == self.claimed_sender]
        senders = claimed if not missing or self.claimed_sender in missing else missing
        whose = f" It should come from {named(senders, 'or')}." if senders else ""
        return ProtocolError(
            f"The {noun} at position {self.position} of the list is damaged, or is no {noun}."
            f"{whose} Have it sent again, as bytes."
        )


def open_all(items: Iterable[Buffer], noun: str) -> tuple[list[Envelope], list[Damaged]]:
    """Read a list of messages or shares. The records are views of the items."""
    if isinstance(items, Buffer | str | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"Expected a list of {noun}s, but got {type(items).__name__}.")
    opened = [_open(_view(item, noun), position) for position, item in enumerate(items)]
    damaged = [x for x in opened if isinstance(x, Damaged)]
    return [x for x in opened if isinstance(x, Envelope)], damaged


def named(parties: Sequence[int], conjunction: str = "and") -> str:
    """List parties in a message, as in "party 1 and party 4"."""
    names = [f"party {index}" for index in parties[:_MAX_NAMED]]
    if len(parties) > _MAX_NAMED:
        names.append(f"{len(parties) - _MAX_NAMED} more")
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@contextlib.contextmanager
def reading(noun: str) -> Iterator[None]:
    """Report impossible contents of an intact envelope, whose error names the party."""
    try:
        yield
    except FormatError as error:
        raise ProtocolError(f"A {noun} is impossible: {str(error).rstrip('.')}.") from None


def _view(item: Buffer, noun: str) -> memoryview:
    try:
        view = memoryview(item)
    except TypeError:
        raise TypeError(f"A {noun} is bytes, not {type(item).__name__}.") from None
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def _open(data: memoryview, position: int) -> Envelope | Damaged:
    if len(data) < _HEADER.size or data[: len(ENVELOPE_MAGIC)] != ENVELOPE_MAGIC:
        return Damaged(position, None)
    _, version, round_, sender, count, scope = _HEADER.unpack_from(data)
    body, start = data[:-_CHECKSUM_BYTES], _HEADER.size + 8 * count
    if len(body) < start or _checksum([body]) != data[-_CHECKSUM_BYTES:]:
        return Damaged(position, sender)
    if version != _VERSION:
        raise ProtocolError(
            f"What party {sender} sent has format version {version}, and this release reads "
            f"{_VERSION}. Upgrade Cyclotome."
        )
    sizes = struct.unpack_from(f"<{count}Q", body, _HEADER.size)
    ends = list(itertools.accumulate(sizes, initial=start))
    if ends[-1] != len(body):
        return Damaged(position, sender)
    return Envelope(round_, sender, scope, [body[a:b] for a, b in itertools.pairwise(ends)])


def _checksum(pieces: Iterable[Data]) -> bytes:
    gmac = _GMAC.encryptor()
    for piece in pieces:
        for start in range(0, len(piece), _MAX_PIECE):
            gmac.authenticate_additional_data(memoryview(piece)[start : start + _MAX_PIECE])
    gmac.finalize()
    return gmac.tag
