"""A compiled function on reals. It runs with no guard, since its bounds have been proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.dtypes import DType
from ..._base.errors import NoiseBudgetError
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._base.source import REPLY
from ..._circuits.range_check import MAX_NOISE
from ..._engine import native
from ..._engine.ckks.keys import RealKeys
from ..._engine.ckks.parameters import RealParameters
from ..._engine.keys import BaseKeys
from ..._ir.layout import Layout
from ..._ir.packed import Packed
from ..._ir.program import Program, Vector, Wire, Writer
from ..executor import Block, Executor, ThreadedExecutor
from ..machines.clear import ClearRealMachine
from ..machines.reals import KeyedRealMachine, encode_real_vector
from ..packed import PackedArray
from ..proofs.witness import Witness, Witnesses, added_up
from .base import Executable


class Deviation(NamedTuple):
    """How far a result may lie from the exact function's, beside the noise."""

    of_program: float  # by its rounded constants and its approximations
    of_float64: float  # in the function, against which the tolerance holds


class Proved(NamedTuple):
    """Bounds on every slot of a result."""

    magnitude: float
    error: float


def write_masks(writer: Writer, blocks: Iterable[Wire], layout: Layout, kept: Floats) -> list[Wire]:
    """Clear the unused slots, and those of the elements for which ``kept`` is 0 and not 1.

    Every block takes that level, so that all are alike.
    """
    rows = (Vector.of(layout.period, row) for row in layout.scatter(kept))
    masked = (
        writer.emit("plain_sum", [x], (row,), 1, REPLY) for x, row in zip(blocks, rows, strict=True)
    )
    return [writer.emit("rescale", x, None, 1, REPLY)[0] for x in masked]


