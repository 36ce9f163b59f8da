"""The tuples, lists and dicts around values, in JSON's types. Each value is a null."""

from __future__ import annotations

import collections
import reprlib
from typing import Any

from .._base.containers import MAX_NESTING, Structure
from .._base.errors import FormatError


def describe_structure(x: Structure) -> Any:
    if x is None:
        return None
    items = list(map(describe_structure, x.values() if isinstance(x, dict) else x))
    if isinstance(x, dict):
        if odd := [key for key in x if not isinstance(key, str | int)]:
            raise TypeError(
                f"A stored dict has strings and integers as keys, not {reprlib.repr(odd[0])}."
            )
        return {"dict": items, "keys": list(x)}
    if hasattr(x, "_fields"):
        return {"tuple": items, "name": type(x).__name__, "keys": x._fields}
    return {"list" if isinstance(x, list) else "tuple": items}


def read_structure(header: Any, nesting: int = 0) -> Structure:
    def each(items: list[Any]) -> list[Structure]:
        return [read_structure(item, nesting + 1) for item in items]

    match header:
        case None:
            return None
        case _ if nesting == MAX_NESTING:
            pass
        case {"list": list(items)}:
            return each(items)
        case {"dict": list(items), "keys": list(keys)} if _are_keys(keys, items):
            return dict(zip(keys, each(items), strict=True))
        case {"tuple": list(items), "name": str(name), "keys": list(keys)} if _are_keys(
            keys, items
        ):
            try:
                kind: Any = collections.namedtuple(name, keys, rename=True)  # type: ignore[misc]
                return kind(*each(items))
            except ValueError:  # that name is no identifier
                pass
        case {"tuple": list(items)}:
            return tuple(each(items))
    raise FormatError("its containers are impossible")


def _are_keys(keys: list[Any], items: list[Any]) -> bool:
    return all(isinstance(key, str | int) for key in keys) and len(set(keys)) == len(keys) == len(
        items
    )
