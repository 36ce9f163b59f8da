"""Decryption shares, and what they add up to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._base.errors import KeyMismatchError
from ..._engine.keys import BaseKeys, BaseSecret
from ..._engine.parameters import BaseParameters
from ..families import family_of
from .messages import Data, join, split

if TYPE_CHECKING:
    from ..._engine import native


class Target(NamedTuple):
    """One ciphertext to decrypt jointly, in its outgoing form."""

    component: int  # the position of its plaintext modulus among the keys' components
    native: native.Ciphertext | native.CkksCiphertext


@dataclass(frozen=True, eq=False, repr=False)
class KeyHolder:
    """A party's share of the joint secret, ready to give decryption shares."""

    components: Sequence[BaseParameters]
    natives: Sequence[native.KeyHolder | native.CkksKeyHolder]  # for each of those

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
        pairs = enumerate(zip(self.natives, _readers(self.components, reader), strict=True))
        return join([x.share(_of(targets, i), request, quorum, to) for i, (x, to) in pairs])


def combine(
    keys: BaseKeys, targets: Sequence[Target], shares: Mapping[int, Data], reader: BaseKeys | None
) -> list[native.Ciphertext | native.CkksCiphertext]:
    """Return each target under the reader's keys or, with no reader, under `open_secret(keys)`."""
    add_up, components = family_of(keys.params).combine_shares, keys.components
    pieces = split(shares.items(), len(components))
    readers = _readers([x.params for x in components], reader)
    sums = [
        iter(add_up(x.native, _of(targets, i), pieces[i], readers[i]))
        for i, x in enumerate(components)
    ]
    return [next(sums[x.component]) for x in targets]


def open_secret(keys: BaseKeys) -> BaseSecret:
    """Return the secret key 0, which decrypts what `combine` gives without a reader."""
    family = family_of(keys.params)
    return family.secret(keys, tuple(family.make_zero_key(x.native) for x in keys.components))


def _of(targets: Sequence[Target], component: int) -> list[Any]:
    return [x.native for x in targets if x.component == component]


def _readers(components: Sequence[BaseParameters], reader: BaseKeys | None) -> list[Any]:
    """Return the reader's engine for each plaintext modulus, or None for each."""
    if reader is None:
        return [None] * len(components)
    if [x.params for x in reader.components] != list(components):
        raise KeyMismatchError(
            "The reader's key pair has other parameters. Make it from the committee's own plan or "
            "parameters."
        )
    return [x.native for x in reader.components]
