"""Attributes that are computed at their first use, or set once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached_property(Generic[T]):
    """`functools.cached_property` with no lock. If threads race, the first result is kept.

    Before Python 3.12, the standard one holds a lock for the whole class while it computes. A child
    forked meanwhile would deadlock.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value


class Once(Generic[T]):
    """A value that is set once, with no lock. If threads race, all get the first."""

    def __init__(self, value: T | None = None) -> None:
        self._held = {} if value is None else {"value": value}

    @property
    def value(self) -> T | None:
        return self._held.get("value")

    def settle(self, value: T) -> T:
        """Set the value unless there is one, and return the one that holds."""
        return self._held.setdefault("value", value)
