"""Times cy.inner_product beside multiplying and adding, over 128 pairs, on default parameters."""

from __future__ import annotations

import functools
import operator

import numpy as np

import cyclotome as cy
from harness import Contender, prepare, race

T = 65537
PAIRS = 128


def report(params: cy.Params) -> None:
    ctx, sk = cy.keygen(params, rotations=[])
    a, b = np.random.default_rng(0).integers(0, T, (2, PAIRS, params.slots))
    xs, ys = list(map(ctx.encrypt_slots, a)), list(map(ctx.encrypt_slots, b))
    contenders = [
        Contender(lambda: functools.reduce(operator.add, map(operator.mul, xs, ys)), sk.decrypt),
        Contender(lambda: cy.inner_product(xs, ys), sk.decrypt),
    ]
    eager, lazy = race(contenders, (a * b).sum(axis=0), T, rounds=8, runs=1)
    print(
        f"| {params.scheme.upper()} {params.multiplication or ''} | {params.depth} | {params.n} "
        f"| {len(params.q)} "
        f"| {1e3 * eager.best:.0f} | {1e3 * lazy.best:.0f} | {eager.best / lazy.best:.1f} |"
    )


def main() -> None:
    print(f"{prepare()}\n")
    print("| Product | Depth | n | Primes | Multiply and add, ms | `inner_product`, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    report(cy.Params.bfv(T, 1))  # two primes, where scaling and relinearizing cost least
    for depth in (1, 3, 7):
        report(cy.Params.bfv(T, depth, additions=PAIRS - 1))
    for name in ("hps", "behz"):
        report(cy.Params.bfv(T, 1, additions=PAIRS - 1, multiplication=name))
    for depth in (1, 7):
        report(cy.Params.bgv(T, depth, additions=PAIRS - 1))


if __name__ == "__main__":
    main()
