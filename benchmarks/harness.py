"""Times contenders side by side, and checks every result."""

from __future__ import annotations

import multiprocessing
import os
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Barrier
from typing import Any, TypeVar
from unittest import mock

import numpy as np
from numpy.typing import ArrayLike

import cyclotome as cy

T = TypeVar("T")
SPAWN = multiprocessing.get_context("spawn")


@dataclass(frozen=True)
class Contender:
    """The timed work, and an untimed way to read its result as plain numbers."""

    run: Callable[[], Any]
    read: Callable[[Any], ArrayLike]


@dataclass(frozen=True)
class Timing:
    """Seconds for one run."""

    best: float
    median: float


# Tells whether a decrypted result is right.
Check = Callable[[ArrayLike], bool]


def within(tolerance: float, expected: ArrayLike) -> Check:
    return lambda values: bool(np.abs(np.subtract(values, expected)).max() <= tolerance)


def turn(contender: Contender, is_right: Check, runs: int = 1) -> list[float]:
    """Return the seconds of each run. A wrong result stops the benchmark."""
    results, seconds = [], []
    for _ in range(runs):
        start = time.perf_counter()
        results.append(contender.run())
        seconds.append(time.perf_counter() - start)
    if not all(is_right(contender.read(result)) for result in results):
        raise SystemExit(f"{contender.run!r} gave a wrong result.")
    return seconds


def race_by(
    contenders: Sequence[Contender], is_right: Check, rounds: int, runs: int
) -> list[Timing]:
    """Let the contenders take turns of several runs each, after one round to warm up."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(1 + rounds):
        for contender, times in zip(contenders, seconds, strict=True):
            times += turn(contender, is_right, runs)
    return [Timing(min(times[runs:]), statistics.median(times[runs:])) for times in seconds]


def race(
    contenders: Sequence[Contender], expected: ArrayLike, t: int, rounds: int, runs: int
) -> list[Timing]:
    """Do as `race_by` does, for results that must be exact modulo t."""

    def is_right(values: ArrayLike) -> bool:
        return np.array_equal(np.asarray(values, dtype=np.int64) % t, np.asarray(expected) % t)

    return race_by(contenders, is_right, rounds, runs)


def cpu() -> str:
    """Name the processor. A virtual machine may give only its brand, so add family and model."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    name = facts.get("model name", platform.machine())
    if "cpu family" not in facts:
        return name
    return f"{name} (family {facts['cpu family']}, model {facts['model']})"


def prepare() -> str:
    """Keep the engine to one thread, and describe where the timings come from."""
    cy.set_threads(1)
    return f"{cpu()}, {cy.isa()} kernels, Python {platform.python_version()}, one thread"


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    scale = 1 if sys.platform == "darwin" else 1024
    return scale * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def reset_peak() -> int:
    """Free what is cached, start the peak again from what is held now, and return that."""
    cy.release_memory()
    Path("/proc/self/clear_refs").write_text("5")
    return peak_bytes()


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    """Call a function where no table is built yet, and the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def under_isa(isa: str, function: Callable[..., T], *arguments: object) -> T:
    """Call a function in a new process, since the engine picks its kernels once, on import."""
    with mock.patch.dict(os.environ, CYCLOTOME_ISA=isa), ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(function, *arguments).result()


# Sets work up, and returns a function that runs it, checks the result and gives the seconds.
Setup = Callable[[], Callable[[], float]]


def two_threads(setup: Setup, rounds: int) -> dict[str, float]:
    """Set two threads against two processes, which show what the machine's second core is worth."""
    with SPAWN.Manager() as manager, ProcessPoolExecutor(2, SPAWN) as pool:
        work = partial(_take_turns, setup, rounds, manager.Barrier(2, timeout=600))
        first, second = pool.map(work, [True, False])
    one, two, apart = (statistics.median(a + b) for a, b in zip(first, second, strict=True))
    return {
        "One thread, ms": 1e3 * one,
        "Two threads, ms": 1e3 * two,
        "Speed-up": one / two,
        "Of two processes' speed-up, %": round(100 * apart / (2 * two)),
    }


def _take_turns(setup: Setup, rounds: int, barrier: Barrier, first: bool) -> list[list[float]]:
    """Take turns of one thread, two threads, and two processes. The second joins only the last."""
    seconds: list[list[float]] = [[], [], []]
    try:
        prepare()
        work = setup()
        work()
        for _ in range(rounds):
            for turn, threads in enumerate([1, 2, 1]):
                barrier.wait()
                if first or turn == 2:
                    cy.set_threads(threads)
                    seconds[turn].append(work())
    except BaseException:
        barrier.abort()
        raise
    return seconds


def line(cells: Iterable[object]) -> str:
    """Format a line of a Markdown table."""
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*columns: str) -> str:
    """Format the top of a Markdown table."""
    return line(columns) + "\n" + "|---" * len(columns) + "|"
