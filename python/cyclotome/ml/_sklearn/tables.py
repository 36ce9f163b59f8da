"""Reads the argument of an imported function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._api.array import EncryptedArray
from ..._api.compiling import with_columns
from ..._base.columns import by_column_names
from .reader import Array, Estimator, Function


def on_tables(function: Function, models: Sequence[Estimator]) -> Function:
    """Take what the first of the models that knows its features was fitted to."""
    first = next((x for x in models if hasattr(x, "n_features_in_")), None)
    width = getattr(first, "n_features_in_", None)
    names = tuple(map(str, getattr(first, "feature_names_in_", ()))) or None

    def model(X: Any) -> Array:
        x = with_columns(X, names) if isinstance(X, EncryptedArray) else _plain(X, names)
        if x.ndim not in (1, 2) or x.shape[-1] != (width or x.shape[-1]):
            raise ValueError(
                f"This model takes the shape (rows, {width or 'features'}), or one such row, and "
                f"got {x.shape}."
            )
        if x.dtype == bool:
            x = x.astype(np.int64)
        with np.errstate(over="ignore"):  # of a sigmoid, whose value is right all the same
            result = function(x if x.ndim == 2 else x[None])
        if x.ndim == 2:
            return result
        return [y[0] for y in result] if isinstance(result, list) else result[0]

    return model


def _plain(values: Any, names: tuple[str, ...] | None) -> Array:
    if hasattr(values, "toarray"):
        raise TypeError("This model takes dense arrays. Call toarray() on the sparse one.")
    table = np.asarray(by_column_names(values, names))
    if table.dtype.kind == "c":
        raise ValueError("This model takes real numbers, and got complex ones.")
    try:
        table = table.astype(np.float32 if table.dtype == np.float32 else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"This model takes numbers only: {error}.") from None
    if len(places := np.argwhere(~np.isfinite(table))):
        place = tuple(places[0].tolist())
        raise ValueError(
            f"The value at {place} is {table[place]}. This model takes finite numbers only, as "
            "encryption does: fill in missing values first."
        )
    return table
