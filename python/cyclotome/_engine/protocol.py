"""The operations that the engine and its simulator share."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from .._base.values import Integers

Tick = Callable[[int], None] | None  # a progress callback, given a number of steps. It may raise.


class NoiseState(Protocol):
    """A ciphertext's public metadata. The simulator's values have nothing else."""

    @property
    def bound(self) -> float:
        """log2 of the bound on the noise."""

    @property
    def stage(self) -> tuple[int, ...]:
        """A sort key, by modulus first. Values of equal stage add with no modulus switching."""


X = TypeVar("X", bound=NoiseState)
P_contra = TypeVar("P_contra", contravariant=True)
P = TypeVar("P")
C = TypeVar("C")  # a ciphertext or a state, of any scheme

# Each baby step is an input's number and an exponent k, for X -> X**k of that input.
Babies = Sequence[tuple[int, int]]
# A sum of terms, each a baby step's number and a plaintext to multiply it by. Then an exponent k
# and the number of a later giant step, to whose sum X -> X**k of this one is added.
GiantStep = tuple[Sequence[tuple[int, P]], int, int]
Maps = Sequence[Sequence[GiantStep[P]]]


class BaseEngine(Protocol[C, P_contra]):
    """Computes on values C, with plaintexts P, in any scheme.

    Each result has the same bound in the engine and in its simulator. The engine raises
    `NoiseBudgetError` where the simulator only notes the least budget.
    """

    def limit(self, x: C, /) -> float:
        """Return log2 of the largest noise that x may have."""

    def add(self, a: C, b: C, subtract: bool, /) -> C: ...
    def add_plain(self, x: C, plaintext: P_contra, subtract: bool, /) -> C: ...
    def plain_sum(self, xs: Sequence[C], plaintexts: Sequence[P_contra], /) -> C:
        """Return sum(plaintexts[i] * xs[i]) in one pass. BFV and BGV need xs of equal stage."""

    def inner_product(self, a: Sequence[C], b: Sequence[C], tick: Tick, /) -> C:
        """Add products, and relinearize once."""

    def drop_to_level(self, x: C, level: int, /) -> C:
        """Switch to a level of BGV or CKKS, counted from the top, unless x is there or below."""

    def automorphisms(self, x: C, exponents: Sequence[int], tick: Tick, /) -> list[C]:
        """Apply each X -> X**k, from one decomposition."""

    def linear_maps(
        self, xs: Sequence[C], babies: Babies, maps: Maps[P_contra], tick: Tick, /
    ) -> list[C]:
        """Return the last sum of each map, with one rounding, for xs of equal stage."""

    # For values that leave the process.
    def compact(self, x: C, /) -> C: ...
    def rerandomize(self, x: C, flood_bits: int, /) -> C: ...
    def hide_trivial(self, x: C, /) -> C:
        """Add an encryption of zero if x's second part is zero, and so shows the plaintext."""

    def hide_operands(self, x: C, /) -> C:
        """Add an encryption of zero, and round the bounds up to powers of two."""


class Engine(BaseEngine[X, P_contra], Protocol[X, P_contra]):
    """The operations of BFV and BGV.

    The simulator ignores the plaintexts of `add_plain` and `plain_sum`, and counts them with the
    largest norm that any has. It cannot tell a trivial ciphertext, such as x - x, so it leaves out
    the encryption of zero that `hide_trivial` adds to one. Its `compact` keeps room for that.
    """

    def add_scalar(self, x: X, scalar: int, /) -> X: ...
    def multiply_plain(self, x: X, plaintext: P_contra, /) -> X: ...
    def weighted_sum(self, xs: Sequence[X], scalars: Sequence[int], /) -> X:
        """Return sum(scalars[i] * xs[i]) in one pass, for xs of equal stage."""

    def weighted_sums(self, xs: Sequence[X], matrix: Integers, tick: Tick, /) -> list[X]:
        """Return such a sum for each row of a matrix, and read each x once for many of them."""

    def inner_product_then_drop(self, a: Sequence[X], b: Sequence[X], tick: Tick, /) -> X:
        """Also merge the next product's modulus switch into the relinearization."""

    def drop_before_product(self, x: X, /) -> X:
        """Do now the modulus switch, if any, that a product with x would start with."""

    def raise_bound(self, x: X, bound: float, /) -> X:
        """Return x with this bound, if that is larger than its own."""

    # For circuits that place their own modulus switches, under BGV's dynamic switching.
    def drop_to_best_modulus(self, x: X, /) -> X: ...
    def switch_like(self, x: X, like: X, /) -> X: ...
    def manual_inner_product(self, a: Sequence[X], b: Sequence[X], then_drop: bool, /) -> X: ...
    def manual_linear_maps(
        self, xs: Sequence[X], babies: Babies, maps: Maps[P_contra], then_drop: bool, tick: Tick, /
    ) -> list[X]: ...
    def sum_across_levels(
        self, xs: Sequence[X], scalars: Sequence[int], then_drop: bool, /
    ) -> X: ...
    def divide(self, x: X, divisor: int, /) -> X: ...
