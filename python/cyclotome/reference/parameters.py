"""The engine's choice of parameters, in pure Python. docs/parameters.md describes the search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .bounds import Bounds
from .keys import second_keys
from .ladder import ladder
from .primes import LEAST_BITS, is_prime
from .search import NO_LIMIT, Found, RingSearch

# The most bits of QP at n = 2^10 to 2^17: Bossuat et al., ePrint 2024/463, Table 5.2.
_SECURITY_TABLE = {
    128: (26, 53, 106, 214, 430, 868, 1747, 3523),
    192: (0, 36, 73, 147, 297, 597, 1199, 2411),
    256: (0, 27, 56, 114, 230, 462, 929, 1866),
}
_DEGREES = [2**k for k in range(10, 18)]


class Method(NamedTuple):
    """Stands for `cyclotome.Hybrid` and its like, with None for what a method lacks."""

    digits: int | None
    base_bits: int | None
    key_digits: int | None


@dataclass(frozen=True)
class Parameters:
    """What `choose_params` returns. The attributes mean what those of `cyclotome.Params` do."""

    scheme: str
    t: int
    depth: int
    n: int
    q: tuple[int, ...]
    p: tuple[int, ...]
    key_switching: Method
    noise_model: str
    multiplication: str | None
    encoding: str | None
    modulus_switching: str | None
    packed_levels: bool | None
    additions: int
    _levels: tuple[int, ...]
    _second_keys: tuple[int, tuple[int, ...], int] | None
    _drops_first: bool
    _montgomery: bool

    @property
    def m(self) -> int:
        """The cyclotomic index."""
        return 2 * self.n


@dataclass(frozen=True)
class _Request:
    scheme: str
    t: int
    depth: int | None
    security: int | None = 128
    additions: int = 8
    spare_bits: int = 20
    n: int | None = None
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

    def __post_init__(self) -> None:
        for name in ("q_bits", "p_bits"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(int, given)))
        sizes = [*(self.q_bits or ()), *(self.p_bits or ())]
        rules = {
            "scheme is 'bfv' or 'bgv'": self.scheme in ("bfv", "bgv"),
            "t lies from 2 to 2^60": 2 <= self.t <= 2**60,
            "depth or q_bits is given": self.depth is not None or self.q_bits is not None,
            "depth lies from 0 to 1000": 0 <= (self.depth or 0) <= 1000,
            "security is 128, 192, 256 or None": self.security in (None, *_SECURITY_TABLE),
            "additions and spare_bits are not negative": min(self.additions, self.spare_bits) >= 0,
            "n is a power of two from 4 to 2^17": self.n in (None, *(2**k for k in range(2, 18))),
            "primes have 10 to 60 bits": all(LEAST_BITS <= bits <= 60 for bits in sizes),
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

    @property
    def bv(self) -> bool:
        return type(self.key_switching).__name__ == "BV"

    @property
    def digits(self) -> int | None:
        """The number of digits that is given. GHS has one."""
        if self.key_switching is None or self.bv:
            return None
        return int(getattr(self.key_switching, "digits", 1))


def _search(request: _Request) -> Found | None:
    """Take the smallest ring that fits, or the next if it is faster and t keeps its slots there."""

    def best_in(n: int) -> Found | None:
        if request.security is None:
            return RingSearch(request, n, NO_LIMIT).best()
        limits = dict(zip(_DEGREES, _SECURITY_TABLE[request.security], strict=True))
        return RingSearch(request, n, limits.get(n, 0)).best()

    if request.n is not None or request.security is None:
        return best_in(int(request.n or _DEGREES[0]))
    first = next(filter(None, map(best_in, _DEGREES)), None)
    if first is None or first.n == _DEGREES[-1]:
        return first
    if is_prime(request.t) and request.t % (4 * first.n) == 2 * first.n + 1:
        return first
    return min(filter(None, [first, best_in(2 * first.n)]), key=lambda x: x.cost)


def _describe(request: _Request, found: Found) -> Parameters:
    n, chain, keys, depth, _ = found
    bfv = request.scheme == "bfv"
    second = None
    if request.second_key:
        rungs = ladder(chain.q, chain.packed)
        levels = rungs[1:] if bfv else [rungs[level] for level in chain.levels]
        second = second_keys(keys, n, Bounds(n, request), [rung.moduli for rung in levels])
    return Parameters(
        scheme=request.scheme,
        t=request.t,
        depth=depth,
        n=n,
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
        _levels=chain.levels,
        _second_keys=None if second is None else (len(second.q), second.p, second.digits),
        _drops_first=chain.drops_first,
        _montgomery=request._montgomery,
    )


def choose_params(scheme: str, t: int, depth: int | None = None, **options: Any) -> Parameters:
    """Choose parameters as `cyclotome.Params` does, with the same options.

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
