"""Each party's parts of the joint keys, their sums, and the Shamir shares of the secrets."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

from ..._base.progress import Progress
from ..._engine.automorphisms import Automorphisms
from ..._engine.keys import BaseKeys, fingerprint_text, under_plan
from ..._engine.parameters import BaseParameters
from ..._engine.plan import PlanData
from ..families import family_of
from .messages import Data, Messages, join, split
from .shares import KeyHolder


class JointSetup:
    """What all parties know before any message: the parameters, the rotations and a common seed."""

    def __init__(
        self,
        components: Sequence[BaseParameters],
        automorphisms: Automorphisms,
        plan: PlanData | None,
        seed: bytes,
    ) -> None:
        self._components, self._automorphisms, self._plan = components, automorphisms, plan
        self._family, exponents = family_of(components[0]), set(automorphisms.exponents)
        # Each plaintext modulus has a seed, and so secrets, of its own.
        seeds = (hashlib.sha256(b"%d:" % i + seed).digest() for i in range(len(components)))
        self._natives = [
            self._family.make_joint_setup(params.native, exponents, own)
            for params, own in zip(components, seeds, strict=True)
        ]

    @property
    def fingerprint(self) -> str:
        """That of the joint keys, which follows from the seed."""
        return fingerprint_text(self._natives[0].fingerprint)

    def public_part(self, secret: bytes) -> bytes:
        """Return a party's part of the public key. `secret` is its seed, which gives its key."""
        return join([x.public_part(secret) for x in self._natives])

    def evaluation_part(self, secret: bytes, public_parts: Sequence[Data]) -> bytes:
        """Return a party's part of the evaluation keys, given every party's `public_part`."""
        count = len(self._automorphisms.exponents) + 1
        digits = count * sum(x.native.digit_count for x in self._components)
        pairs = zip(self._natives, self._split(public_parts), strict=True)
        with Progress("Generating keys", digits, unit="digit") as progress:
            return join([x.evaluation_part(secret, parts, progress) for x, parts in pairs])

    def keys(
        self, public_parts: Sequence[Data], evaluation_parts: Sequence[Data] | None
    ) -> BaseKeys:
        """Add up every party's parts. Without evaluation parts, the keys only encrypt."""
        automorphisms = self._automorphisms if evaluation_parts else None
        parts = zip(self._split(public_parts), self._split(evaluation_parts or ()), strict=True)
        components = [
            self._family.keys(params, x.context(*own), automorphisms)
            for params, x, own in zip(self._components, self._natives, parts, strict=True)
        ]
        return under_plan(self._plan, components) if self._plan else components[0]

    def deal(self, party: int, secret: bytes, pair_keys: Sequence[bytes]) -> dict[int, bytes]:
        """Return the Shamir shares that a party must send in secret, by their receivers.

        `pair_keys[j]` is what it has in common with party j alone; its own entry is ignored. The
        shares of threshold - 1 receivers follow from those, so parties - threshold are sent.
        """
        dealt = [x.deal(party, secret, _with_blank(pair_keys, party)) for x in self._natives]
        return {receiver: join([x[receiver] for x in dealt]) for receiver in dealt[0]}

    def dealers(self, party: int) -> list[int]:
        """Return those whose `deal` has an entry for this party."""
        return self._natives[0].dealers(party)

    def key_share(
        self, party: int, secret: bytes, pair_keys: Sequence[bytes], dealt: Mapping[int, Data]
    ) -> bytes:
        """Return a party's secret share of the joint key, from what its `dealers` sent."""
        pieces = split(((i, dealt[i]) for i in self.dealers(party)), len(self._natives))
        pairs, keys = zip(self._natives, pieces, strict=True), _with_blank(pair_keys, party)
        return join([x.key_share(party, secret, keys, own) for x, own in pairs])

    def holder(
        self, party: int, secret: bytes, pair_keys: Sequence[bytes], key_share: Data
    ) -> KeyHolder:
        pairs = zip(self._natives, split([(party, key_share)], len(self._natives)), strict=True)
        keys = _with_blank(pair_keys, party)
        natives = [x.holder(party, secret, keys, piece) for x, [(_, piece)] in pairs]
        return KeyHolder(self._components, natives)

    def _split(self, messages: Sequence[Data]) -> list[Messages]:
        return split(enumerate(messages), len(self._natives))


def _with_blank(pair_keys: Sequence[bytes], party: int) -> list[bytes]:
    return [bytes(32) if i == party else key for i, key in enumerate(pair_keys)]
