"""Parameters: what the user asks for, and what the engine chooses."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypedDict

from . import _core
from ._errors import ParameterError
from ._html import params_html
from ._immutable import Immutable
from ._values import whole_number

if TYPE_CHECKING:
    from typing_extensions import Unpack


def integer_option(name: str, value: object) -> int:
    """Return an option as an integer that the engine can take, which then checks its range."""
    number = None if isinstance(value, bool) else whole_number(value)
    if number is None:
        raise ParameterError(f"{name} must be an integer, not {reprlib.repr(value)}.")
    if number.bit_length() > 63:
        raise ParameterError(f"{name} is far out of range: it has {number.bit_length()} bits.")
    return number


def listed(name: str, values: object, most: int) -> list[object]:
    """Return the entries of an option that is a list."""
    single = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
    if single or not isinstance(values, Iterable):
        raise ParameterError(f"{name} must be a list of integers, not {reprlib.repr(values)}.")
    entries = list(islice(values, most + 1))
    if len(entries) > most:
        raise ParameterError(f"{name} is too long: give at most {most} entries.")
    return entries


@dataclass(frozen=True)
class Hybrid:
    """Hybrid key switching, with the ciphertext primes in ``digits`` groups.

    Fewer digits give smaller keys and need more special primes, which count against the security
    limit. Where the library chooses fewer primes than ``digits``, each prime is a digit.
    """

    digits: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "digits", integer_option("digits", self.digits))
        if self.digits < 1:
            raise ParameterError(f"Hybrid({self.digits}) has no digits: give 1 or more.")


class _Options(TypedDict, total=False):
    security: int | None
    additions: int
    spare_bits: int
    n: int | None
    q_bits: Iterable[int] | None
    p_bits: Iterable[int] | None
    key_switching: Hybrid | None
    guard: bool
    noise_model: Literal["canonical", "expansion"]


class _BfvOptions(_Options, total=False):
    multiplication: Literal["leveled", "p-over-q", "hps", "behz"]
    encoding: Literal["rounded", "floor"]


_DEFAULTS = {
    "t": None,
    "depth": None,
    "security": 128,
    "additions": 8,
    "spare_bits": 20,
    "n": None,
    "q_bits": None,
    "p_bits": None,
    "key_switching": None,
    "guard": True,
    "_montgomery": True,  # False leaves the reduction out of BEHZ's product, for an experiment
}
# In the order of the engine's enumerations. The first choice is the default.
_SCHEMES = ("bfv", "bgv")
_CHOICES: dict[str, tuple[str, ...]] = {"noise_model": ("canonical", "expansion")}
_BFV_CHOICES: dict[str, tuple[str, ...]] = {
    "multiplication": ("leveled", "p-over-q", "hps", "behz"),
    "encoding": ("rounded", "floor"),
}


def _complete(scheme: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return every option in a clean form. The engine checks the ranges."""
    choices = _CHOICES | (_BFV_CHOICES if scheme == "bfv" else {})
    options: dict[str, Any] = _DEFAULTS | {name: values[0] for name, values in choices.items()}
    if scheme == "bgv":  # whose attributes for BFV's options are None
        given = {name: x for name, x in given.items() if x is not None or name not in _BFV_CHOICES}
    for name in given.keys() - options.keys():
        if name in _BFV_CHOICES:
            raise ParameterError(f"{name} is an option of BFV. Leave it out, or use Params.bfv.")
        known = ", ".join(option for option in options if not option.startswith("_"))
        raise TypeError(f"{name!r} is not an option. The options are {known}.")
    options |= given

    for name, values in choices.items():
        if not isinstance(options[name], str) or options[name] not in values:
            known = " or ".join(map(repr, values))
            raise ParameterError(f"{name}={reprlib.repr(options[name])} is unknown: give {known}.")
    for name in ("t", "additions", "spare_bits"):
        options[name] = integer_option(name, options[name])
    for name in ("depth", "security", "n"):
        if options[name] is not None:
            options[name] = integer_option(name, options[name])
    for name in ("q_bits", "p_bits"):
        if options[name] is not None:
            sizes = listed(name, options[name], _core.MOST_PRIMES)
            options[name] = tuple(integer_option(f"Each of {name}", size) for size in sizes)
    if not isinstance(options["key_switching"], Hybrid | None):
        shown = reprlib.repr(options["key_switching"])
        raise ParameterError(f"key_switching={shown} is not a method: give cy.Hybrid(digits).")
    if whole_number(options["guard"]) not in (0, 1):
        raise ParameterError(f"guard must be True or False, not {reprlib.repr(options['guard'])}.")
    options["guard"] = bool(options["guard"])
    return options


