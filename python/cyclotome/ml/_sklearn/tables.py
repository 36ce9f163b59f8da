"""Reads the argument of an imported function."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._api.array import EncryptedArray
from .reader import Array, Estimator, Function


def on_tables(function: Function, model: Estimator) -> Function:
    width = model.n_features_in_

    def predict(X: Any) -> Array:
        x = X if isinstance(X, EncryptedArray) else np.asarray(X, dtype=np.float64)
        if x.ndim not in (1, 2) or x.shape[-1] != width:
            raise ValueError(f"This model takes rows of {width} features, and got {x.shape}.")
        with np.errstate(over="ignore"):
            return function(x) if x.ndim == 2 else function(x[None])[0]

    return predict
