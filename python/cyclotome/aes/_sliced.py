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
from ._keys import RoundKeys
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
    """The rounds are a Boolean circuit. Keys and results stay byte-sliced, at 1/8 of the size.

    A state takes gigabytes. So each step empties the list that it is given, and frees each byte's
    bits as it replaces them.
    """

    def enter(self, x: State) -> State:
        return list(itertools.chain(*self._each(x[0], self._split, x)))

    def leave(self, x: State) -> State:
        def joined(_: int, bits: State) -> State:
            return [total([self._scaled(bit, 1 << i) for i, bit in enumerate(bits)])]

        return self._bytewise(x, joined)

    def _add_key(self, x: State, keys: RoundKeys, number: int) -> State:
        def added(cell: int, bits: State) -> State:
            return list(map(operator.add, bits, self._split(keys.like(bits[0], number, cell))))

        return self._bytewise(x, added)

    def _substitute(self, x: State) -> State:
        return self._bytewise(x, lambda _, bits: _inverse(bits, then=_plain.scramble))

    def _unsubstitute(self, x: State) -> State:
        return self._bytewise(
            x, lambda _, bits: _inverse(_bits.linear([(_plain.unscramble, bits)]), then=int)
        )

    def _mix(self, x: State, shifts: int, weights: Sequence[int]) -> State:
        like, cells, columns = x[0], _take_bytes(x), _columns(shifts)
        maps = [functools.partial(_plain.multiply, weight) for weight in weights]

        def mixed(cell: int) -> State:
            return _bits.linear(list(zip(maps, (cells[i] for i in columns[cell]), strict=True)))

        for column in columns[::4]:
            cells.update(zip(column, self._each(like, mixed, column), strict=True))
        return list(itertools.chain(*cells.values()))

    def _split(self, byte: Ctxt) -> State:
        """Each bit is a linear map of the byte. They share its Frobenius powers."""
        images = hoisted(byte, (pow(2, j, self.cube.m) for j in range(8)))
        powers = {2**j: image for j, image in enumerate(images)}
        maps = (self._linear(byte, bit) for bit in _BITS)
        return [total([powers[k] * weight for k, weight in terms.items()]) for terms in maps]

    def _bytewise(self, x: State, function: Callable[[int, State], State]) -> State:
        """Replace the bits of each cell with ``function(cell, bits)``."""
        like, cells = x[0], _take_bytes(x)
        results = self._each(like, lambda cell: function(cell, cells.pop(cell)), range(16))
        return list(itertools.chain(*results))


_BITS = [functools.partial(lambda i, byte: byte >> i & 1, i) for i in range(8)]


def _columns(shifts: int) -> list[list[int]]:
    """List each cell with the three below it."""
    return np.transpose([_plain.below(shifts, steps) for steps in range(4)]).tolist()  # type: ignore[no-any-return]


def _take_bytes(bits: State) -> dict[int, State]:
    """Move a state's bits out of their list, and return them by cell."""
    cells = {cell: bits[8 * cell : 8 * cell + 8] for cell in range(16)}
    bits.clear()
    return cells


def _inverse(bits: State, then: Callable[[int], int]) -> State:
    return _bits.invert(to_common_modulus(list(map(drop_to_best_modulus, bits))), then)
