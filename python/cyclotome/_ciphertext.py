"""One RLWE ciphertext, and its encoded plain operands."""

from __future__ import annotations

import itertools
import operator
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._encrypted import Encrypted, Operation, multiply_onward
from ._errors import EncodingError
from ._hoisting import Route, follow, linear_map
from ._html import encrypted_html
from ._immutable import Immutable
from ._memory import ciphertext_bytes, usable_bytes
from ._params import Params
from ._progress import Progress
from ._trace import record, traced
from ._values import Integers, is_plain, listed, read_message, read_operand

if TYPE_CHECKING:
    from ._keys import Context

Layout = Literal["slots", "coefficients"]


def read_vector(values: object, params: Params, layout: Layout, *, message: bool) -> Integers:
    """Read the values of one ciphertext: a message to encrypt, or else an operand."""
    limit = f"one ciphertext holds {params.n}. ctx.encrypt takes an array of any size"
    array = (read_message if message else read_operand)(values, params.t, params.n, limit)
    if array.squeeze().ndim > 1 and layout == "coefficients":
        raise EncodingError(
            f"Values of shape {array.shape} are not the coefficients of one polynomial. "
            "Give a flat list, lowest first."
        )
    if array.squeeze().ndim > 1 and array.shape != params.slot_shape:
        raise EncodingError(
            f"Values of shape {array.shape} have no clear order in one ciphertext. Flatten them, "
            "or use ctx.encrypt, which keeps any shape."
        )
    return array


class Plaintext(Immutable):
    """A plain operand for `Ciphertext`, whose transforms and norm are computed once.

    Make one with `Context.encode_slots` or `Context.encode_coefficients`.
    """

    __slots__ = ("_engine", "_layout", "_params")

    def __init__(self, context: Context, values: Integers, layout: Layout) -> None:
        self._engine = context._engine.encode(values, layout == "slots", False)
        self._layout = layout
        self._params = context.params

    def __repr__(self) -> str:
        return f"<Plaintext {self._layout} t={self._params.t} n={self._params.n}>"


