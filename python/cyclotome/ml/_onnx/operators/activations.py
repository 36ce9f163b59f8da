"""Activations. One with a kink is written on one ReLU, which is its costly part when encrypted."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from ..._softmax import softmax
from .registry import operator
from .shapes import flatten
from .tensors import Tensor, axis_of


def _special(name: str, x: Tensor) -> Tensor:
    """Apply one of SciPy's ufuncs, which NumPy lacks or would compute with an overflow."""
    import scipy.special

    return getattr(scipy.special, name)(x)


@operator("Relu")
def relu(x: Tensor) -> Tensor:
    return np.maximum(x, 0)


@operator("LeakyRelu", "PRelu")
def leaky_relu(x: Tensor, alpha: Tensor = 0.01) -> Tensor:
    return x * alpha + relu(x) * (1 - alpha)


@operator("ThresholdedRelu")
def thresholded_relu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return np.where(x > alpha, x, 0.0)


@operator("Elu")
def elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    negative = np.minimum(x, 0)
    return x - negative + np.expm1(negative) * alpha


@operator("Selu")
def selu(x: Tensor, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Tensor:
    return elu(x, alpha=alpha) * gamma


@operator("Celu")
def celu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    negative = np.minimum(x, 0)
    return x - negative + np.expm1(negative / alpha) * alpha


@operator("HardSigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return np.clip(x * alpha + beta, 0, 1)


@operator("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return x * hard_sigmoid(x, alpha=1 / 6)


@operator("Sigmoid")
def sigmoid(x: Tensor) -> Tensor:
    return _special("expit", x)


@operator("Swish")
def swish(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return x * sigmoid(x * alpha)


@operator("Softplus")
def softplus(x: Tensor) -> Tensor:
    return -_special("log_expit", -x)


@operator("Softsign")
def softsign(x: Tensor) -> Tensor:
    return x / (abs(x) + 1)


@operator("Mish")
def mish(x: Tensor) -> Tensor:
    return x * np.tanh(softplus(x))


@operator("Erf")
def erf(x: Tensor) -> Tensor:
    return _special("erf", x)


@operator("Gelu")
def gelu(x: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    if approximate == "tanh":
        return x * (np.tanh((x + x**3 * 0.044715) * math.sqrt(2 / math.pi)) + 1) * 0.5
    return x * (erf(x * math.sqrt(0.5)) + 1) * 0.5


operator("Softmax", since=13)(softmax)


@operator("LogSoftmax", since=13)
def log_softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


# Before opset 13, both run over all axes from the given one on.


@operator("Softmax")
def flat_softmax(x: Tensor, *, axis: int = 1) -> Tensor:
    return softmax(flatten(x, axis=axis_of(x, axis))).reshape(x.shape)


@operator("LogSoftmax")
def flat_log_softmax(x: Tensor, *, axis: int = 1) -> Tensor:
    return log_softmax(flatten(x, axis=axis_of(x, axis))).reshape(x.shape)
