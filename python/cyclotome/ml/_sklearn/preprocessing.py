"""Scalers, and other steps that make features."""

from __future__ import annotations

import functools
import itertools
import operator

import numpy as np

from . import links
from .links import Scaler
from .reader import (
    Array,
    Estimator,
    Function,
    Step,
    identity,
    translates,
    unsupported_option,
)


def _clipped(function: Function, model: Estimator, low: float, high: float) -> Function:
    if not getattr(model, "clip", False):
        return function
    return links.chain(function, lambda x: np.clip(x, low, high))


@translates("StandardScaler")
def standard_scaler(model: Estimator, step: Step) -> Function:
    return Scaler(
        (np.subtract, model.mean_ if model.with_mean else 0),
        (np.divide, model.scale_ if model.with_std else 1),
        rounds_operands=True,
    )


@translates("RobustScaler")
def robust_scaler(model: Estimator, step: Step) -> Function:
    return Scaler(
        (np.subtract, model.center_ if model.with_centering else 0),
        (np.divide, model.scale_ if model.with_scaling else 1),
    )


@translates("MaxAbsScaler")
def max_abs_scaler(model: Estimator, step: Step) -> Function:
    return _clipped(Scaler((np.divide, model.scale_)), model, -1, 1)


@translates("MinMaxScaler")
def min_max_scaler(model: Estimator, step: Step) -> Function:
    scaler = Scaler((np.multiply, model.scale_), (np.add, model.min_))
    return _clipped(scaler, model, *model.feature_range)


@translates("Normalizer")
def normalizer(model: Estimator, step: Step) -> Function:
    norms: dict[str, Function] = {
        "l1": lambda x: np.abs(x).sum(axis=1, keepdims=True),
        "l2": lambda x: np.sqrt((x * x).sum(axis=1, keepdims=True)),
        "max": lambda x: np.abs(x).max(axis=1, keepdims=True),
    }
    norm = norms[model.norm]
    return lambda x: links.divided(x, norm(x))


@translates("Binarizer")
def binarizer(model: Estimator, step: Step) -> Function:
    threshold = model.threshold
    return lambda x: (x > threshold).astype(np.int64)


@translates("PolynomialFeatures")
def polynomial_features(model: Estimator, step: Step) -> Function:
    """The terms come by rising degree. Each has the numbers of its factors."""
    terms = [np.repeat(np.arange(len(powers)), powers) for powers in model.powers_]
    groups = [np.array(list(group)) for _, group in itertools.groupby(terms, len)]

    def products(x: Array, group: Array) -> Array:
        factors = [x[:, features] for features in group.T]
        return functools.reduce(operator.mul, factors) if factors else np.ones_like(x[:, :1])

    return lambda x: np.concatenate([products(x, group) for group in groups], axis=1)


@translates("SimpleImputer")
def imputer(model: Estimator, step: Step) -> Function:
    """No value is NaN, so it only drops the columns that were empty."""
    if not (isinstance(model.missing_values, float) and np.isnan(model.missing_values)):
        raise unsupported_option("missing_values", model.missing_values)
    if model.add_indicator:
        raise unsupported_option("add_indicator", True)
    is_kept = ~np.isnan(model.statistics_.astype(np.float64)) | model.keep_empty_features
    return lambda x: x[:, np.flatnonzero(is_kept)]


@translates(
    """GenericUnivariateSelect SelectFdr SelectFpr SelectFromModel SelectFwe SelectKBest
    SelectPercentile SequentialFeatureSelector VarianceThreshold"""
)
def selector(model: Estimator, step: Step) -> Function:
    kept = model.get_support(indices=True)
    return lambda x: x[:, kept]


@translates("FunctionTransformer")
def function_transformer(model: Estimator, step: Step) -> Function:
    """Any other function than a ufunc may expect a DataFrame, or mix the rows."""
    if model.func is None:
        return identity
    if not isinstance(model.func, np.ufunc):
        raise unsupported_option("func", getattr(model.func, "__name__", model.func))
    if model.kw_args:
        raise unsupported_option("kw_args", model.kw_args)
    return model.func
