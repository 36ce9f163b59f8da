"""``@`` and ``np.dot``, with NumPy's rules for vectors and for stacks of matrices."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import intervals, ranges
from ..._base.dtypes import DType, real_result, result_dtype
from ..._base.trace import traced
from ..._base.values import Shape
from ..._compiler.tracing import TracedArray
from ..._ir.graph import Op
from ..._runtime.array import Array, compute, evaluator_of
from .operands import Operand, are_bools, read_operands, stacked
from .reductions import sum_
from .registry import LINEAR

_SWAP = operator.methodcaller("swapaxes", -1, -2)


@LINEAR.answers(np.matmul, cost="a matrix product")
@traced("matmul")
def matmul(left: object, right: object) -> Array:
    """Return ``left @ right``, of which one or both are encrypted."""
    a, b = read_operands(left, right)
    refuse_bools(left, right)
    if not a.ndim or not b.ndim:
        raise ValueError("@ takes no scalar. Use * for that.")
    x, y = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    (*batch_x, rows, inner), (*batch_y, its_inner, columns) = x.shape, y.shape
    if inner != its_inner:
        raise ValueError(
            f"@ cannot multiply the shapes {a.shape} and {b.shape}: {inner} is not {its_inner}."
        )
    batch = np.broadcast_shapes(tuple(batch_x), tuple(batch_y))
    shape = batch + (rows,) * (a.ndim > 1) + (columns,) * (b.ndim > 1)
    encrypted = [z for z in (x, y) if isinstance(z, Array)]
    evaluator = evaluator_of(encrypted)
    evaluator.check_room_for(shape)
    result_dtype("matrix product", ranges.hull, *(z.dtype for z in encrypted))  # refuses a mixture

    if 0 in (inner, *shape):
        return encrypted[0].zeros(shape)
    if (convolved := _of_windows(x, y, batch)) is not None:
        result = convolved
    elif not batch_y:
        result = _of_matrices(x.reshape(-1, inner), y)
    elif not batch_x:
        swap = (*range(y.ndim - 2), y.ndim - 1, y.ndim - 2)
        transposed = _of_matrices(y.transpose(swap).reshape(-1, inner), x.transpose())
        result = transposed.reshape(*batch, columns, rows).transpose(swap)
    elif evaluator.is_small(rows * inner * columns):  # so that many matrices share a ciphertext
        result = sum_(x[..., None] * y[..., None, :, :], axis=-2)
    else:
        result = stacked([_of_matrices(_pick(x, i), _pick(y, i)) for i in np.ndindex(batch)], 0)
    return result.reshape(shape)


def refuse_bools(*operands: object) -> None:
    """NumPy's sum of products of bools is a bool, which few who write it mean."""
    if are_bools(*operands):
        raise TypeError("For a matrix product of two arrays of bools, give one astype(int).")


@LINEAR.answers(np.dot, cost="a matrix product")
def dot(a: object, b: object) -> Array:
    x, y = read_operands(a, b)
    refuse_bools(a, b)
    if not x.ndim or not y.ndim:
        return x * y if isinstance(x, Array) else y * x  # type: ignore[return-value]
    if y.ndim <= 2:
        return matmul(x, y)
    others = (*y.shape[:-2], y.shape[-1])
    columns = y.transpose(y.ndim - 2, *range(y.ndim - 2), y.ndim - 1)
    flat = matmul(x, columns.reshape(y.shape[-2], math.prod(others)))
    return flat.reshape(x.shape[:-1] + others)


def _pick(x: Operand, index: tuple[int, ...]) -> Operand:
    """Return one matrix of a stack, which broadcasts to that of the index."""
    own = zip(index[len(index) + 2 - x.ndim :], x.shape, strict=False)
    return x[tuple(i % length for i, length in own)]


def _dtype_of_product(a: Array, weights: NDArray[Any], name: str) -> DType:
    if weights.dtype.kind == "f":
        rule = functools.partial(intervals.of_plain_product, weights=weights)
        return real_result(name, rule, a.dtype)
    return result_dtype(name, functools.partial(ranges.of_plain_product, weights=weights), a.dtype)


def _of_windows(x: Operand, y: Operand, batch: Shape) -> Array | None:
    """Return the product as a convolution, if it is one of sliding windows and plain matrices."""
    if isinstance(x, np.ndarray) and isinstance(y, TracedArray) and y.windows:
        transposed = _of_windows(y.rearrange(_SWAP), _SWAP(x), batch)
        assert transposed is not None
        return transposed.reshape(*batch, y.shape[-1], x.shape[-2]).rearrange(_SWAP)
    if not (isinstance(x, TracedArray) and x.windows and isinstance(y, np.ndarray)):
        return None
    if y.ndim > 2:
        x = x.select(lambda places: np.broadcast_to(places, batch + places.shape[-2:]))
        y = np.broadcast_to(y, batch + y.shape[-2:])
    assert isinstance(x, TracedArray)
    weights, name = y.reshape(-1, *y.shape[-2:]), "convolution"
    dtype = _dtype_of_product(x, np.concatenate(weights, axis=1), name)
    return x.convolve(weights, dtype, name).with_plain_operand()


def _of_matrices(a: Operand, b: Any) -> Array:
    name = "matrix product"
    if not isinstance(a, Array):
        return _of_matrices(b.transpose(), a.transpose()).transpose()
    if not isinstance(b, Array):
        dtype = _dtype_of_product(a, b, name)
        weights = a.evaluator.disguise(b) if b.dtype.kind == "f" else b
        return compute(Op.MATMUL_PLAIN, [a], weights, dtype, name).with_plain_operand()
    b = b.transpose()
    rows, inner = a.shape

    def of_rows(x: ranges.Range, y: ranges.Range) -> ranges.Range:
        return ranges.times(inner, ranges.product(x, y, is_square=rows == 1 and a.is_same_as(b)))

    return compute(Op.MATMUL, [a, b], None, result_dtype(name, of_rows, a.dtype, b.dtype))
