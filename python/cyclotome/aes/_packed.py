"""The packed layout: all 16 bytes of many blocks in one ciphertext."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from .._base.values import Integers
from .._engine.ciphertext import Ctxt
from .._engine.hypercube import Hypercube
from . import _plain
from ._keys import RoundKeys
from ._maps import Terms, fused_map
from ._rounds import Rounds, State


def packed(cube: Hypercube) -> Rounds:
    """Return the fastest packed layout that the ring's hypercube allows."""
    axes = [i for i, length in enumerate(cube.shape) if cube.is_native[i] and length % 4 == 0]
    return OnTorus(cube, *axes[:2]) if len(axes) > 1 else InLine(cube)


class OnTorus(Rounds):
    """A block's 4 x 4 bytes lie on two good dimensions, a quarter of each one's length apart.

    One automorphism then rotates every column, after any number of ShiftRows (see `_plain.cells`).
    So MixColumns takes two rotations and no mask.
    """

    width = 1

    def __init__(self, cube: Hypercube, rows: int, columns: int) -> None:
        super().__init__(cube)
        self._axes = rows, columns
        slots = np.moveaxis(np.arange(cube.size).reshape(cube.shape), (columns, rows), (0, 1))
        quarters = slots.reshape(4, cube.shape[columns] // 4, 4, -1)
        self.places = quarters.transpose(1, 3, 0, 2).reshape(-1, 16)

    def exponents(self) -> set[int]:
        down = {self._down(shifts, steps) for shifts in range(4) for steps in (1, 2)}
        return super().exponents() | down

    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        return [fused_map(x, *self._mixing(x[0], shifts, weights), then_drop=False)]

    def _mix_and_add_key(self, x: State, keys: RoundKeys, number: int) -> State:
        """One map does both, and the modulus switch of any S-box that comes next."""
        even, odd, step = self._mixing(x[0], number, _plain.MIX)
        xs, key = [x[0], keys.like(x[0], number)], (1, 1, self._constant(x[0], 1))
        return [
            fused_map(xs, [*even, key], odd, step, then_drop=number not in self.bootstraps_after)
        ]

    def _mixing(self, like: Ctxt, shifts: int, weights: Sequence[int]) -> tuple[Terms, Terms, int]:
        """Return the terms for the bytes 0 and 2 steps down, those for the bytes 1 and 3 steps
        down before the last step, and the exponent of that step."""
        one, two = (self._down(shifts, steps) for steps in (1, 2))
        a, b, c, d = (self._constant(like, weight) for weight in weights)
        return [(0, 1, a), (0, two, c)], [(0, 1, b), (0, two, d)], one

    def _down(self, shifts: int, steps: int) -> int:
        """Return the exponent that brings each cell the byte so many steps below it."""
        turns = dict(zip(self._axes, (steps, shifts * steps), strict=True))
        lengths = enumerate(self.cube.shape)
        return self.cube.exponent(tuple(turns.get(i, 0) % 4 * length // 4 for i, length in lengths))


class InLine(Rounds):
    """A block is 16 consecutive slots along one axis. MixColumns is then a masked linear map."""

    width = 1

    def __init__(self, cube: Hypercube) -> None:
        super().__init__(cube)
        shape = cube.shape
        best = max(
            range(len(shape)), key=lambda i: (shape[i] % 16 == 0, cube.is_native[i], shape[i])
        )
        slots = np.moveaxis(np.arange(cube.size).reshape(shape), best, -1).ravel()
        self.places = slots[: cube.size // 16 * 16].reshape(-1, 16)
        self._sources = functools.cache(self._find_sources)

    def exponents(self) -> set[int]:
        sources = np.concatenate([self._sources(shifts) for shifts in range(4)])
        return super().exponents() | set(np.unique(sources).tolist()) - {1}

    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        sources = self._sources(shifts % 4)

        def diagonal(k: int) -> Integers:
            slots = np.zeros(self.cube.size, dtype=np.int64)
            slots[self.places] = np.tensordot(weights, sources == k, 1)
            return slots

        def term(like: Ctxt, k: int) -> object:
            return self._plaintext(like, (shifts % 4, weights, k), lambda: diagonal(k))

        return [x[0].linear_map({k: term(x[0], k) for k in np.unique(sources).tolist()})]

    def _find_sources(self, shifts: int) -> Integers:
        """Return the automorphism that brings each cell the byte 0, 1, 2 or 3 steps below it."""
        origins = np.stack([self.places[:, _plain.below(shifts, steps)] for steps in range(4)])
        moves = self.cube.shifts(self.places, origins)
        distinct, which = np.unique(moves.reshape(-1, moves.shape[-1]), axis=0, return_inverse=True)
        return np.array(list(map(self.cube.exponent, distinct.tolist())))[which].reshape(
            origins.shape
        )
