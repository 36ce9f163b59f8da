"""The engine's threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import SupportsIndex, TypeVar

from . import _core
from ._errors import ParameterError
from ._progress import Progress
from ._values import integer_option

S = TypeVar("S")
T = TypeVar("T")


def set_threads(n: SupportsIndex) -> None:
    """Set how many threads an operation may use, from 1 to 1024.

    The default is the number of CPUs that the process may use. The threads share out the primes of
    a ciphertext and the ciphertexts of an array. Results are the same bits for any number.
    """
    count = integer_option("The number of threads", n)
    if not 1 <= count <= _core.MOST_THREADS:
        raise ParameterError(f"There cannot be {count} threads: give 1 to {_core.MOST_THREADS}.")
    _core.set_thread_count(count)


def share_out(n: int, function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Do as `map` does, on the engine's threads, for ciphertexts in a ring of degree n."""
    if len(items) == 1:
        return [function(items[0])]
    results: dict[int, T] = {}
    _core.for_each_row(len(items), n, lambda i: results.__setitem__(i, function(items[i])))
    return [results[i] for i in range(len(items))]


def parallel_map(n: int, function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Do as `share_out` does, with a progress bar."""
    with Progress("Ciphertexts", len(items)) as progress:

        def counted(item: S) -> T:
            result = function(item)
            progress()
            return result

        return share_out(n, counted, items)
