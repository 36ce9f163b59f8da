"""Many automorphisms of one ciphertext, which share the first step of their key switches."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from . import _core
from ._progress import Progress

# Exponents that have keys, to be applied in turn.
Route = tuple[int, ...]


def follow(
    engine: _core.Context,
    x: _core.Ciphertext,
    routes: Sequence[Route],
    progress: Callable[[int], None] | None,
) -> list[_core.Ciphertext]:
    """Return x at the end of each route. Those that start alike share that start."""
    branches: defaultdict[int, list[int]] = defaultdict(list)
    for i, route in enumerate(routes):
        if route:
            branches[route[0]].append(i)
    ends = [x] * len(routes)
    if branches:
        images = engine.automorphisms(x, list(branches), progress)
        for members in reversed(branches.values()):
            onward = follow(engine, images.pop(), [routes[i][1:] for i in members], progress)
            for i, end in zip(members, onward, strict=True):
                ends[i] = end
    return ends


def linear_map(
    engine: _core.Context,
    x: _core.Ciphertext,
    terms: Iterable[tuple[Route, _core.Plaintext]],
    progress: Progress,
) -> _core.Ciphertext:
    """Return the sum of plaintext * image. Routes that part at their last step are hoisted."""
    groups: defaultdict[Route, list[tuple[int, _core.Plaintext]]] = defaultdict(list)
    for route, plaintext in terms:
        groups[route[:-1]].append((route[-1] if route else 1, plaintext))

    def sums() -> Iterable[_core.Ciphertext]:
        starts = follow(engine, x, list(groups), progress)
        for start, group in zip(starts, groups.values(), strict=True):
            if any(k != 1 for k, _ in group):
                yield engine.linear_map(start, group, progress)
            else:
                yield from (engine.multiply_plain(start, plaintext) for _, plaintext in group)

    return functools.reduce(lambda a, b: engine.add(a, b, False), sums())
