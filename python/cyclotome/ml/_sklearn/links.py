"""What translators build with: affine maps, links from scores to predictions, and their joining.

Each is written in the form that the compiler knows best.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._softmax import softmax
from .reader import Array, Estimator, Function, floats, identity, unsupported_option


class Affine:
    def __init__(self, weights: Any, bias: Any) -> None:
        self.weights, self.bias = floats(weights), floats(bias)

    def __call__(self, x: Array) -> Array:
        return x @ self.weights + self.bias


class Scaler:
    """Does arithmetic with a number for each column.

    A float32 is rounded after each operation, as it was in training: a tree's threshold may be the
    very result.
    """

    def __init__(self, *steps: tuple[np.ufunc, Any], rounds_operands: bool = False) -> None:
        self._steps = [(operation, floats(operand)) for operation, operand in steps]
        self._rounds_operands = rounds_operands

    def __call__(self, x: Array) -> Array:
        for operation, operand in self._steps:
            if x.dtype == np.float32:
                numbers = operand.astype(np.float32) if self._rounds_operands else operand
                x = operation(x, numbers, dtype=np.float64).astype(np.float32)
            else:
                x = operation(x, operand)
        return x


def chain(*functions: Function) -> Function:
    def run(x: Array) -> Array:
        for function in functions:
            x = function(x)
        return x

    return run


def columns(functions: Sequence[Function]) -> Function:
    """Make a column of each function's vector. Affine ones share one matrix product."""
    maps = [x for x in functions if isinstance(x, Affine)]
    if len(maps) == len(functions):
        weights = np.column_stack([x.weights for x in maps])
        return Affine(weights, np.hstack([x.bias for x in maps]))
    return lambda x: np.column_stack([function(x) for function in functions])


def outputs(functions: Sequence[Function], method: str) -> Function:
    """Join the functions for several outputs. Their probabilities stay a list."""
    if method == "predict_proba":
        return lambda x: [function(x) for function in functions]
    return columns(functions)


def flattened(x: Array) -> Array:
    """Make a single column a vector."""
    return x[:, 0] if x.shape[1:] == (1,) else x


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def divided(x: Array, sizes: Array, if_zero: float = 0) -> Array:
    """Divide each row by its size. A program refuses a size near 0, so it needs no such case."""
    if isinstance(x, np.ndarray):
        return np.divide(x, sizes, out=np.full(x.shape, float(if_zero)), where=sizes != 0)
    return x / sizes


def with_complement(p: Array) -> Array:
    """Return both classes' probabilities, from a column with the second's."""
    return p @ np.array([[-1.0, 1.0]]) + [1, 0]


def probabilities(scores: Array) -> Array:
    """Of two classes from one column of log-odds, and of more from a column for each."""
    if scores.shape[1] == 1:
        return sigmoid(scores @ np.array([[-1.0, 1.0]]))
    return softmax(scores, axis=1)


def probabilities_against_the_rest(scores: Array) -> Array:
    """Scale the sigmoids to a sum of 1. As a softmax, that has no divisor near 0."""
    from scipy.special import log_expit

    return probabilities(scores if scores.shape[1] == 1 else log_expit(scores))


def indicators(scores: Array) -> Array:
    return (scores > 0).astype(np.int64)


def best_class(scores: Array) -> Array:
    """One column is the score of the second class against the first."""
    return indicators(scores[:, 0]) if scores.shape[1] == 1 else scores.argmax(axis=1)


def inverse_link(loss: Estimator) -> Function:
    """Return that of a regressor's loss."""
    inverses: dict[str, Function] = {"IdentityLink": identity, "LogLink": np.exp}
    if (name := type(loss.link).__name__) not in inverses:
        raise unsupported_option("link", name)
    return inverses[name]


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
