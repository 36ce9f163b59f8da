"""The methods of key switching that `Params` takes."""

from __future__ import annotations

from dataclasses import dataclass, fields

from .._base.arguments import integer_option
from .._base.errors import ParameterError
from . import native


@dataclass(frozen=True)
class _Method:
    """Every field is a count, or None where that is its default."""

    def __init_subclass__(cls) -> None:
        cls.__module__ = "cyclotome"

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is None and field.default is None:
                continue
            count = integer_option(field.name, value)
            if count < 1:
                raise ParameterError(f"{type(self).__name__} needs {field.name} of 1 or more.")
            object.__setattr__(self, field.name, count)


@dataclass(frozen=True)
class Hybrid(_Method):
    """Hybrid key switching, with the ciphertext primes in ``digits`` groups.

    Fewer digits give smaller keys and need more special primes, which count against the security
    limit. Where the library chooses fewer primes than ``digits``, each prime is a digit.
    """

    digits: int


@dataclass(frozen=True)
class GHS(_Method):
    """Key switching with one digit: the smallest keys, and a P as large as Q."""


@dataclass(frozen=True)
class BV(_Method):
    """Key switching with no special prime, so that Q may take the whole security limit.

    Each prime is a digit or, with ``base_bits``, is cut into digits of that size. A key switch adds
    noise in proportion to a digit, and encryption is not rescaled.
    """

    base_bits: int | None = None


@dataclass(frozen=True)
class DoubleDecomposition(_Method):
    """`Hybrid` key switching with the key decomposed too, into ``key_digits`` groups of QP.

    The results are the same. It takes fewer transforms and larger keys, which pays only with many
    digits. Where there are fewer primes than ``key_digits``, each prime is a group.
    """

    digits: int
    key_digits: int


KeySwitching = Hybrid | GHS | BV | DoubleDecomposition


def method_options(method: KeySwitching | None) -> dict[str, int | None]:
    """Return a method as the engine's options. The engine chooses those that are None."""
    given = {"digits": 1} if isinstance(method, GHS) else vars(method) if method else {}
    counts = {name: given.get(name) for name in ("digits", "key_digits", "base_bits")}
    return counts | {"bv": isinstance(method, BV)}


def method_of(plan: native.KeyPlan) -> KeySwitching:
    """Name the method of a set of keys."""
    if not plan.special:
        return BV(plan.base_bits or None)
    if plan.key_digits:
        return DoubleDecomposition(plan.digits, plan.key_digits)
    return Hybrid(plan.digits)