class Params(Immutable):
    """An immutable, hashable set of parameters. Make one with `Params.bfv` or `Params.bgv`.

    Whatever is not given is chosen for the fastest secure run, the same on every CPU. Each option
    is an attribute too, which holds the value in effect.

    Parameters
    ----------
    t : int
        The plaintext modulus, from 2 to 2**60. Slots need a prime ``t`` that is 1 modulo ``2 * n``.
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
    q_bits, p_bits : list of int, optional
        The sizes of the ciphertext primes and of the special primes, from 10 to 60 bits.
    key_switching : Hybrid, optional
        The number of digits.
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

    Examples
    --------
    >>> import cyclotome as cy
    >>> params = cy.Params.bfv(t=65537, depth=2)
    >>> params.n, params.slot_shape
    (8192, (2, 4096))
    >>> params.replace(depth=6).n
    16384
    """

    __slots__ = ("_engine", "_options", "_scheme")

    _engine: _core.Parameters
    _options: dict[str, Any]
    _scheme: Literal["bfv", "bgv"]

    def __init__(self, *arguments: object, **options: object) -> None:
        raise TypeError("Choose a scheme: call Params.bfv(t, depth) or Params.bgv(t, depth).")

    @classmethod
    def _choose(cls, scheme: Literal["bfv", "bgv"], given: dict[str, Any]) -> Params:
        options = _complete(scheme, given)
        method = options["key_switching"]
        as_given = ("t", "depth", "security", "additions", "spare_bits", "n", "q_bits", "p_bits")
        choices = {
            name: values.index(options.get(name, values[0]))
            for name, values in (_CHOICES | _BFV_CHOICES).items()
        }
        params = cls.__new__(cls)
        params._scheme = scheme
        params._options = options
        params._engine = _core.choose_parameters(
            scheme=_SCHEMES.index(scheme),
            digits=None if method is None else method.digits,
            guard=options["guard"],
            montgomery=bool(options["_montgomery"]),
            **{name: options[name] for name in as_given},
            multiplication=choices["multiplication"],
            encoding=choices["encoding"],
            noise_model=choices["noise_model"],
        )
        return params

    @classmethod
    def bfv(cls, t: int, depth: int | None = None, **options: Unpack[_BfvOptions]) -> Params:
        """Choose parameters for BFV. See `Params` for the options."""
        return cls._choose("bfv", {"t": t, "depth": depth, **options})

    @classmethod
    def bgv(cls, t: int, depth: int | None = None, **options: Unpack[_Options]) -> Params:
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
    def key_switching(self) -> Hybrid:
        """The method of key switching."""
        return Hybrid(self._engine.digits)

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
        return (2, self.n // 2) if self._engine.has_slots else (0,)

    @property
    def slots(self) -> int:
        """The number of slots in a ciphertext."""
        return math.prod(self.slot_shape)

    @property
    def q(self) -> tuple[int, ...]:
        """The ciphertext primes. They are dropped from the back."""
        return tuple(self._engine.q)

    @property
    def p(self) -> tuple[int, ...]:
        """The special primes, which only keys have."""
        return tuple(self._engine.p)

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
        """log2 of the keys' modulus, which is what the security table limits."""
        return math.log2(math.prod(self.q + self.p))

    @property
    def _levels(self) -> tuple[int, ...]:
        """The number of primes at each of BGV's levels, from the top."""
        return tuple(self._engine.levels)

    @property
    def _drops_first(self) -> bool:
        """Whether BGV's top level only divides the fresh noise, as KPZ's q_(L+1) does."""
        return self._engine.drops_first

    @property
    def _montgomery(self) -> bool:
        return bool(self._options["_montgomery"])

    def _in_effect(self) -> tuple[object, ...]:
        options = (getattr(self, name) for name in self._options)
        return (self.scheme, self.q, self.p, self._levels, self._drops_first, *options)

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
            f"log_q={self.log_q:.1f}",
            f"log_qp={self.log_qp:.1f}",
            f"primes={len(self.q)}+{len(self.p)}",
            f"digits={self.key_switching.digits}",
            *([f"multiplication={self.multiplication}"] if self.multiplication else []),
            *(["encoding=floor"] if self.encoding == "floor" else []),
            *(["noise_model=expansion"] if self.noise_model == "expansion" else []),
            *([] if self.guard else ["guard=False"]),
            "INSECURE" if self.security is None else f"security={self.security}",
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
