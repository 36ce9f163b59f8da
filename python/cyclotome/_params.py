"""Parameters: what the user asks for, and what the engine chooses."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, SupportsIndex

from . import _core
from ._html import params_html
from ._hypercube import Hypercube
from ._immutable import Picklable
from ._key_switching import GHS, KeySwitching, method_of
from ._options import BfvOptions, BgvOptions, complete, engine_options
from ._values import integer_option

if TYPE_CHECKING:
    from typing_extensions import Unpack

Scheme = Literal["bfv", "bgv"]


class Refresh(NamedTuple):
    """The further parameters of a bootstrap, on the same ring and for the same secret."""

    low: Params | None  # for a thin one's first map
    high: Params  # with a larger t


class Params(Picklable):
    """An immutable, hashable set of parameters. Make one with `Params.bfv` or `Params.bgv`.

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

    __module__ = "cyclotome"
    __slots__ = ("_cube", "_engine", "_options", "_refresh", "_scheme")

    _cube: Hypercube
    _engine: _core.Parameters
    _options: dict[str, Any]
    _refresh: Refresh | None
    _scheme: Scheme

    def __init__(self, *arguments: object, **options: object) -> None:
        raise TypeError("Choose a scheme: call Params.bfv(t, depth) or Params.bgv(t, depth).")

    @classmethod
    def _choose(cls, scheme: Scheme, given: dict[str, Any]) -> Params:
        options = complete(scheme, given)
        if options["bootstrap"]:
            from ._bootstrap.sizing import choose  # which builds on this module

            return choose(scheme, options)
        return cls._of(scheme, options, _core.choose_parameters(**engine_options(scheme, options)))

    @classmethod
    def _of(
        cls,
        scheme: Scheme,
        options: dict[str, Any],
        engine: _core.Parameters,
        refresh: Refresh | None = None,
    ) -> Params:
        params = cls.__new__(cls)
        params._scheme, params._options, params._engine = scheme, options, engine
        params._cube = Hypercube.of(engine.m, options["t"], len(options["field"] or (0, 1)) - 1)
        params._refresh = refresh
        return params

    @classmethod
    def bfv(cls, t: int, depth: int | None = None, **options: Unpack[BfvOptions]) -> Params:
        """Choose parameters for BFV. See `Params` for the options."""
        return cls._choose("bfv", {"t": t, "depth": depth, **options})

    @classmethod
    def bgv(cls, t: int, depth: int | None = None, **options: Unpack[BgvOptions]) -> Params:
        """Choose parameters for BGV. See `Params` for the options."""
        return cls._choose("bgv", {"t": t, "depth": depth, **options})

    def replace(self, **options: Any) -> Params:
        """Vary some options, and choose afresh whatever was never given."""
        return Params._choose(self._scheme, self._options | options)

    @property
    def scheme(self) -> Literal["bfv", "bgv"]:
        """The scheme's name."""
        return self._scheme

    @property
    def t(self) -> int:
        """The plaintext modulus."""
        return int(self._options["t"])

    @property
    def depth(self) -> int:
        """The depth asked for or, with ``q_bits`` alone, the depth that those primes hold."""
        return self._engine.depth

    @property
    def security(self) -> int | None:
        """The bits of security, or ``None`` if the modulus is unchecked."""
        security: int | None = self._options["security"]
        return security

    @property
    def additions(self) -> int:
        """The additions that each level has room for."""
        return int(self._options["additions"])

    @property
    def spare_bits(self) -> int:
        """The noise budget that is left after ``depth`` levels."""
        return int(self._options["spare_bits"])

    @property
    def guard(self) -> bool:
        """Whether an operation that might not decrypt raises `NoiseBudgetError`."""
        return bool(self._options["guard"])

    @property
    def noise_model(self) -> str:
        """The name of the noise model."""
        return str(self._options["noise_model"])

    @property
    def multiplication(self) -> str | None:
        """BFV's product, and ``None`` for BGV."""
        return self._options.get("multiplication")

    @property
    def encoding(self) -> str | None:
        """BFV's encoding, and ``None`` for BGV."""
        return self._options.get("encoding")

    @property
    def modulus_switching(self) -> str | None:
        """BGV's way to choose a product's modulus, and ``None`` for BFV."""
        return self._options.get("modulus_switching")

    @property
    def packed_levels(self) -> bool | None:
        """Whether BGV's levels share their primes, and ``None`` for BFV."""
        return self._engine.packed if self._scheme == "bgv" else None

    @property
    def key_switching(self) -> KeySwitching:
        """The method of key switching."""
        given = self._options["key_switching"]
        return given if isinstance(given, GHS) else method_of(self._engine.keys[0])

    @property
    def second_key(self) -> bool:
        """Whether lower levels get keys of their own, if any with fewer digits are faster."""
        return bool(self._options["second_key"])

    @property
    def n(self) -> int:
        """The degree of the ring."""
        return self._engine.n

    @property
    def m(self) -> int:
        """The cyclotomic index of the ring."""
        return self._engine.m

    @property
    def slot_shape(self) -> tuple[int, ...]:
        """The shape in which slots rotate, or ``(0,)`` if ``t`` gives none."""
        return self._cube.shape if self._cube.prime > 1 else (0,)

    @property
    def slots(self) -> int:
        """The number of slots in a ciphertext."""
        return math.prod(self.slot_shape)

    @property
    def field(self) -> tuple[int, ...] | None:
        """The polynomial of the slots' field, or ``None`` if they hold integers modulo ``t``."""
        field: tuple[int, ...] | None = self._options["field"]
        return field

    @property
    def bootstrap(self) -> str | None:
        """The kind of bootstrap that the parameters have room for, if any."""
        kind: str | None = self._options["bootstrap"]
        return kind

    @property
    def q(self) -> tuple[int, ...]:
        """The ciphertext primes. They go from the back, but packed levels swap the first four."""
        return tuple(self._engine.q)

    @property
    def p(self) -> tuple[int, ...]:
        """The special primes, which only keys have."""
        return tuple(self._engine.keys[0].special)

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
        further = (params.log_qp for params in self._refresh or () if params)
        return max([math.log2(math.prod(self.q + self.p)), *further])

    @property
    def _levels(self) -> tuple[int, ...]:
        """The rung of each of BGV's levels, from the top: its number of primes, unless packed."""
        return tuple(self._engine.levels)

    @property
    def _second_keys(self) -> tuple[int, tuple[int, ...], int] | None:
        """How many first primes of Q the second keys serve, their special primes and digits."""
        plans = ((x.reach, tuple(x.special), x.digits) for x in self._engine.keys[1:])
        return next(plans, None)

    @property
    def _drops_first(self) -> bool:
        """Whether BGV's top level only divides the fresh noise, as KPZ's q_(L+1) does."""
        return self._engine.drops_first

    @property
    def _montgomery(self) -> bool:
        return bool(self._options["_montgomery"])

    @property
    def _unsafe_options(self) -> list[str]:
        """Those under which a result may be wrong with no error."""
        expansion = ["noise_model=expansion"] if self.noise_model == "expansion" else []
        return expansion + ([] if self.guard else ["guard=False"])

    @property
    def _warnings(self) -> list[str]:
        """What every repr shows."""
        return ["UNSAFE"] * bool(self._unsafe_options) + ["INSECURE"] * (self.security is None)

    def _in_effect(self) -> tuple[object, ...]:
        options = (getattr(self, name) for name in self._options)
        return (
            self.scheme,
            self.q,
            self.p,
            self._levels,
            self._drops_first,
            self._refresh,
            *options,
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Params):
            return NotImplemented
        return self._in_effect() == other._in_effect()

    def __hash__(self) -> int:
        return hash(self._in_effect())

    def _repr_html_(self) -> str:
        return params_html(self)

    def __repr__(self) -> str:
        facts = [
            f"t={self.t}",
            f"depth={self.depth}",
            f"n={self.n}",
            *([f"m={self.m}"] if self.m.bit_count() > 1 else []),
            *([f"slots={self.slots}"] if 0 < self.slots < self.n else []),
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
            *self._unsafe_options,
            *([f"security={self.security}"] if self.security else []),
            *self._warnings,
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
    return _core.batching_prime(integer_option("bits", bits), integer_option("n", n))


def least_batching_prime(least: int, n: int) -> int:
    """Return the first t from here on that gives n slots. Beyond 2**60 that is an OverflowError."""
    for t in range(least + (1 - least) % (2 * n), 2**60, 2 * n):
        if _core.is_prime(t):
            return t
    raise OverflowError
