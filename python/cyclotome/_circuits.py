"""Products of many factors, on both encrypted types."""

from __future__ import annotations

import heapq
import operator
from collections.abc import Iterable

from ._encrypted import E, Encrypted, multiply_onward
from ._progress import Progress


def product(xs: Iterable[E]) -> E:
    """Multiply encrypted values, at the least depth.

    Factors with the most noise budget go first, so those that are already deep join last. Equally
    deep ones are multiplied as they come, so few partial products are in memory at a time.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.product(ctx.encrypt([k, -1]) for k in range(1, 5)))
    array([24,  1])
    """
    with Progress("Multiplying", operator.length_hint(xs) or None) as progress:
        return _product(xs, progress)


def _product(xs: Iterable[E], progress: Progress) -> E:
    waiting: dict[float, E] = {}  # by budget
    newest: list[E] = []  # held back, since it may belong to the last product
    for x in xs:
        if not isinstance(x, Encrypted):
            raise TypeError(f"product works on encrypted values, but got {type(x).__name__}.")
        for carry in newest:
            while carry._reserve in waiting:
                carry = multiply_onward(waiting.pop(carry._reserve), carry)
                progress()
            waiting[carry._reserve] = carry
        newest = [x]
    if not newest:
        raise ValueError("product needs at least one factor.")

    heap = [(-x._reserve, order, x) for order, x in enumerate([*waiting.values(), *newest])]
    heapq.heapify(heap)
    while len(heap) > 1:
        (_, order, x), (_, _, y) = heapq.heappop(heap), heapq.heappop(heap)
        z = multiply_onward(x, y) if heap else x * y
        heapq.heappush(heap, (-z._reserve, order, z))
        progress()
    return +heap[0][2]  # a lone factor too gives a new value
