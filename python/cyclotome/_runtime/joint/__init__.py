"""The arithmetic of keys that several parties share. docs/internals/multiparty.md derives it.

Every seed, pair key and request is 32 bytes. Parties are numbered from 0. Each call is a function
of its arguments alone, so it gives the same bytes when it is repeated, and changes no object.
Bytes of the wrong size, or with a residue out of range, are a `FormatError` that names their party.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..._engine.automorphisms import Automorphisms
from ..._engine.keys import BaseKeys, BaseSecret
from ..._engine.parameters import BaseParameters
from ..._engine.plan import PlanData

if TYPE_CHECKING:
    from ..._engine.native import Ciphertext, CkksCiphertext

Data = bytes | memoryview


class Target(NamedTuple):
    """One ciphertext to decrypt jointly, in its outgoing form."""

    component: int  # the position of its plaintext modulus among the keys' components
    native: Ciphertext | CkksCiphertext
    is_witness: bool = False


class JointSetup:
    """What all parties know before any message: the parameters, the rotations and a common seed."""

    def __init__(
        self,
        components: Sequence[BaseParameters],
        automorphisms: Automorphisms,
        plan: PlanData | None,
        seed: bytes,
    ) -> None:
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        """That of the joint keys, which follows from the seed."""
        raise NotImplementedError

    def public_part(self, secret: bytes) -> bytes:
        """Return a party's part of the public key. `secret` is its seed, which gives its key."""
        raise NotImplementedError

    def evaluation_part(self, secret: bytes, public_parts: Sequence[Data]) -> bytes:
        """Return a party's part of the evaluation keys, given every party's `public_part`."""
        raise NotImplementedError

    def keys(
        self, public_parts: Sequence[Data], evaluation_parts: Sequence[Data] | None
    ) -> BaseKeys:
        """Add up every party's parts. Without evaluation parts, the keys only encrypt."""
        raise NotImplementedError

    def deal(self, party: int, secret: bytes, pair_keys: Sequence[bytes]) -> dict[int, bytes]:
        """Return the Shamir shares that a party must send in secret, by their receivers.

        `pair_keys[j]` is what it has in common with party j alone; its own entry is ignored. The
        shares of threshold - 1 receivers follow from those, so parties - threshold are sent.
        """
        raise NotImplementedError

    def dealers(self, party: int) -> list[int]:
        """Return those whose `deal` has an entry for this party."""
        raise NotImplementedError

    def key_share(
        self, party: int, secret: bytes, pair_keys: Sequence[bytes], dealt: Mapping[int, Data]
    ) -> bytes:
        """Return a party's secret share of the joint key, from what its `dealers` sent."""
        raise NotImplementedError

    def holder(
        self, party: int, secret: bytes, pair_keys: Sequence[bytes], key_share: Data
    ) -> KeyHolder:
        raise NotImplementedError


class KeyHolder:
    """A party's share of the joint secret, ready to give decryption shares."""

    def share(
        self,
        targets: Sequence[Target],
        request: bytes,
        quorum: Sequence[int],
        reader: BaseKeys | None,
    ) -> bytes:
        """Return its flooded and masked share of each target, towards a reader's key if given.

        `request` must be a hash of the committee, all targets, the quorum and the reader's public
        key. The quorum has the party itself, and `threshold` members or more. It raises
        `KeyMismatchError` for a target of other keys or a reader with other parameters, and
        `NoiseBudgetError` for a target whose noise bound is above the cap.
        """
        raise NotImplementedError


def combine(
    keys: BaseKeys, targets: Sequence[Target], shares: Mapping[int, Data], reader: BaseKeys | None
) -> list[Ciphertext | CkksCiphertext]:
    """Return each target under the reader's keys or, with no reader, under `open_secret(keys)`."""
    raise NotImplementedError


def open_secret(keys: BaseKeys) -> BaseSecret:
    """Return the secret key 0, which decrypts what `combine` gives without a reader."""
    raise NotImplementedError
