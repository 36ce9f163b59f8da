"""The interface of an evaluator, and the part of it that works on blocks."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from numpy.typing import NDArray

from ..._base.caches import SizedCache
from ..._base.dtypes import DType, Integer
from ..._base.errors import EncodingError
from ..._base.ranges import Range
from ..._base.values import Shape
from ..._engine.base_ciphertext import AnyCtxt
from ..._engine.keys import BaseKeys
from ..._ir.builder import Algorithm, Setting, build
from ..._ir.layout import dense_count
from ..._ir.packed import Packed
from ..._ir.program import ArrayProgram
from ..._lowering.elementwise import then_rescale
from ..executor import Block


class Evaluator(ABC):
    """Knows the limits on an array's range and size. The defaults are those of a dry run."""

    n: int  # the slots of a block
    max_blocks: int
    has_field = False
    compiles = False  # whether its arrays are those of a function within `cy.compile`
    has_reals = False  # whether arrays may be real, and so take fractional operands
    planned = True
    moduli: tuple[int, ...] = ()  # the plaintext ones, if they are known
    widest: Range | None = None  # the range that they hold

    @property
    def keys(self) -> BaseKeys:
        """The public keys."""
        raise TypeError(
            "An array in a dry run has no keys, parameters or noise, so a function that needs "
            "them cannot be planned. It must get all of its encrypted values as arguments."
        )

    def joined_with(self, other: Evaluator) -> Evaluator:
        """Return the one that computes on values of both, or refuse them."""
        if other is not self:
            raise TypeError("The function must get all of its encrypted values as arguments.")
        return self

    def check_range(self, dtype: DType, operation: str, points: int = 0) -> None:
        """Refuse integers that might wrap around t, or a table with more points than t has."""
        if isinstance(dtype, Integer):
            self._check_range(dtype, operation, points)

    @abstractmethod
    def _check_range(self, dtype: Integer, operation: str, points: int) -> None: ...

    def disguise(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return plain values in a form whose steps do not show whether they are whole."""
        return values

    def is_small(self, size: int) -> bool:
        """Tell whether many arrays of this size can share a block."""
        return size <= self.n // 8

    @property
    def element_limit(self) -> tuple[int, str]:
        """The most elements that an array may have, and why."""
        most = self.max_blocks * self.n
        return most, f"this machine's memory holds the ciphertexts of {most}. Work on them in parts"

    def check_room_for(self, shape: Shape) -> None:
        self.check_room(dense_count(math.prod(shape), self.n))

    def check_room(self, blocks: int, subject: str = "This array") -> None:
        """Refuse an array of so many blocks, if they cannot fit."""
        if blocks > self.max_blocks:
            raise EncodingError(
                f"{subject} would take {blocks} ciphertexts, and this machine's memory holds "
                f"{self.max_blocks}. Work on it in parts."
            )


class BlockEvaluator(Evaluator):
    """Lowers operations to programs of steps, and runs those on blocks."""

    cache: SizedCache[Any]  # of programs and polynomials
    limit = math.inf  # on a program's score, beyond which lowering is `Unsuitable`
    gathers_replies = True

    @property
    @abstractmethod
    def setting(self) -> Setting: ...

    def lower(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Any
    ) -> ArrayProgram:
        """Write out ``algorithm(builder, *operands, **options)``."""
        write, setting = functools.partial(algorithm, **options), self.setting
        if setting.rescales_eagerly:
            write = functools.partial(then_rescale, algorithm=write)
        return build(write, operands, setting, limit=self.limit)

    def lower_cached(
        self, algorithm: Algorithm, operands: Sequence[Packed[Block]], **options: Hashable
    ) -> ArrayProgram:
        """Do as `lower` does, unless that was done lately for the same layouts."""
        layouts = ((x.layout, x.padding) for x in operands)
        key_bytes = sum({id(x.layout): x.places.nbytes for x in operands}.values())
        program: ArrayProgram = self.cache.get(
            (algorithm, self.setting, *layouts, *options.items()),
            lambda: self.lower(algorithm, operands, **options),
            lambda program: program.bytes_held + key_bytes,
        )
        return program

    def run(
        self, program: ArrayProgram, operands: Sequence[Packed[Block]], dtype: DType, name: str
    ) -> Packed[Block]:
        """Run a program, for the operation of this name, whose result has this dtype."""
        result = program.result
        self.check_room(len(result.blocks))
        blocks = self._execute(program, [block for x in operands for block in x.blocks], name)
        # Paddings are reckoned as integers, which a field's elements are not.
        padding = None if self.has_field and result.padding else result.padding
        return Packed(tuple(blocks), result.layout, padding)

    def check_levels(self, blocks: Sequence[Block], levels: int, name: str) -> None:
        """Refuse blocks that lack so many levels. Only CKKS counts them so simply."""

    def ciphertexts(self, blocks: Sequence[Block]) -> Sequence[AnyCtxt]:
        """Return each block's ciphertext under the first plaintext modulus, then the next's."""
        raise AssertionError(self.keys)  # which says why a dry run has none

    @abstractmethod
    def _execute(self, program: ArrayProgram, inputs: list[Block], name: str) -> list[Block]: ...
