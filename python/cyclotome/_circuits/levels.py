"""Steps for circuits that place their own modulus switches, under BGV's dynamic switching.

A modulus switch ("drop") costs about half a key switch, or nothing if it is merged into one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._base.progress import let_signals_in
from .._base.trace import traced
from .._engine import native
from .._engine.ciphertext import Ctxt
from .._engine.hoisting import follow
from .._engine.protocol import Babies, Maps
from .sums import weighted_sum


@traced("mod_switch")
def drop_to_best_modulus(x: Ctxt) -> Ctxt:
    """Switch to the modulus that leaves x's square the most noise budget."""
    return x.derive(x.keys.engine.drop_to_best_modulus(x.native))


def switch_like(x: Ctxt, like: Ctxt) -> Ctxt:
    """Return x at the stage of ``like``, to be added to it.

    That is free if x has all of its primes, the same factor and far less noise.
    """
    return x.derive(x.keys.engine.switch_like(x.native, like.native))


@traced("multiply")
def products(pairs: Sequence[tuple[Ctxt, Ctxt]], then_drop: bool = True) -> Ctxt:
    """Return the sum of x * y, at the smallest of the operands' moduli.

    ``then_drop`` merges a `drop_to_best_modulus` of the result into the relinearization.
    """
    xs, ys = ([x.native for x in side] for side in zip(*pairs, strict=True))
    first = pairs[0][0]
    return first.derive(first.keys.engine.manual_inner_product(xs, ys, then_drop))


def times(x: Ctxt, y: Ctxt, then_drop: bool = True) -> Ctxt:
    return products([(x, y)], then_drop)


@traced("add")
def total(xs: Sequence[Ctxt]) -> Ctxt:
    """Add ciphertexts, in one pass for each modulus."""
    return xs[0].derive(weighted_sum(xs[0].keys.engine, [x.native for x in xs], [1] * len(xs)))


def hoisted(x: Ctxt, exponents: Iterable[int]) -> list[Ctxt]:
    """Return x(X**k) for each k, from one digit decomposition. Each k but 1 needs its own key."""
    routes = [() if k == 1 else (k,) for k in exponents]
    return list(map(x.derive, follow(x.keys.engine, x.native, routes, None)))


def linear_maps(
    xs: Sequence[Ctxt], babies: Babies, maps: Maps[native.Plaintext], then_drop: bool
) -> list[Ctxt]:
    """Return each map of the xs. ``then_drop`` merges a `drop_to_best_modulus` into each one."""
    engine, inputs = xs[0].keys.engine, [x.native for x in xs]
    images = engine.manual_linear_maps(inputs, babies, maps, then_drop, let_signals_in)
    return list(map(xs[0].derive, images))


def sum_across_levels(terms: Sequence[tuple[Ctxt, int]], then_drop: bool = False) -> Ctxt:
    """Return the sum of scalar * x, at the smallest of the terms' moduli.

    A single term times a unit modulo t gains no noise. A term modulo t / d, from `divide`, counts
    as d times its plaintext modulo t.
    """
    first, scalars = terms[0][0], [scalar % x.keys.params.t for x, scalar in terms]
    return first.derive(
        first.keys.engine.sum_across_levels([x.native for x, _ in terms], scalars, then_drop)
    )


def divide(x: Ctxt, divisor: int) -> Ctxt:
    """Turn an encryption of divisor * m modulo t into one of m modulo t / divisor, at no cost."""
    return x.derive(x.keys.engine.divide(x.native, divisor))


def to_common_modulus(xs: Sequence[Ctxt], *others: Ctxt) -> list[Ctxt]:
    """Switch each of xs to the smallest modulus among xs and others, once for all its uses."""
    lowest = min([*xs, *others], key=_rung)
    if all(_rung(x) == _rung(lowest) for x in xs):
        return list(xs)
    zero = lowest.derive(lowest.keys.engine.weighted_sum([lowest.native], [0]))
    return [x if _rung(x) == _rung(lowest) else x + zero for x in xs]


def _rung(x: Ctxt) -> int:
    return x.native.stage[0]
