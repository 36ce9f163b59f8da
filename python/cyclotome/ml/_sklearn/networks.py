"""Multilayer perceptrons."""

from __future__ import annotations

import numpy as np

from . import links
from .reader import Estimator, Function, Step, identity, translates, unsupported_option

_ACTIVATIONS: dict[str, Function] = {
    "identity": identity,
    "logistic": links.sigmoid,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "exp": np.exp,
}


def _activation(name: str) -> Function:
    if name not in _ACTIVATIONS:
        raise unsupported_option("activation", name)
    return _ACTIVATIONS[name]


def _scores(model: Estimator) -> Function:
    """Return the network without its last activation."""
    *hidden, last = map(links.Affine, model.coefs_, model.intercepts_)
    activation = _activation(model.activation)
    return links.chain(*(links.chain(layer, activation) for layer in hidden), last)


@translates("MLPRegressor")
def regressor(model: Estimator, step: Step) -> Function:
    return links.chain(_scores(model), _activation(model.out_activation_), links.flattened)


@translates("MLPClassifier")
def classifier(model: Estimator, step: Step) -> Function:
    is_multilabel = model.out_activation_ == "logistic" and model.n_outputs_ > 1
    ends = links.MULTILABEL if is_multilabel else links.CLASSIFIER
    return links.chain(_scores(model), ends[step.method])
