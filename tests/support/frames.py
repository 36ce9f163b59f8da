"""Stored data, parsed and written as docs/reference/format.md says, without the package."""

import contextlib
import functools
import json
import struct
import zlib
from pathlib import Path

import cyclotome as cy
from cyclotome import multiparty
from cyclotome._base.facade import data_of

STORED = Path(__file__).parents[1] / "released"
MAGIC = bytes.fromhex("894359434c4f0d0a")

# Only toy parameters give files that are small enough to keep.
load = functools.partial(cy.load, allow_insecure=True)


def split(data):
    """The kind, and the records, of which the first is the header."""
    assert data[:10] == MAGIC + b"\1\0"
    records, at, checksum = [], 12, zlib.crc32(data[:12])
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        checksum = zlib.crc32(data[at:end], checksum)
        assert data[end : end + 4] == struct.pack("<I", checksum)
        records.append(data[at + 4 : end])
        at = end + 4
    return int.from_bytes(data[10:12], "little"), records


def frame(kind, records, version=1):
    data = MAGIC + struct.pack("<HH", version, kind)
    checksum = zlib.crc32(data)
    for record in records:
        framed = struct.pack("<I", len(record)) + record
        checksum = zlib.crc32(framed, checksum)
        data += framed + struct.pack("<I", checksum)
    return data


def with_header(data, change):
    """The same data with a right checksum, after change(header)."""
    kind, (text, *records) = split(data)
    header = json.loads(text)
    change(header)
    return frame(kind, [json.dumps(header).encode(), *records])


def with_bytes(data, index, offset, patch):
    """The same data with a right checksum, and some bytes of one record replaced."""
    kind, records = split(data)
    record = bytearray(records[index])
    record[offset : offset + len(patch)] = patch
    records[index] = bytes(record)
    return frame(kind, records)


def take_part(obj):
    """Generate keys with a small committee, or with a party's and that party, and give a share."""
    committee = getattr(obj, "committee", obj)
    data = data_of(committee)
    if data.components[0].n > 64 or committee.parties > 8:
        return
    parties, messages = [multiparty.Party(committee, i) for i in range(committee.parties)], []
    if obj is not committee:
        parties[obj.index] = obj
    for _ in range(committee.rounds):
        messages += [party.step(messages) for party in parties]
    for party in parties:
        party.finish(messages)
    ctx = committee.context(messages)
    y = (ctx.encrypt_coefficients if ctx.params.t else ctx.encrypt_slots)([1])
    multiparty.combine(y, [party.share(y) for party in parties])


def load_and_use(data, sk):
    """Load anything, and work with it. Only the library's own errors may come of that."""

    def attempt(work):
        with contextlib.suppress(cy.Error):
            return work()

    is_secret_key = split(data)[0] == 3
    obj = attempt(lambda: cy.loads(data, None if is_secret_key else sk, allow_insecure=True))
    if obj is None:
        return
    repr(obj)
    attempt(lambda: cy.loads(cy.dumps(obj), sk, allow_insecure=True))
    if isinstance(obj, cy.Params) and obj.n <= 64:
        obj, sk = attempt(lambda: cy.keygen(obj, rotations=[1])) or (None, sk)
    if isinstance(obj, multiparty.Committee | multiparty.Party):
        attempt(lambda: take_part(obj))
    if isinstance(obj, cy.Context | cy.SecretKey):
        sk = obj if is_secret_key else sk
        encrypt = obj.encrypt_coefficients if obj.params.t else obj.encrypt_slots
        obj = attempt(lambda: encrypt([1, 1]))
    if isinstance(obj, cy.Ciphertext):
        x = obj
        encrypt = sk.encrypt_slots if data_of(x).holds == "slots" else sk.encrypt_coefficients
        fresh = encrypt([1])
        for work in (
            lambda: (x * x + x) * x,
            lambda: (x + fresh) * fresh + x * [1, 1],
            lambda: x.automorphism(5).mod_switch() + x,
            lambda: x.linear_map({5: 1, 1: 1}).rerandomize(1).compact(),
        ):
            attempt(lambda work=work: sk.decrypt(work()))
    if isinstance(obj, cy.EncryptedArray):
        attempt(lambda: sk.decrypt((obj * obj + 1).sum().compact()))
        attempt(lambda: sk.decrypt(obj.reshape(-1)[::-1] + obj.reshape(-1)))
