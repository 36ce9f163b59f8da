"""The engine's choice of parameters, in pure Python. docs/parameters.md describes the search."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .bounds import Bounds, limit, runs
from .primes import LEAST_BITS, MOST_FAST_BITS, Supply, log_product
from .sizing import MOST_PRIMES, Chain, WorstCircuit

# The most bits of QP at n = 2^10 to 2^17: Bossuat et al., ePrint 2024/463, Table 5.2.
_SECURITY_TABLE = {
    128: (26, 53, 106, 214, 430, 868, 1747, 3523),
    192: (0, 36, 73, 147, 297, 597, 1199, 2411),
    256: (0, 27, 56, 114, 230, 462, 929, 1866),
}
_DEGREES = [2**k for k in range(10, 18)]
_NO_LIMIT = 2 * MOST_PRIMES * 60


class Digits(NamedTuple):
    """Stands for `cyclotome.Hybrid`."""

    digits: int


@dataclass(frozen=True)
class Parameters:
    """What `choose_params` returns. The attributes mean what those of `cyclotome.Params` do."""

    scheme: str
    t: int
    depth: int
    n: int
    q: tuple[int, ...]
    p: tuple[int, ...]
    key_switching: Digits
    noise_model: str
    multiplication: str | None
    encoding: str | None
    _levels: tuple[int, ...]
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
    guard: bool = True
    noise_model: str = "canonical"
    multiplication: str = "leveled"
    encoding: str = "rounded"
    _montgomery: bool = True

    def __post_init__(self) -> None:
        sizes = [
            bits for given in (self.q_bits, self.p_bits) if given is not None for bits in given
        ]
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
    def digits(self) -> int | None:
        return None if self.key_switching is None else int(self.key_switching.digits)


def _rank(params: Parameters) -> tuple[int, float]:
    """Order by the time of a product, in row multiplications, and then by the size of Q."""
    k, s, d = len(params.q), len(params.p), params.key_switching.digits
    key_switch = (14 * (d + 2) + k + 8 * d) * (k + s) + 2 * s * k
    product = 14 * 4 * k if params.scheme == "bgv" else 14 * 14 * k + 9 * k * k
    return key_switch + product, log_product(params.q)


class _Search:
    """The candidates within one ring."""

    def __init__(self, request: _Request, n: int) -> None:
        self._request = request
        self._n = n
        self._bounds = Bounds(n, request)
        self._supply = Supply(2 * n, request.t)
        self._limit = _NO_LIMIT
        if request.security is not None:
            limits = dict(zip(_DEGREES, _SECURITY_TABLE[request.security], strict=True))
            self._limit = limits.get(n, 0)

    def candidates(self) -> Iterator[Parameters]:
        request = self._request
        for extra in range(3 if request.q_bits is None else 1):
            least = self._chain(self._bounds.rounding(), 1, extra)
            if least is None:
                return
            choices = [*range(1, len(least.q) + 1), MOST_PRIMES]
            for digits in choices if request.digits is None else [request.digits]:
                if found := self._fit(digits, extra):
                    yield found

    def _chain(self, key_switch: float, primes: int, extra: int) -> Chain | None:
        self._supply.reset()
        circuit = WorstCircuit(self._request, self._bounds, key_switch, primes)
        sizes = self._request.q_bits
        if sizes is None:
            most_bits = min(self._limit, _NO_LIMIT // 2)
            return circuit.choose_chain(self._request.depth or 0, extra, most_bits, self._supply)
        top_first = [self._supply.take(int(bits)) for bits in reversed(sizes)]
        return circuit.group(tuple(reversed(top_first)))

    def _special_primes(self, log_digit: float, room: int) -> tuple[int, ...]:
        if self._request.p_bits is not None:
            return tuple(self._supply.take(int(bits)) for bits in self._request.p_bits)
        digit = math.ceil(log_digit)
        count = max(1, math.ceil(min(digit, room) / MOST_FAST_BITS))
        bits = max(0, min(digit + 4, count * MOST_FAST_BITS, room))
        return tuple(self._supply.take_at_least((bits + i) // count) for i in range(count))

    def _fit(self, most_digits: int, extra: int) -> Parameters | None:
        """Grow Q and the noise of a key switch together, until they agree."""
        request = self._request
        assumed, primes = self._bounds.rounding(), 1
        for _ in range(12):
            if (chain := self._chain(assumed, primes, extra)) is None:
                return None
            digits = min(most_digits, len(chain.q))
            logs = [log_product(digit) for digit in runs(chain.q, digits)]
            p = self._special_primes(max(logs), self._limit - math.prod(chain.q).bit_length())
            may_fall_short = (request.digits is not None or digits == len(chain.q)) and any(
                given is not None for given in (request.depth, request.n, request.p_bits)
            )
            if math.prod(chain.q + p).bit_length() > self._limit or (
                log_product(p) < max(logs) - 1 and not may_fall_short
            ):
                return None
            actual = self._bounds.key_switch(logs, log_product(p))
            if request.q_bits is None and (actual > assumed or len(chain.q) > primes):
                assumed = actual + 0.125 if actual > assumed else assumed
                primes = max(primes, len(chain.q))
                continue
            depth = request.depth if request.q_bits is None else self._depth(chain, p, actual)
            if depth is None:
                return None
            bfv = request.scheme == "bfv"
            return Parameters(
                scheme=request.scheme,
                t=request.t,
                depth=depth,
                n=self._n,
                q=chain.q,
                p=p,
                key_switching=Digits(digits),
                noise_model=request.noise_model,
                multiplication=request.multiplication if bfv else None,
                encoding=request.encoding if bfv else None,
                _levels=chain.levels,
                _drops_first=chain.drops_first,
                _montgomery=request._montgomery,
            )
        return None

    def _depth(self, chain: Chain, p: tuple[int, ...], key_switch: float) -> int | None:
        """Return the depth in effect for given primes, or None if they are too few."""
        held = WorstCircuit(self._request, self._bounds, key_switch, len(chain.q)).depth(chain)
        asked = self._request.depth
        if asked is not None:
            return asked if held >= asked else None
        fresh = self._bounds.worst_fresh(math.log2(p[0]))
        return max(held, 0) if fresh < limit(log_product(chain.q), self._request.t) else None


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
    degrees = _DEGREES if request.security is not None else _DEGREES[:1]
    for n in degrees if request.n is None else [int(request.n)]:
        if best := min(_Search(request, n).candidates(), key=_rank, default=None):
            return best
    raise ValueError(f"no ring holds t={t} and depth={depth} with these options")
