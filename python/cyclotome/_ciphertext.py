"""One RLWE ciphertext, and its encoded plain operands."""

from __future__ import annotations

import itertools
import operator
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _core, _field
from ._encoder import encoder_of
from ._encrypted import Encrypted, Operation, multiply_onward
from ._errors import EncodingError, KeyMismatchError
from ._hoisting import Route, follow, linear_map
from ._html import encrypted_html
from ._hypercube import Shift
from ._immutable import Immutable
from ._memory import ciphertext_bytes, usable_bytes
from ._params import Params
from ._progress import Progress
from ._trace import record, traced
from ._values import Exact, is_operand, listed, read_message, read_operand

if TYPE_CHECKING:
    from ._keys import Context

Layout = Literal["slots", "coefficients"]


def read_vector(values: object, context: Context, layout: Layout, *, message: bool) -> Exact:
    """Read the values of one ciphertext: a message to encrypt, or else an operand."""
    params, encoder = context.params, context._encoder
    most = encoder.slots if layout == "slots" else params.n
    limit = f"one ciphertext holds {most}. ctx.encrypt takes an array of any size"
    if layout == "slots":
        array = encoder.read(values, most, limit, message=message)
    else:
        array = (read_message if message else read_operand)(values, params.t, most, limit)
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

    __module__ = "cyclotome"
    __slots__ = ("_engine", "_layout", "_params", "_values")

    def __init__(self, params: Params, values: Exact, layout: Layout) -> None:
        encoder = encoder_of(params)
        encode = encoder.encode_slots if layout == "slots" else encoder.encode_coefficients
        self._engine = encode(values)
        self._layout = layout
        self._params = params
        self._values = values.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Plaintext, (self._params, self._values, self._layout)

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

    __module__ = "cyclotome"
    __slots__ = ("_context", "_engine", "_has_plain_operand", "_layout")
    _context: Context
    _has_plain_operand: bool

    def __init__(
        self,
        context: Context,
        engine: _core.Ciphertext,
        layout: Layout,
        has_plain_operand: bool = False,
    ) -> None:
        self._context = context
        self._engine = engine
        self._layout = layout
        self._has_plain_operand = has_plain_operand
        self._forms = {}

    @property
    def moduli(self) -> tuple[int, ...]:
        """The primes that the ciphertext still has."""
        return tuple(self._engine.moduli)

    @property
    def factor(self) -> int:
        """The unit f for which ``t * (c0 + c1 * s) = f * m + t * e`` modulo its primes."""
        return self._engine.factor

    def residues(self) -> NDArray[np.uint64]:
        """Copy out the coefficients of 1, X, X**2 and so on, shaped (parts, primes, n)."""
        return self._engine.residues()

    @traced("tensor")
    def tensor(self, other: Ciphertext) -> Ciphertext:
        """Multiply without relinearizing. The result has three parts, and takes every operation."""
        if not isinstance(other, Ciphertext):
            raise TypeError(f"tensor takes a Ciphertext, but got {type(other).__name__}.")
        self._check_layout(other)
        host = _host(self, other)
        return host._like(host._context._engine.tensor(self._engine, other._engine), self, other)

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
        """Map X to X**k, for a ``k`` that is coprime to m."""
        return self._follow(self._route(k))

    @traced("frobenius")
    def frobenius(self, j: SupportsIndex = 1) -> Ciphertext:
        """Raise each slot to the power p**j, where t is a power of the prime p.

        That is the automorphism ``p**j``, so it takes no level. It leaves integers modulo t as they
        are, and moves only the elements of a ``field``.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bgv(t=2, depth=0, field=[1, 1, 0, 0, 1]))
        >>> sk.decrypt(ctx.encrypt_slots([1, 2, 4]).frobenius(1))[:3]
        array([1, 4, 3])
        """
        cube = self.params._cube
        if cube.prime == 1:
            raise TypeError(
                f"t={self.params.t} gives no slots at m={cube.m}, and no Frobenius map."
            )
        return self.automorphism(pow(cube.prime, operator.index(j), cube.m))

    @traced("slot_map")
    def slot_map(self, matrix: object) -> Ciphertext:
        """Map the digits of each field element to ``matrix @ digits`` modulo t.

        Any such map is a sum of multiples of the k Frobenius powers, so it is one `linear_map`.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.bgv(t=2, depth=1, field=[1, 1, 1]))
        >>> sk.decrypt(ctx.encrypt_slots([0, 1, 2, 3]).slot_map([[0, 1], [1, 0]]))[:4]
        array([0, 2, 1, 3])
        """
        self._check_slots("has no slots to map")
        t, cube = self.params.t, self.params._cube
        k = cube.field_degree
        rule = f"slot_map takes a matrix of {k} x {k}, as a slot holds {k} digit{'s' * (k > 1)}"
        entries = read_operand(matrix, t, k * k, rule)
        if entries.shape != (k, k):
            raise EncodingError(f"The matrix has the shape {entries.shape}, but {rule}.")
        if k == 1:
            return self * (entries.item() % t)
        weights = _field.linearize(entries.tolist(), t, self.params.field or ())
        terms = {pow(t, j, cube.m): weight for j, weight in enumerate(weights) if weight}
        return self.linear_map(terms) if terms else self * 0

    @traced("rotate")
    def rotate(self, k: SupportsIndex, axis: SupportsIndex = -1) -> Ciphertext:
        """Rotate the slots, as ``np.roll(slots.reshape(params.slot_shape), -k, axis)`` does.

        Along an axis with no native generator, that takes two automorphisms and a mask, and so one
        level. X**n + 1 has none such, unless there is a ``field``.
        """
        return self._rotations([k], axis, None)[0]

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
        rotations: list[Ciphertext] = []

        def weakest() -> Ciphertext:
            with Progress("Rotating") as progress:
                rotations.extend(self._rotations(listed("steps", steps, most), axis, progress))
            return min(rotations, key=lambda x: x.noise_budget, default=self)

        record("rotate_many", weakest)
        return rotations

    @traced("linear_map")
    def linear_map(self, terms: Mapping[int, object]) -> Ciphertext:
        """Return the sum of ``plaintext * self.automorphism(k)`` over ``{k: plaintext}``, faster.

        The terms share one decomposition and one rounding. It takes one level, and counts as a sum
        of ``len(terms)`` terms. A plaintext is any plain operand, and a `Plaintext` is the fastest
        for a map that is used again. In X**n + 1, ``rotate(step)`` is the automorphism ``5**step``.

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
        routes = list(map(self._route, terms))
        plaintexts = [self._multiplier(value) for value in terms.values()]
        paired = zip(routes, plaintexts, strict=True)
        with Progress("Mapping") as progress:
            image = linear_map(self._context._engine, self._engine, paired, progress)
        return self._like(image)._with_plain_operand()

    @traced("sum_slots")
    def sum_slots(self) -> Ciphertext:
        """Return the sum of all slots, in every slot. It takes about log2(slots) rotations.

        With a ``field``, and an axis that has no native generator, it takes twice that and a mask.
        """
        self._check_slots("has no slots to sum")
        cube = self.params._cube
        total = cube.fold(self.relinearize(), 1, Ciphertext._shift, operator.add)
        return cube.fold(total * [1], -1, Ciphertext._shift, operator.add) if cube.twists else total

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

    @property
    def _decrypted_shape(self) -> tuple[int]:
        return (self.params.slots if self._layout == "slots" else self.params.n,)

    def _with_plain_operand(self, has_one: bool = True) -> Ciphertext:
        return Ciphertext(self._context, self._engine, self._layout, has_one)

    def _outgoing(self) -> Ciphertext:
        def make() -> Ciphertext:
            engine = self._context._engine
            hide = engine.hide_operands if self._has_plain_operand else engine.conceal
            return Ciphertext(self._context, hide(self._engine), self._layout)

        return self._form("outgoing", make)

    def _reply(self, name: str, *arguments: int) -> Ciphertext:
        x = self._outgoing()
        return x._like(getattr(self._context._engine, name)(x._engine, *arguments))

    def _holding(self, ciphertexts: Sequence[Ciphertext]) -> Ciphertext:
        return ciphertexts[0]._with_plain_operand(self._has_plain_operand)

    def _like(self, engine: _core.Ciphertext, *operands: Ciphertext) -> Ciphertext:
        """Return a result of this ciphertext and of any others."""
        has_plain_operand = any(x._has_plain_operand for x in (self, *operands))
        return Ciphertext(self._context, engine, self._layout, has_plain_operand)

    def _follow(self, route: Route) -> Ciphertext:
        x = self._engine
        for k in route:
            [x] = self._context._engine.automorphisms(x, [k], None)
        return self._like(x)

    def _route(self, k: SupportsIndex) -> Route:
        return self._context._automorphisms.route(operator.index(k), self._layout == "slots")

    @traced("rotate")
    def _shift(self, shift: Shift) -> Ciphertext:
        return self._follow(self._context._automorphisms.shift_route(shift))

    def _rotations(
        self, steps: Iterable[Any], axis: SupportsIndex, progress: Progress | None
    ) -> list[Ciphertext]:
        if self._layout != "slots":
            raise TypeError("Only slots rotate. For coefficients, use automorphism or a monomial.")
        engine, keys, cube = self._context._engine, self._context._automorphisms, self.params._cube
        axis, count = operator.index(axis), len(cube.shape)
        if not -count <= axis < count:
            raise ValueError(f"axis={axis} is out of range for slots of shape {cube.shape}.")
        plans = [(step, cube.rotation(step, axis)) for step in map(operator.index, steps)]
        routes = [keys.shift_route(shift, step) for step, shifts in plans for shift in shifts]
        images = iter(follow(engine, self._engine, routes, progress))

        def joined(shifts: list[Shift]) -> Ciphertext:
            if len(shifts) == 1:
                return self._like(next(images))
            straight, wrapped = next(images), next(images)
            mask = self._context._encoder.mask(axis, -shifts[1][axis])
            change = engine.multiply_plain(engine.add(straight, wrapped, True), mask)
            return self._like(engine.add(wrapped, change, False))

        return [joined(shifts) for _, shifts in plans]

    def _check_slots(self, fault: str) -> None:
        if self._layout != "slots":
            raise TypeError(f"A ciphertext of coefficients {fault}.")

    def _encoded(self, values: Exact) -> _core.Plaintext:
        """Encode an operand, where one number is that constant."""
        encoder = self._context._encoder
        if self._layout == "slots" and values.ndim:
            return encoder.encode_slots(values)
        if self._is_scalar(values) or self._layout != "slots":
            return encoder.encode_coefficients(values.astype(np.int64))
        return encoder.constant(int(values))

    def _is_scalar(self, values: Exact) -> bool:
        """Tell an integer modulo t from a vector, and from any other element of a field."""
        return values.ndim == 0 and not (self._holds_elements and int(values) >= self.params.t)

    def _multiplier(self, value: object) -> _core.Plaintext:
        """Encode a term of a linear map."""
        if isinstance(value, Plaintext):
            self._check_layout(value)
            return value._engine
        if not is_operand(value):
            raise TypeError(f"linear_map takes plain operands, but got {type(value).__name__}.")
        return self._encoded(read_vector(value, self._context, self._layout, message=False))

    def _check_layout(self, other: Ciphertext | Plaintext) -> None:
        if other._layout != self._layout:
            raise TypeError(
                f"A ciphertext of {self._layout} cannot be combined with {other._layout}. "
                "Encrypt and encode both in the same way."
            )
        if isinstance(other, Plaintext) and other._layout == "slots":
            theirs, ours = other._params.field, self.params.field
            if theirs != ours:
                raise KeyMismatchError(
                    f"This plaintext was encoded for field={theirs}, but the ciphertext has "
                    f"field={ours}. Encode it with the ciphertext's context."
                )

    def _apply(self, operation: Operation, other: object) -> Ciphertext:
        if isinstance(other, Ciphertext):
            self._check_layout(other)
            host = _host(self, other)
            engine, x, y = host._context._engine, self._engine, other._engine
            if operation is multiply_onward:
                return host._like(engine.multiply_onward(x, y), self, other)
            if operation is operator.mul:
                return host._like(engine.multiply(x, y), self, other)
            return host._like(engine.add(x, y, operation is operator.sub), self, other)
        if not isinstance(other, Plaintext) and not is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return self._apply_plain(operation, other)._with_plain_operand()

    def _apply_plain(self, operation: Operation, other: object) -> Ciphertext:
        if isinstance(other, Plaintext):
            plaintext = self._multiplier(other)
        else:
            values = read_vector(other, self._context, self._layout, message=False)
            if self._is_scalar(values):
                return self._apply_scalar(operation, int(values) % self.params.t)
            plaintext = self._encoded(values)
        engine = self._context._engine
        if operation is operator.mul:
            return self._like(engine.multiply_plain(self._engine, plaintext))
        return self._like(engine.add_plain(self._engine, plaintext, operation is operator.sub))

    @property
    def _holds_elements(self) -> bool:
        return self._layout == "slots" and self.params.field is not None

    @classmethod
    def _inner_product(cls, pairs: Sequence[tuple[Ciphertext, Ciphertext]]) -> Ciphertext:
        first = _host(*itertools.chain(*pairs))
        for x, y in pairs:
            first._check_layout(x)
            first._check_layout(y)
        xs, ys = [x._engine for x, _ in pairs], [y._engine for _, y in pairs]
        with Progress("Multiplying", len(pairs)) as progress:
            total = first._context._engine.inner_product(xs, ys, progress)
        return first._like(total, *itertools.chain(*pairs))

    def _apply_scalar(self, operation: Operation, scalar: int) -> Ciphertext:
        engine = self._context._engine
        if operation is operator.mul:
            return self._like(engine.multiply_scalar(self._engine, scalar))
        return self._like(engine.add_scalar(self._engine, operation(0, scalar)))


def _host(*operands: Ciphertext) -> Ciphertext:
    """Return an operand whose context has evaluation keys, if any has."""
    return next((x for x in operands if x._context._keys is not None), operands[0])
