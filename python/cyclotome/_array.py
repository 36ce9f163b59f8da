"""Encrypted integer arrays of any shape and size."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ._ciphertext import Ciphertext
from ._encrypted import Encrypted, Operation, multiply_onward
from ._html import encrypted_html
from ._memory import ciphertext_bytes, usable_bytes
from ._params import Params
from ._threads import parallel_map
from ._trace import traced
from ._values import Integers, is_plain, read_message, read_operand

Shape = tuple[int, ...]
# What the unused slots of an array hold. A ciphertext holds it in every slot.
Padding = int | Ciphertext


def read_array(values: object, params: Params, *, message: bool) -> Integers:
    """Read an array whose ciphertexts fit in memory: a message to encrypt, or else an operand."""
    most = usable_bytes() // ciphertext_bytes(params) * params.n
    limit = f"this machine's memory holds the ciphertexts of {most}. Work on them in parts"
    return (read_message if message else read_operand)(values, params.t, most, limit)


def chunk_count(size: int, slots: int) -> int:
    """Return the ciphertexts that an array takes. An empty one has one too."""
    return max(1, -(-size // slots))


def split(values: Integers, n: int) -> list[Integers]:
    """Lay an array out as `EncryptedArray` does: the slots of each chunk, without the padding."""
    if values.size == 1:
        return [np.full(n, values.item(), dtype=np.int64)]
    flat = values.reshape(-1)
    return [flat[start : start + n] for start in range(0, max(flat.size, 1), n)]


def join(chunks: Sequence[Integers], shape: Shape) -> Integers:
    """Undo `split`, into a new array."""
    size = math.prod(shape)
    used = size - (len(chunks) - 1) * chunks[0].size
    return np.concatenate([*chunks[:-1], chunks[-1][:used]]).reshape(shape)


def _combine_padding(operation: Operation, a: Padding, b: Padding, t: int) -> Padding:
    """Return what an operation leaves in the unused slots."""
    known = [x for x in (a, b) if isinstance(x, int)]
    if operation is multiply_onward and known:
        operation = operator.mul
    if operation is operator.mul and 0 in known:
        return 0
    result: Padding = operation(a, b)
    return result % t if isinstance(result, int) else result


class EncryptedArray(Encrypted):
    """An encrypted integer array, with NumPy's meaning modulo t. Make one with ``encrypt``.

    ``+``, ``-``, ``*`` and ``**`` work element by element. The other operand is a plain integer, a
    plain array that broadcasts to this shape, an encrypted array of this shape, or a single
    encrypted element such as the result of `sum`.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1))
    >>> x = ctx.encrypt([[1, 2, 3], [4, 5, 6]])
    >>> sk.decrypt(x * [1, 10, 100] - 1)
    array([[  0,  19, 299],
           [  3,  49, 599]])
    >>> sk.decrypt((x * x).sum())
    array(91)
    """

    # The elements lie in C order across the chunks' slots, but a single element fills every slot.
    # The slots left over all hold `_padding`, which `sum` takes off without a mask. It is a plain
    # integer until a single encrypted element is added to the array.
    __slots__ = ("_chunks", "_padding", "_shape")

    def __init__(
        self,
        chunks: Iterable[Ciphertext],
        shape: Shape,
        padding: Callable[[], Padding] = lambda: 0,
    ) -> None:
        self._chunks = tuple(chunks)
        self._context = self._chunks[0]._context
        self._shape = shape
        self._padding: Padding = 0
        if self.size == 1:
            self._padding = self._chunks[0]
        elif self._spare_slots:
            self._padding = padding()

    @property
    def _spare_slots(self) -> int:
        return len(self._chunks) * self.params.slots - self.size

    @property
    def shape(self) -> Shape:
        """The length of each axis. Like the size, it is public."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._shape)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("An array with no axes has no len().")
        return self._shape[0]

    @traced("sum")
    def sum(self) -> EncryptedArray:
        """Add all elements, into an array of shape ``()``.

        It takes log2(n) rotations, and about as many bits of noise budget.
        """
        if self.size == 1:
            return EncryptedArray(self._chunks, ())
        total = functools.reduce(operator.add, self._chunks).sum_slots()
        if isinstance(self._padding, Ciphertext) or self._padding:
            total = total - self._padding * self._spare_slots
        return EncryptedArray([total], ())

    def __repr__(self) -> str:
        return self._describe(f"shape={self._shape} ciphertexts={len(self._chunks)}")

    def _repr_html_(self) -> str:
        count = len(self._chunks)
        noun = "ciphertext" if count == 1 else "ciphertexts"
        return encrypted_html(self, [f"shape {self._shape}", f"{count} {noun}"])

    def _ciphertexts(self) -> tuple[Ciphertext, ...]:
        return self._chunks

    def _held(self) -> tuple[Ciphertext, ...]:
        """Return all that must be sent: the chunks, and the padding if it is a ciphertext apart.

        A plain padding would give away the scalars that made it, so it is taken off, and is then 0.
        """
        *chunks, last = self._chunks
        if isinstance(self._padding, Ciphertext):
            return self._chunks if self.size == 1 else (*self._chunks, self._padding)
        if self._padding:
            slots = self.params.slots
            spare = np.arange(slots) >= slots - self._spare_slots
            last = last._apply(operator.sub, spare * self._padding)
        return (*chunks, last)

    def _map(self, function: Callable[[Ciphertext], Ciphertext]) -> EncryptedArray:
        held, count = self._context._map_drawing(function, self._held()), len(self._chunks)
        return EncryptedArray(held[:count], self._shape, lambda: held[-1] if held[count:] else 0)

    def _spread(self, shape: Shape) -> Sequence[Ciphertext]:
        """Return the chunks of this array, broadcast to a shape."""
        size = math.prod(shape)
        if self.size == size:
            return self._chunks
        if self.size != 1:
            raise TypeError(
                f"An encrypted array of shape {self._shape} cannot be broadcast to {shape}. "
                "Broadcast the values before encrypting them."
            )
        return self._chunks * chunk_count(size, self.params.slots)

    def _apply(self, operation: Operation, other: object) -> EncryptedArray:
        operands: Sequence[object]
        padding: Padding
        if isinstance(other, EncryptedArray):
            shape = np.broadcast_shapes(self._shape, other._shape)
            chunks, operands, padding = self._spread(shape), other._spread(shape), other._padding
        elif isinstance(other, Encrypted) or not is_plain(other):
            return NotImplemented  # type: ignore[no-any-return]
        else:
            values = read_array(other, self.params, message=False)
            shape = np.broadcast_shapes(self._shape, values.shape)
            chunks = self._spread(shape)
            if values.size == 1:  # a scalar, which adds far less noise than a vector
                operands, padding = [values.item()] * len(chunks), values.item()
            else:
                operands, padding = split(np.broadcast_to(values, shape), self.params.slots), 0

        results = parallel_map(self.params.n, operation, chunks, operands)
        left_over = functools.partial(
            _combine_padding, operation, self._padding, padding, self.params.t
        )
        return EncryptedArray(results, shape, left_over)

    @classmethod
    def _inner_product(
        cls, pairs: Sequence[tuple[EncryptedArray, EncryptedArray]]
    ) -> EncryptedArray:
        params = pairs[0][0].params
        t = params.t
        shape = np.broadcast_shapes(*{x._shape for pair in pairs for x in pair})
        rows = [zip(x._spread(shape), y._spread(shape), strict=True) for x, y in pairs]
        chunks = parallel_map(params.n, Ciphertext._inner_product, zip(*rows, strict=True))

        def left_over() -> Padding:
            terms = (_combine_padding(operator.mul, x._padding, y._padding, t) for x, y in pairs)
            return functools.reduce(lambda a, b: _combine_padding(operator.add, a, b, t), terms)

        return EncryptedArray(chunks, shape, left_over)
