"""The cheapest plaintext moduli, scheme and primes for a program, in one ring."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._base.lazy import cached_property
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.encoder import least_batching_prime
from ..._engine.hypercube import Hypercube
from ..._engine.options import Sharing
from ..._engine.parameters import Parameters
from ..._engine.sizes import stored_key_bytes
from ..._ir.program import Program
from ..cost import EXCESS_KEY_BYTE, sending_cost
from ..fitting import Fit, Trial, fit, modulus_limit
from ..rotation_keys import rotation_keys
from .noise import NoiseSummary, Replay
from .static_chains import chains

_PRIME_BITS = (59, 50, 42, 34, 27, 21, 16)  # the sizes of t that are tried
_ROUNDING = 0.01  # of the budget, for floats


class Demands(NamedTuple):
    """What the parameters must meet, beside a program's noise."""

    security: int | None
    modulus: int | None  # the plaintext modulus, or else:
    min_product: int  # of the plaintext moduli
    min_modulus: int
    sharing: Sharing = Sharing()
    max_key_bytes: float = math.inf  # of the residues alone
    thrift: int = 0  # see `rotation_keys`
    with_storage: bool = False  # see `NoiseSummary.replay`


@dataclass(frozen=True)
class Workload:
    """A program whose outputs are replies, in the ring that it was lowered for."""

    program: Program
    cube: Hypercube
    demands: Demands
    reserve: float = 0  # the budget that a bootstrap needs

    @cached_property
    def depth(self) -> int:
        return max(self.program.depths)

    @cached_property
    def rough(self) -> NoiseSummary:
        return NoiseSummary(self.program, is_rough=True)

    @cached_property
    def exact(self) -> NoiseSummary:
        return NoiseSummary(self.program)

    @cached_property
    def _keys(self) -> Automorphisms:
        return rotation_keys(self.cube, self.program.shifts, self.demands.thrift)

    def automorphisms(self, params: Parameters) -> Automorphisms:
        return Automorphisms(params.cube, self._keys.exponents, self._keys.composes)

    def trial(self, params: Parameters, summary: NoiseSummary, moduli: int) -> Trial:
        """Replay it under one of so many plaintext moduli."""
        keys = self.automorphisms(params)
        replays = [replay := summary.replay(params, keys, self.reserve)]
        if self.demands.with_storage:
            replays.append(summary.replay(params, keys, with_storage=True))
        reply = reply_bytes(self.program, summary, replay, params.n)
        key_bytes = stored_key_bytes(params, len(keys.exponents) + 1)
        cost = replay.work.total() + sending_cost(params, self.program.inputs, reply, key_bytes)
        return Trial(
            min(x.min_budget for x in replays) - _ROUNDING,
            cost + EXCESS_KEY_BYTE * max(key_bytes - self.demands.max_key_bytes / moduli, 0),
            list(map(max, zip(*(x.dropped_bounds for x in replays), strict=True))),
        )


class Sized(NamedTuple):
    workload: Workload
    components: tuple[Parameters, ...]  # for the first of the moduli, or else for all
    cost: float
    moduli: Sequence[int]


def reply_bytes(program: Program, summary: NoiseSummary, replay: Replay, n: int) -> int:
    """Return the stored size of the residues of a program's outputs."""
    outputs = (replay.primes[summary.states[wire]] for wire in program.outputs)
    return sum(prime.bit_length() for primes in outputs for prime in primes) * n // 4


def may_fit(demands: Demands, m: int, depth: int) -> bool:
    """Rule out a ring at no cost. No level takes fewer bits than t and a rounding error have."""
    n = native.ring_shape(m).n
    level = math.log2(demands.modulus or max(2 * n, demands.min_modulus))
    level += native.rounding_bound(m, demands.sharing.parties) - 3
    bits = (depth + 1) * level + native.flood_room(m, demands.sharing.parties)
    return bits <= modulus_limit(m, demands.security)


def size_parameters(workload: Workload) -> Sized | None:
    """Choose for the largest plaintext modulus, and leave the others to `complete`."""
    best: Sized | None = None
    for moduli in _moduli(workload.demands, workload.cube.m // 2):
        if found := _fit(workload, workload.rough, moduli[0], len(moduli)):
            if best and found.cost * len(moduli) >= best.cost:
                break
            best = Sized(workload, (found.params,), found.cost * len(moduli), moduli)
    return best


def complete(sized: Sized) -> Sized | None:
    """Choose for the other plaintext moduli, and check all with the tables' real coefficients."""
    workload, count, components = sized.workload, len(sized.moduli), []
    for t in sized.moduli:
        found = sized.components[0] if t == sized.moduli[0] else None
        if not found and (other := _fit(workload, workload.rough, t, count)):
            found = other.params
        if not found or workload.trial(found, workload.exact, count).excess < 0:
            if not (other := _fit(workload, workload.exact, t, count)):
                return None
            found = other.params
        components.append(found)
    return sized._replace(components=tuple(components))


def _moduli(demands: Demands, n: int) -> Iterator[Sequence[int]]:
    """Yield ever more and smaller primes whose product holds every range, the largest first."""
    if demands.modulus:
        yield [demands.modulus]
        return
    whole, last = demands.min_product, 0
    bits = math.log2(whole)
    for count in dict.fromkeys(max(1, math.ceil(bits / most)) for most in _PRIME_BITS):
        least = whole if count == 1 else math.ceil(2 ** (bits / count) * (1 + 2**-40))
        primes = [least_batching_prime(max(least, demands.min_modulus), n)]
        while math.prod(primes) < whole:
            primes.insert(0, least_batching_prime(primes[0] + 1, n))
        if len(primes) > last:
            last = len(primes)
            yield primes


def _fit(workload: Workload, summary: NoiseSummary, t: int, moduli: int) -> Fit | None:
    """Return the cheapest of all chains, for one of so many plaintext moduli."""

    def circuit(params: Parameters) -> Trial:
        return workload.trial(params, summary, moduli)

    m, demands = workload.cube.m, workload.demands
    if not may_fit(demands._replace(modulus=t), m, workload.depth):
        return None
    options: dict[str, Any] = {"n": m // 2} if m.bit_count() == 1 else {"m": m}
    options |= {"t": t, "security": demands.security} | demands.sharing.options
    program, lowest = workload.program, workload.depth
    rotates_last = any(x.name == "drop_to_level" and x.argument == lowest for x in program.steps)
    fits = []
    for group in chains(options, workload.depth, bool(program.shifts), rotates_last):
        start = group[0].estimate(circuit)
        fits += [fit(chain, circuit, start) for chain in group]
    return min(filter(None, fits), key=lambda x: x.cost, default=None)
