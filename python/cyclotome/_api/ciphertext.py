"""`Ciphertext`, and `Plaintext` for its encoded operands."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import listed
from .._base.errors import EncodingError, UnsupportedAttribute
from .._base.facade import Facade, data_of
from .._base.integers import FOR_REALS, read_operand
from .._base.memory import usable_bytes
from .._base.progress import Progress
from .._base.trace import record, traced
from .._base.values import is_operand
from .._engine.base_ciphertext import AnyCtxt
from .._engine.ciphertext import Ctxt, noisiest
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.ckks.plaintext import RealPtxt
from .._engine.field import linearize
from .._engine.plaintext import BasePtxt, Ptxt
from .._engine.protocol import Tick
from .._engine.sizes import ciphertext_bytes
from .encrypted import Encrypted, operand_data
from .html import encrypted_html


class Plaintext(
    Facade[BasePtxt], of=(Ptxt, RealPtxt), made_by="ctx.encode_slots or ctx.encode_coefficients"
):
    """A plain operand for `Ciphertext`, whose transforms and norm are computed once.

    Make one with `Context.encode_slots` or `Context.encode_coefficients`.
    """

    __slots__ = ()

    def __repr__(self) -> str:
        data = self._data
        name, value = data.params.plaintext_space
        return f"<Plaintext {data.holds} {name}={value} n={data.params.n}>"


class Ciphertext(
    Encrypted[AnyCtxt], of=(Ctxt, RealCtxt), made_by="ctx.encrypt_slots or ctx.encrypt_coefficients"
):
    """One RLWE ciphertext, which holds either slots or the coefficients of a polynomial.

    Make one with ``encrypt_slots`` or ``encrypt_coefficients``. It has ``+``, ``-``, ``*`` and
    ``**``. A plain vector operand is padded with zeros, and is slots or a polynomial as the
    ciphertext is. Relinearization and modulus switching are automatic.

    Under CKKS it holds n/2 real or complex slots, and also has ``/`` by plain numbers, and
    `conjugate`. Rescaling is automatic too.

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

    __slots__ = ()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype that decryption gives."""
        return self._data.decrypted_dtype

    @property
    def moduli(self) -> tuple[int, ...]:
        """The primes that the ciphertext still has."""
        return tuple(self._data.native.moduli)

    @property
    def factor(self) -> int:
        """The unit f for which ``t * (c0 + c1 * s) = f * m + t * e`` modulo its primes."""
        return self._exact("factor").native.factor

    def residues(self) -> NDArray[np.uint64]:
        """Copy out the coefficients of 1, X, X**2 and so on, shaped (parts, primes, n)."""
        residues: NDArray[np.uint64] = self._data.native.residues()
        return residues

    @traced("tensor")
    def tensor(self, other: Ciphertext) -> Ciphertext:
        """Multiply without relinearizing. The result has three parts, and takes every operation."""
        if not isinstance(other, Ciphertext):
            raise TypeError(f"tensor takes a Ciphertext, but got {type(other).__name__}.")
        return Ciphertext(self._data.tensor(data_of(other)))

    @traced("relinearize")
    def relinearize(self) -> Ciphertext:
        """Return the same plaintext in two parts."""
        return Ciphertext(self._data.relinearize())

    @traced("mod_switch")
    def mod_switch(self) -> Ciphertext:
        """Return the same plaintext one level down in BGV and CKKS, and one prime down in BFV."""
        return Ciphertext(self._data.mod_switch())

    @traced("conjugate")
    def conjugate(self) -> Ciphertext:
        """Return the complex conjugate of each of CKKS's slots. Real slots need no key for that.

        Examples
        --------
        >>> import cyclotome as cy
        >>> ctx, sk = cy.keygen(cy.Params.ckks(depth=1), rotations=[], automorphisms=[-1])
        >>> z = ctx.encrypt_slots([1 + 2j, -3j], range=(-3, 3))
        >>> sk.decrypt(z * z.conjugate())[:2].real.round(4)
        array([5., 9.])
        """
        advice = "no complex slots to conjugate. For X -> X^-1, use automorphism(-1)."
        return Ciphertext(self._real(advice).conjugate())

    @traced("automorphism")
    def automorphism(self, k: SupportsIndex) -> Ciphertext:
        """Map X to X**k, for a ``k`` that is coprime to m."""
        return Ciphertext(self._data.automorphism(operator.index(k)))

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
        return Ciphertext(self._exact("frobenius").frobenius(operator.index(j)))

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
        params = self._exact("slot_map").keys.params
        t, k = params.t, params.cube.field_degree
        rule = f"slot_map takes a matrix of {k} x {k}, as a slot holds {k} digit{'s' * (k > 1)}"
        entries = read_operand(matrix, t, k * k, rule)
        if entries.shape != (k, k):
            raise EncodingError(f"The matrix has the shape {entries.shape}, but {rule}.")
        if k == 1:
            return self * (entries.item() % t)
        weights = linearize(entries.tolist(), t, params.field or ())
        terms = {pow(t, j, params.m): weight for j, weight in enumerate(weights) if weight}
        return self.linear_map(terms) if terms else self * 0

    @traced("rotate")
    def rotate(self, k: SupportsIndex, axis: SupportsIndex = -1) -> Ciphertext:
        """Rotate the slots, as ``np.roll(slots.reshape(params.slot_shape), -k, axis)`` does.

        Along an axis with no native generator, that takes two automorphisms and a mask, and so one
        level. X**n + 1 has none such, unless there is a ``field``.
        """
        return Ciphertext(*self._rotations([k], axis, None))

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
        most = min(usable_bytes() // ciphertext_bytes(self._data.keys.params), 2**20)
        rotations: list[AnyCtxt] = []

        def rotate() -> AnyCtxt:
            with Progress("Rotating") as progress:
                rotations.extend(self._rotations(listed("steps", steps, most), axis, progress))
            return noisiest(rotations or [self._data])  # which a trace describes

        record("rotate_many", rotate)
        return list(map(Ciphertext, rotations))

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
        plain = {k: operand_data(x) if isinstance(x, Plaintext) else x for k, x in terms.items()}
        return Ciphertext(self._data.linear_map(plain))

    @traced("sum_slots")
    def sum_slots(self) -> Ciphertext:
        """Return the sum of all slots, in every slot. It takes about log2(slots) rotations.

        With a ``field``, and an axis that has no native generator, it takes twice that and a mask.
        """
        self._check_slots("has no slots to sum")
        cube = self._data.keys.params.cube
        total = cube.fold(self._data.relinearize(), 1, lambda x, by: x.shift(by), operator.add)
        if cube.shifts_conjugate:
            total = cube.fold(total * [1], -1, lambda x, by: x.shift(by), operator.add)
        return Ciphertext(total)

    def __truediv__(self, divisor: object) -> Ciphertext:
        x = self._real(f"no division (/). Divide after decrypting. {FOR_REALS}")
        if isinstance(divisor, Ciphertext):
            divisor.__rtruediv__(self)
        return Ciphertext(x.divided_by(divisor)) if is_operand(divisor) else NotImplemented

    def __rtruediv__(self, _: object) -> NoReturn:
        raise TypeError(
            "There is no division by a Ciphertext. Divide after decrypting or, for arrays of "
            "reals, use cy.compile."
        )

    def __repr__(self) -> str:
        x = self._data
        return self._describe(f"{self._contents} parts={x.native.parts} primes={len(self.moduli)}")

    def _repr_html_(self) -> str:
        x = self._data
        return encrypted_html(self, [x], [self._contents, f"{x.native.parts} parts"])

    @property
    def _contents(self) -> str:
        return {"f": "real slots", "c": "complex slots"}.get(self.dtype.kind, self._data.holds)

    def _exact(self, member: str) -> Ctxt:
        if not isinstance(self._data, Ctxt):
            raise UnsupportedAttribute(
                f"A CKKS ciphertext has no {member}, which is for values modulo t, in BFV and BGV."
            )
        return self._data

    def _real(self, lack: str) -> RealCtxt:
        if not isinstance(self._data, RealCtxt):
            raise TypeError(f"A {self.params.scheme.upper()} ciphertext has {lack}")
        return self._data

    def _rotations(self, steps: Iterable[Any], axis: SupportsIndex, tick: Tick) -> list[AnyCtxt]:
        if self._data.holds != "slots":
            raise TypeError("Only slots rotate. For coefficients, use automorphism or a monomial.")
        axis, shape = operator.index(axis), self._data.keys.params.cube.shape
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"axis={axis} is out of range for slots of shape {shape}.")
        return self._data.rotations(map(operator.index, steps), axis, tick)

    def _check_slots(self, fault: str) -> None:
        if self._data.holds != "slots":
            raise TypeError(f"A ciphertext of coefficients {fault}.")
