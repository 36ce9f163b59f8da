"""The chains that programs and plans are fitted on: BFV's, and BGV's with a size for each level."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..._engine import native
from ..._engine.key_switching import BV, Hybrid, KeySwitching
from ..._engine.options import Sharing, complete, engine_options
from ..._engine.parameters import Parameters, Scheme
from ..fitting import Chain, Circuit, Sizes, Trial
from ..primes import PRIME_BITS, SHORTFALL, Primes, lengths_of, log_of, special_bits

_DIGITS = (1, 2, 3, 4, 6, 8, 12, 16)
_RADIX_BITS = (None, 17, 10, 5)
_LARGEST_PRIME_BITS = 60
_MAX_LEAN_LEVELS = 16
_SLACK_MARGIN = 4  # bits
_JOINT_KEY_BITS = 12  # about those by which the keys of several parties are noisier
_SMALL_SHORTFALL = 4  # bits, which the lowest level makes up
# A level scales its products' noise down to a little below the rounding error (KPZ, Appendix C.1).
# The operands of the next are then up to twice as noisy as after a far larger drop.
_LEVEL_MARGIN, _OPERAND_GROWTH = 0.25, 2


class StaticChain(Chain):
    """BFV, which has one level, or BGV with primes of its own for each level."""

    tries = 10
    is_packed = False

    def __init__(
        self, options: dict[str, Any], scheme: Scheme, depth: int, levels: int, rotates: bool
    ) -> None:
        super().__init__(options)
        self._scheme, self._depth, self._levels = scheme, depth, levels
        self._primes = Primes(self.m, options["t"])
        sharing, self._log_t = Sharing.of(options), math.log2(options["t"])
        self._rounding = native.rounding_bound(self.m, sharing.parties)
        self._flood_room = native.flood_room(self.m, sharing.parties)
        self._key_bits = _JOINT_KEY_BITS * sharing.is_joint
        # A product is t times a rounding error noisier than its operands. So if keys only
        # relinearize, P may fall short of a digit by nearly as much.
        slack = int(self._log_t + self._rounding) - _SLACK_MARGIN - self._key_bits
        self._special_slack = 0 if rotates else slack

    def estimate(self, circuit: Circuit) -> Sizes:
        level = 2 * self._log_t + self._rounding + 30
        if self._scheme == "bfv":  # whose noise hardly depends on Q
            ample = [(self._depth + 2) * (self._log_t + self._rounding + 5)]
        else:
            most = _LARGEST_PRIME_BITS * ((native.MAX_PRIMES - 8) // self._levels)
            ample = [min(level, most)] * (self._levels - 1) + [level + 2 * _LARGEST_PRIME_BITS]
        ample[-1] += self._flood_room
        trial, needed = self._probe(ample, circuit)
        dropped = [self._needed(x) + _OPERAND_GROWTH for x in trial.dropped_bounds[:-1]]
        return self._lean((*dropped, needed), ample[-1], circuit)

    def _probe(self, sizes: Sequence[float], circuit: Circuit) -> tuple[Trial, int]:
        """Return a trial with quiet key switches, and the modulus that it needs at the end."""
        self._primes.reset()
        groups = [self._primes.cover(bits, _LARGEST_PRIME_BITS) for bits in reversed(sizes)]
        q, levels = _joined(groups)
        special = self._primes.special(2 * PRIME_BITS)
        trial = circuit(self._load(q, levels, special, Hybrid(len(q)), is_probe=True))
        return trial, math.ceil(log_of(groups[0]) - trial.excess)

    def _lean(self, sizes: Sizes, ample: float, circuit: Circuit) -> Sizes:
        """Shrink the levels that are large for a term that later ones scale down anyway."""
        usual = self._needed(self._log_t + 2 * self._rounding) + _OPERAND_GROWTH + 1
        large = [level for level, size in enumerate(sizes[:-2]) if size > usual + 4]
        for level in large[:_MAX_LEAN_LEVELS]:
            dropped = (*sizes[:level], usual, *sizes[level + 1 : -1])
            if (needed := self._probe([*dropped, ample], circuit)[1]) <= sizes[-1] + 1:
                sizes = (*dropped, max(needed, sizes[-1]))
        return sizes

    def methods(self) -> Iterable[Sequence[KeySwitching]]:
        """Any P that fits is faster and less noisy than none."""
        return [list(map(Hybrid, _DIGITS)), list(map(BV, _RADIX_BITS))]

    def parameters(self, sizes: Sizes, method: KeySwitching) -> Parameters | None:
        self._primes.reset()
        q, levels = self._chain(sizes)
        room, special = self.limit - sum(lengths_of(q)), []
        if isinstance(method, Hybrid):
            method = Hybrid(min(method.digits, len(q)))
            bits = special_bits(q, method.digits)
            least = max(bits - self._special_slack, 1)
            # A smaller P makes every key switch noisier, which is a last resort.
            if least > room and method.digits < len(q):
                return None
            bits = min(bits + self._key_bits, math.ceil(least / PRIME_BITS) * PRIME_BITS)
            special = self._primes.special(int(max(min(bits, room), 1)))
        if sum(lengths_of(special)) > room or len(q) > native.MAX_PRIMES:
            return None
        return self._load(q, levels, special, method)

    def larger(self, sizes: Sizes, trial: Trial) -> Sizes:
        """A level that falls short makes all below it look so too. The first tells by how much."""
        *dropped, last = sizes
        gaps = [
            self._needed(x) - size for x, size in zip(trial.dropped_bounds, dropped, strict=False)
        ]
        first = next((gap for gap in gaps if gap > 0), 0)
        if first and -trial.excess > _SMALL_SHORTFALL:
            return (
                *(x + min(max(gap, 0), first) for x, gap in zip(dropped, gaps, strict=True)),
                last,
            )
        return (*dropped, last + math.ceil(-trial.excess))

    def _needed(self, bound: float) -> int:
        """Return the size of the level that drops products with this bound."""
        return max(math.ceil(bound - self._rounding + _LEVEL_MARGIN), 1)

    def _chain(self, sizes: Sizes) -> tuple[list[int], list[list[int]]]:
        """Return the primes, and those of each level. The first holds a reply, if one can."""
        *dropped, last = sizes
        reply = self._log_t + self._rounding + self._flood_room + 3
        count = math.ceil(last / PRIME_BITS)
        lowest = self._primes.cover(reply) if last / count < reply <= PRIME_BITS < last else []
        lowest += self._primes.cover(last - log_of(lowest))
        return _joined([lowest, *map(self._primes.cover, reversed(dropped))])

    def _load(
        self,
        q: list[int],
        levels: list[list[int]],
        special: list[int],
        method: KeySwitching,
        is_probe: bool = False,
    ) -> Parameters:
        packed = self.is_packed and not is_probe
        chosen: dict[str, Any] = {
            "q_bits": lengths_of(q),
            "p_bits": lengths_of(special),
            "key_switching": method,
        }
        chosen |= {"additions": 0, "spare_bits": 0} | ({"security": None} if is_probe else {})
        chosen |= {"packed_levels": packed} if self._scheme == "bgv" else {}
        options = complete(self._scheme, self.options | chosen)
        digits = method.digits if isinstance(method, Hybrid) else len(q)
        keys = (len(q), special, digits, (isinstance(method, BV) and method.base_bits) or 0, 0)
        fields = engine_options(self._scheme, options)
        engine = native.load_parameters(
            self.m, q, levels, False, packed, [keys], self._depth, **fields
        )
        return Parameters(self._scheme, options, engine)


class PackedChain(StaticChain):
    """BGV on a packed ladder, whose levels share primes that are as large as can be."""

    is_packed = True

    def _chain(self, sizes: Sizes) -> tuple[list[int], list[list[int]]]:
        bits = float(sum(sizes))
        while True:
            self._primes.reset()
            q = self._primes.packed(bits)
            if len(q) > native.MAX_PRIMES:
                return q, []
            rungs, levels = native.packed_ladder(q), [q]
            for size in sizes[:-1]:
                while rungs and log_of(rungs[-1]) > log_of(levels[-1]) - size + SHORTFALL:
                    rungs.pop()
                levels.append(rungs[-1] if rungs else [])
            if (shortfall := sizes[-1] - log_of(levels[-1])) < 0.5:
                return q, levels
            bits += max(shortfall / 8, 1)  # slowly, as a little more may suit the levels far better


def chains(
    options: dict[str, Any], depth: int, rotates: bool, rotates_last: bool
) -> Iterator[list[StaticChain]]:
    """List those worth trying for a program, in groups that need the same sizes.

    BGV's last products need no level below them, but rotations that follow are cheaper on one.
    """
    yield [StaticChain(options, "bfv", depth, 1, rotates)]
    for levels in range(max(depth, 1), depth + 1 + rotates_last) if depth else ():
        kinds = [StaticChain, PackedChain] if levels > 2 else [StaticChain]
        yield [kind(options, "bgv", depth, levels, rotates) for kind in kinds]


def _joined(groups: Sequence[list[int]]) -> tuple[list[int], list[list[int]]]:
    """Return the primes of these groups from the lowest, and those of each level from the top."""
    q = [prime for group in groups for prime in group]
    counts = [sum(map(len, groups[:i])) for i in range(len(groups), 0, -1)]
    return q, [q[:count] for count in counts]
