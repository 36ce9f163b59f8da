"""The engine's threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeVar

from . import _core
from ._errors import ParameterError
from ._progress import Progress
from ._values import integer_option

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


def parallel_map(n: int, function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """Do as `map` does, on the engine's threads, for ciphertexts in a ring of degree n."""
    calls = list(zip(*arguments, strict=False))
    if len(calls) == 1:
        return [function(*calls[0])]
    results: dict[int, T] = {}
    with Progress("Ciphertexts", len(calls)) as progress:

        def task(i: int) -> None:
            results[i] = function(*calls[i])
            progress()

        _core.for_each_row(len(calls), n, task)
    return [results[i] for i in range(len(calls))]
