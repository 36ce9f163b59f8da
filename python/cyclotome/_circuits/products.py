"""Products of many factors, as a tree of the least depth."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable

from .._engine.value import V, multiply_then_drop


def product(xs: Iterable[V], tick: Callable[[], None] = lambda: None) -> V:
    """Multiply the factors with the most levels left (`headroom`) first.

    Two factors of equal headroom are multiplied at once, as a binary counter carries, so that few
    are in memory.
    """
    waiting: dict[float, V] = {}  # by headroom
    newest: list[V] = []  # held back: the final product must not switch the modulus after it
    for x in xs:
        for carry in newest:
            while carry.headroom in waiting:
                carry = multiply_then_drop(waiting.pop(carry.headroom), carry)
                tick()
            waiting[carry.headroom] = carry
        newest = [x]
    if not newest:
        raise ValueError("product needs at least one factor.")

    heap = [(-x.headroom, order, x) for order, x in enumerate([*waiting.values(), *newest])]
    heapq.heapify(heap)
    while len(heap) > 1:
        (_, order, x), (_, _, y) = heapq.heappop(heap), heapq.heappop(heap)
        z = multiply_then_drop(x, y) if heap else x * y
        heapq.heappush(heap, (-z.headroom, order, z))
        tick()
    return heap[0][2]
