"""Estimators that are made of others."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from . import links
from .reader import (
    Array,
    Estimator,
    Function,
    Step,
    Unsupported,
    floats,
    identity,
    library_class,
    translates,
)


def _is(model: Estimator, word: str) -> bool:
    return isinstance(model, str) and model == word


def _transformer(step: Step, name: str, model: Estimator) -> Function:
    is_skipped = model is None or _is(model, "passthrough")
    return identity if is_skipped else step.part(name, model, "transform")


@translates("Pipeline")
def pipeline(model: Estimator, step: Step) -> Function:
    if not model.steps:
        raise Unsupported("has no steps")
    if step.method == "transform":
        return links.chain(*(_transformer(step, *named) for named in model.steps))
    *first, (last_name, last) = model.steps
    functions = [_transformer(step, *named) for named in first]
    if last is None or isinstance(last, str):
        raise Unsupported(f"ends in {last!r}, and so has no {step.method}")
    return links.chain(*functions, step.after(_last_scalers(functions)).part(last_name, last))


def _last_scalers(functions: Sequence[Function]) -> Function:
    backwards = itertools.takewhile(lambda x: isinstance(x, links.Scaler), reversed(functions))
    return links.chain(*reversed(list(backwards)))


def _side_by_side(model: Estimator, parts: Sequence[tuple[str, Function]]) -> Function:
    weights = dict(model.transformer_weights or {})

    def transform(x: Array) -> Array:
        blocks = [part(x) * weights[name] if name in weights else part(x) for name, part in parts]
        return np.concatenate(blocks, axis=1) if blocks else x[:, :0]

    return transform


@translates("FeatureUnion")
def feature_union(model: Estimator, step: Step) -> Function:
    kept = [(name, x) for name, x in model.transformer_list if not _is(x, "drop")]
    return _side_by_side(model, [(name, _transformer(step, name, x)) for name, x in kept])


@translates("ColumnTransformer")
def column_transformer(model: Estimator, step: Step) -> Function:
    def on_columns(columns: list[int], function: Function) -> Function:
        return lambda x: function(x[:, columns])

    parts = [
        (name, on_columns(columns, _transformer(step, name, transformer)))
        for name, transformer, _ in model.transformers_
        if not _is(transformer, "drop")
        and (columns := list(model._transformer_to_input_indices[name]))
    ]
    return _side_by_side(model, parts)


@translates("GridSearchCV HalvingGridSearchCV HalvingRandomSearchCV RandomizedSearchCV")
def search(model: Estimator, step: Step) -> Function:
    return step.part("best_estimator_", model.best_estimator_)


@translates("RANSACRegressor")
def consensus(model: Estimator, step: Step) -> Function:
    return step.part("estimator_", model.estimator_)


@translates("FrozenEstimator")
def frozen(model: Estimator, step: Step) -> Function:
    return step.part("estimator", model.estimator)


def _parts(model: Estimator, step: Step, method: str) -> list[Function]:
    return [step.part("estimators_", x, method) for x in model.estimators_]


@translates("MultiOutputClassifier MultiOutputRegressor")
def multi_output(model: Estimator, step: Step) -> Function:
    return links.outputs(_parts(model, step, step.method), step.method)


@translates("OneVsRestClassifier")
def one_against_the_rest(model: Estimator, step: Step) -> Function:
    if step.method == "predict_proba":
        return _probabilities_against_the_rest(model, step)
    if step.method == "decision_function":
        return links.chain(links.columns(_parts(model, step, step.method)), links.flattened)
    scores = links.columns([_binary_score(x, step) for x in model.estimators_])
    first = model.estimators_[0]
    threshold = 0 if hasattr(first, "decision_function") and hasattr(first, "classes_") else 0.5
    end = links.indicators if model.multilabel_ else links.best_class
    return links.chain(scores, lambda x: x - threshold, end)


def _binary_score(model: Estimator, step: Step) -> Function:
    if hasattr(model, "decision_function"):
        return step.part("estimators_", model, "decision_function")
    if hasattr(model, "predict_proba"):
        return _second_column(step.part("estimators_", model, "predict_proba"))
    return step.part("estimators_", model, "predict")


def _second_column(function: Function) -> Function:
    return lambda x: function(x)[:, 1]


def _probabilities_against_the_rest(model: Estimator, step: Step) -> Function:
    if all(map(has_log_odds, model.estimators_)):
        end = links.sigmoid if model.multilabel_ else links.probabilities_against_the_rest
        return links.chain(links.columns(_parts(model, step, "decision_function")), end)
    shares = links.columns(list(map(_second_column, _parts(model, step, "predict_proba"))))
    if model.multilabel_:
        return shares
    if len(model.estimators_) == 1:
        return links.chain(shares, links.with_complement)
    return links.chain(shares, lambda p: links.divided(p, p.sum(axis=1, keepdims=True)))


def has_log_odds(model: Estimator) -> bool:
    """Tell whether a binary classifier's probability is the sigmoid of its decision function."""
    name = getattr(library_class(model), "__name__", None)
    if name == "Pipeline":
        return has_log_odds(model.steps[-1][1])
    is_logistic = name in ("LogisticRegression", "LogisticRegressionCV")
    has_log_loss = getattr(model, "loss", None) == "log_loss"
    return is_logistic or (has_log_loss and hasattr(model, "decision_function"))


@translates("_ConstantPredictor")
def constant_label(model: Estimator, step: Step) -> Function:
    """It stands in for a label that all samples had, or none."""
    (label,) = floats(model.y_)
    zeros = np.zeros((model.n_features_in_, 2))
    if step.method == "predict_proba":
        return links.Affine(zeros, [1 - label, label])
    return links.Affine(zeros[:, 0], label)
