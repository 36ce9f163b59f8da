"""Gives our rows of Table 1 in Gentry, Halevi and Smart: AES-128 on one batch, in each layout.

A unit is the time of SEAL's BFV product at n = 16384 with six primes, taken in the same run.
Packed times are the best of --rounds runs. The others take minutes, and run once, so
a bootstrap's encryption includes the encoding of its constants.
"""

from __future__ import annotations

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing.synchronize import Barrier
from typing import Any, NamedTuple

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import cyclotome as cy
from cyclotome import aes
from harness import heading, in_fresh_process, line, peak_bytes, prepare, run_parts
from peers import time_unit

SPAWN = multiprocessing.get_context("spawn")
COLUMNS = (
    *("layout", "m", "n", "log QP", "security", "blocks", "parameters / keys, s"),
    *("encrypt, s", "units", "ms a block", "decrypt, s", "units", "over encrypt"),
    *("peak GB, encrypting", "peak GB, both", "unit, ms"),
)
CASES: dict[str, dict[str, Any]] = {
    **{layout: {"layout": layout} for layout in ("packed", "byte-sliced", "bit-sliced")},
    "bootstrap": {"bootstrap": True, "m": 28679, "security": None},
    "secure-bootstrap": {"bootstrap": True},
}
# On an i5-3320M. The paper gives the moduli as natural logarithms, 886 and 493.
GHS = (
    (
        *("GHS, packed", 53261, 46080, 1278, "below 128 today", 120, "26.45 / 73.03"),
        *(245.1, "", 2043, 394.3, "", 1.61, 3, "", ""),
    ),
    (
        *("GHS, bootstrap", 28679, 23040, 711, "below 128 today", 180, "148.2 / 37.2"),
        *(1049.9, "", 5833, 1630.5, "", 1.55, 3.7, "", ""),
    ),
)


class Batch:
    """A circuit with its keys, and a full batch of random blocks."""

    def __init__(self, case: str) -> None:
        random = np.random.default_rng(0)
        secret, start = random.bytes(16), time.perf_counter()
        self.circuit = aes.Circuit(**CASES[case])
        sized = time.perf_counter()
        ctx, self._sk = self.circuit.keygen()
        self._key = self.circuit.encrypt_key(ctx, secret)
        self.setup = sized - start, time.perf_counter() - sized
        self._plain = random.bytes(16 * self.circuit.blocks)
        self._cipher = Cipher(algorithms.AES(secret), modes.ECB()).encryptor().update(self._plain)

    def encrypt(self) -> float:
        return self._seconds(self.circuit.encrypt, self._plain, self._cipher)

    def decrypt(self) -> float:
        return self._seconds(self.circuit.decrypt, self._cipher, self._plain)

    def _seconds(self, direction: Any, blocks: bytes, expected: bytes) -> float:
        start = time.perf_counter()
        state = direction(self._key, blocks)
        seconds = time.perf_counter() - start
        if self._sk.decrypt(state).tobytes() != expected:
            raise SystemExit(f"{self.circuit} gave a wrong result in {direction.__name__}.")
        return seconds


class Run(NamedTuple):
    """The best time of one direction, and the process's peak memory after it."""

    seconds: float
    peak_bytes: int


def measure(case: str, runs: int) -> tuple[list[object], int, Run, Run]:
    """Run both directions. The process must be a fresh one, for its memory and its tables."""

    def best(direction: Any) -> Run:
        return Run(min(direction() for _ in range(runs)), peak_bytes())

    prepare()
    batch = Batch(case)
    params, blocks = batch.circuit.params, batch.circuit.blocks
    facts = [case, params.m, params.n, f"{params.log_qp:.0f}", params.security, blocks]
    setup = " / ".join(f"{seconds:.1f}" for seconds in batch.setup)
    return [*facts, setup], blocks, best(batch.encrypt), best(batch.decrypt)


@cache
def start_table() -> None:
    print("\n## AES-128\n", heading(*COLUMNS), *map(line, GHS), sep="\n", flush=True)


def print_case(case: str, rounds: int) -> None:
    """Print a row, with the better of a unit timed before it and one timed after."""
    start_table()
    before = time_unit()
    facts, blocks, forth, back = in_fresh_process(measure, case, rounds if case == "packed" else 1)
    unit = min(before, time_unit())
    cells = [
        *(f"{forth.seconds:.1f}", f"{forth.seconds / unit:.0f}"),
        f"{1e3 * forth.seconds / blocks:.1f}",
        *(f"{back.seconds:.1f}", f"{back.seconds / unit:.0f}"),
        f"{back.seconds / forth.seconds:.2f}",
        *(f"{run.peak_bytes / 1e9:.2f}" for run in (forth, back)),
        f"{1e3 * unit:.1f}",
    ]
    print(line([*facts, *cells]), flush=True)


def encrypt_in_turns(first: bool, rounds: int, barrier: Barrier) -> list[list[float]]:
    """Take turns of one thread, two threads, and two processes. The second joins only the last."""
    seconds: list[list[float]] = [[], [], []]
    try:
        prepare()
        batch = Batch("packed")
        batch.encrypt()
        for _ in range(rounds):
            for turn, threads in enumerate([1, 2, 1]):
                barrier.wait()
                if first or turn == 2:
                    cy.set_threads(threads)
                    seconds[turn].append(batch.encrypt())
    except BaseException:
        barrier.abort()
        raise
    return seconds


def print_threads(rounds: int) -> None:
    """Set two threads against two processes, which show what the machine's second core is worth."""
    with SPAWN.Manager() as manager, ProcessPoolExecutor(2, SPAWN) as pool:
        work = partial(encrypt_in_turns, rounds=rounds, barrier=manager.Barrier(2, timeout=600))
        first, second = pool.map(work, [True, False])
    one, two, apart = (statistics.median(a + b) for a, b in zip(first, second, strict=True))
    gain, most = one / two, 2 * one / apart
    print(
        f"\n## Two threads\n\nPacked encryption takes {one:.1f} s on one thread, and {two:.1f} on "
        f"two. That gain of {gain:.2f} is {gain / most:.0%} of the {most:.2f} that two processes "
        "get."
    )


if __name__ == "__main__":
    cases = {name: partial(print_case, name) for name in CASES}
    run_parts(__doc__, {**cases, "threads": print_threads}, rounds=3)
