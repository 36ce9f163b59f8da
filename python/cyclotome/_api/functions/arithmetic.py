"""The ufuncs of ``+``, ``-``, ``*`` and ``**``, which call those operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .registry import ARITHMETIC


def _operator(name: str) -> Callable[[Any, Any], Any]:
    """Call the encrypted operand's method, as a plain array's would come back here."""

    def apply(a: Any, b: Any) -> Any:
        a, b = (np.asarray(x) if isinstance(x, np.matrix) else x for x in (a, b))
        is_encrypted = getattr(a, "__array_ufunc__", ...) is None
        return getattr(a, f"__{name}__")(b) if is_encrypted else getattr(b, f"__r{name}__")(a)

    return apply


ARITHMETIC.answers(np.add, cost="no level")(_operator("add"))
ARITHMETIC.answers(np.subtract, cost="no level")(_operator("sub"))
ARITHMETIC.answers(np.negative, cost="no level")(operator.neg)
ARITHMETIC.answers(np.positive, cost="no level")(operator.pos)
ARITHMETIC.answers(np.multiply, cost="1 level")(_operator("mul"))
ARITHMETIC.answers(np.square, cost="1 level")(lambda x: x**2)
ARITHMETIC.answers(np.power, cost="log2(k) levels for a plain power k")(_operator("pow"))
