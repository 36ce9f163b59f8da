"""Hoisting: automorphisms of one ciphertext share its digit decomposition (Halevi and Shoup)."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from .protocol import Engine, P, Tick, X

# An automorphism as a composition: the exponents k, each with a key, of X -> X**k in turn.
Route = tuple[int, ...]


def follow(engine: Engine[X, Any], x: X, routes: Sequence[Route], tick: Tick) -> list[X]:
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


def linear_map(engine: Engine[X, P], x: X, terms: Iterable[tuple[Route, P]], tick: Tick) -> X:
    """Return the sum of plaintext * route(x). Routes that differ only at the end are hoisted."""
    groups: defaultdict[Route, list[tuple[int, P]]] = defaultdict(list)
    for route, plaintext in terms:
        groups[route[:-1]].append((route[-1] if route else 1, plaintext))

    def sums() -> Iterable[X]:
        starts = follow(engine, x, list(groups), tick)
        for start, group in zip(starts, groups.values(), strict=True):
            if any(k != 1 for k, _ in group):
                exponents, plaintexts = zip(*group, strict=True)
                babies, giant = [(0, k) for k in exponents], (list(enumerate(plaintexts)), 1, 0)
                yield from engine.linear_maps([start], babies, [[giant]], tick)
            else:
                yield from (engine.multiply_plain(start, plaintext) for _, plaintext in group)

    return functools.reduce(lambda a, b: engine.add(a, b, False), sums())
