"""``@``, with NumPy's rules for vectors and for stacks of matrices."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from . import _ranges
from ._array import EncryptedArray, are_the_same, compute, evaluator_of
from ._bounds import derive
from ._encrypted import Encrypted
from ._packing import matrices
from ._packing.circuit import Vector
from ._packing.layout import dense_count
from ._trace import traced
from ._values import Exact

Operand = EncryptedArray | Exact


def read_operands(*operands: object) -> list[Operand]:
    """Return encrypted arrays as they are, and the others exactly. At least one is encrypted."""
    if any(isinstance(x, Encrypted) and not isinstance(x, EncryptedArray) for x in operands):
        raise TypeError("This works on arrays, and a Ciphertext is none. Use ctx.encrypt.")
    like = next((x for x in operands if isinstance(x, EncryptedArray)), None)
    if like is None:
        raise TypeError("An encrypted array cannot be an option here. Give it as an operand.")
    return [x if isinstance(x, EncryptedArray) else like._read_plain(x) for x in operands]


@traced("matmul")
def matmul(left: object, right: object) -> EncryptedArray:
    """Return ``left @ right``, of which one or both are encrypted."""
    a, b = read_operands(left, right)
    if not a.ndim or not b.ndim:
        raise ValueError("@ takes no scalar. Use * for that.")
    x, y = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    (*stack_x, rows, inner), (*stack_y, its_inner, columns) = x.shape, y.shape
    if inner != its_inner:
        raise ValueError(
            f"@ cannot multiply the shapes {a.shape} and {b.shape}: {inner} is not {its_inner}."
        )
    stack = np.broadcast_shapes(tuple(stack_x), tuple(stack_y))
    shape = stack + (rows,) * (a.ndim > 1) + (columns,) * (b.ndim > 1)
    encrypted = [z for z in (x, y) if isinstance(z, EncryptedArray)]
    evaluator = evaluator_of(encrypted)
    evaluator.check_room(dense_count(math.prod(shape), evaluator.n))
    derive("matrix product", _ranges.hull, *(z._bounds for z in encrypted))  # refuses a mixture

    if 0 in (inner, *shape):
        return encrypted[0]._zeros(shape)
    if not stack_y:
        result: Any = _of_matrices(x.reshape(-1, inner), y)
    elif not stack_x:
        turned = _of_matrices(np.transpose(y, _swap(y.ndim)).reshape(-1, inner), x.T)
        result = np.transpose(turned.reshape(*stack, columns, rows), _swap(y.ndim))
    elif rows * inner * columns <= evaluator.n // 8:  # so that many matrices share a ciphertext
        result = (x[..., None] * y[..., None, :, :]).sum(axis=-2)
    else:
        pairs = ((_pick(x, index), _pick(y, index)) for index in np.ndindex(stack))
        result = np.stack([_of_matrices(*pair) for pair in pairs])
    return result._in_shape(shape)  # type: ignore[no-any-return]


def _swap(ndim: int) -> tuple[int, ...]:
    return (*range(ndim - 2), ndim - 1, ndim - 2)


def _pick(x: Operand, index: tuple[int, ...]) -> Operand:
    """Return one matrix of a stack, which broadcasts to that of the index."""
    own = zip(index[len(index) + 2 - x.ndim :], x.shape, strict=False)
    return x[tuple(i % length for i, length in own)]


def _of_matrices(a: Any, b: Any) -> Any:
    if not isinstance(a, EncryptedArray):
        return _of_matrices(b.T, a.T).T
    if not isinstance(b, EncryptedArray):
        rule = functools.partial(_ranges.of_plain_product, weights=b)
        bounds, weights = derive("matrix product", rule, a._bounds), Vector.of(b.size, b.ravel())
        product = compute("matrix product", matrices.times_plain, [a], bounds, weights=weights)
        return product._with_plain_operand()
    b = b.T
    operands = [a] if are_the_same(a, b) else [a, b]
    squares = len(operands) == len(a) == 1

    def sum_of_products(x: _ranges.Range, y: _ranges.Range) -> _ranges.Range:
        return _ranges.times(a.shape[1], _ranges.product(x, y, squares))

    bounds = derive("matrix product", sum_of_products, a._bounds, b._bounds)
    return compute("matrix product", matrices.row_products, operands, bounds)
