"""The steps that all schemes share, and the cache of their encoded constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from ..._base.progress import let_signals_in
from ..._engine.automorphisms import Automorphisms
from ..._engine.hoisting import follow
from ..._engine.hypercube import Shift
from ..._engine.keys import BaseKeys
from ..._engine.parameters import BaseParameters
from ..._engine.protocol import BaseEngine, C
from ..._ir.program import Vector

P = TypeVar("P")

_ROW_OVERHEAD = 320  # bytes: a row's alignment, and what points to it
_ENTRY_OVERHEAD = 2048


class BaseMachine(Generic[C, P]):
    """Each step is a method, which takes its inputs and its argument, and lists its outputs.

    These are the steps that are the same in every scheme.
    """

    def __init__(
        self,
        params: BaseParameters,
        engine: BaseEngine[C, P],
        routes: Automorphisms,
        encode: Callable[[Vector], P],
    ) -> None:
        self._cube, self._engine, self._routes, self._encode = params.cube, engine, routes, encode

    def drop_to_level(self, xs: Sequence[C], level: int) -> list[C]:
        return [self._engine.drop_to_level(xs[0], level)]

    def add_plain(self, xs: Sequence[C], term: tuple[Vector, bool]) -> list[C]:
        vector, subtract = term
        return [self._engine.add_plain(xs[0], self._encode(vector), subtract)]

    def rotate(self, xs: Sequence[C], steps: Sequence[int | Shift]) -> list[C]:
        routes = [self._routes.shift_route(self._cube.shift_of(step)) for step in steps]
        return follow(self._engine, xs[0], routes, let_signals_in)

    def compact(self, xs: Sequence[C], _: None) -> list[C]:
        return [self._engine.compact(xs[0])]

    def hide_trivial(self, xs: Sequence[C], _: None) -> list[C]:
        return [self._engine.hide_trivial(xs[0])]

    def hide_operands(self, xs: Sequence[C], _: None) -> list[C]:
        return [self._engine.hide_operands(xs[0])]

    def rerandomize(self, xs: Sequence[C], flood_bits: int) -> list[C]:
        return [self._engine.rerandomize(xs[0], flood_bits)]


def cached_encoder(
    keys: BaseKeys, encode: Callable[[Vector], P], rows_held: Callable[[P], int]
) -> Callable[[Vector], P]:
    """Have the keys keep the latest plaintexts that ``encode`` makes."""
    row_bytes, primes = 8 * keys.params.n + _ROW_OVERHEAD, len(keys.params.q)

    def cached(vector: Vector) -> P:
        def weigh(plaintext: P) -> int:
            # It remembers its transform at each scale, so this use may add a row for each prime.
            rows = rows_held(plaintext) + primes
            return rows * row_bytes + vector.bytes_held + _ENTRY_OVERHEAD

        plaintext: P = keys.plaintexts.get(vector, lambda: encode(vector), weigh)
        return plaintext

    return cached
