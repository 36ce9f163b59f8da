"""``np.linalg.norm``."""

from __future__ import annotations

import math

import numpy as np

from ..._runtime.array import Array
from .operands import read_array
from .order import absolute
from .ranking.extremes import max_
from .reals import as_reals, real_power
from .reductions import Axes, sum_
from .registry import REALS, SMOOTH


@SMOOTH.answers(np.linalg.norm, cost="1 level and a square root", needs=REALS)
def norm(x: object, ord: object = None, axis: Axes = None, keepdims: bool = False) -> Array:
    a = as_reals(read_array(x))
    axes = len(axis) if isinstance(axis, tuple) else a.ndim if axis is None else 1
    if ord is None or (ord, axes) in ((2, 1), ("fro", 2)):
        return real_power(sum_(a * a, axis, keepdims=keepdims), 0.5, "norm")
    if axes == 1 and ord in (1, math.inf):
        return (sum_ if ord == 1 else max_)(absolute(a), axis, keepdims=keepdims)
    raise TypeError(
        f"np.linalg.norm takes no ord={ord!r} over {axes} encrypted axes. It takes 1, 2 or np.inf "
        "for vectors, and 'fro' for matrices."
    )
