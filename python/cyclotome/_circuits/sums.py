"""Long sums of ciphertexts that may have different moduli."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from .._engine.protocol import Engine, X

_MAX_TERMS = 32  # in one pass over memory


def sum_by_stage(
    engine: Engine[X, Any], xs: Sequence[X], weights: Sequence[Any], add_up: Callable[..., X]
) -> X:
    """Call ``add_up(xs, weights)`` on each group of terms with equal `stage`, and add the results.

    The largest modulus goes first, so that each modulus switch is made once, on a partial sum.
    """
    stage = operator.itemgetter(0)
    terms = sorted(zip([x.stage for x in xs], xs, weights, strict=True), key=stage, reverse=True)
    total = None
    for _, group in itertools.groupby(terms, stage):
        while batch := list(itertools.islice(group, _MAX_TERMS)):
            _, *operands = zip(*batch, strict=True)
            part = add_up(*operands)
            total = part if total is None else engine.add(total, part, False)
    assert total is not None
    return total


def weighted_sum(engine: Engine[X, Any], xs: Sequence[X], scalars: Sequence[int]) -> X:
    def add_up(xs: Sequence[X], scalars: Sequence[int]) -> X:
        return xs[0] if scalars == (1,) else engine.weighted_sum(xs, scalars)

    return sum_by_stage(engine, xs, scalars, add_up)
