"""Resize, by the nearest element or by linear interpolation, one axis at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np

from .registry import Flag, operator
from .tensors import Tensor, axis_of, check_size, integers, plain

_ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_Mode = Literal["nearest", "linear"]
_Coordinates = Literal["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]


@operator("Resize", since=11)
def resize(
    x: Tensor,
    roi: Tensor = None,
    scales: Tensor = (),
    sizes: Tensor = None,
    *,
    antialias: Literal[0] = 0,
    axes: list[int] | None = None,
    coordinate_transformation_mode: _Coordinates = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: Flag = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch"] = "stretch",
    mode: _Mode = "nearest",
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] = (
        "round_prefer_floor"
    ),
) -> Tensor:
    """The parameters that it does not read apply only to cropping and to the cubic mode.

    Coordinates are in float32, as in onnxruntime, since their rounding picks the elements.
    """
    axes = [axis_of(x, axis) for axis in axes or range(x.ndim)]
    lengths = np.array([x.shape[axis] for axis in axes], dtype=np.float32)
    if counts := integers(sizes, "sizes"):
        factors = np.array(counts, dtype=np.float32) / lengths
    else:
        factors = plain(scales, "scales").astype(np.float32)
        counts = tuple(map(int, lengths * factors))
    for axis, count, factor in zip(axes, counts, factors, strict=True):
        if factor == 1:
            continue
        check_size((*x.shape[:axis], count, *x.shape[axis + 1 :]))
        sources = _sources(coordinate_transformation_mode, x.shape[axis], count, factor)
        if mode == "nearest":
            x = np.take(x, _ROUNDINGS[nearest_mode](sources).astype(np.int64), axis)
        else:
            x = _interpolate(x, sources, axis)
    return x


@operator("Upsample")
def upsample(x: Tensor, scales: Tensor, *, mode: _Mode = "nearest") -> Tensor:
    return resize(
        x,
        None,
        scales,
        mode=mode,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def _sources(coordinates: str, length: int, count: int, factor: np.float32) -> Tensor:
    """Return where in the input each of the output's elements lies."""
    places: Tensor = np.arange(count, dtype=np.float32)
    if coordinates == "align_corners":
        sources = places * (length - 1) / max(count - 1, 1)
    elif coordinates == "asymmetric" or (coordinates == "pytorch_half_pixel" and count == 1):
        sources = places / factor
    else:
        sources = (places + 0.5) / factor - 0.5
    return np.clip(sources, 0, length - 1).astype(np.float64)


def _interpolate(x: Tensor, sources: Tensor, axis: int) -> Tensor:
    weights = np.maximum(1 - abs(np.arange(x.shape[axis])[:, None] - sources), 0)
    return np.moveaxis(np.moveaxis(x, axis, -1) @ weights, -1, axis)
