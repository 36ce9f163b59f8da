"""Scalers, and other steps that make features."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import links
from .reader import Estimator, Function, Step, floats, translates


def _standardized(centre: Any, scale: Any) -> Function:
    offset, divisor = floats(centre), floats(scale)
    return lambda x: (x - offset) / divisor


def _clipped(function: Function, model: Estimator, low: float, high: float) -> Function:
    if not getattr(model, "clip", False):
        return function
    return links.chain(function, lambda x: np.clip(x, low, high))


@translates("StandardScaler")
def standard_scaler(model: Estimator, step: Step) -> Function:
    return _standardized(
        model.mean_ if model.with_mean else 0, model.scale_ if model.with_std else 1
    )


@translates("RobustScaler")
def robust_scaler(model: Estimator, step: Step) -> Function:
    return _standardized(
        model.center_ if model.with_centering else 0, model.scale_ if model.with_scaling else 1
    )


@translates("MaxAbsScaler")
def max_abs_scaler(model: Estimator, step: Step) -> Function:
    return _clipped(_standardized(0, model.scale_), model, -1, 1)


@translates("MinMaxScaler")
def min_max_scaler(model: Estimator, step: Step) -> Function:
    factor, offset = floats(model.scale_), floats(model.min_)
    return _clipped(lambda x: x * factor + offset, model, *model.feature_range)
