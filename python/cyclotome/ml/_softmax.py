"""The softmax of both importers, in the form that the compiler recognizes."""

from __future__ import annotations

from typing import Any

import numpy as np


def softmax(x: Any, *, axis: int = -1) -> Any:
    terms = np.exp(x - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)
