"""The operations that the CKKS engine and its simulator share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..protocol import BaseEngine, Tick

if TYPE_CHECKING:
    from typing_extensions import Self

    from ..native import CkksPlaintext


class RealState(Protocol):
    """A ciphertext's public metadata. The simulator's values have nothing else."""

    @property
    def stage(self) -> int:
        """Twice its level, plus 1 if it is a product that is not yet rescaled."""

    @property
    def level(self) -> int: ...
    @property
    def parts(self) -> int: ...
    @property
    def is_real(self) -> bool: ...
    @property
    def magnitude(self) -> float:
        """A bound on the exact value of every slot."""

    @property
    def error(self) -> float:
        """A bound on the error of every slot, before decryption adds its noise."""

    @property
    def error_bound(self) -> float:
        """A bound on the error of what decryption gives."""

    @property
    def bound(self) -> float:
        """log2 of `error_bound`."""


R = TypeVar("R", bound=RealState)


class RealEngine(BaseEngine[R, "CkksPlaintext"], Protocol[R]):
    """The operations of CKKS. Operands may be at any stages.

    `plain_sum`, `tensor` and weights that are no whole numbers give an odd stage. `inner_product`,
    `linear_maps` and `mask` rescale their results.
    """

    def add_scalar(self, x: R, scalar: complex, /) -> R: ...
    def weighted_sum(self, xs: Sequence[R], scalars: Sequence[complex], /) -> R: ...
    def weighted_sums(self, xs: Sequence[R], matrix: NDArray[np.float64], tick: Tick, /) -> list[R]:
        """Return a weighted sum for each row of a matrix, and read each x once for many of them."""

    def tensor(self, a: Sequence[R], b: Sequence[R], /) -> R:
        """Add products, in three parts."""

    def relinearize(self, x: R, /) -> R: ...
    def rescale(self, x: R, /) -> R:
        """Take an odd stage to the next level, and relinearize in the same rounding."""

    def mask(self, x: R, plaintext: CkksPlaintext, /) -> R:
        """Multiply by a plaintext, at a reserved level if no other is left."""

    def with_bounds(self, x: R, magnitude: float, error: float, is_real: bool, /) -> R:
        """Return x with bounds that the caller has proved."""

    def unguarded(self) -> Self:
        """Return the same keys or counters, with no guard, and with all levels."""
