"""The public keys (`Keys`) and the secret key (`Secret`) of a key pair."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._base.caches import SizedCache
from .._base.errors import KeyMismatchError, MissingKeyError
from .._base.lazy import cached_property
from .automorphisms import Automorphisms
from .encoder import Encoder, encoder_of
from .options import NO_JOINT_BOOTSTRAPS
from .parameters import BaseParameters, Parameters
from .plan import PlanData
from .protocol import BaseEngine, Engine

if TYPE_CHECKING:
    from typing_extensions import Self

    from .native import (
        Ciphertext,
        CkksContext,
        CkksSecretKey,
        Context,
        Plaintext,
        SecretKey,
        SparseKeys,
    )

MAX_CIRCUIT_BYTES, MAX_CIRCUITS = 2**28, 256
MAX_PLAINTEXT_BYTES, MAX_PLAINTEXTS = 2**27, 2048

K = TypeVar("K", bound="BaseKeys")
S = TypeVar("S")
P = TypeVar("P")


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapKeys(Generic[K, S, P]):
    """Evaluation keys for a bootstrap's extra parameter sets, under the same secret key."""

    sets: list[K]  # for the parameters' `bootstrap_sets`
    sparse: S  # the keys to a sparse secret and back
    constants: dict[Hashable, P] = field(default_factory=dict)  # once encoded


@dataclass(frozen=True, eq=False, repr=False)
class BaseKeys(ABC):
    """The data behind `Context`: public keys, and caches that live as long as they do."""

    params: BaseParameters
    native: Context | CkksContext
    automorphisms: Automorphisms | None = None  # None if there are no evaluation keys
    from_seed: bool = False
    bootstrap: BootstrapKeys[Any, Any, Any] | None = None
    plan: PlanData | None = None
    further: tuple[Self, ...] = ()  # for each of the plan's other plaintext moduli

    @property
    @abstractmethod
    def engine(self) -> BaseEngine[Any, Any]:
        """`native`, typed as the operations that the simulator has too."""

    @property
    def components(self) -> tuple[Self, ...]:
        """The keys for each plaintext modulus of the CRT. CKKS has one component."""
        return (self, *self.further)

    @property
    def fingerprint(self) -> str:
        return fingerprint_text(self.native.fingerprint)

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
        name, value = params.plaintext_space
        return f"{params.scheme.upper()} {name}={value} n={params.n} key={key}"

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
    def plaintexts(self) -> SizedCache[Any]:
        """Recent plain operands, encoded."""
        return SizedCache(MAX_PLAINTEXT_BYTES, MAX_PLAINTEXTS)

    def for_encryption(self) -> Self:
        further = tuple(keys.for_encryption() for keys in self.further)
        small = self.native.for_encryption()
        return replace(self, native=small, automorphisms=None, bootstrap=None, further=further)

    def check_same_pair(self, other: BaseKeys, subject: str = "array") -> None:
        def identity(keys: BaseKeys) -> list[object]:
            return [(x.native.fingerprint, x.params.m, x.params.scheme) for x in keys.components]

        if other is not self and identity(other) != identity(self):
            advice = (
                "use the context of one run of key generation. What is under a joint key is "
                "decrypted by party.share and multiparty.combine"
                if self.params.sharing.is_joint or other.params.sharing.is_joint
                else "use the context and the secret key from one call of keygen"
            )
            raise KeyMismatchError(
                f"This {subject} belongs to another key pair. Equal parameters are not enough: "
                f"{advice}."
            )

    def no_bootstrap(self, remedy: str) -> MissingKeyError:
        """Say why it cannot bootstrap. The remedy is for parameters that have no room for that."""
        if self.params.sharing.is_joint:
            return MissingKeyError(f"{NO_JOINT_BOOTSTRAPS} Raise depth instead.")
        reason = (
            "this context is for encryption alone. Load the value with the whole context."
            if self.params.bootstrap_sets
            else f"the parameters have no room for one. {remedy}"
        )
        return MissingKeyError(f"There are no keys for a bootstrap, as {reason}")


@dataclass(frozen=True, eq=False, repr=False)
class Keys(BaseKeys):
    """The public keys of BFV or BGV."""

    params: Parameters
    native: Context
    bootstrap: BootstrapKeys[Keys, SparseKeys, Plaintext] | None = None

    @property
    def engine(self) -> Engine[Ciphertext, Plaintext]:
        return self.native

    @cached_property
    def encoder(self) -> Encoder:
        return encoder_of(self.params)


def fingerprint_text(words: Iterable[int]) -> str:
    return struct.pack("<4Q", *words).hex()


def under_plan(plan: PlanData, components: Iterable[K]) -> K:
    """Join the keys for each of a plan's plaintext moduli."""
    first, *further = (replace(keys, plan=plan) for keys in components)
    return replace(first, further=tuple(further))


@dataclass(frozen=True, eq=False, repr=False)
class BaseSecret:
    """The data behind `SecretKey`."""

    public: BaseKeys
    components: tuple[SecretKey | CkksSecretKey, ...]  # for each of the public keys' components


@dataclass(frozen=True, eq=False, repr=False)
class Secret(BaseSecret):
    """The secret key of BFV or BGV."""

    public: Keys
    components: tuple[SecretKey, ...]

    def for_modulus(self, t: int) -> SecretKey:
        """Return the key for this plaintext modulus, or else one that will refuse the value."""
        pairs = zip(self.public.components, self.components, strict=True)
        return next((key for keys, key in pairs if keys.params.t == t), self.components[0])


def public_keys(key: BaseKeys | BaseSecret) -> BaseKeys:
    """Return those of either half of a pair."""
    return key.public if isinstance(key, BaseSecret) else key


def encryptors(key: BaseKeys | BaseSecret) -> Sequence[Any]:
    """Return what encrypts under each plaintext modulus, for either half of a pair."""
    return key.components if isinstance(key, BaseSecret) else [x.native for x in key.components]
