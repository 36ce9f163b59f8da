"""The sliced layouts: a block in each slot, and a ciphertext for each byte or bit (GHS, 4.2)."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from .._circuits.levels import drop_to_best_modulus, hoisted, to_common_modulus, total
from .._engine.ciphertext import Ctxt
from .._engine.hypercube import Hypercube
from . import _bits, _plain
from ._rounds import Rounds, State


class ByteSliced(Rounds):
    """A ciphertext for each of the 16 bytes, so that no rotation is needed."""

    width = 16

    def __init__(self, cube: Hypercube) -> None:
        super().__init__(cube)
        self.places = np.arange(cube.size)[:, None] + cube.size * np.arange(16)

    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        def mixed(column: list[int]) -> Ctxt:
            terms = map(self._scaled, (x[cell] for cell in column), weights)
            return functools.reduce(operator.add, terms)

        return self._each(x[0], mixed, _columns(shifts))


class BitSliced(ByteSliced):
    """The rounds are a Boolean circuit. Keys and results stay byte-sliced, at 1/8 of the size."""

    def enter(self, x: State) -> State:
        return self._bytewise(x, self._split, x)

    def leave(self, x: State) -> State:
        def joined(bits: State) -> Ctxt:
            return total([self._scaled(bit, 1 << i) for i, bit in enumerate(bits)])

        return self._each(x[0], joined, _in_bytes(x))

    def _add_key(self, x: State, key: State) -> State:
        def added(cell: int) -> State:
            bits = x[8 * cell : 8 * cell + 8]
            return list(
                map(operator.add, bits, self._split(*to_common_modulus([key[cell]], *bits)))
            )

        return self._bytewise(x, added, range(16))

    def _substitute(self, x: State) -> State:
        def substituted(bits: State) -> State:
            return _bits.invert(
                to_common_modulus(list(map(drop_to_best_modulus, bits))), then=_plain.scramble
            )

        return self._bytewise(x, substituted, _in_bytes(x))

    def _unsubstitute(self, x: State) -> State:
        def unsubstituted(bits: State) -> State:
            unscrambled = _bits.linear([(_plain.unscramble, bits)])
            return _bits.invert(
                to_common_modulus(list(map(drop_to_best_modulus, unscrambled))), then=int
            )

        return self._bytewise(x, unsubstituted, _in_bytes(x))

    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        cells, maps = _in_bytes(x), [functools.partial(_plain.multiply, w) for w in weights]

        def mixed(column: list[int]) -> State:
            return _bits.linear(list(zip(maps, (cells[cell] for cell in column), strict=True)))

        return self._bytewise(x, mixed, _columns(shifts))

    def _split(self, byte: Ctxt) -> State:
        """Each bit is a linear map of the byte. They share its Frobenius powers."""
        images = hoisted(byte, (pow(2, j, self.cube.m) for j in range(8)))
        powers = {2**j: image for j, image in enumerate(images)}
        maps = (self._linear(byte, bit) for bit in _BITS)
        return [total([powers[k] * weight for k, weight in terms.items()]) for terms in maps]

    def _bytewise(self, x: State, function: Callable[..., State], items: Sequence[object]) -> State:
        return list(itertools.chain(*self._each(x[0], function, items)))


_BITS = [functools.partial(lambda i, byte: byte >> i & 1, i) for i in range(8)]


def _columns(shifts: int) -> list[list[int]]:
    """List each cell with the three below it."""
    return np.transpose([_plain.below(shifts, steps) for steps in range(4)]).tolist()  # type: ignore[no-any-return]


def _in_bytes(bits: State) -> list[State]:
    return [bits[i : i + 8] for i in range(0, len(bits), 8)]
