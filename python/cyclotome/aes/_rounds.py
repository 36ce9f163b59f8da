"""The rounds of AES, on ciphertexts whose slots hold bytes (GHS, section 4.1)."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._base.trace import is_tracing
from .._base.values import Integers
from .._circuits.levels import drop_to_best_modulus, times
from .._engine.ciphertext import Ctxt
from .._engine.hypercube import Hypercube
from .._engine.plaintext import Ptxt
from .._engine.threads import parallel_map
from . import _plain
from ._keys import RoundKeys

# The ciphertexts of one batch of blocks.
State = list[Ctxt]
S = TypeVar("S")
T = TypeVar("T")


class Rounds(ABC):
    """One layout of the cipher, on one ring."""

    width: int  # how many ciphertexts hold one state
    # Where the 16 cells of each block are, as ciphertext * slots + slot.
    places: Integers

    def __init__(self, cube: Hypercube) -> None:
        self.cube = cube
        self.is_simulated = False
        self.bootstraps_after: list[int] = []  # these rounds
        self._plaintexts: dict[Hashable, Ptxt] = {}

    def exponents(self) -> set[int]:
        """Return the automorphisms that need keys."""
        return {pow(2, j, self.cube.m) for j in range(1, 8)}

    def encrypt(self, keys: RoundKeys, x: State, done: int) -> State:
        """Apply round ``done + 1``. The caller adds round key 0 before the first."""
        x = self._substitute(x)
        if (number := done + 1) < _plain.ROUNDS:
            return self._mix_and_add_key(x, keys, number)
        return self._add_key(x, keys, number)

    def decrypt(self, keys: RoundKeys, x: State, done: int) -> State:
        """Undo round ``10 - done``. The caller adds round key 10 before the first."""
        number = _plain.ROUNDS - 1 - done
        x = self._add_key(self._unsubstitute(x), keys, number)
        return self._mix(x, number, _plain.UNMIX) if number else x

    def run(self, x: State, step: Callable[[State, int], State], stretch: range) -> State:
        """Apply ``step`` for each round in ``stretch``, from bytes to bytes."""
        return self.leave(functools.reduce(step, stretch, self.enter(x)))

    def enter(self, x: State) -> State:
        """Return bytes in the form that the rounds work on."""
        return x

    def leave(self, x: State) -> State:
        return x

    @abstractmethod
    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        """Apply MixColumns, or its inverse, to the cells as they are after ``shifts`` ShiftRows."""

    def _mix_and_add_key(self, x: State, keys: RoundKeys, number: int) -> State:
        return self._add_key(self._mix(x, number, _plain.MIX), keys, number)

    def _add_key(self, x: State, keys: RoundKeys, number: int) -> State:
        return self._each(x[0], lambda i: x[i] + keys.like(x[i], number, i), range(self.width))

    def _substitute(self, x: State) -> State:
        scramble = self._linear(x[0], _plain.scramble)
        return self._each(x[0], lambda byte: _invert(byte).linear_map(scramble), x)

    def _unsubstitute(self, x: State) -> State:
        unscramble = self._linear(x[0], _plain.unscramble)
        return self._each(x[0], lambda byte: _invert(byte.linear_map(unscramble)), x)

    def _linear(self, like: Ctxt, function: Callable[[int], int]) -> dict[int, Ptxt]:
        """Write a GF(2)-linear map as sum(c[k] * x**k), over the Frobenius powers k = 2**j."""
        weights = enumerate(_plain.frobenius_weights(function))
        return {2**j: self._constant(like, weight) for j, weight in weights if weight}

    def _scaled(self, x: Ctxt, weight: int) -> Ctxt:
        return x if weight == 1 else x * self._constant(x, weight)

    def _constant(self, like: Ctxt, element: int) -> Ptxt:
        return self._plaintext(like, element, lambda: np.full(self.cube.size, element))

    def _plaintext(self, like: Ctxt, name: Hashable, slots: Callable[[], Any]) -> Ptxt:
        """Encode once, for all contexts and simulations."""
        if name not in self._plaintexts:
            self._plaintexts[name] = Ptxt(like.keys.params, slots(), "slots")
        return self._plaintexts[name]

    def _each(self, like: Ctxt, function: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """Map in parallel, or serially while tracing. All items have equal noise: simulate one."""
        if self.is_simulated:
            return [function(items[0])] * len(items)
        if is_tracing():
            return list(map(function, items))
        return parallel_map(like.keys.params.n, function, items)


def _invert(x: Ctxt) -> Ctxt:
    """Return x**254, by four products at depth 3. Frobenius maps add no depth."""
    x = drop_to_best_modulus(x)
    x2 = x.frobenius(1)
    x3 = times(x, x2)
    x12 = x3.frobenius(2)
    x14, x15 = times(x12, x2), times(x12, x3)
    return times(x15.frobenius(4), x14, then_drop=False)
