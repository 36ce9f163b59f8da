"""Parameters: the options that were asked for, and what the engine chose for them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .._base.lazy import cached_property
from . import native
from .hypercube import Hypercube
from .key_switching import GHS, KeySwitching, method_of
from .options import Sharing, complete, engine_options

Scheme = Literal["bfv", "bgv"]  # the exact ones
AnyScheme = Scheme | Literal["ckks"]

# The options that the engine may choose. Parameters are compared by the outcome instead.
_CHOSEN = {"depth", "n", "m", "slots", "q_bits", "p_bits", "key_switching", "packed_levels"}
_CHOSEN |= {"threshold"}


class BootstrapParameters(NamedTuple):
    """A bootstrap's extra parameter sets, with the same ring and the same secret key."""

    low: Parameters | None  # a small modulus, for the first linear map of a thin bootstrap
    high: Parameters  # a large modulus and a larger t, for the raised ciphertext
    failure_bits: int  # the raise overflows with a probability of at most 2**-failure_bits

    @property
    def sets(self) -> list[Parameters]:
        return [self.high, self.low] if self.low else [self.high]


class Details(NamedTuple):
    levels: tuple[int, ...]  # BGV's levels from the top, each as its number of primes unless packed
    drops_first: bool  # whether BGV's top level only divides the fresh noise, as KPZ's q_(L+1) does
    # With second_key: the most primes of Q that those keys serve, their special primes and digits.
    second_keys: tuple[int, tuple[int, ...], int] | None
    montgomery: bool  # whether BEHZ's product has its small Montgomery reduction


@dataclass(frozen=True, eq=False, repr=False)
class BaseParameters(ABC):
    """The data behind `Params`: what the parameters of all schemes have."""

    scheme: AnyScheme
    options: dict[str, Any]  # all of them, as `complete` gives them
    native: native.Parameters | native.CkksParameters

    @cached_property
    @abstractmethod
    def cube(self) -> Hypercube: ...

    @property
    @abstractmethod
    def t(self) -> int | None: ...

    @property
    @abstractmethod
    def slot_shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def level_sizes(self) -> list[int]:
        """The number of primes at each level, from the top. BFV has no levels."""

    @property
    @abstractmethod
    def details(self) -> tuple[object, ...]:
        """What else the noise depends on, as a named tuple."""

    @property
    @abstractmethod
    def bootstrap_sets(self) -> Sequence[BaseParameters]:
        """The further parameters of a bootstrap, if there is one, from the largest modulus."""

    @property
    @abstractmethod
    def plaintext_space(self) -> tuple[str, object]:
        """The option that says what slots hold, and its value, as reprs show them."""

    @property
    @abstractmethod
    def seed_context(self) -> list[object]:
        """What else tells apart the keys of one ``insecure_seed``, given the ring and primes."""

    @property
    @abstractmethod
    def _outcome(self) -> Hashable:
        """What was chosen, beyond the ring, the primes and the method of key switching."""

    @property
    def n(self) -> int:
        return self.native.n

    @property
    def m(self) -> int:
        return self.native.m

    @cached_property
    def q(self) -> tuple[int, ...]:
        return tuple(self.native.q)

    @property
    def p(self) -> tuple[int, ...]:
        return tuple(self.native.keys[0].special)

    @property
    def field(self) -> tuple[int, ...] | None:
        return self.options.get("field")

    @property
    def sharing(self) -> Sharing:
        return Sharing.of(self.options)

    @property
    def parties(self) -> int:
        return self.sharing.parties

    @property
    def threshold(self) -> int:
        """How many of the parties it takes to decrypt."""
        return self.sharing.fields["threshold"]

    @property
    def slots(self) -> int:
        return math.prod(self.slot_shape)

    @property
    def key_switching(self) -> KeySwitching:
        given = self.options["key_switching"]
        return given if isinstance(given, GHS) else method_of(self.native.keys[0])

    @property
    def log_qp(self) -> float:
        return max(math.log2(math.prod(x.q + x.p)) for x in (self, *self.bootstrap_sets))

    @property
    def unsafe_options(self) -> list[str]:
        """The options in effect under which a result may be wrong with no error."""
        is_expansion = self.options.get("noise_model") == "expansion"
        return ["noise_model=expansion"] * is_expansion + ["guard=False"] * (
            not self.options["guard"]
        )

    @property
    def warnings(self) -> list[str]:
        """What every repr shows."""
        is_insecure = self.options["security"] is None
        return ["UNSAFE"] * bool(self.unsafe_options) + ["INSECURE"] * is_insecure

    def _in_effect(self) -> tuple[object, ...]:
        given = tuple(value for name, value in self.options.items() if name not in _CHOSEN)
        chosen = self.m, self.q, self.p, self.key_switching, self.threshold
        return self.scheme, chosen, given, self._outcome

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseParameters) and self._in_effect() == other._in_effect()

    def __hash__(self) -> int:
        return hash(self._in_effect())


@dataclass(frozen=True, eq=False, repr=False)
class Parameters(BaseParameters):
    """The parameters of BFV or BGV."""

    scheme: Scheme
    native: native.Parameters
    bootstrap: BootstrapParameters | None = None

    @classmethod
    def choose(cls, scheme: Scheme, given: dict[str, Any]) -> Parameters:
        """Choose for options that ask for no bootstrap."""
        options = complete(scheme, given)
        return cls(scheme, options, native.choose_parameters(**engine_options(scheme, options)))

    @cached_property
    def cube(self) -> Hypercube:
        return Hypercube.of(self.m, self.t, len(self.field or (0, 1)) - 1)

    @property
    def t(self) -> int:
        return int(self.options["t"])

    @property
    def slot_shape(self) -> tuple[int, ...]:
        return self.cube.shape if self.cube.prime > 1 else (0,)

    @property
    def level_sizes(self) -> list[int]:
        return self.native.levels if self.scheme == "bgv" else []

    @property
    def details(self) -> Details:
        chosen = self.native
        second_keys = next(((x.reach, tuple(x.special), x.digits) for x in chosen.keys[1:]), None)
        montgomery = bool(self.options["_montgomery"])
        return Details(tuple(chosen.levels), chosen.drops_first, second_keys, montgomery)

    @property
    def plaintext_space(self) -> tuple[str, object]:
        return "t", self.t

    @property
    def bootstrap_sets(self) -> list[Parameters]:
        return self.bootstrap.sets if self.bootstrap else []

    @property
    def seed_context(self) -> list[object]:
        return [self.options["bootstrap"]] if self.bootstrap else []

    @property
    def _outcome(self) -> Hashable:
        chosen = self.native
        return *chosen.levels, chosen.drops_first, chosen.packed, chosen.depth, self.bootstrap
