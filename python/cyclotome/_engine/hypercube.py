"""The grid of slots, and the automorphisms that move along its axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .._base.caches import lru_cache
from .._base.lazy import cached_property
from .._base.values import Integers
from . import native

# How far the slots move along each axis, towards index 0.
Shift = tuple[int, ...]
X = TypeVar("X")


@dataclass(frozen=True)
class Hypercube:
    """Slot c holds the plaintext's value at z**s, for s = prod(generators[i] ** c[i]) modulo m.

    Here z is a primitive m-th root of unity. X -> X**k gives that slot the value at z**(s * k),
    which shifts the coordinates. They wrap around correctly only along a native axis (a "good
    dimension" in Halevi and Shoup). Along any other, a value that wraps around lands in another
    slot, or is replaced by a Frobenius conjugate.
    """

    m: int
    shape: tuple[int, ...]
    generators: tuple[int, ...]
    prime: int = 1  # p, for t = p**r. It is 1 if t gives no slots: the grid is then all of Z_m^*.
    degree: int = 1  # of a slot, over Z_t
    field_degree: int = 1  # of the values that slots hold
    is_complex: bool = False  # whether they hold complex numbers, as in CKKS

    @classmethod
    def of(cls, m: int, t: int, field_degree: int = 1) -> Hypercube:
        """Return the hypercube of the m-th cyclotomic ring modulo t."""
        axes, degree = native.hypercube(m, t)
        shape, generators = zip(*axes, strict=True)
        prime = native.prime_base(t) if math.gcd(m, t) == 1 else None
        return cls(m, shape, generators, prime or 1, degree, field_degree)

    @classmethod
    def of_two_rows(cls, n: int) -> Hypercube:
        """Return the 2 x n/2 hypercube of X**n + 1, for a t that gives n slots."""
        return cls(2 * n, (2, n // 2), (2 * n - 1, 5))

    @classmethod
    def of_complex_slots(cls, n: int) -> Hypercube:
        """Return the one row of n/2 slots that X**n + 1 has over the complex numbers."""
        return cls(2 * n, (n // 2,), (5,), is_complex=True)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def stabilizer(self) -> Integers:
        """The exponents that leave every slot as it is."""
        step = pow(self.prime, self.field_degree, self.m)
        return _powers(step, self.degree // self.field_degree, self.m)

    @cached_property
    def is_native(self) -> tuple[bool, ...]:
        """Whether each axis rotates by one automorphism."""
        axes = zip(self.generators, self.shape, strict=True)
        return tuple(
            pow(generator, length, self.m) in self.stabilizer for generator, length in axes
        )

    @cached_property
    def has_rows(self) -> bool:
        """Whether the slots are cyclic rows of a power-of-two length: one if complex, else two.

        An exact scheme's single axis does not count, as stored keys serve its other algorithms.
        """
        are_two = self.shape[:-1] == (2,) and self.size.bit_count() == 1 and all(self.is_native)
        return are_two or self.is_complex

    @property
    def row_length(self) -> int:
        return self.shape[-1]

    @property
    def shifts_conjugate(self) -> bool:
        """Whether a shift may leave a conjugate in some slot."""
        return self.field_degree > 1 and not all(self.is_native)

    def exponents(self) -> Integers:
        """Return the exponent s of each slot, flat."""
        products = np.ones(1, dtype=np.int64)
        for generator, length in zip(self.generators, self.shape, strict=True):
            products = np.outer(products, _powers(generator, length, self.m)).ravel() % self.m
        return products

    def slots_of(self, exponents: Integers) -> Integers:
        """Return the slot that holds the value at z**s, or a Frobenius conjugate, for each s."""
        return _slot_by_exponent(self)[exponents]

    def along(self, axis: int, step: int) -> Shift:
        """Return the shift by a step along one axis."""
        shift = [0] * len(self.shape)
        shift[axis] = step
        return tuple(shift)

    def shift_of(self, step: int | Shift) -> Shift:
        """Read a step along the rows as a shift. A whole row's length swaps two rows."""
        if isinstance(step, tuple):
            return step
        return (1, 0) if step == self.row_length < self.size else self.along(-1, step)

    def exponent(self, shift: Iterable[int]) -> int:
        """Return the k for which X -> X**k makes this shift."""
        terms = zip(self.generators, shift, strict=True)
        return math.prod(pow(generator, step, self.m) for generator, step in terms) % self.m

    def shifts(self, to: Integers, origin: Integers) -> Integers:
        """Return the shift from each slot in ``origin`` to that in ``to``, in a last axis.

        Along a native axis it is the shorter way round.
        """
        ends = [np.stack(np.unravel_index(x, self.shape), axis=-1) for x in (to, origin)]
        steps, lengths = ends[1] - ends[0], np.array(self.shape)
        return np.where(self.is_native, (steps + lengths // 2) % lengths - lengths // 2, steps)

    def rotation(self, step: int, axis: int) -> list[Shift]:
        """Return the shift that rotates a native axis, or the two that a mask must combine."""
        step %= self.shape[axis]
        if self.is_native[axis] or step == 0:
            return [self.along(axis, step)]
        return [self.along(axis, step), self.along(axis, step - self.shape[axis])]

    def fold(
        self, x: X, direction: int, shift: Callable[[X, Shift], X], add: Callable[[X, X], X]
    ) -> X:
        """Rotate and add: sum all shifts of x to the left (1) or right (-1), by steps of 2**i.

        To the left, that sums all slots into slot 0, and into every slot unless `shifts_conjugate`.
        To the right, it copies slot 0 to the others, which must hold zeros.
        """
        for axis, length in enumerate(self.shape):
            run, total = x, None  # sums of the first 2**i shifts, and the first length % 2**i
            for i in range(length.bit_length()):
                step = self.along(axis, direction * 2**i)
                if length >> i & 1:
                    x = total = run if total is None else add(run, shift(total, step))
                if length >> i > 1:
                    run = add(run, shift(run, step))
        return x


def _powers(base: int, count: int, m: int) -> Integers:
    powers = np.ones(1, dtype=np.int64)
    while len(powers) < count:
        powers = np.concatenate([powers, powers * pow(base, len(powers), m) % m])
    return powers[:count]


@lru_cache(maxsize=4)
def _slot_by_exponent(cube: Hypercube) -> Integers:
    slots = np.zeros(cube.m, dtype=np.int64)
    slots[np.outer(cube.stabilizer, cube.exponents()) % cube.m] = np.arange(cube.size)
    return slots
