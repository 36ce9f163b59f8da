"""The engine's choice of parameters, in pure Python, as docs/reference/parameters.md has it."""

from __future__ import annotations

import bisect
import contextlib
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .bounds import Bounds
from .hypercube import grid, rings_with_slots
from .keys import second_keys
from .ladder import ladder
from .primes import MIN_PRIME_BITS, is_prime, prime_base
from .rings import MAX_DEGREE, MAX_INDEX, Ring, degree_of
from .search import NO_LIMIT, Found, RingSearch

# The most bits of QP at n = 2^10 to 2^17: Bossuat et al., ePrint 2024/463, Table 5.2.
_SECURITY_TABLE = {
    128: (26, 53, 106, 214, 430, 868, 1747, 3523),
    192: (0, 36, 73, 147, 297, 597, 1199, 2411),
    256: (0, 27, 56, 114, 230, 462, 929, 1866),
}
_DEGREES = [2**k for k in range(10, 18)]
_FREE_KEY_BYTES = 24 * 2**20
_KEY_BYTE_COST = 2  # for each byte of a key beyond those, at each level
_MAX_DIGITS = 16


class Method(NamedTuple):
    """Stands for `cyclotome.Hybrid` and its like, with None for what a method lacks."""

    digits: int | None
    base_bits: int | None
    key_digits: int | None


class Details(NamedTuple):
    """As `cyclotome.Params.details`."""

    levels: tuple[int, ...] = ()
    drops_first: bool = False
    second_keys: tuple[int, tuple[int, ...], int] | None = None
    montgomery: bool = True


@dataclass(frozen=True)
class Parameters:
    """What `choose_params` returns. The attributes mean what those of `cyclotome.Params` do."""

    scheme: str
    t: int
    depth: int
    n: int
    m: int
    q: tuple[int, ...]
    p: tuple[int, ...]
    key_switching: Method
    noise_model: str
    multiplication: str | None
    encoding: str | None
    modulus_switching: str | None
    packed_levels: bool | None
    additions: int
    parties: int
    threshold: int
    details: Details


