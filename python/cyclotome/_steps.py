"""Steps for circuits that place their own drops, under BGV's dynamic switching.

A drop costs about as much as half a key switch, unless it shares the rounding of one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from . import _core
from ._ciphertext import Ciphertext
from ._hoisting import follow
from ._trace import traced


@traced("mod_switch")
def shed(x: Ciphertext) -> Ciphertext:
    """Drop to the modulus that leaves a product the most budget."""
    return x._like(x._context._engine.shed(x._engine))


@traced("multiply")
def products(pairs: Sequence[tuple[Ciphertext, Ciphertext]], sheds: bool = True) -> Ciphertext:
    """Return a sum of products at the modulus of its lowest operand, and then `shed` for free."""
    xs, ys = ([x._engine for x in side] for side in zip(*pairs, strict=True))
    first = pairs[0][0]
    return first._like(first._context._engine.product_in_place(xs, ys, sheds))


def times(x: Ciphertext, y: Ciphertext, sheds: bool = True) -> Ciphertext:
    return products([(x, y)], sheds)


@traced("add")
def total(xs: Sequence[Ciphertext]) -> Ciphertext:
    """Add ciphertexts, in one pass for each modulus."""
    first = xs[0]
    return first._like(
        first._context._machine.weighted_sum([x._engine for x in xs], [1] * len(xs))[0]
    )


def plain_sum(xs: Sequence[Ciphertext], weights: Sequence[_core.Plaintext]) -> Ciphertext:
    """Return a sum of products with plaintexts, in one pass, for ciphertexts at one stage."""
    return xs[0]._like(xs[0]._context._engine.plain_sum([x._engine for x in xs], weights))


def hoisted(x: Ciphertext, exponents: Iterable[int]) -> list[Ciphertext]:
    """Return automorphisms from one decomposition. Each needs a key of its own, unless it is 1."""
    routes = [() if k == 1 else (k,) for k in exponents]
    return list(map(x._like, follow(x._context._engine, x._engine, routes, None)))


def blend(terms: Sequence[tuple[Ciphertext, int]], sheds: bool = False) -> Ciphertext:
    """Add multiples at the lowest of their moduli, and maybe `shed`. One unit scalar is free.

    A term whose t has been divided counts with that divisor in its plaintext.
    """
    first, scalars = terms[0][0], [scalar % x.params.t for x, scalar in terms]
    return first._like(first._context._engine.blend([x._engine for x, _ in terms], scalars, sheds))


def divide(x: Ciphertext, divisor: int) -> Ciphertext:
    """Divide t, and a plaintext that is a multiple of the divisor. That takes no work."""
    return x._like(x._context._engine.divide(x._engine, divisor))


def level(xs: Sequence[Ciphertext], *others: Ciphertext) -> list[Ciphertext]:
    """Drop each to the lowest modulus among all of these, so that its uses do not drop it again."""
    lowest = min([*xs, *others], key=_rung)
    if all(_rung(x) == _rung(lowest) for x in xs):
        return list(xs)
    zero = lowest._like(lowest._context._engine.weighted_sum([lowest._engine], [0]))
    return [x if _rung(x) == _rung(lowest) else x + zero for x in xs]


def _rung(x: Ciphertext) -> int:
    return x._engine.stage[0]
