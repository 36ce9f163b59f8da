"""Products of encrypted matrices that stay packed, with a matrix or a tile of one to a block.

This is Cannon's algorithm, as Jiang, Kim, Lauter and Song (ePrint 2018/1041) bring it to slots.
For an inner length L, skew the operands to A'[i, j] = A[i, i + j] and B'[i, j] = B[i + j, j], with
the inner index modulo L. Then C[i, j] is the sum over k < L of A'[i, j + k] * B'[i + k, j].

Two changes save a level and most rotations. Each row of A' repeats over twice its length, so a
shift by k needs no mask. With two rows of slots it takes the room of the next, which goes to the
other row; with one, the rows lie twice as far apart. And k is cut into three digits, of which each
operand and the result are rotated by only two: about 3 * L^(2/3) rotations in all.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.lazy import cached_property
from .._base.values import Integers, Shape
from .._circuits.linear_maps import linear_map
from .._engine.hypercube import Hypercube
from .._ir import costs
from .._ir.builder import Builder
from .._ir.layout import Layout, dense_count, power_of_two
from .._ir.packed import Packed
from .._ir.program import Wire, Wired

_MIN_SIDE = 8  # below which the operands are better broadcast
_MAX_ASPECT = 8  # of the inner length to the others, beyond which the tiles are nearly empty


class _Digits(NamedTuple):
    """The radices of k's digits, from the highest, each named for what it does not rotate."""

    result: int
    right: int
    left: int


