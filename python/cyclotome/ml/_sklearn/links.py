"""From scores to predictions, in the forms that the compiler knows best."""

from __future__ import annotations

import numpy as np

from .reader import Array, Function, identity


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
