"""The evaluator of arrays under CKKS keys, and the guard on its results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ..._base import intervals, ranges
from ..._base.dtypes import DType, Integer, Real, as_real
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.progress import Progress
from ..._base.values import EXACT_FLOATS
from ..._engine import native
from ..._engine.ckks.ciphertext import RealCtxt
from ..._engine.ckks.keys import RealKeys
from ..._engine.ckks.privacy import disguised, error_of_storing
from ..._ir.packed import Packed
from ..._ir.program import ArrayProgram
from ..executor import REPLY_STEPS, Block, ThreadedExecutor
from ..machines.reals import KeyedRealMachine
from ..proofs.operations import Bounds, prove
from .keyed import BEYOND_THE_PLAN, BaseKeyedEvaluator

_COMPILE = "let cy.compile choose the parameters"
_MAX_LOOSENESS = 8  # of the engine's magnitude over the range's, beyond which a proof is made
_MAX_PROVED = 2.0**200  # beyond which the engine's bounds no longer grow
_FLOAT_ROUNDINGS = 4  # about as many go into a bound, whatever the scale


class RealEvaluator(BaseKeyedEvaluator[RealKeys]):
    """Guards the result of an operation, and not its steps.

    A step's error is carried into the result's, and a step that overflows stays congruent to its
    value. So a polynomial's high powers may be far larger and less precise than its result.
    """

    has_reals = True
    widest = (-int(EXACT_FLOATS), int(EXACT_FLOATS))

    def __init__(self, keys: RealKeys) -> None:
        super().__init__(keys, [KeyedRealMachine(keys)])
        self.n = keys.params.slots
        self._last_level = keys.params.native.depth
        machine = KeyedRealMachine(keys, engine=keys.engine.unguarded())
        self._unguarded = ThreadedExecutor([machine], keys)

    def ciphertexts(self, blocks: Sequence[Block]) -> list[RealCtxt]:
        return [RealCtxt(self._keys, x) for (x,) in blocks]

    def disguise(self, values: NDArray[Any]) -> NDArray[Any]:
        return disguised(values, self._keys.params.tolerance)

    def check_levels(self, blocks: Sequence[Block], levels: int, name: str) -> None:
        if (level := max(x.level for (x,) in blocks)) + levels > self._last_level:
            raise self._too_deep(level, level + levels, name)

    def run(
        self, program: ArrayProgram, operands: Sequence[Packed[Block]], dtype: DType, name: str
    ) -> Packed[Block]:
        """Also lower the bounds, by the range and by a proof for each slot, and check them."""
        result = super().run(program, operands, dtype, name)
        outputs = [x for (x,) in result.blocks]
        bounds = [Bounds(x.magnitude, x.error) for x in outputs]
        if self._is_worth_proving(program, outputs, dtype):
            proved = self._prove(program, operands)
            bounds = [Bounds(*map(min, *pair)) for pair in zip(bounds, proved, strict=True)]
        most = magnitude_by_range(result, dtype)
        checked = {
            x: self._checked(x, Bounds(min(magnitude, most), error), name)
            for x, (magnitude, error) in dict(zip(outputs, bounds, strict=True)).items()
        }
        if not self.planned and not _is_reply(program):  # a plan has made that room
            for x in checked.values():
                self._check_storable(x, result.layout.period, name)
        return replace(result, blocks=tuple((checked[x],) for x in outputs))

    def _check_storable(self, x: native.CkksCiphertext, period: int, name: str) -> None:
        if added := error_of_storing(self._keys.params, x.state, period):
            self._checked(x, Bounds(x.magnitude, x.error + added), name)

    def _is_worth_proving(
        self, program: ArrayProgram, outputs: Sequence[native.CkksCiphertext], dtype: DType
    ) -> bool:
        """A plan has room for the engine's own bounds."""
        if self.planned or not program.depth or not isinstance(dtype, Real):
            return False
        largest = max(x.magnitude for x in outputs)
        return _MAX_LOOSENESS * intervals.magnitude(dtype.bounds) < largest < _MAX_PROVED

    def _prove(self, program: ArrayProgram, operands: Sequence[Packed[Block]]) -> list[Bounds]:
        states = ((x.stage, x.magnitude, x.error) for y in operands for (x,) in y.blocks)
        bounds: list[Bounds] = self.cache.get(
            (prove, program, *states),
            lambda: prove(self._keys, program, operands),
            lambda _: program.bytes_held,  # which its key keeps alive
        )
        return bounds

    def _checked(
        self, x: native.CkksCiphertext, bounds: Bounds, name: str
    ) -> native.CkksCiphertext:
        try:
            bounded = self._keys.engine.with_bounds(x, *bounds, x.is_real)
        except NoiseBudgetError:
            raise self._too_large(x, bounds, name) from None
        return x if bounds == (x.magnitude, x.error) else bounded

    def _execute(self, program: ArrayProgram, inputs: list[Block], name: str) -> list[Block]:
        with Progress(name.capitalize(), program.length) as progress:
            if _is_reply(program):
                try:
                    return self._executor.run(program, inputs, progress)
                except NoiseBudgetError as error:
                    raise self._unsendable(program, inputs, error) from None
            level = max(x.level for (x,) in inputs)
            try:
                outputs = self._unguarded.run(program, inputs, progress)
            except NoiseBudgetError:
                raise self._too_deep(level, level + program.depth, name) from None
        if (reached := max(x.level for (x,) in outputs)) > max(level, self._last_level):
            raise self._too_deep(level, reached, name)
        return outputs

    def _too_deep(self, level: int, reached: int, name: str) -> NoiseBudgetError:
        params, levels = self._keys.params.native, max(reached - level, 1)
        advice = f"Choose depth={level + levels} or more, or {_COMPILE}."
        if level > params.depth:
            advice = "Its operand is a reply, which can only be added to others, and decrypted."
        elif self.planned:
            advice = BEYOND_THE_PLAN
        elif self._keys.params.options["q_bits"]:
            advice = f"Give q_bits {level + levels + 1} or more primes, or {_COMPILE}."
        elif self._keys.bootstrap and levels <= params.depth:
            advice = "Call bootstrap() on its operands first."
        return NoiseBudgetError(
            f"This {name} takes {levels} level{'s' * (levels != 1)} after the {level} already "
            f"spent, and the parameters have depth={params.depth}. {advice}"
        )

    def _unsendable(
        self, program: ArrayProgram, inputs: Sequence[Block], error: NoiseBudgetError
    ) -> NoiseBudgetError:
        if not any(step.name == "mask" for step in program.steps):
            return error
        params = self._keys.params
        fault = "This array's unused slots hold other values, which must be cleared to send it"
        if max(x.level for (x,) in inputs) + 1 < len(params.level_sizes):
            return NoiseBudgetError(f"{fault}, by a product with 0s and 1s. {error}")
        advice = "Take views and sums before it is first stored or compacted"
        if self.planned:
            advice = "Take views and sums within the function"
        elif params.options["q_bits"]:
            advice = "Give q_bits one more prime"
        return NoiseBudgetError(
            f"{fault}. That takes a level, and it has none left. {advice}, or send the array that "
            "it was taken from."
        )

    def _too_large(self, x: native.CkksCiphertext, bounds: Bounds, name: str) -> NoiseBudgetError:
        params = self._keys.params
        simulator = native.make_ckks_simulator(params.native)
        state = simulator.with_bounds(x.state, *bounds, x.is_real)
        fault = "might overflow"
        if simulator.min_budget <= 0:
            fault = f"might be off by {state.error_bound:.3g}, with tolerance={params.tolerance:g}"
        advice = self.advice_for(bounds.magnitude, -min(simulator.min_budget, simulator.min_room))
        return NoiseBudgetError(
            f"This {name} {fault}: it may hold values as large as {bounds.magnitude:.3g}. {advice}"
        )

    def advice_for(self, magnitude: float, lacking_bits: float) -> str:
        """Say how to make room for values of this size."""
        if self.planned:
            return BEYOND_THE_PLAN
        params, smaller = self._keys.params, "Give encrypt a narrower range=, scale the values down"
        if _FLOAT_ROUNDINGS * intervals.EPSILON * magnitude > params.tolerance:
            return f"{smaller}, or choose a larger tolerance: float64 is too coarse for this one."
        bits = math.ceil(lacking_bits) + 1
        if params.options["q_bits"]:
            return f"{smaller}, make room for {bits} more bits in q_bits, or {_COMPILE}."
        return f"{smaller}, choose spare_bits={params.options['spare_bits'] + bits}, or {_COMPILE}."

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        if points:
            raise TypeError(
                f"This {operation} needs exact integers, and these are under CKKS keys. Do it "
                "within the compiled function, or after decrypting."
            )
        if ranges.hull(dtype.bounds, self.widest) != self.widest:
            raise RangeError(
                f"This {operation} has the range {ranges.show(dtype.bounds)}, and CKKS holds "
                "integers of up to 53 bits. Narrow the ranges, or compile it with no tolerance."
            )


def magnitude_by_range(x: Packed[Block], dtype: DType) -> float:
    """Return the bound that a public range gives for all slots, or else infinity."""
    is_public = isinstance(dtype, Integer | Real) and not dtype.from_constants
    if is_public and x.layout.size and (x.padding == 0 or x.layout.is_full):
        return intervals.magnitude(as_real(dtype).bounds)
    return math.inf


def _is_reply(program: ArrayProgram) -> bool:
    return any(step.name in REPLY_STEPS for step in program.steps)
