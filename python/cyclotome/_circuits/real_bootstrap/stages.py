"""Slots-to-coefficients and its inverse, factored into sparse stages as an FFT is.

Slots of period p are the values of a polynomial in Y = X**(n / 2p) at z**(5**j), for a primitive
4p-th root of unity z. Y**p is i in every slot, so its 2p real coefficients are p complex ones. A
stage joins the values of `radix` polynomials, each in a block of `stride` slots, into those of
sum(Y**a * m_a(Y**radix)). All stages together put the slots into the coefficients in digit-reversed
order, which does not matter, as the inverse stages undo it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..._engine.ckks.protocol import R, RealEngine
from ..._engine.hypercube import Hypercube, Shift
from ..._engine.native import CkksPlaintext
from ..horner import HornerSteps

_RADIX_BITS = 5  # the last stage may have one more, as its diagonals wrap around
_MAX_BABIES = 8


class DftStage(HornerSteps):
    """One factor, from blocks of `stride` slots to blocks of `size`.

    If that is the slots' period, its diagonals wrap around, and there are half as many.
    """

    def __init__(self, cube: Hypercube, stride: int, size: int, wraps: bool) -> None:
        self.stride, self.size, self.radix, self.wraps = stride, size, size // stride, wraps
        self.shifts = range(0 if wraps else stride - size, size, stride)
        super().__init__(cube, [self.shifts], _MAX_BABIES)

    def wrapped(self) -> DftStage:
        """Return the stage for slots whose period is its size, if that needs no further key."""
        stage = DftStage(self._cube, self.stride, self.size, wraps=True)
        return stage if stage.exponents() <= self.exponents() else self

    def diagonal(self, giant: Shift, baby: Shift, inverse: bool) -> NDArray[np.complex128]:
        """Return one period of a diagonal, rotated back by its giant step.

        Its entries are roots of unity or 0. With those of the ``inverse``, the two stages multiply
        every value by the radix.
        """
        targets = np.arange(self.size)
        sources = targets + giant[0] + baby[0]
        is_entry = self.wraps | (sources == sources % self.size)
        sources %= self.size
        slots, terms = (
            (sources, -(targets // self.stride)) if inverse else (targets, sources // self.stride)
        )
        order = 4 * self.size
        exponents = Hypercube.of_complex_slots(order // 2).exponents()[slots] * terms
        centred = (exponents + order // 2) % order - order // 2
        return np.roll(np.where(is_entry, np.exp(2j * np.pi * centred / order), 0), giant[0])

    def apply(
        self, engine: RealEngine[R], x: R, constants: Callable[[Shift, Shift], CkksPlaintext]
    ) -> R:
        """Multiply by the matrix that has these diagonals, in one level."""
        return engine.linear_maps([x], self.baby_steps(1), [self.giant_steps([constants])], None)[0]


def cut_into_stages(n: int, period: int) -> list[DftStage]:
    """Return the stages in the order of slots-to-coefficients."""
    cube, bits = Hypercube.of_complex_slots(n), period.bit_length() - 1
    count = max(1, -(-(bits - 1) // _RADIX_BITS))
    sizes = [2 ** (bits * i // count) for i in range(count + 1)]
    return [DftStage(cube, a, b, b == period) for a, b in itertools.pairwise(sizes)]
