"""Normalizations and dropout, as they are at inference.

``stash_type`` asks for statistics in float32 or in float64, and all is computed in float64.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from .registry import operator
from .tensors import Tensor, along, axis_of

_StashType = Literal[1, 11]


@operator("Dropout")
def dropout(
    x: Tensor, ratio: Tensor = 0.5, training_mode: Literal[False] = False, *, seed: int = 0
) -> Tensor:
    """The ratio and the seed apply only to training."""
    return x


@operator("BatchNormalization", trains_with_more_outputs=True)
def batch_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: Literal[1] = 1,
    training_mode: Literal[0] = 0,
) -> Tensor:
    """The momentum applies only to training."""
    factor = scale / np.sqrt(variance + epsilon)
    return _by_channel(x, factor, bias - mean * factor)


def _by_channel(x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    return x * along(1, x, scale) + along(1, x, bias)


def _axes_from(x: Tensor, first: int) -> tuple[int, ...]:
    return tuple(range(axis_of(x, first), x.ndim))


def _over_root_mean_square(x: Tensor, first_axis: int, epsilon: float) -> Tensor:
    return x * ((x * x).mean(_axes_from(x, first_axis), keepdims=True) + epsilon) ** -0.5


def _standardized(x: Tensor, first_axis: int, epsilon: float) -> Tensor:
    centred = x - x.mean(_axes_from(x, first_axis), keepdims=True)
    return _over_root_mean_square(centred, first_axis, epsilon)


@operator("LayerNormalization")
def layer_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: _StashType = 1,
) -> Tensor:
    scaled = _standardized(x, axis, epsilon) * scale
    return scaled if bias is None else scaled + bias


@operator("RMSNormalization")
def rms_normalization(
    x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: _StashType = 1
) -> Tensor:
    return _over_root_mean_square(x, axis, epsilon) * scale


@operator("InstanceNormalization")
def instance_normalization(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5
) -> Tensor:
    return _by_channel(_standardized(x, 2, epsilon), scale, bias)


@operator("GroupNormalization", since=21)
def group_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    *,
    num_groups: int,
    epsilon: float = 1e-5,
    stash_type: _StashType = 1,
) -> Tensor:
    groups = x.reshape(x.shape[0], num_groups, -1)
    return _by_channel(_standardized(groups, 2, epsilon).reshape(x.shape), scale, bias)
