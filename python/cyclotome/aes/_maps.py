"""A linear map that rounds once, and can merge a modulus switch into that rounding."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.trace import traced
from .._circuits.levels import linear_maps
from .._engine import native
from .._engine.ciphertext import Ctxt
from .._engine.hoisting import Route
from .._engine.plaintext import Ptxt
from .._engine.protocol import GiantStep

# The sum of weight * xs[i](X**k), over the terms (i, k, weight).
Terms = Sequence[tuple[int, int, Ptxt]]


@traced("linear_map")
def fused_map(
    xs: Sequence[Ctxt], terms: Terms, moved: Terms = (), giant: int = 1, *, then_drop: bool
) -> Ctxt:
    """Return the sum of ``terms``, plus X -> X**giant of the sum of ``moved``.

    The xs have one stage. An automorphism that has no key of its own is composed of others.
    """
    keys = xs[0].keys
    starts: dict[tuple[int, Route], int] = {}
    babies: dict[tuple[int, int], int] = {}

    def baby(i: int, k: int) -> int:
        route = keys.routes.route(k, of_slots=True) or (1,)
        start = starts.setdefault((i, route[:-1]), len(starts))
        return babies.setdefault((start, route[-1]), len(babies))

    def numbered(given: Terms) -> list[tuple[int, native.Plaintext]]:
        return [(baby(i, k), weight.native) for i, k, weight in given]

    steps: list[GiantStep[native.Plaintext]] = [
        ([] if i else numbered(moved), k, i + 1)
        for i, k in enumerate(keys.routes.route(giant, of_slots=True))
    ]
    steps.append((numbered(terms), 1, 0))
    inputs = [xs[i].follow(route) for i, route in starts]
    return linear_maps(inputs, list(babies), [steps], then_drop)[0]
