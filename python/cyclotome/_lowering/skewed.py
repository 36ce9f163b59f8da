"""Products of encrypted matrices, of which one was encrypted by its diagonals.

This is Halevi and Shoup's product of a matrix and a vector, with baby and giant steps. A client can
encrypt the diagonals as they are needed, each rotated back by its giant step, so the product takes
one level and no mask, and its sums run across ciphertexts.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .._base import exact
from .._base.lazy import cached_property
from .._base.values import Shape
from .._engine.hypercube import Hypercube
from .._ir import costs
from .._ir.builder import Builder, Unsuitable
from .._ir.layout import Layout, dense_count, power_of_two
from .._ir.packed import Packed
from .._ir.program import Wire, Wired
from .elementwise import with_plain, with_scalar
from .moves import align

_GIANT_STEP = 2.0  # a relinearization and a rotation


@dataclass(frozen=True)
class Skew:
    """Layouts for ``matrix @ vectors.T``, and the product in them.

    Either each vector has a block, in which it repeats, and the diagonals wrap around. A row of the
    matrix then takes `spread` neighbouring slots, which are added up in the end. Or else, with
    `shares_blocks`, the vectors lie side by side, and each diagonal repeats for all of them.
    """

    rows: int
    inner: int
    vectors: int
    n: int
    row_length: int
    shares_blocks: bool
    is_swapped: bool  # the matrix is the second operand, and the vectors the first

    @property
    def width(self) -> int:
        """The slots of a vector."""
        return power_of_two(max(self.inner, self.rows) if self.shares_blocks else self.inner)

    @property
    def height(self) -> int:
        """The rows that share their diagonals' blocks."""
        return min(power_of_two(self.rows), self.n)

    @property
    def spread(self) -> int:
        return 1 if self.shares_blocks else min(self.width, self.n // self.height)

    @property
    def diagonals(self) -> range:
        if self.shares_blocks:
            return range(1 - self.rows, self.inner)
        return range(self.width // self.spread)

    @property
    def groups(self) -> int:
        return dense_count(self.rows, self.height)

    @property
    def babies(self) -> int:
        best = math.sqrt(len(self.diagonals) * self.groups * _GIANT_STEP / costs.ARRAY_BABY_STEP)
        return min(round(best), len(self.diagonals), 32)

    @property
    def rough_cost(self) -> float:
        """That of sending the operands and the result, and of the product, in rotations."""
        blocks = (
            dense_count(self.vectors * self.width, self.n) if self.shares_blocks else self.vectors
        )
        diagonals = self.groups * len(self.diagonals)
        work = diagonals * (2 * costs.STEPS["products"].per_input + _GIANT_STEP / self.babies)
        work += self.babies + self.groups * (math.log2(self.spread) + costs.SEND_COMPACT_BLOCK)
        return blocks * work + costs.SEND_BLOCK * (diagonals + blocks)

    @property
    def layouts(self) -> tuple[Layout, Layout]:
        """Those of the two operands."""
        pair = self._matrix[0], self._vector_layout
        return pair[::-1] if self.is_swapped else pair

    @property
    def _period(self) -> int:
        return self.width if self.shares_blocks else self.height * self.spread

    @cached_property
    def _matrix(self) -> tuple[Layout, list[int]]:
        """The layout, and for each block its group times the diagonals, plus its own diagonal."""
        (group, i), k = np.divmod(np.arange(self.rows)[:, None], self.height), np.arange(self.inner)
        diagonal = k // self.spread - i
        if not self.shares_blocks:
            diagonal %= len(self.diagonals)
        slot, cycle = i * self.spread + k % self.spread, min(self._period, self.row_length)
        giant = diagonal // self.babies * self.babies * self.spread
        slot = slot // cycle * cycle + (slot + giant) % cycle
        block = group * len(self.diagonals) + diagonal - self.diagonals.start
        return Layout(block * self.n + slot, self.n, self._period).trimmed()

    @property
    def _vector_layout(self) -> Layout:
        stride = self.width if self.shares_blocks else self.n
        places = np.arange(self.vectors)[:, None] * stride + np.arange(self.inner)
        period = self.width * (power_of_two(self.vectors) if self.shares_blocks else 1)
        return Layout(places, self.n, min(period, self.n))

    def multiply(self, builder: Builder, a: Wired, b: Wired) -> Wired:
        """Return ``a @ b.T``, if the matrix has its layout already."""
        matrix, vectors = (b, a) if self.is_swapped else (a, b)
        if matrix.layout.period != self._period or matrix.layout != self._matrix[0]:
            raise Unsuitable
        if matrix.padding is None or vectors.layout.period > self._vector_layout.period:
            raise Unsuitable
        if padding := matrix.padding:  # which would else meet the vectors' other slots
            matrix = with_scalar(builder, matrix, operator.sub, padding)
            matrix = with_plain(builder, matrix, operator.add, exact.array(padding))

        vectors = align(builder, vectors, self._vector_layout)
        blocks = [y for x in vectors.blocks for y in self._times_block(builder, matrix, x)]
        group, i = np.divmod(np.arange(self.rows)[:, None], self.height)
        starts, period = np.arange(self.vectors), max(self._period, self._vector_layout.period)
        starts *= self.width if self.shares_blocks else self.groups * self.n
        places = starts + group * self.n + i * self.spread
        layout = Layout(places.T if self.is_swapped else places, self.n, period)
        is_clean = vectors.padding == 0 if self.shares_blocks else self.spread == 1
        return Packed(tuple(blocks), layout, 0 if is_clean else None)

    def _times_block(self, builder: Builder, matrix: Wired, block: Wire) -> list[Wire]:
        """Return a block for each group of rows."""
        terms: list[dict[int, list[tuple[Wire, int]]]] = [
            defaultdict(list) for _ in range(self.groups)
        ]
        for wire, number in zip(matrix.blocks, self._matrix[1], strict=True):
            group, index = divmod(number, len(self.diagonals))
            giant, baby = divmod(self.diagonals[index], self.babies)
            terms[group][giant * self.babies * self.spread].append((wire, baby * self.spread))
        babies = {baby for group in terms for pairs in group.values() for _, baby in pairs}
        images = builder.rotations(builder.drop_before_product(block), babies)

        def add_up(by_giant: dict[int, list[tuple[Wire, int]]]) -> Wire:
            giants = sorted(by_giant, reverse=True)
            parts = (
                builder.products((wire, images[baby]) for wire, baby in by_giant[giant])
                for giant in giants
            )
            return builder.fold(builder.sum_of_rotations(giants, parts), self.spread - 1, 1)

        return list(map(add_up, terms))


def skews(a: Shape, b: Shape, cube: Hypercube) -> list[Skew]:
    """List the ways to lay out ``a @ b.T`` for operands of these shapes, the cheapest first."""
    ways = [
        Skew(rows, a[1], vectors, cube.size, cube.row_length, shares_blocks, is_swapped)
        for is_swapped, (rows, vectors) in ((False, (a[0], b[0])), (True, (b[0], a[0])))
        for shares_blocks in (False, True)
        if cube.has_rows and rows > 1 and (vectors > 1 or not shares_blocks)
    ]
    return sorted((x for x in ways if x.width <= cube.row_length), key=lambda x: x.rough_cost)
