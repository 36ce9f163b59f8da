"""Convolutions and pools, on arrays of the shape (batch, channels, *space)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .registry import Flag, operator
from .shapes import pad, padded
from .tensors import Tensor, along, check_size

_AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
_Lengths = Sequence[int] | None


@dataclass(frozen=True)
class _Axis:
    """How a window moves along one axis of space."""

    length: int
    kernel: int
    stride: int
    dilation: int
    before: int  # the padding
    after: int
    ceil_mode: int

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def count(self) -> int:
        """In ceil mode the last window may overhang the padding, if it starts before that."""
        room = self.before + self.length + self.after - self.span
        if not self.ceil_mode:
            return room // self.stride + 1
        last = math.ceil(room / self.stride)
        return last + (last * self.stride < self.before + self.length)

    @property
    def widths(self) -> tuple[int, int]:
        """The padding that the windows reach."""
        end = (self.count - 1) * self.stride + self.span
        return self.before, max(end - self.before - self.length, 0)

    @property
    def positions(self) -> Tensor:
        """A row for each window. Those in the padding are below 0, or from the length on."""
        starts = np.arange(self.count) * self.stride - self.before
        return starts[:, None] + np.arange(self.kernel) * self.dilation

    def count_within(self, start: int, end: int) -> Tensor:
        counts = ((start <= self.positions) & (self.positions < end)).sum(axis=1)
        if not counts.all():
            raise ValueError("A window of this pool holds nothing but padding.")
        return counts


def _read_axes(
    x: Tensor,
    kernel: Sequence[int],
    strides: _Lengths,
    dilations: _Lengths,
    pads: _Lengths,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> list[_Axis]:
    rank = len(kernel)
    strides, dilations, pads = (
        strides or [1] * rank,
        dilations or [1] * rank,
        pads or [0] * 2 * rank,
    )
    described = f"kernel {tuple(kernel)}, strides {strides}, dilations {dilations} and pads {pads}"
    if {x.ndim - 2, len(strides), len(dilations), len(pads) / 2} != {rank}:
        raise ValueError(f"The {described} do not fit an input of {x.ndim - 2} spatial axes.")
    if min(*kernel, *strides, *dilations) < 1 or min(pads) < 0:
        raise ValueError(f"The {described} must be positive.")
    if auto_pad != "NOTSET" and any(pads):
        raise ValueError(f"The pads {pads} contradict auto_pad={auto_pad!r}.")
    axes = []
    for i, length in enumerate(x.shape[2:]):
        before, after = pads[i::rank]
        if auto_pad.startswith("SAME"):
            last_start = (length - 1) // strides[i] * strides[i]
            total = max(last_start + (kernel[i] - 1) * dilations[i] + 1 - length, 0)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        axes.append(_Axis(length, kernel[i], strides[i], dilations[i], before, after, ceil_mode))
    if min(axis.count for axis in axes) < 1:
        raise ValueError(f"The input is too small for the {described}.")
    return axes


def _windows(x: Tensor, axes: Sequence[_Axis]) -> Tensor:
    """Return a view of x, padded with zeros, of the shape (batch, channels, *output, *kernel)."""
    x = padded(x, [(0, 0), (0, 0), *(axis.widths for axis in axes)])
    view: Tensor = sliding_window_view(x, [axis.span for axis in axes], tuple(range(2, x.ndim)))
    starts = [slice(None, axis.count * axis.stride, axis.stride) for axis in axes]
    return view[(..., *starts, *(slice(None, None, axis.dilation) for axis in axes))]


def _check_kernel(weights: Tensor, kernel_shape: _Lengths, group: int) -> None:
    if weights.ndim not in (3, 4, 5):
        raise ValueError(f"A convolution has 1 to 3 spatial axes, not {weights.ndim - 2}.")
    if kernel_shape and tuple(kernel_shape) != weights.shape[2:]:
        raise ValueError(f"The weights contradict kernel_shape={kernel_shape}.")
    if group < 1 or len(weights) % group:
        raise ValueError(f"{len(weights)} channels do not split into {group} groups.")


@operator("Conv")
def convolution(
    x: Tensor,
    weights: Tensor,
    bias: Tensor = None,
    *,
    auto_pad: _AutoPad = "NOTSET",
    dilations: _Lengths = None,
    group: int = 1,
    kernel_shape: _Lengths = None,
    pads: _Lengths = None,
    strides: _Lengths = None,
) -> Tensor:
    _check_kernel(weights, kernel_shape, group)
    axes = _read_axes(x, weights.shape[2:], strides, dilations, pads, auto_pad)
    if x.shape[1] != (channels := group * weights.shape[1]):
        raise ValueError(f"The convolution takes {channels} channels, not {x.shape[1]}.")
    windows, space, taps = _windows(x, axes), "xyz"[: len(axes)], "ijk"[: len(axes)]
    if group == 1:
        y = np.einsum(f"nc{space}{taps},oc{taps}->no{space}", windows, weights, optimize=True)
    else:
        windows = windows.reshape(len(x), group, weights.shape[1], *windows.shape[2:])
        kernels = weights.reshape(group, -1, *weights.shape[1:])
        y = np.einsum(f"ngc{space}{taps},goc{taps}->ngo{space}", windows, kernels, optimize=True)
        y = y.reshape(len(x), len(weights), *y.shape[3:])
    return y if bias is None else y + along(1, y, bias)


@operator("ConvTranspose")
def transposed_convolution(
    x: Tensor,
    weights: Tensor,
    bias: Tensor = None,
    *,
    auto_pad: Literal["NOTSET", "VALID"] = "NOTSET",
    dilations: _Lengths = None,
    group: int = 1,
    kernel_shape: _Lengths = None,
    output_padding: _Lengths = None,
    pads: _Lengths = None,
    strides: _Lengths = None,
) -> Tensor:
    """Put zeros between the elements and around them, and convolve with the mirrored kernel."""
    _check_kernel(weights, kernel_shape, group)
    rank = weights.ndim - 2
    ones, zeros = [1] * rank, [0] * rank
    settings = (strides or ones, dilations or ones, output_padding or zeros, weights.shape[2:])
    borders = []
    for i, (stride, dilation, extra, kernel) in enumerate(zip(*settings, strict=True)):
        before, after = (pads or zeros * 2)[i::rank]
        reach = (kernel - 1) * dilation
        borders.append((reach - before, reach - after + extra - (stride - 1)))
        x = _followed_by_zeros(x, 2 + i, stride - 1)
    x = pad(x, np.transpose(borders), axes=list(range(2, x.ndim)))
    mirrored = np.flip(weights, tuple(range(2, weights.ndim)))
    kernels = mirrored.reshape(group, -1, *weights.shape[1:]).swapaxes(1, 2)
    kernels = kernels.reshape(-1, *kernels.shape[2:])
    return convolution(x, kernels, bias, dilations=dilations, group=group)


def _followed_by_zeros(x: Tensor, axis: int, count: int) -> Tensor:
    """Put some zeros after each element along an axis."""
    spread = pad(np.expand_dims(x, axis + 1), (0, count), axes=[axis + 1])
    return spread.reshape(*x.shape[:axis], -1, *x.shape[axis + 1 :])


@operator("AveragePool")
def average_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: _AutoPad = "NOTSET",
    ceil_mode: Flag = 0,
    count_include_pad: Flag = 0,
    dilations: _Lengths = None,
    pads: _Lengths = None,
    strides: _Lengths = None,
) -> Tensor:
    axes = _read_axes(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    sums, counts = _windows(x, axes).sum(tuple(range(-len(axes), 0))), np.ones(())
    for axis in axes:
        ends = (-axis.before, axis.length + axis.after) if count_include_pad else (0, axis.length)
        counts = np.multiply.outer(counts, axis.count_within(*ends))
    return sums / counts


@operator("MaxPool")
def max_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: _AutoPad = "NOTSET",
    ceil_mode: Flag = 0,
    dilations: _Lengths = None,
    pads: _Lengths = None,
    storage_order: Flag = 0,
    strides: _Lengths = None,
) -> Tensor:
    """Take one axis at a time. The storage order applies only to the indices, which are refused.

    No ciphertext holds minus infinity, so a window repeats its own elements in place of padding.
    """
    axes = _read_axes(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    check_size([axis.count * axis.kernel for axis in axes])
    for i, axis in enumerate(axes, start=2):
        positions, counts = axis.positions, axis.count_within(0, axis.length)[:, None]
        first = np.where(positions < 0, axis.length, positions).min(axis=1, keepdims=True)
        inside = np.clip(positions, first, first + (counts - 1) * axis.dilation)
        x = np.take(x, inside, i).max(i + 1)
    return x
