"""Linear models, and support vector machines with a linear kernel."""

from __future__ import annotations

import itertools

import numpy as np

from . import links
from .links import Affine
from .reader import Array, Estimator, Function, Step, floats, translates, unsupported_option


def _scores(model: Estimator) -> Affine:
    """Return a column for each row of the coefficients."""
    return Affine(np.atleast_2d(floats(model.coef_)).T, model.intercept_)


def _as_vector(scores: Affine) -> Affine:
    return Affine(links.flattened(scores.weights), scores.bias)


@translates(
    """ARDRegression BayesianRidge ElasticNet ElasticNetCV HuberRegressor Lars LarsCV Lasso LassoCV
    LassoLars LassoLarsCV LassoLarsIC LinearRegression LinearSVR MultiTaskElasticNet
    MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV OrthogonalMatchingPursuit
    OrthogonalMatchingPursuitCV QuantileRegressor Ridge RidgeCV TheilSenRegressor"""
)
def regressor(model: Estimator, step: Step) -> Function:
    return Affine(model.coef_.T, model.intercept_)


@translates("PassiveAggressiveRegressor SGDRegressor")
def online_regressor(model: Estimator, step: Step) -> Function:
    """Their coefficients are a matrix of one row after ``sparsify``."""
    return _as_vector(_scores(model))


@translates("GammaRegressor PoissonRegressor TweedieRegressor")
def generalized_regressor(model: Estimator, step: Step) -> Function:
    return links.chain(regressor(model, step), links.inverse_link(model._base_loss))


@translates("LinearSVC PassiveAggressiveClassifier Perceptron")
def classifier(model: Estimator, step: Step) -> Function:
    if step.method == "decision_function":
        return _as_vector(_scores(model))
    return links.chain(_scores(model), links.CLASSIFIER[step.method])


@translates("LogisticRegression LogisticRegressionCV")
def logistic_regression(model: Estimator, step: Step) -> Function:
    """Before scikit-learn 1.8, its classes could be each against the rest."""
    is_against_the_rest = (
        getattr(model, "multi_class", None) == "ovr" or model.solver == "liblinear"
    )
    if step.method == "predict_proba" and is_against_the_rest:
        return links.chain(_scores(model), links.probabilities_against_the_rest)
    if getattr(model, "multi_class", None) == "multinomial" and len(model.classes_) == 2:
        raise unsupported_option("multi_class", model.multi_class)
    return classifier(model, step)


@translates("RidgeClassifier RidgeClassifierCV")
def ridge_classifier(model: Estimator, step: Step) -> Function:
    if model._label_binarizer.y_type_.startswith("multilabel"):
        return links.chain(_scores(model), links.MULTILABEL[step.method])
    return classifier(model, step)


@translates("SGDClassifier")
def sgd_classifier(model: Estimator, step: Step) -> Function:
    if step.method != "predict_proba":
        return classifier(model, step)
    is_huber = model.loss == "modified_huber"
    end = _huber_probabilities if is_huber else links.probabilities_against_the_rest
    return links.chain(_scores(model), end)


def _huber_probabilities(scores: Array) -> Array:
    shares, count = (np.clip(scores, -1, 1) + 1) / 2, scores.shape[1]
    if count == 1:
        return links.with_complement(shares)
    return links.divided(shares, shares.sum(axis=1, keepdims=True), 1 / count)


@translates("LinearDiscriminantAnalysis")
def discriminant_analysis(model: Estimator, step: Step) -> Function:
    if step.method != "transform":
        return classifier(model, step)
    if model.solver == "lsqr":
        raise unsupported_option("solver", model.solver)
    axes = model.scalings_[:, : model._max_components]
    return Affine(axes, -model.xbar_ @ axes if model.solver == "svd" else 0)


@translates("NuSVR SVR")
def support_vector_regressor(model: Estimator, step: Step) -> Function:
    if model.kernel != "linear":
        raise unsupported_option("kernel", model.kernel)
    return _as_vector(_scores(model))


@translates("NuSVC SVC")
def support_vector_classifier(model: Estimator, step: Step) -> Function:
    """With more than two classes it has a score for each pair, and those vote."""
    if model.kernel != "linear":
        raise unsupported_option("kernel", model.kernel)
    if step.method == "predict_proba":  # which libsvm finds by an iteration
        raise unsupported_option("probability", model.probability)
    if (count := len(model.classes_)) == 2:
        return classifier(model, step)
    scores = _scores(model)
    if step.method == "decision_function" and model.decision_function_shape == "ovo":
        return scores
    firsts, seconds = np.eye(count, dtype=np.int64)[
        np.transpose(list(itertools.combinations(range(count), 2)))
    ]

    def votes(pairs: Array) -> Array:
        return links.indicators(pairs) @ (firsts - seconds) + seconds.sum(axis=0)

    def votes_and_confidence(pairs: Array) -> Array:
        confidence = pairs @ (firsts - seconds)
        return votes(pairs) + confidence / (3 * (np.abs(confidence) + 1))

    if step.method == "decision_function":
        return links.chain(scores, votes_and_confidence)
    return links.chain(
        scores, votes_and_confidence if model.break_ties else votes, links.best_class
    )
