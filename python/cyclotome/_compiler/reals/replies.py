"""What the tolerance leaves for a result's noise, once its reply has been made and decrypted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.dtypes import DType, Integer, as_real
from ..._engine import native
from ..._engine.ckks.parameters import Chain, RealParameters
from ..._engine.options import Sharing
from ..._ir.graph import Graph, Op
from ..._ir.program import Program, Writer
from ..._runtime.executables.base import Result
from ..._runtime.executables.reals import Deviation, Proved, write_masks
from ..steps.common import share_common_steps
from ..tracing import Traced

_MAX_SCALE_BITS, _MAX_JOINT_SCALE_BITS = 100, 150

INTEGER_TOLERANCE = 0.49  # within which decryption rounds to the right integer

# So much of the tolerance, at most, counts float64's roundings into a result's error bound. Any
# more of them is taken off the tolerance, which costs less.
_FLOAT64_SHARE = 1 / 16
_MAX_HALVINGS = 140
_FLOOD_NORM_BITS = 18  # by which a flood's bound may pass its width


def max_scale_bits(sharing: Sharing) -> int:
    return _MAX_JOINT_SCALE_BITS if sharing.is_joint else _MAX_SCALE_BITS


class Terms(NamedTuple):
    """What holds for all results of a program."""

    tolerance: float
    decryption_flood_bits: int = 0
    reply_flood_bits: int = 0
    summands: int = 1  # the number of results that may be added up before they are sent
    sharing: Sharing = Sharing()
    tie_bits: int = 0  # see `tie_bits`

    def target(self, result: Result, deviation: Deviation) -> Target:
        magnitude = intervals.magnitude(as_real(result.dtype).bounds) + deviation.of_program
        return Target(self, magnitude, tolerance_for(result.dtype, self.tolerance), deviation)

    def options(self, n: int) -> dict[str, Any]:
        """Return those of parameters with no limit on their modulus."""
        tolerance, flood_bits, *_ = self
        own = {"n": n, "security": None, "tolerance": tolerance, "flood_bits": flood_bits}
        return own | self.sharing.options

    def noiseless_simulator(self, n: int, room_bits: int) -> native.CkksSimulator:
        """Return one that tells what a reply and its decryption do to an error."""
        chain = Chain([], max_scale_bits(self.sharing), room_bits, depth=0)
        params = RealParameters.choose(self.options(n), chain)
        return native.make_ckks_simulator(params.native).unguarded()

    def noise_weight_bits(self, n: int) -> int:
        """Return the bits that a scale needs more, for the noise to stay below the parties' cap."""
        if not self.sharing.is_joint:
            return 0
        return round(math.log2(self.noiseless_simulator(n, 1).parameters.noise_weight))

    @property
    def share(self) -> float:
        """Roughly the part of the tolerance that one result may take, before any flood."""
        floods = self.decryption_flood_bits + self.reply_flood_bits
        floods += _FLOOD_NORM_BITS * bool(self.reply_flood_bits)
        return math.ldexp(1 / self.summands, -floods)


class Target(NamedTuple):
    """What one result must meet."""

    terms: Terms
    magnitude: float  # of the program's exact values
    tolerance: float
    deviation: Deviation = Deviation(0, 0)

    @property
    def fixed_error(self) -> float:
        """The part of its error that no scale lessens."""
        return self.deviation.of_program + self._counted_roundings

    @property
    def limit(self) -> float:
        """On the error bound of the reply."""
        return self.tolerance - self.terms.summands * (
            self.deviation.of_float64 - self._counted_roundings
        )

    @property
    def _counted_roundings(self) -> float:
        return min(self.deviation.of_float64, _FLOAT64_SHARE * self.terms.share * self.tolerance)

    def sent(self, simulator: native.CkksSimulator, proved: Proved) -> native.CkksState:
        """Return the state of the reply, as `Executable.reply` makes it."""
        last = 2 * simulator.parameters.depth
        total = simulator.state(
            last, self.terms.summands * proved.magnitude, self.terms.summands * proved.error
        )
        hidden = simulator.hide_operands(total)
        flood_bits = self.terms.reply_flood_bits
        return simulator.compact(
            simulator.rerandomize(hidden, flood_bits) if flood_bits else hidden
        )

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
            error = math.ldexp(0.99, exponent) / self.terms.summands
            if self.sent(noiseless, Proved(self.magnitude, error)).error_bound <= self.limit:
                return error
        return 0.0


def tolerance_for(dtype: DType, tolerance: float) -> float:
    return min(tolerance, INTEGER_TOLERANCE) if isinstance(dtype, Integer) else tolerance


def tolerance_of_parameters(traced: Traced, tolerance: float, sharing: Sharing) -> float:
    """The floods of several parties follow it, and must leave any integers exact."""
    if not sharing.is_joint:
        return tolerance
    return min(tolerance_for(x.dtype, tolerance) for x in traced.results)


def tie_bits(graph: Graph, tolerance: float, sharing: Sharing) -> int:
    """Return the bits by which the scales grow, to keep the noise of a tie below the parties' cap.

    There a comparison is anything from 0 to 1. So the noise that the proof allows may move a result
    over its whole range, and not just by the tolerance.
    """
    jumps = any(x.op is Op.FUNCTION and not x.argument.is_continuous for x in graph.nodes)
    if not (sharing.is_joint and jumps):
        return 0
    span = max([tolerance, *(x.interval[1] - x.interval[0] for x in graph.results if x.size)])
    return math.ceil(min(math.log2(span / tolerance), _MAX_JOINT_SCALE_BITS))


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
    return writer.finish(masked + outputs[len(masked) :])  # and any witness


def without_masks(program: Program, are_masked: Sequence[bool]) -> Program:
    """Undo `with_masks`, given which of the outputs have one."""
    operands = {step.outputs[0]: step.inputs[0] for step in program.steps}
    pairs = zip(program.outputs, are_masked, strict=True)
    outputs = tuple(operands[operands[wire]] if is_masked else wire for wire, is_masked in pairs)
    return share_common_steps(Program(program.inputs, program.steps, outputs))
