"""Values in tuples, lists and dicts, which may be nested."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

MAX_NESTING = 32
Structure = Any  # a container with None for each value, or None for one value alone


def is_container(x: object) -> bool:
    return isinstance(x, tuple | list | Mapping)


def map_values(function: Callable[[Any], Any], x: Any, nesting: int = 0) -> Any:
    """Return the same containers, with the function applied to each value in them."""
    if not is_container(x):
        return function(x)
    if nesting == MAX_NESTING:
        raise ValueError(f"The containers are nested more than {MAX_NESTING} deep.")
    if isinstance(x, Mapping):
        return {key: map_values(function, item, nesting + 1) for key, item in x.items()}
    make = list if isinstance(x, list) else getattr(x, "_make", tuple)  # a named tuple has _make
    return make([map_values(function, item, nesting + 1) for item in x])


def take_apart(x: object) -> tuple[list[Any], Structure]:
    values: list[Any] = []
    return values, map_values(values.append, x)


def put_together(values: Iterable[object], structure: Structure) -> Any:
    """Undo `take_apart`."""
    remaining = iter(values)
    return map_values(lambda _: next(remaining), structure)