@dataclass(frozen=True)
class _Request:
    scheme: str
    t: int
    depth: int | None
    security: int | None = 128
    parties: int = 1
    threshold: int | None = None
    additions: int = 8
    spare_bits: int = 20
    n: int | None = None
    m: int | None = None
    slots: int | None = None
    field: Sequence[int] | None = None
    bootstrap: str | None = None
    q_bits: Sequence[int] | None = None
    p_bits: Sequence[int] | None = None
    key_switching: Any = None
    second_key: bool = False
    modulus_switching: str = "static"
    packed_levels: bool | None = None
    guard: bool = True
    noise_model: str = "canonical"
    multiplication: str = "leveled"
    encoding: str = "rounded"
    _montgomery: bool = True

    @property
    def details(self) -> Details:
        return Details(montgomery=self._montgomery)

    def __post_init__(self) -> None:
        for name in ("q_bits", "p_bits", "field"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(int, given)))
        sizes = [*(self.q_bits or ()), *(self.p_bits or ())]
        rules = {
            "scheme is 'bfv' or 'bgv'": self.scheme in ("bfv", "bgv"),
            "t lies from 2 to 2^60": 2 <= self.t <= 2**60,
            "depth or q_bits is given": self.depth is not None or self.q_bits is not None,
            "depth lies from 0 to 1000": 0 <= (self.depth or 0) <= 1000,
            "security is 128, 192, 256 or None": self.security in (None, *_SECURITY_TABLE),
            "parties lie from 1 to 100": 1 <= self.parties <= 100,
            "threshold lies from 1 to parties": self.threshold is None
            or 1 <= self.threshold <= self.parties,
            "several parties take the canonical model": self.parties == 1
            or self.noise_model == "canonical",
            "additions and spare_bits are not negative": min(self.additions, self.spare_bits) >= 0,
            "n is a power of two from 4 to 2^17": self.m is not None
            or self.n in (None, *(2**k for k in range(2, 18))),
            "m has a degree from 4 to 2^17, which is n": self.m is None
            or (1 <= self.m <= MAX_INDEX and self._has_degree(degree_of(self.m))),
            "slots need a prime power": self.slots is None
            or (self.slots >= 1 and prime_base(self.t) is not None),
            "a field needs a prime": self.field is None
            or (len(self.field) > 1 and is_prime(self.t)),
            "bootstrap is unset, as the reference does not size one": self.bootstrap is None,
            "primes have 10 to 60 bits": all(MIN_PRIME_BITS <= bits <= 60 for bits in sizes),
            "each digit has a prime": self.q_bits is None or (self.digits or 1) <= len(self.q_bits),
            "q_bits lists a prime": self.q_bits != (),
            "BV alone has no special prime": self.p_bits is None
            or self.key_switching is None
            or self.bv == (self.p_bits == ()),
            "modulus_switching is known": self.modulus_switching in ("static", "dynamic"),
            "only BGV has levels": self.scheme == "bgv"
            or (self.modulus_switching, self.packed_levels) == ("static", None),
            "noise_model is known": self.noise_model in ("canonical", "expansion"),
            "multiplication is known": self.multiplication
            in ("leveled", "p-over-q", "hps", "behz"),
            "encoding is known": self.encoding in ("rounded", "floor"),
            "only BFV has variants": self.scheme == "bfv"
            or (self.multiplication, self.encoding) == ("leveled", "rounded"),
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(f"the options break a rule: {rule}")

    def _has_degree(self, n: int) -> bool:
        return 4 <= n <= MAX_DEGREE and self.n in (None, n)

    @property
    def field_degree(self) -> int:
        return len(self.field or (0, 1)) - 1

    @property
    def bv(self) -> bool:
        return type(self.key_switching).__name__ == "BV"

    @property
    def digits(self) -> int | None:
        """The number of digits that is given. GHS has one."""
        if self.key_switching is None or self.bv:
            return None
        return int(getattr(self.key_switching, "digits", 1))


def _best_in(request: _Request, ring: Ring) -> Found | None:
    """Search one ring. If n is not in the table, scale the next lower degree's limit by n."""
    if request.security is None:
        return RingSearch(request, ring, NO_LIMIT).best()
    column = 1 << ring.n.bit_length() - 1
    limits = dict(zip(_DEGREES, _SECURITY_TABLE[request.security], strict=True))
    return RingSearch(request, ring, limits.get(column, 0) * ring.n // column).best()


def _attempt(request: _Request, ring: Ring) -> Found | None:
    with contextlib.suppress(ValueError):  # too few primes of the given sizes
        return _best_in(request, ring)
    return None


def _better(request: _Request, smaller: Found, larger: Found | None) -> Found:
    """Compare two rings by time and key size. One that loses depth or slots must be faster too."""

    def rank(x: Found) -> tuple[bool, int]:
        levels = len(x.chain.levels[: request.depth or 1])
        excess = max(x.keys.size(x.ring) - _FREE_KEY_BYTES, 0)
        digits = len(x.keys.log_digits(x.chain.q))
        return digits > _MAX_DIGITS, x.cost + _KEY_BYTE_COST * levels * excess

    def slots(x: Found) -> int:
        return x.ring.n // grid(x.ring.m, request.t).degree

    if larger is None or rank(larger) >= rank(smaller):
        return smaller
    slots_are_open = request.field is not None and request.slots is None
    loses = larger.depth < smaller.depth or (slots_are_open and slots(larger) < slots(smaller))
    return smaller if loses and larger.cost >= smaller.cost else larger


def _search(request: _Request) -> Found | None:
    wants_slots = request.slots is not None or request.field is not None
    if request.m is not None or request.n is not None:
        ring = Ring(int(request.m or 2 * (request.n or 0)))
        return _best_in(request, ring) if not wants_slots or _has_slots(request, ring) else None
    if wants_slots:
        return (request.slots is None and _by_slots(request, True)) or _by_slots(request, False)
    if request.security is None:
        return _best_in(request, Ring(2 * _DEGREES[0]))

    # The smallest ring that fits, or the next if that is better.
    first = next(filter(None, (_best_in(request, Ring(2 * n)) for n in _DEGREES)), None)
    if first is None or first.ring.n == _DEGREES[-1]:
        return first
    return _better(request, first, _attempt(request, Ring(2 * first.ring.m)))


def _has_slots(request: _Request, ring: Ring) -> bool:
    if math.gcd(request.t, ring.m) > 1:
        return False
    degree = grid(ring.m, prime_base(request.t) or 1).degree
    return degree % request.field_degree == 0 and ring.n // degree >= (request.slots or 1)


def _by_slots(request: _Request, dense: bool) -> Found | None:
    """Bisect for the smallest ring that fits, and then try a few that are up to twice as large."""
    attempt = functools.partial(_attempt, request)
    least = 4 if request.slots and request.security is None else _DEGREES[0]
    prime = prime_base(request.t) or 1
    rings = rings_with_slots(prime, request.slots or 1, request.field_degree, least, dense)
    best = attempt(rings[0]) if rings else None
    if best is None:
        first = bisect.bisect(rings, False, 1, key=lambda ring: attempt(ring) is not None)
        best = attempt(rings[first]) if first < len(rings) else None
    if best is None and request.q_bits:  # only some rings have small primes
        best = next(filter(None, map(attempt, rings)), None)
    if best is None or request.security is None:
        return best
    n = best.ring.n
    for part in (8, 4, 2, 1):
        ring = next((x for x in rings if x.n >= n + n // part), rings[-1])
        best = _better(request, best, attempt(ring))
    return best


def _describe(request: _Request, found: Found) -> Parameters:
    ring, chain, keys, depth, _ = found
    bfv = request.scheme == "bfv"
    second = None
    if request.second_key:
        rungs = ladder(chain.q, chain.packed)
        levels = rungs[1:] if bfv else [rungs[level] for level in chain.levels]
        second = second_keys(keys, ring, Bounds(ring, request), [rung.moduli for rung in levels])
    return Parameters(
        scheme=request.scheme,
        t=request.t,
        depth=depth,
        n=ring.n,
        m=ring.m,
        q=chain.q,
        p=keys.p,
        key_switching=Method(
            keys.digits if keys.p else None, keys.base_bits or None, keys.key_digits or None
        ),
        noise_model=request.noise_model,
        multiplication=request.multiplication if bfv else None,
        encoding=request.encoding if bfv else None,
        modulus_switching=None if bfv else request.modulus_switching,
        packed_levels=None if bfv else chain.packed,
        additions=request.additions,
        parties=request.parties,
        threshold=request.threshold or request.parties,
        details=request.details._replace(
            levels=chain.levels,
            drops_first=chain.drops_first,
            second_keys=(len(second.q), second.p, second.digits) if second else None,
        ),
    )


def choose_params(scheme: str, t: int, depth: int | None = None, **options: Any) -> Parameters:
    """Choose parameters as `cyclotome.Params` does, with the same options.

    Of a ``field``, only the degree counts here.

    Raises
    ------
    ValueError
        Where the engine raises `ParameterError`.

    Examples
    --------
    >>> import cyclotome as cy
    >>> choose_params("bfv", 65537, 3).q == cy.Params.bfv(65537, 3).q
    True
    """
    request = _Request(scheme, int(t), depth, **options)
    if found := _search(request):
        return _describe(request, found)
    raise ValueError(f"no ring holds t={t} and depth={depth} with these options")
