"""What the tolerance leaves for a result's noise, once its reply has been made and decrypted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.dtypes import DType, Integer, as_real
from ..._engine import native
from ..._ir.program import Program, Writer
from ..._runtime.executable import Result
from ..._runtime.real_executable import Deviation, Proved, write_masks

_INTEGER_TOLERANCE = 0.49  # within which decryption rounds to the right integer

# So much of the tolerance, at most, counts float64's roundings into a result's error bound. Any
# more of them is taken off the tolerance, which costs less.
_FLOAT64_SHARE = 1 / 16
_MAX_HALVINGS = 140


class Target(NamedTuple):
    """What one result must meet."""

    magnitude: float  # of the program's exact values
    tolerance: float
    deviation: Deviation = Deviation(0, 0)
    flood_bits: int = 0  # of its reply
    summands: int = 1  # the number of such results that may be added up first

    @classmethod
    def of(
        cls, result: Result, deviation: Deviation, tolerance: float, flood_bits: int, summands: int
    ) -> Target:
        magnitude = intervals.magnitude(as_real(result.dtype).bounds) + deviation.of_program
        return cls(
            magnitude, tolerance_for(result.dtype, tolerance), deviation, flood_bits, summands
        )

    @property
    def fixed_error(self) -> float:
        """The part of its error that no scale lessens."""
        return self.deviation.of_program + self._counted_roundings

    @property
    def limit(self) -> float:
        """On the error bound of the reply."""
        return self.tolerance - self.summands * (
            self.deviation.of_float64 - self._counted_roundings
        )

    @property
    def _counted_roundings(self) -> float:
        return min(self.deviation.of_float64, _FLOAT64_SHARE * self.tolerance / self.summands)

    def sent(self, simulator: native.CkksSimulator, proved: Proved) -> native.CkksState:
        """Return the state of the reply, as `Executable.reply` makes it."""
        last = 2 * simulator.parameters.depth
        total = simulator.state(
            last, self.summands * proved.magnitude, self.summands * proved.error
        )
        hidden = simulator.hide_operands(total)
        return simulator.rerandomize(hidden, self.flood_bits) if self.flood_bits else hidden

    def is_met(self, simulator: native.CkksSimulator, proved: Proved) -> bool:
        if not math.isfinite(sum(proved)):
            return False
        state = self.sent(simulator, proved)
        return state.error_bound <= self.limit and simulator.room(state) > 0

    def max_error(self, noiseless: native.CkksSimulator) -> float:
        """Return the most that the engine may claim for one result, or 0 if nothing would do.

        A reply rounds its error up to a power of two, so the most is just below one.
        """
        _, first = math.frexp(self.limit)
        for exponent in range(first, first - _MAX_HALVINGS, -1):
            error = math.ldexp(0.99, exponent) / self.summands
            if self.sent(noiseless, Proved(self.magnitude, error)).error_bound <= self.limit:
                return error
        return 0.0


def tolerance_for(dtype: DType, tolerance: float) -> float:
    return min(tolerance, _INTEGER_TOLERANCE) if isinstance(dtype, Integer) else tolerance


def with_masks(program: Program, results: Sequence[Result]) -> Program:
    """Append the masks that a run applies to the results."""
    writer, outputs, masked = Writer.after(program), list(program.outputs), list[int]()
    for result in results:
        blocks = outputs[len(masked) :][: result.layout.count]
        masked += (
            write_masks(writer, blocks, result.layout, np.ones(()))
            if result.padding is None
            else blocks
        )
    return writer.finish(masked)
