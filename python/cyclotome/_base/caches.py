"""Caches that `release_memory` empties. None has a lock, which a fork could inherit held."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")


class _Cache(Protocol):
    def cache_clear(self) -> None: ...


# Unlike a WeakSet, this can be copied while other threads add to it.
_caches: set[weakref.ref[_Cache]] = set()


def register(cache: _Cache) -> None:
    _caches.add(weakref.ref(cache, _caches.discard))


def lru_cache(maxsize: int) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """`functools.lru_cache`, registered so that `clear_caches` empties it."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        cached = functools.lru_cache(maxsize)(function)
        register(cached)
        return cached

    return decorate


class SizedCache(Generic[T]):
    """An LRU cache with limits on its bytes and its entries. Threads may share it."""

    def __init__(self, max_bytes: int, max_entries: int) -> None:
        self._max_bytes, self._min_charge = max_bytes, max_bytes // max_entries
        self._entries: dict[Hashable, tuple[Hashable, T, int]] = {}  # the latest last
        self._bytes = 0  # approximate under races, until `_evict` recounts
        register(self)

    def get(self, key: Hashable, make: Callable[[], T], weigh: Callable[[T], int]) -> T:
        """Return the key's value, made if need be. It is weighed each time, as it may grow."""
        if entry := self._entries.pop(key, None):
            key, value, charge = entry
            self._bytes -= charge
        else:
            value = make()
        charge = max(weigh(value), self._min_charge)
        if charge <= self._max_bytes:
            self._entries[key] = key, value, charge
            self._bytes += charge
            if self._bytes > self._max_bytes:
                self._evict()
        return value

    def cache_clear(self) -> None:
        self._bytes = 0
        self._entries.clear()

    def _evict(self) -> None:
        """Drop the oldest, until a 32nd of the room is free. The latest stays."""
        entries = list(self._entries.values())
        total = sum(charge for _, _, charge in entries)
        for key, _, charge in entries[:-1]:
            if total <= self._max_bytes * 31 // 32:
                break
            self._entries.pop(key, None)
            total -= charge
        self._bytes = total


def clear_caches() -> None:
    for reference in _caches.copy():
        if (cache := reference()) is not None:
            cache.cache_clear()
