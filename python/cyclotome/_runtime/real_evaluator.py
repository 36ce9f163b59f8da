"""The evaluator of arrays under CKKS keys, and the guard on its results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from .._base import intervals, ranges
from .._base.dtypes import DType, Integer, Real, as_real
from .._base.errors import NoiseBudgetError, RangeError
from .._base.progress import Progress
from .._base.values import EXACT_FLOATS
from .._engine import native
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.ckks.keys import RealKeys
from .._ir.layout import Packed
from .._ir.program import ArrayProgram
from .executor import REPLY_STEPS, Block, ThreadedExecutor
from .keyed import BEYOND_THE_PLAN, BaseKeyedEvaluator
from .real_machine import KeyedRealMachine

_COMPILE = "let cy.compile choose the parameters"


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
        self._last_level = keys.params.native.first_level + keys.params.native.depth
        machine = KeyedRealMachine(keys, engine=keys.engine.unguarded())
        self._unguarded = ThreadedExecutor([machine], keys)

    def ciphertexts(self, blocks: Sequence[Block]) -> list[RealCtxt]:
        return [RealCtxt(self._keys, x) for (x,) in blocks]

    def check_levels(self, blocks: Sequence[Block], levels: int, name: str) -> None:
        if (level := max(x.level for (x,) in blocks)) + levels > self._last_level:
            raise self._too_deep(level, level + levels, name)

    def run(
        self, program: ArrayProgram, operands: Sequence[Packed[Block]], dtype: DType, name: str
    ) -> Packed[Block]:
        """Also lower the magnitudes to the range, which knows of signs, where no slot leaves it."""
        result = super().run(program, operands, dtype, name)
        most = magnitude_by_range(result, dtype)
        checked = {id(x): x for (x,) in result.blocks}
        checked = {key: self._checked(x, most, name) for key, x in checked.items()}
        return replace(result, blocks=tuple((checked[id(x)],) for (x,) in result.blocks))

    def _checked(self, x: native.CkksCiphertext, most: float, name: str) -> native.CkksCiphertext:
        bounds = min(x.magnitude, most), x.error, x.is_real
        try:
            bounded = self._keys.engine.with_bounds(x, *bounds)
        except NoiseBudgetError:
            raise self._too_large(x, bounds[0], name) from None
        return bounded if most < x.magnitude else x

    def _execute(self, program: ArrayProgram, inputs: list[Block], name: str) -> list[Block]:
        with Progress(name.capitalize(), program.length) as progress:
            if any(step.name in REPLY_STEPS for step in program.steps):
                try:
                    return self._executor.run(program, inputs, progress)
                except NoiseBudgetError as error:
                    raise _unsendable(program, error) from None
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
        spent = level - params.first_level
        advice = f"Choose depth={spent + levels} or more, or {_COMPILE}."
        if spent > params.depth:
            advice = "Its operand is a reply, which can only be added to others, and decrypted."
        elif self.planned:
            advice = BEYOND_THE_PLAN
        return NoiseBudgetError(
            f"This {name} takes {levels} level{'s' * (levels != 1)} after the {spent} already "
            f"spent, and the parameters have depth={params.depth}. {advice}"
        )

    def _too_large(self, x: native.CkksCiphertext, magnitude: float, name: str) -> NoiseBudgetError:
        params = self._keys.params
        simulator = native.make_ckks_simulator(params.native)
        state = simulator.state(x.stage, magnitude, x.error)
        simulator.with_bounds(state, magnitude, x.error, x.is_real)
        fault = "might overflow"
        if simulator.min_budget <= 0:
            fault = f"might be off by {state.error_bound:.2g}, with tolerance={params.tolerance:g}"
        lacking = -min(simulator.min_budget, simulator.min_room)
        return NoiseBudgetError(
            f"This {name} {fault}: it may hold values as large as {magnitude:.3g}. "
            f"{self.advice_for_bits(lacking)}"
        )

    def advice_for_bits(self, lacking: float) -> str:
        """Say how to get so many more bits of magnitude or of precision."""
        if self.planned:
            return BEYOND_THE_PLAN
        bits = self._keys.params.options["spare_bits"]
        more = f"choose spare_bits={bits + math.ceil(lacking) + 1}, " if lacking < 100 else ""
        return f"Give encrypt a narrower range=, scale the values down, {more}or {_COMPILE}."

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


def _unsendable(program: ArrayProgram, error: NoiseBudgetError) -> NoiseBudgetError:
    if not any(step.name == "mask" for step in program.steps):
        return error
    return NoiseBudgetError(
        "This array's unused slots hold other values, and it has no level or precision left to "
        "clear them before it is sent. Take views and sums before it is first stored or compacted, "
        f"or send the whole array. {error}"
    )
