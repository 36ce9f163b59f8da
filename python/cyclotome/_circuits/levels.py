"""Steps for circuits that place their own modulus switches, under BGV's dynamic switching.

Dropping primes costs about half a key switch, unless it shares the rounding of one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._base.trace import traced
from .._engine import native
from .._engine.ciphertext import Ctxt
from .._engine.hoisting import follow
from .sums import weighted_sum


@traced("mod_switch")
def drop_to_best_modulus(x: Ctxt) -> Ctxt:
    """Switch to the modulus that leaves x's square the most noise budget."""
    return x.derive(x.keys.engine.drop_to_best_modulus(x.native))


@traced("multiply")
def products(pairs: Sequence[tuple[Ctxt, Ctxt]], then_drop: bool = True) -> Ctxt:
    """Add products at the least of their moduli. `drop_to_best_modulus` then comes for free."""
    xs, ys = ([x.native for x in side] for side in zip(*pairs, strict=True))
    first = pairs[0][0]
    return first.derive(first.keys.engine.manual_inner_product(xs, ys, then_drop))


def times(x: Ctxt, y: Ctxt, then_drop: bool = True) -> Ctxt:
    return products([(x, y)], then_drop)


@traced("add")
def total(xs: Sequence[Ctxt]) -> Ctxt:
    """Add ciphertexts, in one pass for each modulus."""
    return xs[0].derive(weighted_sum(xs[0].keys.engine, [x.native for x in xs], [1] * len(xs)))


def plain_sum(xs: Sequence[Ctxt], weights: Sequence[native.Plaintext]) -> Ctxt:
    """Add products with plaintexts, in one pass, for ciphertexts at one stage."""
    return xs[0].derive(xs[0].keys.engine.plain_sum([x.native for x in xs], weights))


def hoisted(x: Ctxt, exponents: Iterable[int]) -> list[Ctxt]:
    """Return automorphisms from one decomposition. Each needs a key of its own, unless it is 1."""
    routes = [() if k == 1 else (k,) for k in exponents]
    return list(map(x.derive, follow(x.keys.engine, x.native, routes, None)))


def sum_across_levels(terms: Sequence[tuple[Ctxt, int]], then_drop: bool = False) -> Ctxt:
    """Add multiples at the least of their moduli. One scalar that is a unit adds no noise.

    A term whose t has been divided counts with that divisor in its plaintext.
    """
    first, scalars = terms[0][0], [scalar % x.keys.params.t for x, scalar in terms]
    return first.derive(
        first.keys.engine.sum_across_levels([x.native for x, _ in terms], scalars, then_drop)
    )


def divide(x: Ctxt, divisor: int) -> Ctxt:
    """Divide t, and a plaintext that is a multiple of the divisor. That takes no work."""
    return x.derive(x.keys.engine.divide(x.native, divisor))


def to_common_modulus(xs: Sequence[Ctxt], *others: Ctxt) -> list[Ctxt]:
    """Switch each to the least modulus among all of these, once and not at each of its uses."""
    lowest = min([*xs, *others], key=_rung)
    if all(_rung(x) == _rung(lowest) for x in xs):
        return list(xs)
    zero = lowest.derive(lowest.keys.engine.weighted_sum([lowest.native], [0]))
    return [x if _rung(x) == _rung(lowest) else x + zero for x in xs]


def _rung(x: Ctxt) -> int:
    return x.native.stage[0]
