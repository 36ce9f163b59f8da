"""One key switch, in any of the settings that MG time, checked on plain integers."""

from __future__ import annotations

import itertools
import math
import statistics
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cyclotome import _probe
from cyclotome.reference.bounds import split_evenly
from cyclotome.reference.primes import PrimeSupply

FAST_BITS = 50  # the largest primes that the vector kernels take
DOMAINS = list(itertools.product([False, True], repeat=2))  # is the input, the output transformed?


def even_sizes(bits: int) -> tuple[int, ...]:
    """Share out the bits among the fewest fast primes."""
    count = -(-bits // FAST_BITS)
    return tuple((bits + i) // count for i in range(count))


@dataclass(frozen=True)
class Setting:
    """The key's shape. The ciphertext has the primes `reads`, and the result `writes`."""

    log_n: int
    q_bits: tuple[int, ...]
    digits: int
    key_digits: int = 0
    folded: bool = True
    reads: tuple[int, ...] | None = None  # indices into Q, by default all
    writes: tuple[int, ...] | None = None

    @property
    def p_bits(self) -> tuple[int, ...]:
        """The sizes of a P as large as the largest digit."""
        return even_sizes(max(map(sum, split_evenly(self.q_bits, self.digits))))


class Switch:
    """A relinearization of three random parts."""

    def __init__(self, setting: Setting) -> None:
        n = 2**setting.log_n
        supply = PrimeSupply(2 * n, 1)
        q, p = ([*map(supply.take_at_least, x)] for x in (setting.q_bits, setting.p_bits))
        self._engine = _probe.make_switcher(
            _probe.make_base(2 * n, q),
            _probe.make_base(2 * n, p),
            [0] * 4,
            setting.digits,
            key_digits=setting.key_digits,
            folded=setting.folded,
        )
        spectrum = np.fft.rfft(self._engine.secret, 2 * n)
        low, high = np.rint(np.fft.irfft(spectrum**2)).astype(np.int64).reshape(2, n)
        self._powers = [np.eye(1, n, dtype=np.int64)[0], self._engine.secret, low - high]

        reads = [q[i] for i in setting.reads or range(len(q))]
        self._writes = [q[i] for i in setting.writes] if setting.writes else reads
        random = np.random.default_rng(0)
        parts = [np.array([random.integers(0, x, n, "uint64") for x in reads]) for _ in range(3)]
        self._engine.load(reads, parts)
        self._wanted = self._phase(parts, reads) * math.prod(self._writes) // math.prod(reads)

    def run(self, domains: tuple[bool, bool]) -> None:
        """Switch the key."""
        self._engine.run(self._writes, *domains)

    def check(self) -> None:
        """Stop unless the last result has the phase of the three parts, but for a small error."""
        modulus = math.prod(self._writes)
        error = (self._phase(self._engine.result(), self._writes) - self._wanted) % modulus
        if min(error, modulus - error) > 2**20:
            raise SystemExit("A key switch gave a wrong result.")

    def _phase(self, parts: Sequence[NDArray[np.uint64]], primes: Sequence[int]) -> int:
        """Return the last coefficient of c(s). It depends on every coefficient of c1 and c2."""
        modulus, total = math.prod(primes), 0
        for part, power in zip(parts, self._powers, strict=False):
            halves = (half @ power[::-1] for half in divmod(part.astype(np.int64), 2**25))
            for prime, high, low in zip(primes, *halves, strict=True):
                others = modulus // prime
                total += (2**25 * int(high) + int(low)) * others * pow(others, -1, prime)
        return total % modulus


def milliseconds(settings: Sequence[Setting], rounds: int) -> list[float]:
    """Time the settings in turns. As MG do, take the mean over the input and output domains."""
    switches = [Switch(setting) for setting in settings]
    best = np.full((len(switches), len(DOMAINS)), math.inf)
    for turn in range(rounds):
        for i, j in np.ndindex(best.shape):
            seconds = timeit.timeit(partial(switches[i].run, DOMAINS[j]), number=1)
            best[i, j] = min(best[i, j], seconds)
            if turn == 0:
                switches[i].check()
    return [1e3 * statistics.mean(times) for times in best]
