"""Products of many factors, on both encrypted types."""

from __future__ import annotations

import heapq
from collections.abc import Iterable

from ._encrypted import E, Encrypted, multiply_onward


def product(xs: Iterable[E]) -> E:
    """Multiply encrypted values, at the least depth.

    The two with the most noise budget go first, so factors that are already deep join last.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.product(ctx.encrypt([k, -1]) for k in range(1, 5)))
    array([24,  1])
    """
    heap = []
    for order, x in enumerate(xs):
        if not isinstance(x, Encrypted):
            raise TypeError(f"product works on encrypted values, but got {type(x).__name__}.")
        heap.append((-x.noise_budget, order, x))
    if not heap:
        raise ValueError("product needs at least one factor.")
    heapq.heapify(heap)
    while len(heap) > 1:
        (_, order, x), (_, _, y) = heapq.heappop(heap), heapq.heappop(heap)
        z = multiply_onward(x, y) if heap else x * y
        heapq.heappush(heap, (-z.noise_budget, order, z))
    return heap[0][2]
