"""A compiled function on integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ..._base.dtypes import DType
from ..._base.values import Exact
from ..._engine.keys import BaseKeys, Keys
from ..._ir.packed import Packed
from ..._ir.program import Vector
from ..encryption.exact import reconstruct
from ..executor import Block, ThreadedExecutor
from ..machines.clear import ClearMachine
from ..machines.exact import KeyedMachine, encode_vector
from ..packed import PackedArray
from .base import Executable


class ExactExecutable(Executable):
    """A program under BFV or BGV."""

    def encoded_bytes(self, vector: Vector, primes: int) -> int:
        return (primes + len(self.plan.components)) * 8 * self.plan.components[0].n

    def _clear_machines(self) -> list[ClearMachine]:
        return [ClearMachine(params.cube, params.t) for params in self.plan.exact_components]

    def _slots_of(self, position: int, values: Exact) -> Exact:
        return values

    def _elements(self, slots: list[Exact], dtype: DType) -> Exact:
        return dtype.decrypted(reconstruct(slots, [x.t for x in self.plan.exact_components]))

    def _compute(
        self, keys: BaseKeys, arguments: Sequence[PackedArray], tick: Callable[[], None]
    ) -> tuple[list[Packed[Block]], None]:
        assert isinstance(keys, Keys)
        machines = [
            KeyedMachine(each, self._constants.encoder(each.params.t, partial(encode_vector, each)))
            for each in keys.components
        ]

        def zero() -> Block:
            """It has a fresh ciphertext's bound, so that the noise grows as it was planned."""
            parts = zip(keys.components, arguments[0].packed.blocks[0], strict=True)
            zeros = ((each.engine, each.engine.weighted_sum([x], [0]), x) for each, x in parts)
            return tuple(engine.raise_bound(x, like.bound) for engine, x, like in zeros)

        executor = ThreadedExecutor(machines, keys)
        return self._run_batches(executor, [x.packed for x in arguments], zero, tick), None
