"""The public keys (`Keys`) and the secret key (`Secret`) of a key pair."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.caches import SizedCache
from .._base.errors import KeyMismatchError
from .._base.lazy import cached_property
from .automorphisms import Automorphisms
from .encoder import Encoder, encoder_of
from .native import Ciphertext, Context, Plaintext, SecretKey, SparseKeys
from .parameters import Parameters
from .plan import PlanData
from .protocol import Engine

MAX_CIRCUIT_BYTES, MAX_CIRCUITS = 2**28, 256
MAX_PLAINTEXT_BYTES, MAX_PLAINTEXTS = 2**27, 2048


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapKeys:
    """Evaluation keys for a bootstrap's extra parameter sets, under the same secret key."""

    sets: list[Keys]  # for `BootstrapParameters.high`, and then for `low` if there is one
    sparse: SparseKeys
    constants: dict[Hashable, Plaintext] = field(default_factory=dict)  # once encoded


@dataclass(frozen=True, eq=False, repr=False)
class Keys:
    """The data behind `Context`: public keys, and caches that live as long as they do."""

    params: Parameters
    native: Context
    automorphisms: Automorphisms | None = None  # None if there are no evaluation keys
    from_seed: bool = False
    bootstrap: BootstrapKeys | None = None
    plan: PlanData | None = None
    further: tuple[Keys, ...] = ()  # for each of the plan's other plaintext moduli

    @property
    def engine(self) -> Engine[Ciphertext, Plaintext]:
        """`native`, typed as the operations that the simulator has too."""
        return self.native

    @property
    def components(self) -> tuple[Keys, ...]:
        """The keys for each plaintext modulus of the CRT."""
        return (self, *self.further)

    @property
    def fingerprint(self) -> str:
        return struct.pack("<4Q", *self.native.fingerprint).hex()

    @property
    def is_repeatable(self) -> bool:
        """Whether encryption draws from ``insecure_seed``. Loaded keys never do."""
        return self.from_seed and self.native.is_seeded

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(["INSECURE"] * self.from_seed + self.params.warnings))

    @property
    def summary(self) -> str:
        """What every repr ends with."""
        params, key = self.params, " ".join([self.fingerprint[:8], *self.warnings])
        return f"{params.scheme.upper()} t={params.t} n={params.n} key={key}"

    @cached_property
    def encoder(self) -> Encoder:
        return encoder_of(self.params)

    @cached_property
    def routes(self) -> Automorphisms:
        """The automorphisms, with the advice that suits these keys when one is missing."""
        if self.automorphisms is None:
            advice = "This context is for encryption alone: load the value with the whole context."
            return Automorphisms(self.params.cube, frozenset(), advice=advice)
        advice = "A plan has the keys for its function alone: plan the whole computation."
        return replace(self.automorphisms, advice=advice) if self.plan else self.automorphisms

    @cached_property
    def circuits(self) -> SizedCache[Any]:
        """The compiled circuits of recent array operations. They hold users' plain operands."""
        return SizedCache(MAX_CIRCUIT_BYTES, MAX_CIRCUITS)

    @cached_property
    def plaintexts(self) -> SizedCache[Plaintext]:
        """Recent plain operands, encoded."""
        return SizedCache(MAX_PLAINTEXT_BYTES, MAX_PLAINTEXTS)

    def for_encryption(self) -> Keys:
        further = tuple(keys.for_encryption() for keys in self.further)
        small = self.native.for_encryption()
        return replace(self, native=small, automorphisms=None, bootstrap=None, further=further)

    def check_same_pair(self, other: Keys) -> None:
        def identity(keys: Keys) -> list[object]:
            return [(each.native.fingerprint, each.params.m) for each in keys.components]

        if other is not self and identity(other) != identity(self):
            raise KeyMismatchError(
                "This array belongs to another key pair. Equal parameters are not enough: use the "
                "context and the secret key from one call of keygen."
            )


def under_plan(plan: PlanData, components: Iterable[Keys]) -> Keys:
    """Join the keys for each of a plan's plaintext moduli."""
    first, *further = (replace(keys, plan=plan) for keys in components)
    return replace(first, further=tuple(further))


@dataclass(frozen=True, eq=False, repr=False)
class Secret:
    """The data behind `SecretKey`."""

    public: Keys
    components: tuple[SecretKey, ...]  # for each plaintext modulus

    def for_modulus(self, t: int) -> SecretKey:
        """Return the key for this plaintext modulus, or else one that will refuse the value."""
        pairs = zip(self.public.components, self.components, strict=True)
        return next((key for keys, key in pairs if keys.params.t == t), self.components[0])
