"""Hoisting: automorphisms of one ciphertext share its digit decomposition (Halevi and Shoup)."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .protocol import BaseEngine, C, P, Tick

# An automorphism as a composition: the exponents k, each with a key, of X -> X**k in turn.
Route = tuple[int, ...]


def follow(engine: BaseEngine[C, Any], x: C, routes: Sequence[Route], tick: Tick) -> list[C]:
    """Apply each route to x. A prefix that routes share is computed once."""
    if len(routes) == 1:
        for k in routes[0]:
            (x,) = engine.automorphisms(x, (k,), tick)
        return [x]
    branches: defaultdict[int, list[int]] = defaultdict(list)
    for i, route in enumerate(routes):
        if route:
            branches[route[0]].append(i)
    ends = [x] * len(routes)
    if branches:
        images = engine.automorphisms(x, list(branches), tick)
        for members in reversed(branches.values()):
            rest = follow(engine, images.pop(), [routes[i][1:] for i in members], tick)
            for i, end in zip(members, rest, strict=True):
                ends[i] = end
    return ends


def linear_map(
    engine: BaseEngine[C, P],
    x: C,
    terms: Iterable[tuple[Route, P]],
    multiply: Callable[[C, P], C],
    tick: Tick,
) -> C:
    """Return the sum of plaintext * route(x). Routes that differ only at the end are hoisted.

    ``multiply`` is the plain product, for terms that need no automorphism.
    """
    groups: defaultdict[Route, list[tuple[int, P]]] = defaultdict(list)
    for route, plaintext in terms:
        groups[route[:-1]].append((route[-1] if route else 1, plaintext))

    def sums() -> Iterable[C]:
        starts = follow(engine, x, list(groups), tick)
        for start, group in zip(starts, groups.values(), strict=True):
            if any(k != 1 for k, _ in group):
                exponents, plaintexts = zip(*group, strict=True)
                babies, giant = [(0, k) for k in exponents], (list(enumerate(plaintexts)), 1, 0)
                yield from engine.linear_maps([start], babies, [[giant]], tick)
            else:
                yield from (multiply(start, plaintext) for _, plaintext in group)

    return functools.reduce(lambda a, b: engine.add(a, b, False), sums())
