"""Python functions on the engine's threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from .._base.progress import Progress
from . import native

S = TypeVar("S")
T = TypeVar("T")


def parallel_map(n: int, function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Do as `map` does, on the engine's threads, for ciphertexts in a ring of degree n."""
    if len(items) == 1:
        return [function(items[0])]
    results: dict[int, T] = {}
    native.for_each_row(len(items), n, lambda i: results.__setitem__(i, function(items[i])))
    return [results[i] for i in range(len(items))]


def parallel_map_with_progress(n: int, function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    with Progress("Ciphertexts", len(items)) as progress:

        def counted(item: S) -> T:
            result = function(item)
            progress()
            return result

        return parallel_map(n, counted, items)