class Ciphertext(Encrypted):
    """One RLWE ciphertext, which holds either slots or the coefficients of a polynomial.

    Make one with ``encrypt_slots`` or ``encrypt_coefficients``. It has ``+``, ``-``, ``*`` and
    ``**``. A plain vector operand is padded with zeros, and is slots or a polynomial as the
    ciphertext is. Relinearization and modulus switching are automatic.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1))
    >>> x = ctx.encrypt_slots([1, 2, 3])
    >>> sk.decrypt((x * x).rotate(1))[:3]
    array([4, 9, 0])
    >>> y = ctx.encrypt_coefficients([1, 1])
    >>> sk.decrypt(y * y)[:4]
    array([1, 2, 1, 0])
    """

    __slots__ = ("_context", "_engine", "_layout")
    _context: Context

    def __init__(self, context: Context, engine: _core.Ciphertext, layout: Layout) -> None:
        self._context = context
        self._engine = engine
        self._layout = layout

    @property
    def moduli(self) -> tuple[int, ...]:
        """The primes that the ciphertext still has."""
        return tuple(self._engine.moduli)

    @property
    def factor(self) -> int:
        """The unit f for which ``t * (c0 + c1 * s) = f * m + t * e`` modulo its primes."""
        return self._engine.factor

    def residues(self) -> NDArray[np.uint64]:
        """Copy out the coefficients, shaped (parts, primes, n)."""
        return self._engine.residues()

    @traced("tensor")
    def tensor(self, other: Ciphertext) -> Ciphertext:
        """Multiply without relinearizing. The result has three parts, and takes every operation."""
        if not isinstance(other, Ciphertext):
            raise TypeError(f"tensor takes a Ciphertext, but got {type(other).__name__}.")
        self._check_layout(other)
        host = _host(self, other)
        return host._like(host._context._engine.tensor(self._engine, other._engine))

    @traced("relinearize")
    def relinearize(self) -> Ciphertext:
        """Return the same plaintext in two parts."""
        return self._like(self._context._engine.relinearize(self._engine))

    @traced("mod_switch")
    def mod_switch(self) -> Ciphertext:
        """Return the same plaintext one level down in BGV, and one prime down in BFV."""
        return self._like(self._context._engine.mod_switch(self._engine))

    @traced("automorphism")
    def automorphism(self, k: SupportsIndex) -> Ciphertext:
        """Map X to X**k, for an odd ``k``."""
        return self._follow(self._context._automorphisms.route(operator.index(k)))

    @traced("rotate")
    def rotate(self, k: SupportsIndex, axis: SupportsIndex = -1) -> Ciphertext:
        """Rotate the slots, as ``np.roll(slots.reshape(params.slot_shape), -k, axis)`` does."""
        return self._follow(self._rotation_routes([k], axis)[0])

    def rotate_many(
        self, steps: Iterable[SupportsIndex], axis: SupportsIndex = -1
    ) -> list[Ciphertext]:
        """Return ``[self.rotate(k, axis) for k in steps]``, faster.

        The rotations share one decomposition, which is more than half of a key switch. Steps with
        keys of their own gain most.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=1), rotations=[1, 2])
        >>> [sk.decrypt(x)[:3] for x in ctx.encrypt_slots([5, 6, 7]).rotate_many([1, 2])]
        [array([6, 7, 0]), array([7, 0, 0])]
        """
        most = min(usable_bytes() // ciphertext_bytes(self.params), 2**20)
        routes = self._rotation_routes(listed("steps", steps, most), axis)
        rotations: list[Ciphertext] = []

        def weakest() -> Ciphertext:
            with Progress("Rotating") as progress:
                ends = follow(self._context._engine, self._engine, routes, progress)
            rotations.extend(map(self._like, ends))
            return min(rotations, key=lambda x: x.noise_budget, default=self)

        record("rotate_many", weakest)
        return rotations

    @traced("linear_map")
    def linear_map(self, terms: Mapping[int, object]) -> Ciphertext:
        """Return the sum of ``plaintext * self.automorphism(k)`` over ``{k: plaintext}``, faster.

        The terms share one decomposition and one rounding. It takes one level, and counts as a sum
        of ``len(terms)`` terms. A plaintext is any plain operand, and a `Plaintext` is the fastest
        for a map that is used again. ``rotate(step)`` is the automorphism ``5**step``.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=1), rotations=[1])
        >>> x = ctx.encrypt_slots([5, 6, 7])
        >>> sk.decrypt(x.linear_map({1: [1, 1, 1], 5: [10, 100, 0]}))[:3]
        array([ 65, 706,   7])
        """
        if not isinstance(terms, Mapping):
            raise TypeError(f"linear_map takes {{k: plaintext}}, not {reprlib.repr(terms)}.")
        if not terms:
            raise ValueError("linear_map needs at least one term.")
        routes = [self._context._automorphisms.route(operator.index(k)) for k in terms]
        plaintexts = [self._multiplier(value)._engine for value in terms.values()]
        paired = zip(routes, plaintexts, strict=True)
        with Progress("Mapping") as progress:
            return self._like(linear_map(self._context._engine, self._engine, paired, progress))

    @traced("sum_slots")
    def sum_slots(self) -> Ciphertext:
        """Return the sum of all slots, in every slot. It takes log2(n) rotations."""
        if self._layout != "slots":
            raise TypeError("A ciphertext of coefficients has no slots to sum.")
        total = self.relinearize()
        for axis, length in enumerate(self.params.slot_shape):
            for power in range(length.bit_length() - 1):
                total = total + total.rotate(2**power, axis)
        return total

    def __repr__(self) -> str:
        return self._describe(
            f"{self._layout} parts={self._engine.parts} primes={len(self.moduli)}"
        )

    def _repr_html_(self) -> str:
        return encrypted_html(self, [self._layout, f"{self._engine.parts} parts"])

    @property
    def _limit(self) -> float:
        return self._context._engine.limit(self._engine)

    def _ciphertexts(self) -> tuple[Ciphertext]:
        return (self,)

    def _reply(self, name: str, *arguments: int) -> Ciphertext:
        return self._like(getattr(self._context._engine, name)(self._engine, *arguments))

    def _like(self, engine: _core.Ciphertext) -> Ciphertext:
        return Ciphertext(self._context, engine, self._layout)

    def _follow(self, route: Route) -> Ciphertext:
        x = self._engine
        for k in route:
            [x] = self._context._engine.automorphisms(x, [k], None)
        return self._like(x)

    def _rotation_routes(self, steps: Iterable[Any], axis: SupportsIndex) -> list[Route]:
        if self._layout != "slots":
            raise TypeError("Only slots rotate. For coefficients, use automorphism or a monomial.")
        keys = self._context._automorphisms
        return [keys.rotation_route(operator.index(k), operator.index(axis)) for k in steps]

    def _multiplier(self, value: object) -> Plaintext:
        """Encode a term of a linear map, where an integer is the constant polynomial."""
        if isinstance(value, Plaintext):
            self._check_layout(value)
            return value
        if isinstance(value, Encrypted) or not is_plain(value):
            raise TypeError(f"linear_map takes plain operands, but got {type(value).__name__}.")
        values = read_vector(value, self.params, self._layout, message=False)
        return Plaintext(self._context, values, self._layout if values.ndim else "coefficients")

    def _check_layout(self, other: Ciphertext | Plaintext) -> None:
        if other._layout != self._layout:
            raise TypeError(
                f"A ciphertext of {self._layout} cannot be combined with {other._layout}. "
                "Encrypt and encode both in the same way."
            )

    def _apply(self, operation: Operation, other: object) -> Ciphertext:
        if not isinstance(other, Ciphertext | Plaintext):
            if isinstance(other, Encrypted) or not is_plain(other):
                return NotImplemented  # type: ignore[no-any-return]
            values = read_vector(other, self.params, self._layout, message=False)
            if values.ndim == 0:
                return self._apply_scalar(operation, int(values) % self.params.t)
            other = Plaintext(self._context, values, self._layout)

        self._check_layout(other)
        host = _host(self, other) if isinstance(other, Ciphertext) else self
        engine, x = host._context._engine, self._engine
        if isinstance(other, Ciphertext):
            if operation is multiply_onward:
                return host._like(engine.multiply_onward(x, other._engine))
            if operation is operator.mul:
                return host._like(engine.multiply(x, other._engine))
            return host._like(engine.add(x, other._engine, operation is operator.sub))
        if operation is operator.mul:
            return self._like(engine.multiply_plain(x, other._engine))
        return self._like(engine.add_plain(x, other._engine, operation is operator.sub))

    @classmethod
    def _inner_product(cls, pairs: Sequence[tuple[Ciphertext, Ciphertext]]) -> Ciphertext:
        first = _host(*itertools.chain(*pairs))
        for x, y in pairs:
            first._check_layout(x)
            first._check_layout(y)
        xs, ys = [x._engine for x, _ in pairs], [y._engine for _, y in pairs]
        with Progress("Multiplying", len(pairs)) as progress:
            return first._like(first._context._engine.inner_product(xs, ys, progress))

    def _apply_scalar(self, operation: Operation, scalar: int) -> Ciphertext:
        engine = self._context._engine
        if operation is operator.mul:
            return self._like(engine.multiply_scalar(self._engine, scalar))
        return self._like(engine.add_scalar(self._engine, operation(0, scalar)))


def _host(*operands: Ciphertext) -> Ciphertext:
    """Return an operand whose context has evaluation keys, if any has."""
    return next((x for x in operands if x._context._keys is not None), operands[0])
