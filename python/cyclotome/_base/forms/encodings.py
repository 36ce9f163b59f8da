"""Ways to write an array of integers as parts: arrays of smaller integers."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .. import exact
from ..ranges import Range
from ..values import Exact, Integers, Shape

LIMB = 2**15  # the least t of a large ring holds the integers below it


class Part(NamedTuple):
    tail: Shape  # the axes that it has after the array's own
    bounds: Range | None  # or else those of the array's elements


class Encoding(ABC):
    """A frozen dataclass, whose fields are integers or tuples of them."""

    name: ClassVar[str]  # in files and in a plan's repr

    @abstractmethod
    def parts(self) -> Iterator[Part]: ...

    @abstractmethod
    def holds(self, bounds: Range) -> bool: ...

    @abstractmethod
    def encode(self, values: Exact) -> list[Exact]: ...

    @abstractmethod
    def decode(self, parts: Sequence[Exact]) -> Exact: ...


@dataclass(frozen=True)
class Value(Encoding):
    """The integers themselves."""

    name = "value"

    def parts(self) -> Iterator[Part]:
        yield Part((), None)

    def holds(self, bounds: Range) -> bool:
        return True

    def encode(self, values: Exact) -> list[Exact]:
        return [values]

    def decode(self, parts: Sequence[Exact]) -> Exact:
        return parts[0]


@dataclass(frozen=True)
class Positional(Encoding):
    """The digits of ``x - offset``, with a radix for each, from the least significant."""

    offset: int
    radices: tuple[int, ...]

    @property
    def end(self) -> int:
        """The least integer above those that it holds."""
        return self.offset + math.prod(self.radices)

    def holds(self, bounds: Range) -> bool:
        return self.offset <= bounds[0] and bounds[1] < self.end

    def digits(self, values: Exact) -> list[Integers]:
        """The last takes all that is left, so `end` has the last radix there."""
        rest, digits = exact.add(values, exact.array(-self.offset)), []
        for radix in self.radices[:-1]:
            digits.append(exact.array(rest % radix))
            rest = exact.array(rest // radix)
        return [*digits, rest]

    def value(self, digits: Sequence[Exact]) -> Exact:
        total = exact.array(0)
        for digit, radix in reversed(list(zip(digits, self.radices, strict=True))):
            total = exact.add(exact.multiply(total, exact.array(radix)), np.asarray(digit))
        return exact.add(total, exact.array(self.offset))

    def mirrored(self) -> Positional:
        """Return the encoding in which -x has the digit ``radix - 1 - d`` for each d of x here."""
        return replace(self, offset=1 - self.end)

    @abstractmethod
    def mirror(self, parts: Sequence[Any]) -> list[Any]:
        """Return the parts of x, plain or encrypted, from those of -x in the `mirrored` one."""


class Limbs(Positional):
    """A part for each digit."""

    name = "limbs"

    @classmethod
    def of(cls, bounds: Range) -> Limbs:
        count = -(-(bounds[1] - bounds[0]).bit_length() // (LIMB.bit_length() - 1))
        return cls(bounds[0], (LIMB,) * max(count, 1))

    def parts(self) -> Iterator[Part]:
        return (Part((), (0, radix - 1)) for radix in self.radices)

    def encode(self, values: Exact) -> list[Exact]:
        return self.digits(values)

    def decode(self, parts: Sequence[Exact]) -> Exact:
        return self.value(parts)

    def mirror(self, parts: Sequence[Any]) -> list[Any]:
        return [radix - 1 - part for radix, part in zip(self.radices, parts, strict=True)]


class OneHot(Positional):
    """One part. Its last axis has a run for each digit d, with a 1 at d, and 0s elsewhere."""

    name = "one-hot digits"

    def parts(self) -> Iterator[Part]:
        yield Part((sum(self.radices),), (0, 1))

    def encode(self, values: Exact) -> list[Exact]:
        pairs = zip(self.digits(values), self.radices, strict=True)
        runs = [digit[..., None] == np.arange(radix) for digit, radix in pairs]
        return [np.concatenate(runs, axis=-1, dtype=np.int64)]

    def decode(self, parts: Sequence[Exact]) -> Exact:
        return self.value([parts[0][..., run].argmax(axis=-1) for run in self._runs])

    def mirror(self, parts: Sequence[Any]) -> list[Any]:
        return [parts[0][..., np.concatenate([run[::-1] for run in self._runs])]]

    @property
    def _runs(self) -> list[Integers]:
        return np.split(np.arange(sum(self.radices)), np.cumsum(self.radices[:-1], dtype=np.int64))


class Steps(Positional):
    """A part for each digit d, whose last axis tells for each k from 1 on whether d < k."""

    name = "steps"

    def parts(self) -> Iterator[Part]:
        return (Part((radix - 1,), (0, 1)) for radix in self.radices)

    def encode(self, values: Exact) -> list[Exact]:
        pairs = zip(self.digits(values), self.radices, strict=True)
        return [(digit[..., None] < np.arange(1, radix)).astype(np.int64) for digit, radix in pairs]

    def decode(self, parts: Sequence[Exact]) -> Exact:
        return self.value([(1 - part).sum(axis=-1) for part in parts])

    def mirror(self, parts: Sequence[Any]) -> list[Any]:
        return [1 - part[..., ::-1] for part in parts]


class Thermometer(Positional):
    """A part for each k from 1 to the radix less 1, which has a 1 for each digit that is k or more.

    All digits have one radix, and their number is a power of two. They lie along the last axis in
    bit-reversed order, so that each in its first half has the next higher one in its second half,
    and that stays so as those pairs are combined. With the radix 2, these are the bits.
    """

    name = "digits"

    @property
    def radix(self) -> int:
        return self.radices[0]

    def parts(self) -> Iterator[Part]:
        return (Part((len(self.radices),), (0, 1)) for _ in range(1, self.radix))

    def holds(self, bounds: Range) -> bool:
        is_regular = len(set(self.radices)) == len(self.radices).bit_count() == 1
        return is_regular and super().holds(bounds)

    def stacked_digits(self, values: Exact) -> Integers:
        return np.stack(self.digits(values), axis=-1)[..., self._order]

    def encode(self, values: Exact) -> list[Exact]:
        digits = self.stacked_digits(values)
        return [(digits >= k).astype(np.int64) for k in range(1, self.radix)]

    def decode(self, parts: Sequence[Exact]) -> Exact:
        digits = np.sum(parts, axis=0)
        return self.value([digits[..., i] for i in self._order])

    def mirror(self, parts: Sequence[Any]) -> list[Any]:
        return [1 - part for part in reversed(parts)]

    @property
    def _order(self) -> list[int]:
        """Bit reversal, which is its own inverse."""
        count = len(self.radices)
        numbers = np.arange(count).reshape((2,) * (count.bit_length() - 1))
        return list(numbers.T.ravel())


POSITIONAL = {kind.name: kind for kind in (Limbs, OneHot, Steps, Thermometer)}
