"""What shares are of: encrypted values in any containers, as one list of ciphertexts."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._api.keys import encrypted_data
from .._base.containers import put_together, take_apart
from .._base.errors import NoiseBudgetError
from .._base.facade import wrap
from .._engine.base_ciphertext import AnyCtxt
from .._engine.keys import BaseKeys
from .._runtime.encryption.arrays import evaluator_for
from .._runtime.encryption.reals import check_scaled_input
from .._runtime.families import family_of
from .._runtime.joint import Target
from .._runtime.packed import PackedArray
from .._storage.records import records_of
from .._storage.values import stored_form


class Subject:
    """The outgoing forms of some values, which are the same for their loaded copies."""

    def __init__(self, y: object) -> None:
        given, self._structure = take_apart(y)
        values = list(map(encrypted_data, given))
        if not values:
            raise ValueError(f"There is no encrypted value in this {type(y).__name__}.")
        self.keys = values[0].keys
        for x in values:
            self.keys.check_same_pair(x.keys, "value")
        self._values = list(map(_outgoing, values))
        for x in self._values:
            if isinstance(x, PackedArray):
                _check_bounds(x)
        self.targets = [target for x in self._values for target in _targets(x)]

    def digest(self) -> bytes:
        """Hash all that a share depends on, or is a share of."""
        hasher, write = _Hasher(), records_of(self.keys.params).write_ciphertext
        for component, x in self.targets:
            hasher.append(component.to_bytes(2, "little"))
            write(self.keys.components[component].native, x, hasher)
        return hasher.digest()

    def under(self, keys: BaseKeys, ciphertexts: Sequence[Any]) -> Any:
        """Return the same public values, with one of these ciphertexts for each target."""
        remaining = iter(ciphertexts)
        values = (wrap(_rebuilt(x, keys, remaining)) for x in self._values)
        return put_together(values, self._structure)


def digest_of_reader(keys: BaseKeys) -> bytes:
    """Hash the public key itself, since a fingerprint is only a name."""
    hasher = _Hasher()
    for each in keys.components:
        hasher.append(each.fingerprint.encode())
        records_of(each.params).write_context(each.native.for_encryption(), hasher)
    return hasher.digest()


class _Hasher:
    """Takes the engine's records as a `Writer` does, into SHA-256."""

    def __init__(self) -> None:
        state = hashlib.sha256()
        self.append, self.digest = state.update, state.digest

    def start(self, size: int) -> None:
        self.append(size.to_bytes(8, "little"))


def _outgoing(x: AnyCtxt | PackedArray) -> AnyCtxt | PackedArray:
    if isinstance(x, PackedArray):
        return stored_form(x)
    outgoing = x.outgoing()
    return outgoing.relinearize() if outgoing.native.parts == 3 else outgoing


def _check_bounds(x: PackedArray) -> None:
    """Refuse an array whose noise the floods may not hide, or that they would spoil."""
    if x.witnesses:
        raise NoiseBudgetError(
            "This value comes from a program with samples, so its noise may have no bound, and "
            "shares of it could give away the key. Compile the program without samples."
        )
    check_scaled_input(x)


def _targets(x: AnyCtxt | PackedArray) -> list[Target]:
    if not isinstance(x, PackedArray):
        return [Target(0, x.native)]
    return [Target(*part) for block in x.packed.blocks for part in enumerate(block)]


def _rebuilt(
    x: AnyCtxt | PackedArray, keys: BaseKeys, ciphertexts: Iterator[Any]
) -> AnyCtxt | PackedArray:
    """Take ciphertexts in the order of `_targets`."""
    if not isinstance(x, PackedArray):
        return family_of(keys.params).ciphertext(keys, next(ciphertexts), x.holds)
    blocks = tuple(tuple(itertools.islice(ciphertexts, len(block))) for block in x.packed.blocks)
    packed = replace(x.packed, blocks=blocks)
    return replace(x, evaluator=evaluator_for(keys), packed=packed)
