"""From scores to predictions, in the forms that the compiler knows best."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .reader import Array, Estimator, Function, identity, unsupported_option


def chain(*functions: Function) -> Function:
    def run(x: Array) -> Array:
        for function in functions:
            x = function(x)
        return x

    return run


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def normalized(x: Array) -> Array:
    return x / x.sum(axis=1, keepdims=True)


def flattened(x: Array) -> Array:
    """Make a single column a vector."""
    return x[:, 0] if x.shape[1:] == (1,) else x


def with_complement(p: Array) -> Array:
    """Return both classes' probabilities, from a column with the second's."""
    return np.concatenate([1 - p, p], axis=1)


def probabilities(scores: Array) -> Array:
    """Of two classes from one column of log-odds, and of more from a column for each."""
    return with_complement(sigmoid(scores)) if scores.shape[1] == 1 else softmax(scores)


def indicators(scores: Array) -> Array:
    return (scores > 0).astype(np.int64)


def best_class(scores: Array) -> Array:
    """One column is the score of the second class against the first."""
    return indicators(scores[:, 0]) if scores.shape[1] == 1 else scores.argmax(axis=1)


# The end of each method of a classifier, whose scores are a matrix. No label needs a probability.
CLASSIFIER: dict[str, Function] = {
    "predict": best_class,
    "predict_proba": probabilities,
    "decision_function": flattened,
}
MULTILABEL: dict[str, Function] = {
    "predict": indicators,
    "predict_proba": sigmoid,
    "decision_function": identity,
}
_INVERSE_LINKS: dict[str, Function] = {"IdentityLink": identity, "LogLink": np.exp}


def inverse_link(name: str, model: Estimator) -> Function:
    if name not in _INVERSE_LINKS:
        raise unsupported_option("link", name)
    return _INVERSE_LINKS[name]


def columns(functions: Sequence[Function]) -> Function:
    return lambda x: np.stack([function(x) for function in functions], axis=1)


def outputs(functions: Sequence[Function], method: str) -> Function:
    """Join the functions for several outputs. Their probabilities stay a list."""
    if method == "predict_proba":
        return lambda x: [function(x) for function in functions]
    return columns(functions)
