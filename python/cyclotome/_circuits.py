"""Small circuits that work on both encrypted types."""

from __future__ import annotations

import heapq
from collections.abc import Iterable

from ._encrypted import E, Encrypted, multiply_onward
from ._errors import EncodingError
from ._values import read_operand

_MOST_COEFFICIENTS = 2**20


def _check_encrypted(x: object, function: str) -> None:
    if not isinstance(x, Encrypted):
        raise TypeError(f"{function} works on encrypted values, not on a {type(x).__name__}.")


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
        _check_encrypted(x, "product")
        heap.append((-x.noise_budget, order, x))
    if not heap:
        raise ValueError("product needs at least one factor.")
    heapq.heapify(heap)
    while len(heap) > 1:
        (_, order, x), (_, _, y) = heapq.heappop(heap), heapq.heappop(heap)
        z = multiply_onward(x, y) if heap else x * y
        heapq.heappush(heap, (-z.noise_budget, order, z))
    return heap[0][2]


def polyval(coefficients: object, x: E) -> E:
    """Evaluate a polynomial with plain integer coefficients, lowest first.

    Degree d takes depth ``ceil(log2(d))``, and the sum counts as ``sum(abs(coefficients))`` terms.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.polyval([1, 0, 0, 2], ctx.encrypt([0, 1, 10])))
    array([   1,    3, 2001])
    """
    _check_encrypted(x, "polyval")
    t = x.params.t
    limit = f"polyval takes {_MOST_COEFFICIENTS} coefficients"
    values = read_operand(coefficients, t, _MOST_COEFFICIENTS, limit) % t
    if values.ndim != 1 or values.size == 0:
        raise EncodingError(f"polyval needs a list of coefficients, not the shape {values.shape}.")

    powers = {1: x}

    def power(degree: int) -> E:
        if degree not in powers:
            half = 1 << (degree - 1).bit_length() - 1
            powers[degree] = power(half) * power(degree - half)
        return powers[degree]

    constant, *others = map(int, values)
    total = x * 0 + constant
    for degree, coefficient in enumerate(others, start=1):
        if coefficient:
            total = total + power(degree) * coefficient
    powers.clear()  # the closure refers to itself, and would hold them until a collection
    return total
