"""Networks of 784, 128 and 10 units on 1000 images, and a search among encrypted vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import cyclotome as cy

from .workload import Workload


def search() -> Workload:
    """Count the unit vectors that are near a query. A hundred are drawn around it."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(50001, 128))
    vectors[1:101] = vectors[0] + random.uniform(0, 1.5, (100, 1)) * vectors[1:101]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query, table = vectors[0], vectors[1:]
    return Workload(
        function=lambda table, query: (table @ query > 0.8).sum(),
        inputs=[cy.Input(x.shape, -1, 1, dtype=float) for x in (table, query)],
        tolerance=0.02,
        values=[table, query],
        expected=(table @ query > 0.8).sum(),
    )


WORKLOADS: dict[str, Callable[[], Workload]] = {"search": search}
