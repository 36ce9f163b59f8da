"""XGBoost's estimators, read from their boosters' JSON."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from . import links
from .forests import Forest, Tree, last_that_rounds_to
from .reader import Estimator, Function, Step, floats, identity, translates, unsupported_option

Json = dict[str, Any]

# From margins to predictions, by objective.
_LINKS: dict[str, Function] = {
    objective: link
    for link, objectives in (
        (identity, "reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror"),
        (identity, "reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map"),
        (links.sigmoid, "reg:logistic binary:logistic"),
        (np.exp, "count:poisson reg:gamma reg:tweedie survival:cox survival:aft"),
        (links.indicators, "binary:hinge"),
    )
    for objective in objectives.split()
}


def _link(objective: str) -> Function:
    if objective not in _LINKS:
        raise unsupported_option("objective", objective)
    return _LINKS[objective]


@translates("XGBRanker XGBRegressor XGBRFRegressor")
def regressor(model: Estimator, step: Step) -> Function:
    margins, objective = _read(model, step)
    return links.chain(margins, _link(objective), links.flattened)


@translates("XGBClassifier XGBRFClassifier")
def classifier(model: Estimator, step: Step) -> Function:
    margins, objective = _read(model, step)
    if objective in ("multi:softprob", "multi:softmax"):
        return links.chain(margins, links.CLASSIFIER[step.method])
    link = _link(objective)
    if step.method == "predict_proba":
        return links.chain(
            margins, link, lambda p: p if p.shape[1] > 1 else links.with_complement(p)
        )
    # A label is 1 where the link is above 1/2.
    threshold = {identity: 0.5, np.exp: np.log(0.5)}.get(link, 0)
    return links.chain(margins, lambda x: links.indicators(x - threshold), links.flattened)


def _read(model: Estimator, step: Step) -> tuple[Function, str]:
    """Return the function of the margins, and the objective."""
    if model.missing is not None and not np.isnan(model.missing):
        raise unsupported_option("missing", model.missing)
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    booster, zeros = learner["gradient_booster"], np.zeros((1, model.n_features_in_))
    terms: Function
    if booster["name"] == "gblinear":
        weights = np.reshape(booster["model"]["weights"], (model.n_features_in_ + 1, -1))
        terms = links.Affine(weights[:-1], 0)
    else:
        trees = _trees(booster, getattr(model, "best_iteration", None))
        terms = Forest(trees, step.scaling, np.less)
    # What base_score adds differs by objective and by version, so the model is asked.
    at_zero = model.predict(zeros, output_margin=True, validate_features=False)
    base = floats(at_zero).reshape(1, -1) - terms(zeros)
    return lambda x: terms(x) + base, learner["objective"]["name"]


def _trees(booster: Json, best_iteration: int | None) -> list[Tree]:
    """DART wraps the trees, and has a weight for each."""
    model = booster.get("gbtree", booster)["model"]
    count = model["iteration_indptr"][-1 if best_iteration is None else best_iteration + 1]
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1] * count
    return list(map(_tree, model["trees"][:count], weights, model["tree_info"]))


def _tree(tree: Json, weight: float, output: int) -> Tree:
    """A sample goes left if its feature, as a float32, is below the condition."""
    if any(tree["split_type"]):
        raise unsupported_option("enable_categorical", True)
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise unsupported_option("multi_strategy", "multi_output_tree")
    keys = "left_children", "right_children", "split_indices"
    left, right, features = (np.array(tree[key], np.intp) for key in keys)
    conditions = np.array(tree["split_conditions"], np.float32)  # and the leaves' values
    values = weight * floats(np.where(left < 0, conditions, 0))[:, None]
    return Tree(left, right, features, -last_that_rounds_to(-conditions), values, output)
