"""The names of a table's columns, by which a DataFrame is matched to an input."""

from __future__ import annotations

import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from .errors import EncodingError, ParameterError
from .values import Shape

_NAMES_SHOWN = 30


def column_names(table: object) -> tuple[str, ...] | None:
    """Return those of a DataFrame, if they are distinct strings."""
    labels = list(getattr(table, "columns", ()))
    are_names = all(isinstance(x, str) for x in labels) and len(set(labels)) == len(labels)
    return tuple(map(str, labels)) if labels and are_names else None


def positions_of(names: Sequence[str], labels: Sequence[str]) -> list[int]:
    """Find each wanted column among those of a table."""
    counts, positions = Counter(labels), {label: i for i, label in enumerate(labels)}
    if missing := [name for name in names if name not in counts]:
        others = [label for label in labels if label not in set(names)]
        raise EncodingError(
            f"The table lacks the columns {show_names(missing)}"
            + f", and has {show_names(others)}" * bool(others)
            + ". Columns go by their names; those of a NumPy array go by position."
        )
    if doubled := [name for name in names if counts[name] > 1]:
        raise EncodingError(f"The table has the columns {show_names(doubled)} more than once.")
    return [positions[name] for name in names]


def are_reordered(first: Sequence[str], second: Sequence[str]) -> bool:
    """Tell whether some name of both has another position in each."""
    positions = {name: i for i, name in enumerate(first)}
    return any(positions.get(name, i) != i for i, name in enumerate(second))


def by_column_names(values: Any, names: Sequence[str] | None) -> Any:
    """Pick these columns of a DataFrame, or of one of its rows. Others' go by position."""
    is_row = hasattr(values, "iloc") and values.ndim == 1
    labels = list(values.index if is_row else getattr(values, "columns", ()))
    texts = list(map(str, labels))
    if not names or not (any(isinstance(x, str) for x in labels) or set(names) <= set(texts)):
        return values
    return values[[labels[i] for i in positions_of(names, texts)]]


def show_names(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + f" and {rest} more" * (rest > 0)


def read_columns(given: Any, shape: Shape) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
    if all(isinstance(x, str) for x in names) and shape[-1:] == (len(names),) == (len({*names}),):
        return tuple(map(str, names)) or None
    raise ParameterError(
        f"columns={reprlib.repr(given)} is impossible: give a distinct string for each position on "
        f"the last axis of the shape {shape}."
    )
