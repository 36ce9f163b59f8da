"""`Params`: what the user asks for, and what the engine chooses."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from .._base.arguments import integer_option
from .._base.facade import Facade, wrap_shared
from .._compiler.bootstrap_parameters import exact as exact_bootstrap
from .._compiler.bootstrap_parameters import reals as real_bootstrap
from .._engine import native
from .._engine.ckks.parameters import RealParameters
from .._engine.key_switching import KeySwitching
from .._engine.options import BfvOptions, BgvOptions, CkksOptions, complete
from .._engine.parameters import AnyScheme, BaseParameters, Parameters
from .html import params_html

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _choose(scheme: AnyScheme, given: dict[str, Any]) -> Params:
    options = complete(scheme, given)
    data: BaseParameters
    if scheme == "ckks":
        real = real_bootstrap.choose if options["bootstrap"] else RealParameters.choose
        data = real(options)
    else:
        choose = exact_bootstrap.choose if options["bootstrap"] else Parameters.choose
        data = choose(scheme, options)
    params: Params = wrap_shared(data)
    return params


class Params(
    Facade[BaseParameters],
    of=(Parameters, RealParameters),
    made_by="Params.bfv(t, depth), Params.bgv(t, depth) or Params.ckks(depth)",
):
    """An immutable, hashable set of parameters.

    `Params.bfv` and `Params.bgv` make those for integers, with the options below. `Params.ckks`
    makes those for real numbers.

    Whatever is not given is chosen for the fastest secure run, the same on every CPU, except that
    a slower ring is taken if its keys are far smaller. Each option is an attribute too, which holds
    the value in effect.

    Parameters
    ----------
    t : int
        The plaintext modulus, from 2 to 2**60. Slots need a prime or a power of one, which does not
        divide ``m``. A prime that is 1 modulo ``m`` gives ``n`` of them.
    depth : int, optional
        Multiplications in sequence, by a ciphertext or by a plain vector. One of ``depth`` and
        ``q_bits`` must be given.
    security : {128, 192, 256, None}, default 128
        ``None`` lifts the limit on the modulus, for experiments.
    parties : int, default 1
        Up to 100, who share the secret key by `cyclotome.multiparty`. The modulus then has room
        for their noise, and for the floods that make their decryption shares safe.
    threshold : int, optional
        How many of the parties it takes to decrypt. The default is all.
    additions : int, default 8
        Each level has room for a sum of ``additions + 1`` terms, each possibly rotated. A factor
        ``c`` counts as ``abs(c)`` terms.
    spare_bits : int, default 20
        The noise budget left after ``depth`` levels, so that a closing sum fits.
    n : int, optional
        The degree of the ring, a power of two from 4 to 2**17.
    m : int, optional
        The ring is then the m-th cyclotomic one, whose degree may be any from 4 to 2**17.
    slots : int, optional
        Without ``n`` or ``m``, the ring is the cheapest that has so many slots, or more.
    field : list of int, optional
        Slots then hold GF(t**k), by this monic irreducible polynomial of degree k, lowest
        coefficient first. An element is the integer whose base-t digits are its coefficients.
    bootstrap : {"thin", "full"}, optional
        Makes room and keys for ``x.bootstrap()``, and ``depth`` is then what each one leaves.
        Thin refreshes slots of integers, and full any plaintext. ``t`` must be a prime power.
    q_bits, p_bits : list of int, optional
        The sizes of the ciphertext primes and of the special primes, from 10 to 60 bits.
    key_switching : Hybrid, GHS, BV or DoubleDecomposition, optional
        The method, with its digits. The default is the fastest that fits the security limit.
    second_key : bool, default False
        Adds a second set of evaluation keys for ciphertexts that have dropped primes. Those primes
        serve it as special ones, so it has fewer digits and is faster.
    guard : bool, default True
        ``False`` lets noise run past its limit, after which results are garbage.
    noise_model : {"canonical", "expansion"}
        The bounds behind parameter choice and the guard. "expansion" is KPZ's estimate, with their
        choice of moduli. It gives a smaller Q, but some circuits break it.
    multiplication : {"leveled", "p-over-q", "hps", "behz"}
        BFV only. The first two are KPZ's, and the leveled one drops the primes that noise has made
        useless. "behz" also decrypts as that paper does.
    encoding : {"rounded", "floor"}
        BFV only. A message is the integer nearest to ``Q * m / t``, or the original ``Q // t * m``
        with an encryption that is not rescaled.
    modulus_switching : {"static", "dynamic"}
        BGV only. A product is one level below its operands, or else at whatever modulus leaves it
        the most noise budget, which is slower and may reach beyond ``depth``.
    packed_levels : bool, optional
        BGV only. Whether levels share large primes, with a few smaller ones swapped in and out, or
        have primes of their own. The default is whichever is faster.

    Examples
    --------
    >>> import cyclotome as cy
    >>> params = cy.Params.bfv(t=65537, depth=2)
    >>> params.n, params.slot_shape
    (8192, (2, 4096))
    >>> params.replace(depth=6).n
    16384
    >>> cy.Params.bgv(t=2, depth=10, m=28679).slot_shape
    (16, 6, 10)
    """

    __slots__ = ()

    @classmethod
    def bfv(cls, t: int, depth: int | None = None, **options: Unpack[BfvOptions]) -> Params:
        """Choose parameters for BFV. See `Params` for the options."""
        return _choose("bfv", {"t": t, "depth": depth, **options})

    @classmethod
    def bgv(cls, t: int, depth: int | None = None, **options: Unpack[BgvOptions]) -> Params:
        """Choose parameters for BGV. See `Params` for the options."""
        return _choose("bgv", {"t": t, "depth": depth, **options})

    @classmethod
    def ckks(
        cls, depth: int | None = None, *, tolerance: float = 1e-6, **options: Unpack[CkksOptions]
    ) -> Params:
        """Choose parameters for CKKS, which computes on real and complex numbers.

        Every result is within ``tolerance`` of the exact one, or else the operation raises
        `NoiseBudgetError`. Scales and levels are the library's affair.

        Parameters
        ----------
        depth : int, optional
            Multiplications in sequence: by a ciphertext, a plain vector, or a scalar that is no
            int. The parameters hold them for values that stay within ±1. One of ``depth``
            and ``q_bits`` must be given.
        tolerance : float, default 1e-6
            The absolute error that a decrypted value may have.
        additions : int, default 0
            At each level, the error may grow ``2 * (additions + 1)`` times.
        spare_bits : int, default 20
            Buys that many bits of magnitude or of precision.
        flood_bits : int, default 0
            Decryption adds noise, so that its results do not give the key away. This makes that
            noise so many bits larger.
        bootstrap : bool, default False
            Makes room and keys for ``x.bootstrap()``, and ``depth`` is then what each one leaves.
        q_bits : list of int, optional
            A fresh ciphertext holds primes of these sizes, and each product drops the last.
        key_switching : Hybrid or GHS, optional
        security, parties, threshold, n, p_bits, guard
            As in `Params`. There are ``n / 2`` slots.

        Examples
        --------
        >>> import cyclotome as cy
        >>> params = cy.Params.ckks(depth=2, tolerance=1e-4)
        >>> params.tolerance, params.t, params.slots == params.n // 2
        (0.0001, None, True)
        """
        return _choose("ckks", {"depth": depth, "tolerance": tolerance, **options})

    def replace(self, **options: Any) -> Params:
        """Vary some options, and choose afresh whatever was never given."""
        return _choose(self._data.scheme, self._data.options | options)

    @property
    def scheme(self) -> Literal["bfv", "bgv", "ckks"]:
        """The scheme's name."""
        return self._data.scheme

    @property
    def t(self) -> int | None:
        """The plaintext modulus, and ``None`` for CKKS."""
        return self._data.t

    @property
    def tolerance(self) -> float | None:
        """The absolute error that CKKS allows, and ``None`` for the exact schemes."""
        return self._data.options.get("tolerance")

    @property
    def flood_bits(self) -> int | None:
        """The bits by which CKKS's decryption enlarges its noise, and ``None`` for the others."""
        return self._data.options.get("flood_bits")

    @property
    def depth(self) -> int:
        """The depth asked for or, with ``q_bits`` alone, the depth that those primes hold."""
        return self._data.native.depth

    @property
    def security(self) -> int | None:
        """The bits of security, or ``None`` if the modulus is unchecked."""
        security: int | None = self._data.options["security"]
        return security

    @property
    def parties(self) -> int:
        """The number of parties that may share the secret key."""
        return self._data.parties

    @property
    def threshold(self) -> int:
        """How many of the parties it takes to decrypt."""
        return self._data.threshold

    @property
    def additions(self) -> int:
        """The additions that each level has room for."""
        return int(self._data.options["additions"])

    @property
    def spare_bits(self) -> int:
        """The noise budget that is left after ``depth`` levels. CKKS may spend it on magnitude."""
        return int(self._data.options["spare_bits"])

    @property
    def guard(self) -> bool:
        """Whether an operation that might not decrypt raises `NoiseBudgetError`."""
        return bool(self._data.options["guard"])

    @property
    def noise_model(self) -> str:
        """The name of the noise model."""
        return str(self._data.options.get("noise_model", "canonical"))

    @property
    def multiplication(self) -> str | None:
        """BFV's product, and ``None`` for the other schemes."""
        return self._data.options.get("multiplication")

    @property
    def encoding(self) -> str | None:
        """BFV's encoding, and ``None`` for the other schemes."""
        return self._data.options.get("encoding")

    @property
    def modulus_switching(self) -> str | None:
        """BGV's way to choose a product's modulus, and ``None`` for the other schemes."""
        return self._data.options.get("modulus_switching")

    @property
    def packed_levels(self) -> bool | None:
        """Whether BGV's levels share their primes, and ``None`` for the other schemes."""
        return self._data.native.packed if self._data.scheme == "bgv" else None

    @property
    def key_switching(self) -> KeySwitching:
        """The method of key switching."""
        return self._data.key_switching

    @property
    def second_key(self) -> bool:
        """Whether lower levels get keys of their own, if any with fewer digits are faster."""
        return bool(self._data.options.get("second_key"))

    @property
    def n(self) -> int:
        """The degree of the ring."""
        return self._data.n

    @property
    def m(self) -> int:
        """The cyclotomic index of the ring."""
        return self._data.m

    @property
    def slot_shape(self) -> tuple[int, ...]:
        """The shape in which slots rotate, or ``(0,)`` if ``t`` gives none."""
        return self._data.slot_shape

    @property
    def slots(self) -> int:
        """The number of slots in a ciphertext."""
        return self._data.slots

    @property
    def field(self) -> tuple[int, ...] | None:
        """The polynomial of the slots' field, or ``None`` if they hold integers modulo ``t``."""
        return self._data.field

    @property
    def bootstrap(self) -> str | bool | None:
        """The kind of bootstrap that the parameters have room for, if any. For CKKS, a bool."""
        kind: str | bool | None = self._data.options["bootstrap"]
        return kind

    @property
    def q(self) -> tuple[int, ...]:
        """The ciphertext primes. Drops start at the last, but packed levels swap the first four."""
        return self._data.q

    @property
    def p(self) -> tuple[int, ...]:
        """The special primes, which only keys have."""
        return self._data.p

    @property
    def q_bits(self) -> tuple[int, ...]:
        """The sizes of the ciphertext primes."""
        return tuple(prime.bit_length() for prime in self.q)

    @property
    def p_bits(self) -> tuple[int, ...]:
        """The sizes of the special primes."""
        return tuple(prime.bit_length() for prime in self.p)

    @property
    def log_q(self) -> float:
        """log2 of the ciphertext modulus."""
        return math.log2(math.prod(self.q))

    @property
    def log_qp(self) -> float:
        """log2 of the keys' modulus, which is what the security table limits.

        With a ``bootstrap``, it is that of the keys which have the largest.
        """
        return self._data.log_qp

    @property
    def details(self) -> Any:
        """What else the noise depends on, which `reference.NoiseModel` reads."""
        return self._data.details

    def _repr_html_(self) -> str:
        return params_html(self._data)

    def __repr__(self) -> str:
        facts = [
            "{}={}".format(*self._data.plaintext_space),
            f"depth={self.depth}",
            f"n={self.n}",
            *([f"m={self.m}"] if self.m.bit_count() > 1 else []),
            *([f"slots={self.slots}"] if 0 < self.slots < self.n else []),
            *([f"parties={self.parties} threshold={self.threshold}"] if self.parties > 1 else []),
            *([f"flood_bits={self.flood_bits}"] if self.flood_bits else []),
            *([f"field=GF({self.t}^{len(self.field) - 1})"] if self.field else []),
            *([f"bootstrap={self.bootstrap}"] if self.bootstrap else []),
            f"log_q={self.log_q:.1f}",
            f"log_qp={self.log_qp:.1f}",
            f"primes={len(self.q)}+{len(self.p)}",
            f"key_switching={self.key_switching}",
            *(["second_key=True"] if self.second_key else []),
            *(["packed_levels=True"] if self.packed_levels else []),
            *(["modulus_switching=dynamic"] if self.modulus_switching == "dynamic" else []),
            *([f"multiplication={self.multiplication}"] if self.multiplication else []),
            *(["encoding=floor"] if self.encoding == "floor" else []),
            *self._data.unsafe_options,
            *([f"security={self.security}"] if self.security else []),
            *self._data.warnings,
        ]
        return f"<Params {self.scheme.upper()} {' '.join(facts)}>"


def batching_prime(bits: SupportsIndex, n: SupportsIndex = 2**15) -> int:
    """Find a plaintext modulus that gives a full set of slots.

    Parameters
    ----------
    bits : int
        Its size, up to 60.
    n : int, default 2**15
        The largest ring degree at which it must give slots.

    Returns
    -------
    int
        The largest prime of that size that is 1 modulo ``2 * n``.

    Examples
    --------
    >>> import cyclotome as cy
    >>> cy.batching_prime(20)
    786433
    """
    return native.batching_prime(integer_option("bits", bits), integer_option("n", n))