@dataclass(frozen=True)
class Cannon:
    """Layouts for ``left @ right.T``, and the product in them.

    A tile of the result has `height` rows and `stride` columns. It is a sum over chunks of the
    inner axis, each of `length` terms.
    """

    rows: int
    inner: int
    columns: int
    n: int
    row_length: int
    stride: int
    is_swapped: bool  # the left operand is the second, and the result is transposed

    @property
    def height(self) -> int:
        return self.n // 2 // self.stride

    @property
    def pitch(self) -> int:
        """The rotation from one row of a tile to the next."""
        return self.row_length // self.height

    @property
    def length(self) -> int:
        return min(power_of_two(self.inner), self.stride, self.height)

    @property
    def tiles(self) -> tuple[int, int, int]:
        """Their numbers along the rows, the inner axis and the columns."""
        return (
            dense_count(self.rows, self.height),
            dense_count(self.inner, self.length),
            dense_count(self.columns, self.stride),
        )

    @property
    def rough_cost(self) -> float:
        """That of sending the operands and the result, and of the product, in rotations."""
        down, chunks, across = self.tiles
        sending = costs.SEND_BLOCK * chunks * (down + across)
        return self._work(self._digits) + sending + costs.SEND_COMPACT_BLOCK * down * across

    @cached_property
    def layouts(self) -> tuple[Layout, Layout]:
        """Those of the two operands, in which they need no level to be skewed."""
        pair = self._left_layout(skew=1), self._right_layout(skew=1)
        return pair[::-1] if self.is_swapped else pair

    def multiply(self, builder: Builder, a: Wired, b: Wired) -> Wired:
        """Return ``a @ b.T``, from any layouts."""
        builder.check_cost(self._work(self._digits), levels=1)
        order = -1 if self.is_swapped else 1
        (a, b), (left, right) = (a, b)[::order], self.layouts[::order]
        a = _move(builder, a, left, by_way_of=self._left_layout(skew=0))
        b = _move(builder, b, right, by_way_of=self._right_layout(skew=0))

        # Repeat each row of A' over two strides, and the rows of B' all the way round.
        copies = 2 * self.stride - self.length, b.layout.period - right.period
        lefts, rights = (
            [builder.fold(builder.drop_before_product(x), bits, -1) for x in y.blocks]
            for y, bits in zip((a, b), copies, strict=True)
        )
        down, chunks, across = self.tiles
        blocks = tuple(
            self._tile(builder, lefts[i * chunks : (i + 1) * chunks], rights[j::across])
            for i, j in np.ndindex(down, across)
        )
        tile, column = np.divmod(np.arange(self.columns), self.stride)
        places = self._row_starts(across) + tile * self.n + column
        return Packed(blocks, Layout(places.T if self.is_swapped else places, self.n, self.n), None)

    def _tile(self, builder: Builder, lefts: list[Wire], rights: list[Wire]) -> Wire:
        """Return the sum over the chunks and over k of rot(A', k) * rot(B', k * pitch).

        For k = h + m + l, the product is rotated by l + m * pitch after it is made. That leaves
        h - m * (pitch - 1) to A', and h * pitch + l * (pitch - 1) to B'.
        """
        digits, pitch = self._digits, self.pitch
        middle, high = digits.left, digits.left * digits.right  # the digits' place values

        def images(x: Wire, count: int, step: int, high_step: int) -> Iterator[list[Wire]]:
            """Rotate by one step after another, and each of those from one decomposition."""
            for i in range(count):
                x = builder.rotate(x, step) if i else x
                steps = [h * high_step for h in range(digits.result)]
                yield list(builder.rotations(x, steps).values())

        def by_digit(xs: list[Wire], count: int, step: int, high_step: int) -> list[list[Wire]]:
            chunks = zip(*(images(x, count, step, high_step) for x in xs), strict=True)
            return [list(itertools.chain(*parts)) for parts in chunks]

        def horner(terms: list[Wire], step: int) -> Wire:
            steps = [i * step for i in range(len(terms))]
            return builder.sum_of_rotations(steps[::-1], terms[::-1])

        by_middle = by_digit(lefts, digits.right, middle * (1 - pitch), high)
        by_low = by_digit(rights, digits.left, pitch - 1, high * pitch)
        sums = [
            horner([builder.products(zip(xs, ys, strict=True)) for ys in by_low], 1)
            for xs in by_middle
        ]
        return horner(sums, middle * pitch)

    @cached_property
    def _digits(self) -> _Digits:
        radices = [1 << bit for bit in range(self.length.bit_length())]
        choices = itertools.starmap(_Digits, itertools.product(radices, repeat=3))
        return min((x for x in choices if math.prod(x) == self.length), key=self._work)

    def _work(self, digits: _Digits) -> float:
        down, chunks, across = self.tiles
        rotate, products = costs.STEPS["rotate"], costs.STEPS["products"]
        images = chunks * (down * digits.right + across * digits.left)
        sums = down * across * digits.right * digits.left
        copies = down * chunks * math.log2(2 * self.stride // self.length)
        work = images * rotate.total(1, digits.result) + copies
        return work + sums * (products.total(2 * chunks * digits.result, 1) + 1)

    def _row_starts(self, blocks: int) -> Integers:
        """Return a column of places, with so many blocks for each tile of rows."""
        tile, i = np.divmod(np.arange(self.rows)[:, None], self.height)
        starts: Integers = tile * blocks * self.n + i * self.row_length % self.n + i * self.pitch
        return starts

    def _left_layout(self, skew: int) -> Layout:
        chunk, k = np.divmod(np.arange(self.inner), self.length)
        column = (k - skew * np.arange(self.rows)[:, None]) % self.length
        return Layout(self._row_starts(self.tiles[1]) + chunk * self.n + column, self.n, self.n)

    def _right_layout(self, skew: int) -> Layout:
        chunk, k = np.divmod(np.arange(self.inner), self.length)
        tile, j = np.divmod(np.arange(self.columns)[:, None], self.stride)
        slots = (k - skew * j) % self.length * self.pitch + j
        blocks = chunk * self.tiles[2] + tile
        return Layout(blocks * self.n + slots, self.n, self.length * self.pitch)


def _move(builder: Builder, x: Wired, target: Layout, by_way_of: Layout) -> Wired:
    """Bring x to a skewed layout, with zeros in the other slots.

    That takes few diagonals only from a layout like ``by_way_of``, so others may first go there.
    """
    if x.padding == 0 and x.layout == target:
        return x

    def directly(builder: Builder, x: Wired, target: Layout = target) -> Wired:
        return linear_map(builder, x, target, (target.places, x.places, 1), clean=True)

    return builder.cheapest([directly, lambda c, x: directly(c, directly(c, x, by_way_of))], x)


def cannons(a: Shape, b: Shape, cube: Hypercube) -> list[Cannon]:
    """List the ways to lay out ``a @ b.T`` for operands of these shapes, the cheapest first."""
    inner, sides = a[1], (a[0], b[0])
    if not cube.has_rows or min(inner, *sides) < _MIN_SIDE or inner > _MAX_ASPECT * max(sides):
        return []
    ways = [
        Cannon(rows, inner, columns, cube.size, cube.row_length, 1 << bit, is_swapped)
        for is_swapped, (rows, columns) in ((False, sides), (True, sides[::-1]))
        for bit in range(1, min(power_of_two(max(inner, columns)), cube.size // 4).bit_length())
    ]
    return sorted(ways, key=lambda x: x.rough_cost)


def cannons_for(a: Layout, b: Layout, cube: Hypercube) -> list[Cannon]:
    """List the ways worth a try: the cheapest, and any whose pitch its right operand has."""
    ways = cannons(a.shape, b.shape, cube)

    def keeps_pitch(way: Cannon) -> bool:
        right = a if way.is_swapped else b
        return bool((right.places[0, 1] - right.places[0, 0]) % cube.row_length == way.pitch)

    return ways[:1] + list(filter(keeps_pitch, ways[1:]))
