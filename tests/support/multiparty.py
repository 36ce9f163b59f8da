"""Runs of key generation, and messages as docs/reference/format.md describes them."""

import functools
import itertools
import struct
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import cyclotome as cy
from cyclotome import multiparty

ALL_SCHEMES = ["bfv", "bgv", "ckks"]


class Run(NamedTuple):
    committee: multiparty.Committee
    parties: list
    messages: list
    ctx: cy.Context

    def shares(self, y, quorum=None, **options):
        members = range(len(self.parties)) if quorum is None else quorum
        return [self.parties[i].share(y, quorum, **options) for i in members]

    def decrypt(self, y, quorum=None, **options):
        return multiparty.combine(y, self.shares(y, quorum), **options)


def new_parties(committee):
    return [multiparty.Party(committee, i) for i in range(committee.parties)]


def exchange(parties, rounds):
    messages = []
    for _ in range(rounds):
        messages += [party.step(messages) for party in parties]
    return messages


def generate(committee):
    parties = new_parties(committee)
    messages = exchange(parties, committee.rounds)
    for party in parties:
        party.finish(messages)
    return Run(committee, parties, messages, committee.context(messages))


def toy_params(scheme, parties=3, threshold=2, depth=1, n=16, **options):
    options |= {"parties": parties, "threshold": threshold, "n": n, "security": None}
    if scheme == "ckks":
        return cy.Params.ckks(depth, tolerance=1e-3, **options)
    return getattr(cy.Params, scheme)(65537, depth, **options)


@functools.cache
def toy_run(scheme="bfv", parties=3, threshold=2, **options):
    """Insecure joint keys with every rotation, made once."""
    return generate(multiparty.Committee(toy_params(scheme, parties, threshold, **options)))


class Envelope(NamedTuple):
    version: int
    round: int
    sender: int
    scope: bytes
    records: list

    @classmethod
    def of(cls, data):
        version, round_, sender, count, scope = struct.unpack_from("<4H32s", data, 8)
        sizes = struct.unpack_from(f"<{count}Q", data, 48)
        ends = itertools.accumulate(sizes, initial=48 + 8 * count)
        envelope = cls(
            version, round_, sender, scope, [data[a:b] for a, b in itertools.pairwise(ends)]
        )
        assert bytes(envelope) == data
        return envelope

    def __bytes__(self):
        sizes = [len(record) for record in self.records]
        header = struct.pack(f"<4H32s{len(sizes)}Q", *self[:3], len(sizes), self.scope, *sizes)
        body = bytes.fromhex("8943595054590d0a") + header + b"".join(self.records)
        return body + AESGCM(bytes(16)).encrypt(bytes(12), b"", body)


def forged(data, record=None, contents=None, **fields):
    """The same message or share with a right checksum, and another record or other fields."""
    envelope = Envelope.of(data)._replace(**fields)
    if record is not None:
        envelope.records[record] = contents(envelope.records[record])
    return bytes(envelope)


def flipped(data, position):
    damaged = bytearray(data)
    damaged[position] ^= 1 << position % 8
    return damaged


def only(party):
    """A pattern for an error that names this party, and no other."""
    return rf"^(?!.*party (?!{party}\b)\d).*party {party}\b"
