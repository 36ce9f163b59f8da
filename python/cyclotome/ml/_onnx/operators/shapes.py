"""Constants, shapes, and the operators that only move elements."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from ...._api.functions.lookup import lookup
from .registry import Flag, operator
from .tensors import Integers, Tensor, axis_of, check_size, integers, is_plain, plain


@operator("Constant")
def constant(
    *,
    value: Tensor = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
) -> Tensor:
    given = [x for x in (value, value_float, value_floats, value_int, value_ints) if x is not None]
    if len(given) != 1:
        raise ValueError(f"A constant has one value, not {len(given)}.")
    return np.asarray(given[0], np.int64 if value_ints is not None else None)


@operator("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: Tensor = 0.0) -> Tensor:
    return expand(np.reshape(value, ()), shape)


@operator("Range")
def range_(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    first, end, step = (plain(x, "range").item() for x in (start, limit, delta))
    check_size([math.ceil((end - first) / step)])
    return np.arange(first, end, step)


@operator("Shape")
def shape_(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return np.array(x.shape[start:end], dtype=np.int64)


@operator("Size")
def size(x: Tensor) -> Tensor:
    return np.int64(x.size)


@operator("Identity")
def identity(x: Tensor) -> Tensor:
    return x


@operator("Reshape")
def reshape(x: Tensor, shape: Tensor, *, allowzero: Flag = 0) -> Tensor:
    lengths = enumerate(integers(shape, "shape"))
    return x.reshape([length if length or allowzero else x.shape[i] for i, length in lengths])


@operator("Flatten")
def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    axis = axis if axis == x.ndim else axis_of(x, axis)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@operator("Squeeze")
def squeeze(x: Tensor, axes: Integers | None = None) -> Tensor:
    return np.squeeze(x, integers(axes, "axes") or None)


@operator("Unsqueeze")
def unsqueeze(x: Tensor, axes: Integers) -> Tensor:
    return np.expand_dims(x, integers(axes, "axes"))


@operator("Transpose")
def transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return np.transpose(x, perm)


@operator("Expand")
def expand(x: Tensor, shape: Tensor) -> Tensor:
    check_size(lengths := np.broadcast_shapes(x.shape, integers(shape, "shape")))
    return np.broadcast_to(x, lengths)


@operator("Tile")
def tile(x: Tensor, repeats: Tensor) -> Tensor:
    counts = integers(repeats, "repeats")
    check_size([length * count for length, count in zip(x.shape, counts, strict=True)])
    return np.tile(x, counts)


@operator("Concat")
def concatenate(*xs: Tensor, axis: int) -> Tensor:
    return np.concatenate(xs, axis)


@operator("Split")
def split_(
    x: Tensor, split: Integers | None = None, *, axis: int = 0, num_outputs: int
) -> list[Tensor]:
    """Without lengths, the parts are equal but for the last."""
    total = x.shape[axis]
    if not (lengths := integers(split, "lengths")):
        part = math.ceil(total / num_outputs)
        lengths = (*[part] * (num_outputs - 1), total - part * (num_outputs - 1))
    if sum(lengths) != total or len(lengths) != num_outputs or min(lengths) < 0:
        raise ValueError(f"{total} does not split into {num_outputs} parts of lengths {lengths}.")
    return list(np.split(x, np.cumsum(lengths[:-1], dtype=np.int64), axis))


@operator("Slice")
def slice_(
    x: Tensor,
    starts: Integers,
    ends: Integers,
    axes: Integers | None = None,
    steps: Integers | None = None,
) -> Tensor:
    starts, ends = integers(starts, "starts"), integers(ends, "ends")
    axes = integers(axes, "axes") or range(len(starts))
    steps = integers(steps, "steps") or [1] * len(starts)
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(max(start, -x.shape[axis]), end, step)  # ONNX clamps it to the first
    return x[tuple(index)]


@operator("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    """An embedding is a plain table, at indices that may be encrypted."""
    if is_plain(x) and not is_plain(indices) and axis == 0:
        return lookup(x, indices)
    return np.take(x, plain(indices, "indices"), axis)


@operator("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: Literal[0] = 0) -> Tensor:
    return x[tuple(np.moveaxis(plain(indices, "indices"), -1, 0))]


@operator("Pad")
def pad(
    x: Tensor,
    pads: Integers,
    value: Tensor = 0,
    axes: Integers | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Tensor:
    """A negative width crops. A border that copies elements takes only those that are left."""
    widths = np.zeros((x.ndim, 2), dtype=np.int64)
    padded_axes = list(integers(axes, "axes") or range(x.ndim))
    widths[padded_axes] = np.reshape(integers(pads, "pads"), (2, len(padded_axes))).T
    borders, crops = np.maximum(widths, 0).tolist(), np.maximum(-widths, 0)
    if mode == "constant":
        return _cropped(padded(x, borders, mode, plain(value, "value").item()), crops)
    return padded(_cropped(x, crops), borders, mode)


def _cropped(x: Tensor, crops: Tensor) -> Tensor:
    if (crops.sum(axis=1) > x.shape).any():
        raise ValueError(f"The shape {x.shape} is too small to crop {crops.tolist()} from it.")
    return x[tuple(map(slice, crops[:, 0], x.shape - crops[:, 1]))]


def padded(
    x: Tensor, widths: list[tuple[int, int]], mode: Any = "constant", value: float = 0
) -> Tensor:
    check_size([length + sum(pair) for length, pair in zip(x.shape, widths, strict=True)])
    if not np.any(widths):
        return x
    return (
        np.pad(x, widths, constant_values=value) if mode == "constant" else np.pad(x, widths, mode)
    )


@operator("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    batch, _, height, width = x.shape
    if mode == "DCR":
        blocks = np.moveaxis(x.reshape(batch, blocksize, blocksize, -1, height, width), 3, 1)
    else:
        blocks = x.reshape(batch, -1, blocksize, blocksize, height, width)
    return blocks.transpose(0, 1, 4, 2, 5, 3).reshape(
        batch, -1, height * blocksize, width * blocksize
    )


@operator("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int) -> Tensor:
    batch, channels, height, width = x.shape
    rows, columns = height // blocksize, width // blocksize
    blocks = x.reshape(batch, channels, rows, blocksize, columns, blocksize)
    return blocks.transpose(0, 3, 5, 1, 2, 4).reshape(batch, -1, rows, columns)
