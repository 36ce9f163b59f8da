"""The parameters of CKKS, chosen for a depth, for given primes, or for a whole chain of levels."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from ..._base.lazy import cached_property
from .. import native
from ..hypercube import Hypercube
from ..key_switching import method_options
from ..options import Sharing, complete
from ..parameters import BaseParameters


class Chain(NamedTuple):
    """The levels that a compiled program or a bootstrap needs, from the top."""

    # The least log2 of a level's scale, and of its plain multipliers' unless it has products.
    levels: list[tuple[float, float | None]]
    last_scale_bits: float
    magnitude_bits: float  # the room above the last scale
    depth: int  # the levels that ordinary operations may use


class Level(NamedTuple):
    primes: tuple[int, ...]
    scale: Fraction
    plain_scale: Fraction  # of the plaintexts that multiply a ciphertext of this level

    @property
    def capacity(self) -> Fraction:
        """The modulus over the scale: the period with which values wrap around."""
        return math.prod(self.primes) / self.scale


class RealDetails(NamedTuple):
    levels: tuple[Level, ...]  # from the top
    special_counts: tuple[int, ...]  # the special primes that a key switch takes at each stage


class RealBootstrapParameters(NamedTuple):
    """A bootstrap's extra parameter sets, with the same ring and secret key, and its circuit."""

    low: RealParameters  # a small modulus, for slots-to-coefficients
    high: RealParameters  # a large one, for the raised ciphertext
    period: int  # the longest of the slots that it takes
    ratio: float  # of the largest value to the modulus, at the raise
    doublings: int  # of the angle, after the cosine's series
    degree: int  # of that series
    magnitude: float  # the largest of a value that it takes, with its error
    error: float  # the most that it adds to one

    @property
    def sets(self) -> list[RealParameters]:
        return [self.high, self.low]


@dataclass(frozen=True, eq=False, repr=False)
class RealParameters(BaseParameters):
    """The parameters of CKKS."""

    scheme: Literal["ckks"]
    native: native.CkksParameters
    bootstrap: RealBootstrapParameters | None = None

    @classmethod
    def choose(cls, given: dict[str, Any], chain: Chain | None = None) -> RealParameters:
        """Choose for these options. A chain takes the place of ``depth`` and ``q_bits``."""
        options = complete("ckks", given | ({"depth": chain.depth} if chain else {}))
        fields = engine_options(options) | (chain._asdict() if chain else {})
        return cls("ckks", options, native.choose_ckks_parameters(**fields))

    @cached_property
    def cube(self) -> Hypercube:
        return Hypercube.of_complex_slots(self.n)

    @property
    def t(self) -> None:
        return None

    @property
    def tolerance(self) -> float:
        return self.native.tolerance

    @property
    def slot_shape(self) -> tuple[int, ...]:
        return (self.n // 2,)

    @property
    def level_sizes(self) -> list[int]:
        return [len(level.primes) for level in self.native.levels]

    @cached_property
    def details(self) -> RealDetails:
        def exact(parts: tuple[float, float]) -> Fraction:
            return sum(map(Fraction, parts), Fraction())

        levels = (
            Level(tuple(x.primes), exact(x.scale), exact(x.plain_scale)) for x in self.native.levels
        )
        return RealDetails(tuple(levels), tuple(self.native.special_counts))

    @property
    def bootstrap_sets(self) -> list[RealParameters]:
        return self.bootstrap.sets if self.bootstrap else []

    @property
    def plaintext_space(self) -> tuple[str, object]:
        return "tolerance", f"{self.tolerance:g}"

    @property
    def seed_context(self) -> list[object]:
        return [self.tolerance, self.native.flood_bits, self.details, self.native.depth]

    @property
    def _outcome(self) -> Hashable:
        return self.details, self.native.depth, self.bootstrap


def engine_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return complete options as the fields of the engine's Options."""
    fields: dict[str, Any] = options | Sharing.of(options).fields
    return {"digits": method_options(fields.pop("key_switching"))["digits"], **fields}
