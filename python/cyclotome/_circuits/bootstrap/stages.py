"""Slots-to-coefficients and its inverse, factored into sparse stages as an FFT is.

Write a slot's hypercube coordinates in mixed radix: one digit for each odd prime power in m, as in
Halevi and Shoup's maps, and one for each bit of the power of two. The slot's value goes to the
coefficient of X**e in the powerful basis, for e = sum(digit * unit). The value of X**e in any slot
is a product of one factor for each digit, so a stage can transform a few digits alone. With slots
of degree d, these monomials are 1 / d of the basis. Adding offsets to e gives the rest: d "layers"
in all.

A coefficient is the trace of the plaintext times an element of the dual basis, which factors in the
same way. So coefficients-to-slots has the same stages in reverse, and then a trace in each slot.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.lazy import cached_property
from ..._base.values import Integers
from ..._engine import native
from ..._engine.hypercube import Hypercube, Shift

_MAX_DIAGONALS = 64  # in a stage of several digits. One more stage costs a level.
MAX_KEPT_CONSTANTS = 128  # a stage with at most so many constants caches their NTTs


class Digit(NamedTuple):
    """The part ``c // stride % radix`` of a slot's coordinate c along one axis."""

    axis: int
    stride: int
    radix: int
    unit: int
    layers: tuple[int, ...] = (0,)  # the offset that it adds to e, for each layer
    factor: tuple[int, int] | None = None  # an odd prime and its power in m


class Stage:
    """The transform of a few digits: one linear map for each of their layers."""

    def __init__(self, cube: Hypercube, digits: Sequence[Digit]) -> None:
        self.cube, self.digits = cube, digits
        self.layers = list(map(sum, itertools.product(*(digit.layers for digit in digits))))
        self._spans = [(1, 1)] * len(cube.shape)  # the stride and the radix along each axis
        for axis, stride, radix, *_ in digits:
            first, count = self._spans[axis]
            self._spans[axis] = (first if count > 1 else stride, count * radix)
        axes = zip(self._spans, cube.shape, cube.is_native, strict=True)
        self._wraps = [
            is_native and stride * radix == length for (stride, radix), length, is_native in axes
        ]
        # The diagonals' shifts along each axis. Those that cannot wrap around go both ways.
        self.steps = [
            range(0 if wraps else stride * (1 - radix), stride * radix, stride)
            for (stride, radix), wraps in zip(self._spans, self._wraps, strict=True)
        ]
        self.size = len(self.layers) * math.prod(map(len, self.steps))

    @cached_property
    def periods(self) -> tuple[int, ...]:
        """The length along each axis after which every diagonal repeats."""
        cube = self.cube
        # A diagonal depends on a slot's exponent only modulo this.
        order = cube.m // math.gcd(cube.m, *self.layers, *(x.unit for x in self.digits))

        def period(axis: int) -> int:
            length, block = cube.shape[axis], math.prod(self._spans[axis])
            if not all(cube.is_native):
                return length
            divisors = (k for k in range(block, length, block) if length % k == 0)
            return next((k for k in divisors if pow(cube.generators[axis], k, order) == 1), length)

        return tuple(map(period, range(len(cube.shape))))

    @cached_property
    def _exponents(self) -> Integers:
        """The exponent s of each slot of the first period."""
        return (
            self.cube.exponents().reshape(self.cube.shape)[tuple(map(slice, self.periods))].ravel()
        )

    def diagonal(
        self, giant: Shift, baby: Shift, layer: int, to_slots: bool
    ) -> tuple[Integers, Integers]:
        """Return the diagonal for giant + baby, to multiply by between those two rotations.

        The result is (weights, exponents): slot i of the first period holds
        sum(weights[i] * z**exponents[i]), for a primitive m-th root of unity z.
        """
        cube, m = self.cube, self.cube.m
        points = self._exponents * pow(cube.exponent(giant), -1, m) % m  # where the result goes
        to = np.unravel_index(cube.slots_of(points), cube.shape)
        origin = [x + (a + b) for x, a, b in zip(to, giant, baby, strict=True)]
        weights = np.ones((len(points), 1), dtype=np.int64)
        for axis, block in enumerate(map(math.prod, self._spans)):
            if not self._wraps[axis]:
                weights[origin[axis] // block != to[axis] // block] = 0
        coordinates = to if to_slots else origin
        exponents = np.full(len(points), self.layers[layer])
        for axis, stride, radix, unit, *_ in self.digits:
            exponents += coordinates[axis] // stride % radix * unit
        if not to_slots:
            return weights, (exponents * points % m)[:, None]

        # For an odd prime power q and Y = X**(m / q), the dual of Y**j is (Y**-j - Y**-k) / q,
        # where phi(q) <= k < q and k = j modulo q / prime.
        terms = exponents[:, None]
        for prime, q in filter(None, (digit.factor for digit in self.digits)):
            j = terms * pow(m // q, -1, q) % q
            k = q - q // prime + j % (q // prime)
            terms = np.hstack([terms, terms + (k - j) * (m // q)])
            weights = np.hstack([weights, -weights])
        return weights, -terms * (self._exponents * cube.exponent(baby) % m)[:, None] % m


def cut_into_stages(cube: Hypercube, full: bool) -> list[Stage]:
    """Return the stages of slots-to-coefficients: as few as possible, and balanced in size.

    Unless ``full``, they have only the first layer. The inverse stages leave out a division by
    `dual_scale`.
    """
    digits = [x if full else x._replace(layers=(0,)) for x in _digits(cube)]

    def grouped(most: int) -> list[Stage]:
        groups: list[list[Digit]] = [[]]
        for digit in digits:
            if groups[-1] and Stage(cube, [*groups[-1], digit]).size > most:
                groups.append([])
            groups[-1].append(digit)
        return [Stage(cube, group) for group in groups]

    stages = grouped(_MAX_DIAGONALS)
    while (most := max(x.size * (len(x.digits) > 1) for x in stages)) > 1:
        if len(tighter := grouped(most - 1)) > len(stages):
            break
        stages = tighter
    return stages


def dual_scale(m: int) -> int:
    return m if m % 2 else m // 2


def _digits(cube: Hypercube) -> list[Digit]:
    """List the digits. Factors of m with most layers go first, so that layers share the rest."""
    factors = [list(_of_factor(cube, *factor)) for factor in native.factorize(cube.m)]
    factors.sort(key=lambda digits: -len(digits[-1].layers))
    return list(itertools.chain(*factors))


def _of_factor(cube: Hypercube, prime: int, power: int) -> Iterator[Digit]:
    axes = [axis for axis, generator in enumerate(cube.generators) if generator % power != 1]
    unit, degree = cube.m // power, power - power // prime
    if prime != 2:
        axis, length = (axes[0], cube.shape[axes[0]]) if axes else (0, 1)
        yield Digit(
            axis, 1, length, unit, tuple(range(0, degree * unit, length * unit)), (prime, power)
        )
        return
    # In the slot at z**s, X**(m / 4) depends only on s mod 4, X**(m / 8) on s mod 8, and so on.
    used = 0
    for axis in sorted(axes, key=lambda axis: cube.generators[axis] % power == 5):
        first = power // (8 if cube.generators[axis] % power == 5 else 4)
        for bit in range(cube.shape[axis].bit_length() - 1):
            used |= first >> bit
            yield Digit(axis, 1 << bit, 2, (first >> bit) * unit)
    yield Digit(0, 1, 1, 0, tuple(j * unit for j in range(degree) if not j & used))