@dataclass(frozen=True, eq=False, repr=False)
class RealExecutable(Executable):
    """Its program leaves out the masks of the results whose padding is None.

    Those depend on the rows that it is given.
    """

    deviations: tuple[Deviation, ...]  # for each result
    proved: tuple[Proved, ...] = ()  # the same. The compiler fills them in, also on loading.
    has_samples: bool = False
    # For each batched input: what the slots get in a row that a batch lacks, unless that is zeros.
    fillers: tuple[Floats, ...] = ()

    @property
    def params(self) -> RealParameters:
        (params,) = self.plan.components
        assert isinstance(params, RealParameters)
        return params

    def encoded_bytes(self, vector: Vector, primes: int) -> int:
        """It keeps its values, and two evaluations for each of them modulo each prime."""
        return 8 * vector.period * (1 + 2 * primes)

    def reply(self, result: PackedArray) -> PackedArray:
        x, keys = super().reply(result), result.keys
        assert isinstance(keys, RealKeys)
        witnesses = x.witnesses and tuple(y.flooded(keys) for y in added_up(keys, x.witnesses))
        return replace(x, witnesses=witnesses)

    def _clear_machines(self) -> list[ClearRealMachine]:
        return [ClearRealMachine(self.params.cube)]

    def _slots_of(self, position: int, values: NDArray[Any]) -> Floats:
        return self.plan.normalization(position).apply(self.plan.inputs[position], values)

    def _elements(self, slots: list[Floats], dtype: DType) -> NDArray[Any]:
        return dtype.decrypted(slots[0])

    def _compute(
        self, keys: BaseKeys, arguments: Sequence[PackedArray], tick: Callable[[], None]
    ) -> tuple[list[Packed[Block]], Witnesses]:
        assert isinstance(keys, RealKeys)
        self._check_fresh(keys, arguments)
        engine = keys.engine.unguarded()
        encoder = self._constants.encoder(None, partial(encode_real_vector, keys.encoder))
        executor = ThreadedExecutor([KeyedRealMachine(keys, encoder, engine)], keys)

        def zero() -> Block:
            return (engine.weighted_sum(arguments[0].packed.blocks[0], [0]),)

        def finish(x: Packed[Block], position: int, rows: int | None) -> Packed[Block]:
            blocks = executor.run(self._clearing(position, rows), x.blocks, lambda: None)
            bounded = (
                (keys.engine.with_bounds(y, *self.proved[position], True),) for (y,) in blocks
            )
            return Packed(tuple(bounded), x.layout, 0)

        def keep(x: Block) -> None:
            latest = Witness.of(keys, x[0], (1 + MAX_NOISE) * self.program.checks)
            witnesses[:] = added_up(keys, [*witnesses, latest])

        witnesses, packed = list[Witness](), [x.packed for x in arguments]
        outputs = self._run_batches(executor, packed, zero, tick, finish, keep)
        results = [replace(x, padding=0) for x in outputs]
        return results, tuple(witnesses) if self.has_samples else None

    def _filled(
        self, executor: Executor, inputs: list[Block], batch: int, rows: int
    ) -> list[Block]:
        if not self.fillers:
            return inputs
        writer, wires = Writer(len(inputs)), list[Wire]()
        for given, layout, row in zip(
            self.plan.inputs, self.layouts, self._blank_rows, strict=True
        ):
            lacking = np.zeros(given.shape)
            if given.batched:
                lacking[rows - batch * len(lacking) :] = row
            for slots in layout.scatter(lacking):
                own, term = [len(wires)], (Vector.of(layout.period, slots), False)
                wires += writer.emit("add_plain", own, term, 1, REPLY) if slots.any() else own
        return executor.run(writer.finish(wires), inputs, lambda: None)

    @property
    def _blank_rows(self) -> list[Floats]:
        """For each input: the slots of a row that a batch lacks."""
        fillers, zero = iter(self.fillers), np.zeros(())
        return [next(fillers, zero) if x.batched else zero for x in self.plan.inputs]

    def _clearing(self, position: int, rows: int | None) -> Program:
        """Return the steps that leave zeros in a result's slots, but for its first rows."""
        layout, padding, *_ = self.results[position]
        writer, blocks = Writer(layout.count), list(range(layout.count))
        kept = np.ones(layout.shape if rows is not None else ())
        if rows is not None:
            kept[rows:] = 0
        if padding is None:
            blocks = write_masks(writer, blocks, layout, kept)
        elif not kept.all():
            for i, row in enumerate(layout.scatter(self._blanks[position] * (1 - kept))):
                term = Vector.of(layout.period, row), True
                blocks[i] = writer.emit("add_plain", [i], term, 1, REPLY)[0]
        return writer.finish(blocks)

    @cached_property
    def _blanks(self) -> list[Floats]:
        """What the results have in the rows that a batch lacks, if all inputs are batched."""
        arrays = map(np.broadcast_to, self._blank_rows, (x.shape for x in self.plan.inputs))
        return [x for (x,) in self._in_the_clear(list(arrays))]

    def _check_fresh(self, keys: RealKeys, arguments: Sequence[PackedArray]) -> None:
        """The proof starts from the level and the error of a fresh encryption."""
        simulator = native.make_ckks_simulator(keys.params.native)
        for position, x in enumerate(arguments):
            magnitude = self.plan.normalization(position).magnitude(self.plan.inputs[position])
            fresh = fresh_state(simulator, keys.encoder, magnitude, self.plan.input_level)
            if any(y.stage != fresh.stage or y.error > fresh.error for (y,) in x.packed.blocks):
                label = self.plan.label(position)
                raise NoiseBudgetError(
                    f"The array for the input {label} has been computed on, and the tolerance was "
                    f"proved for a fresh one. Give what ctx.encrypt(values, input={label}) "
                    "returns, and put any other work inside the function."
                )


def fresh_state(
    simulator: native.CkksSimulator, encoder: native.CkksEncoder, magnitude: float, level: int = 0
) -> native.CkksState:
    return simulator.drop_to_level(simulator.encrypt(encoder.encode(np.zeros(1), magnitude)), level)
