"""A compiled function on reals. It runs with no guard, since its bounds have been proved."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.dtypes import DType
from .._base.errors import NoiseBudgetError
from .._base.reals import Floats
from .._base.source import REPLY
from .._engine import native
from .._engine.ckks.keys import RealKeys
from .._engine.ckks.parameters import RealParameters
from .._engine.keys import BaseKeys
from .._ir.layout import Layout, Packed
from .._ir.program import Program, Vector, Wire, Writer
from .clear import ClearRealMachine
from .executable import Executable, Result
from .executor import Block, ThreadedExecutor
from .packed import PackedArray
from .real_machine import KeyedRealMachine, encode_real_vector


class Deviation(NamedTuple):
    """How far a result may lie from the exact function's, beside the noise."""

    of_program: float  # by its rounded constants and its approximations
    of_float64: float  # in the function, against which the tolerance holds


class Proved(NamedTuple):
    """Bounds on every slot of a result."""

    magnitude: float
    error: float


def needs_mask(result: Result) -> bool:
    """The last batch may lack rows, whose slots then hold the function of other values."""
    return result.is_batched or (result.padding != 0 and not result.layout.is_full)


def write_masks(writer: Writer, blocks: Iterable[Wire], layout: Layout) -> list[Wire]:
    """Clear the unused slots. Every block takes that level, so that all are alike."""
    rows = (Vector.of(layout.period, row) for row in layout.scatter(np.ones(())))
    masked = (
        writer.emit("plain_sum", [x], (row,), 1, REPLY) for x, row in zip(blocks, rows, strict=True)
    )
    return [writer.emit("rescale", x, None, 1, REPLY)[0] for x in masked]


@dataclass(frozen=True, eq=False, repr=False)
class RealExecutable(Executable):
    """Its program leaves out the results' masks, which depend on the rows that it is given."""

    deviations: tuple[Deviation, ...]  # for each result
    proved: tuple[Proved, ...] = ()  # the same. The compiler fills them in, also on loading.

    @property
    def params(self) -> RealParameters:
        (params,) = self.plan.components
        assert isinstance(params, RealParameters)
        return params

    def encoded_bytes(self, vector: Vector, primes: int) -> int:
        """It keeps its values, and two evaluations for each of them modulo each prime."""
        return 8 * vector.period * (1 + 2 * primes)

    def _clear_machines(self) -> list[ClearRealMachine]:
        return [ClearRealMachine(self.params.cube)]

    def _slots_of(self, position: int, values: NDArray[Any]) -> Floats:
        return self.plan.normalization(position).apply(self.plan.inputs[position], values)

    def _elements(self, slots: list[Floats], dtype: DType) -> NDArray[Any]:
        return dtype.decrypted(slots[0])

    def _compute(
        self, keys: BaseKeys, arguments: Sequence[PackedArray], tick: Callable[[], None]
    ) -> list[Packed[Block]]:
        assert isinstance(keys, RealKeys)
        self._check_fresh(keys, arguments)
        engine = keys.engine.unguarded()
        encoder = self._constants.encoder(None, partial(encode_real_vector, keys.encoder))
        executor = ThreadedExecutor([KeyedRealMachine(keys, encoder, engine)], keys)

        def zero() -> Block:
            return (engine.weighted_sum(arguments[0].packed.blocks[0], [0]),)

        def finish(x: Packed[Block], result: Result, proved: Proved) -> Packed[Block]:
            blocks: Sequence[Block] = x.blocks
            if needs_mask(result):
                blocks = executor.run(_masking(x.layout), blocks, lambda: None)
            bounded = ((keys.engine.with_bounds(y, *proved, True),) for (y,) in blocks)
            return replace(x, blocks=tuple(bounded), padding=0)

        outputs = self._run_batches(executor, [x.packed for x in arguments], zero, tick)
        return list(itertools.starmap(finish, zip(outputs, self.results, self.proved, strict=True)))

    def _check_fresh(self, keys: RealKeys, arguments: Sequence[PackedArray]) -> None:
        """The proof starts from the level and the error of a fresh encryption."""
        simulator = native.make_ckks_simulator(keys.params.native)
        for position, x in enumerate(arguments):
            magnitude = self.plan.normalization(position).magnitude(self.plan.inputs[position])
            fresh = fresh_state(simulator, keys.encoder, magnitude)
            if any(y.stage != fresh.stage or y.error > fresh.error for (y,) in x.packed.blocks):
                label = self.plan.label(position)
                raise NoiseBudgetError(
                    f"The array for the input {label} has been computed on, and the tolerance was "
                    f"proved for a fresh one. Give what ctx.encrypt(values, input={label}) "
                    "returns, and put any other work inside the function."
                )


def fresh_state(
    simulator: native.CkksSimulator, encoder: native.CkksEncoder, magnitude: float
) -> native.CkksState:
    return simulator.encrypt(encoder.encode(np.zeros(1), magnitude))


def _masking(layout: Layout) -> Program:
    writer = Writer(layout.count)
    return writer.finish(write_masks(writer, range(layout.count), layout))
