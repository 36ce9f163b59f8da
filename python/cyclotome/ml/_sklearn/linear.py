"""Linear models, and linear support vector machines."""

from __future__ import annotations

from typing import Any

from . import links
from .reader import Estimator, Function, Step, floats, translates


def affine(matrix: Any, offset: Any) -> Function:
    weights, bias = floats(matrix), floats(offset)
    return lambda x: x @ weights + bias


def _scores(model: Estimator) -> Function:
    return affine(model.coef_.T, model.intercept_)


@translates("LinearRegression", "Ridge", "Lasso")
def regressor(model: Estimator, step: Step) -> Function:
    return _scores(model)


@translates("LogisticRegression", "LinearSVC")
def classifier(model: Estimator, step: Step) -> Function:
    return links.chain(_scores(model), links.CLASSIFIER[step.method])
