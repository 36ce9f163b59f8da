"""Decision trees, forests, and scikit-learn's two kinds of gradient boosting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import links
from .forests import Forest, Tree, last_that_rounds_to
from .reader import (
    Array,
    Estimator,
    Function,
    Step,
    Unsupported,
    floats,
    translates,
    unsupported_option,
)


def _tree(model: Estimator, values: NDArray[Any], first_output: int = 0) -> Tree:
    """A sample goes right if its feature, as a float32, is above a threshold in float64."""
    nodes = model.tree_
    nearest = nodes.threshold.astype(np.float32)
    below = np.where(nearest > nodes.threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    arrays = map(np.array, (nodes.children_right, nodes.children_left, nodes.feature))
    if_true, if_false, features = arrays
    return Tree(if_true, if_false, features, last_that_rounds_to(below), values, first_output)


def _members(model: Estimator) -> Sequence[Estimator]:
    return list(getattr(model, "estimators_", [model]))


@translates("DecisionTreeRegressor ExtraTreeRegressor RandomForestRegressor ExtraTreesRegressor")
def regressor(model: Estimator, step: Step) -> Function:
    members = _members(model)
    trees = [_tree(x, floats(x.tree_.value[:, :, 0]) / len(members)) for x in members]
    return links.chain(Forest(trees, step.scaling), links.flattened)


@translates(
    "DecisionTreeClassifier ExtraTreeClassifier RandomForestClassifier ExtraTreesClassifier"
)
def classifier(model: Estimator, step: Step) -> Function:
    members = _members(model)
    functions = [
        _vote(members, [floats(x.tree_.value[:, i, :count]) for x in members], step)
        for i, count in enumerate(np.atleast_1d(model.n_classes_))
    ]
    return functions[0] if model.n_outputs_ == 1 else links.outputs(functions, step.method)


def _vote(members: Sequence[Estimator], shares: Sequence[NDArray[Any]], step: Step) -> Function:
    """Take the shares of the classes at each tree's nodes. Of two, only the second is added up."""
    count, is_binary = len(members), shares[0].shape[1] == 2

    def total(values: Sequence[NDArray[Any]]) -> Forest:
        trees = [_tree(x, y[:, int(is_binary) :]) for x, y in zip(members, values, strict=True)]
        return Forest(trees, step.scaling)

    mean = total([x / count for x in shares])
    if step.method == "predict_proba":
        return links.chain(mean, links.with_complement) if is_binary else mean
    if count == 1:
        shares = [np.eye(x.shape[1])[x.argmax(axis=1)] for x in shares]
    leaves = (x[tree.tree_.children_left < 0] for x, tree in zip(shares, members, strict=True))
    if any((x % 1).any() for x in leaves):
        scores, half = mean, 0.5
    else:  # whole votes have no ties, and take a shorter comparison
        scores, half = total([x.astype(np.int64) for x in shares]), count // 2
    if is_binary:
        return lambda x: links.indicators(scores(x)[:, 0] - half)
    return lambda x: scores(x).argmax(axis=1)


def _boosted(model: Estimator, scores: Function, method: str) -> Function:
    """Finish by the link of the loss."""
    if not hasattr(model, "classes_"):
        return links.chain(scores, links.inverse_link(model._loss), links.flattened)
    if method == "predict_proba" and type(model._loss.link).__name__ == "HalfLogitLink":
        scores = links.chain(scores, lambda x: 2 * x)
    return links.chain(scores, links.CLASSIFIER[method])


@translates("GradientBoostingRegressor GradientBoostingClassifier")
def gradient_boosting(model: Estimator, step: Step) -> Function:
    start = _initial_scores(model, step)
    trees = [
        _tree(x, floats(x.tree_.value[:, 0]) * model.learning_rate, output)
        for (_, output), x in np.ndenumerate(model.estimators_)
    ]
    forest = Forest(trees, step.scaling)

    def scores(x: Array) -> Array:
        return start(x) + forest(x)

    if step.method == "predict" and len(getattr(model, "classes_", ())) == 2:
        return lambda x: (scores(x)[:, 0] >= 0).astype(np.int64)  # unlike the others, at 0
    return _boosted(model, scores, step.method)


def _initial_scores(model: Estimator, step: Step) -> Function:
    first = model.init_
    if isinstance(first, str) or type(first).__module__ == "sklearn.dummy":
        if getattr(first, "strategy", None) == "stratified":  # which predicts at random
            raise unsupported_option("init", first)
        scores = floats(model._raw_predict_init(np.zeros((1, model.n_features_in_))))
        return lambda x: scores
    if not hasattr(model, "classes_"):
        return links.chain(step.part("init", first, "predict"), lambda y: y.reshape(-1, 1))
    # The log-odds of a logistic regression are its scores, but for a shift of each row.
    if type(first).__name__ not in ("LogisticRegression", "LogisticRegressionCV"):
        raise unsupported_option("init", first)
    if step.method == "decision_function":
        raise Unsupported(f"has init={first!r}, with which its scores saturate in float32")
    log_odds = step.part("init", first, "decision_function")
    factor = 0.5 if model.loss == "exponential" else 1.0
    return lambda x: factor * log_odds(x).reshape(len(x), -1)


@translates("HistGradientBoostingRegressor HistGradientBoostingClassifier")
def histogram_boosting(model: Estimator, step: Step) -> Function:
    if model.is_categorical_ is not None and model.is_categorical_.any():
        raise unsupported_option("categorical_features", model.categorical_features)
    rounds, start = model._predictors, floats(model._baseline_prediction)
    trees = [_binned_tree(x.nodes, k) for members in rounds for k, x in enumerate(members)]
    forest = Forest(trees, step.scaling)
    return _boosted(model, lambda x: forest(x) + start, step.method)


def _binned_tree(nodes: NDArray[Any], output: int) -> Tree:
    """These compare in float64."""
    right, left = (
        np.where(nodes["is_leaf"], -1, nodes[side].astype(np.intp)) for side in ("right", "left")
    )
    features, bounds = nodes["feature_idx"].astype(np.intp), nodes["num_threshold"].copy()
    return Tree(right, left, features, bounds, floats(nodes["value"])[:, None], output)
