"""The rings that a search tries."""

from __future__ import annotations

from .._engine.hypercube import Hypercube

MAX_DEPTH = 100  # beyond which bootstraps serve better than the largest ring
DEGREES = tuple(2**bits for bits in range(10, 18))


def smaller_degrees(cube: Hypercube) -> list[int]:
    return [n for n in reversed(DEGREES) if 2 * n < cube.m]


def larger_degrees(cube: Hypercube) -> list[int]:
    return [n for n in DEGREES if 2 * n > cube.m]
