"""Times cy.inner_product beside multiplying and adding, over 128 pairs, on default parameters."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator

import numpy as np

import cyclotome as cy

from ..harness import Contender, race
from .records import Row, Table, run

T = 65537
PAIRS = 128


def compare(params: cy.Params, rounds: int) -> Row:
    ctx, sk = cy.keygen(params, rotations=[])
    a, b = np.random.default_rng(0).integers(0, T, (2, PAIRS, params.slots))
    xs, ys = list(map(ctx.encrypt_slots, a)), list(map(ctx.encrypt_slots, b))
    contenders = [
        Contender(lambda: functools.reduce(operator.add, map(operator.mul, xs, ys)), sk.decrypt),
        Contender(lambda: cy.inner_product(xs, ys), sk.decrypt),
    ]
    eager, lazy = race(contenders, (a * b).sum(axis=0), T, rounds, runs=1)
    return {
        "Product": f"{params.scheme.upper()} {params.multiplication or ''}".strip(),
        "Depth": params.depth,
        "n": params.n,
        "Primes": len(params.q),
        "Multiply and add, ms": 1e3 * eager.best,
        "`inner_product`, ms": 1e3 * lazy.best,
        "Ratio": eager.best / lazy.best,
    }


def cases() -> Iterator[cy.Params]:
    yield cy.Params.bfv(T, 1)  # two primes, where scaling and relinearizing cost least
    for depth in (1, 3, 7):
        yield cy.Params.bfv(T, depth, additions=PAIRS - 1)
    for name in ("hps", "behz"):
        yield cy.Params.bfv(T, 1, additions=PAIRS - 1, multiplication=name)
    for depth in (1, 7):
        yield cy.Params.bgv(T, depth, additions=PAIRS - 1)


TABLES = {"pairs": Table(lambda rounds: [compare(x, rounds) for x in cases()], rounds=5)}

if __name__ == "__main__":
    run("inner_product", __doc__, TABLES)
