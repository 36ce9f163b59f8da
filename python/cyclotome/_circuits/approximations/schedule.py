"""Splits a Chebyshev series into few products, at the least depth.

For a power of two h, a series of degree below 2h is q * T_h + r, with q and r of degree below h
(Paterson and Stockmeyer). The quotient q has one level less. The remainder r is split again, until
it is a weighted sum of baby steps that leaves a level for its weights (Bossuat et al., ePrint
2020/1203). All products of one chain of remainders are added before they are relinearized.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._base.reals import Floats
from ..._ir import costs


class Part(NamedTuple):
    """constant + sum(c * T_k for k, c in terms) + sum(q * T_h for h, q in products)."""

    constant: float
    terms: dict[int, float]
    products: dict[int, Part]

    def with_descendants(self) -> Iterator[Part]:
        yield self
        for quotient in self.products.values():
            yield from quotient.with_descendants()


def _split(coefficients: Floats, depth: int, baby_steps: int) -> Part:
    terms, products = {}, {}
    while (degree := _degree(coefficients)) > min(baby_steps, 1 << depth - 1):
        # T_(h+j) = 2 * T_j * T_h - T_(h-j)
        h = 1 << degree.bit_length() - 1
        upper, coefficients = coefficients[h + 1 : degree + 1], coefficients[: h + 1].copy()
        coefficients[h - len(upper) : h] -= upper[::-1]
        if len(upper):
            products[h] = _split(np.append(coefficients[h], 2 * upper), depth - 1, baby_steps)
        else:
            terms[h] = float(coefficients[h])
        coefficients = coefficients[:h]
    terms |= {k: c for k, c in enumerate(coefficients.tolist()) if k and c}
    return Part(float(coefficients[0]), terms, products)


def _degree(coefficients: Floats) -> int:
    return int(np.flatnonzero(coefficients).max(initial=0))


def factors(k: int) -> tuple[int, int]:
    """Return a and b for T_k = 2 * T_a * T_b - T_(a-b). An odd k needs no even one but a."""
    a = 1 << (k - 1).bit_length() - 1
    return a, k - a


def _needed_for(degrees: Iterable[int]) -> set[int]:
    """Return the degrees above 1 that must be computed for these."""
    needed, waiting = set(), list(degrees)
    while waiting:
        if (k := waiting.pop()) > 1 and k not in needed:
            needed.add(k)
            a, b = factors(k)
            waiting += [a, b, a - b]
    return needed


class Schedule(NamedTuple):
    root: Part
    products: int
    relinearizations: int
    cost: float  # in rotations

    @classmethod
    def of(cls, root: Part) -> Schedule:
        parts = list(root.with_descendants())
        powers = len(_needed_for(k for part in parts for k in (*part.terms, *part.products)))
        sums = [1] * powers + [len(part.products) for part in parts if part.products]
        cost = sum(costs.STEPS["products"].total(2 * count, 1) for count in sums)
        cost += sum(costs.STEPS["weighted_sum"].total(len(part.terms), 1) for part in parts)
        return cls(root, sum(sums), len(sums), cost)


def cheapest_schedule(coefficients: Floats, depth: int) -> Schedule:
    """Choose the number of baby steps, which is about the root of the degree."""
    splits = (_split(coefficients, depth, 1 << depth // 2 + i) for i in range(3))
    return min(map(Schedule.of, splits), key=lambda x: x.cost)
