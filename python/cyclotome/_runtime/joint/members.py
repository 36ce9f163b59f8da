"""The data behind `Committee` and `Party`, and the secrets that follow from it.

A party draws one seed. Its X25519 key follows from that alone, and all its other secrets from the
seed and the roster, which is everyone's X25519 key. So whatever it sends is the same whenever it is
asked again, even by a copy from an old file. If any party was replaced meanwhile, the roster
differs, and the copy answers with unrelated secrets.
"""

from __future__ import annotations

import hmac
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ..._base.errors import FormatError, ParameterError
from ..._base.lazy import Once, cached_property
from ..._engine.automorphisms import Automorphisms
from ..._engine.parameters import BaseParameters
from ..._engine.plan import PlanData
from . import Data, JointSetup, KeyHolder

SEED_BYTES = 32  # also those of an identity, an X25519 key and a digest


def derive(key: bytes, purpose: str, context: bytes = b"") -> bytes:
    """Return a key for one purpose, by HMAC-SHA-256."""
    return hmac.digest(key, f"cyclotome {purpose}\0".encode() + context, "sha256")


@dataclass(frozen=True, repr=False)
class CommitteeData:
    """The data behind `Committee`."""

    identity: bytes
    components: tuple[BaseParameters, ...]
    automorphisms: Automorphisms
    plan: PlanData | None

    def __post_init__(self) -> None:
        if self.parties == 1:
            raise ParameterError(
                "A committee needs parameters for 2 or more parties, and these have parties=1. "
                "Give parties= to cy.compile or to Params."
            )

    @cached_property
    def parties(self) -> int:
        return self.components[0].parties

    @property
    def threshold(self) -> int:
        return self.components[0].threshold


@dataclass(frozen=True, eq=False, repr=False)
class Roster:
    """The parties of one run of key generation, by their X25519 public keys."""

    committee: CommitteeData
    keys: tuple[bytes, ...]

    @cached_property
    def seed(self) -> bytes:
        """The common seed, which gives the keys' uniform halves and their fingerprint."""
        return derive(self.committee.identity, "roster", b"".join(self.keys))

    @cached_property
    def setup(self) -> JointSetup:
        committee = self.committee
        return JointSetup(committee.components, committee.automorphisms, committee.plan, self.seed)


@dataclass(frozen=True, eq=False, repr=False)
class PartyData:
    """The data behind `Party`."""

    committee: CommitteeData
    index: int
    seed: bytes
    member: Once[Member] = field(default_factory=Once)  # once it has answered a roster

    @cached_property
    def private_key(self) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(derive(self.seed, "identity"))

    @cached_property
    def public_key(self) -> bytes:
        return self.private_key.public_key().public_bytes_raw()

    @property
    def finished(self) -> Finished | None:
        member = self.member.value
        return member.finished.value if member else None


@dataclass(frozen=True, eq=False, repr=False)
class Finished:
    """A party's share of the joint secret: as it is stored, and ready for use."""

    key_share: bytes
    holder: KeyHolder


class Member:
    """A party's secrets under one roster."""

    def __init__(self, party: PartyData, roster: Roster) -> None:
        self.index, self.roster = party.index, roster
        self.secret = derive(party.seed, "secret", roster.seed)
        self._agreed = [_agree(party, other, key) for other, key in enumerate(roster.keys)]
        self.pair_keys = [derive(x, "pair", roster.seed) for x in self._agreed]
        self.finished: Once[Finished] = Once()

    def encrypt_for(self, receiver: int, data: bytes) -> bytes:
        return self._cipher(receiver).encrypt(_nonce(self.index), data, None)

    def decrypt_from(self, dealer: int, data: Data) -> bytes:
        try:
            return self._cipher(dealer).decrypt(_nonce(dealer), data, None)
        except InvalidTag:
            raise FormatError(f"what party {dealer} dealt to this one does not decrypt") from None

    def holding(self, key_share: bytes) -> Finished:
        holder = self.roster.setup.holder(self.index, self.secret, self.pair_keys, key_share)
        return Finished(key_share, holder)

    def _cipher(self, other: int) -> AESGCM:
        return AESGCM(derive(self._agreed[other], "channel", self.roster.seed))


def _agree(party: PartyData, other: int, key: bytes) -> bytes:
    try:
        return party.private_key.exchange(X25519PublicKey.from_public_bytes(key))
    except ValueError:  # a point of low order, with which everyone would know the result
        raise FormatError(f"party {other} has an impossible X25519 key") from None


def _nonce(dealer: int) -> bytes:
    """Under one roster, a dealer only ever sends one plaintext to each receiver."""
    return dealer.to_bytes(12, "little")
