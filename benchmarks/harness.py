"""Times contenders side by side, and checks every result."""

from __future__ import annotations

import argparse
import multiprocessing
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

import cyclotome as cy

T = TypeVar("T")


@dataclass(frozen=True)
class Contender:
    """The timed work, and an untimed way to read its result as plain integers."""

    run: Callable[[], Any]
    read: Callable[[Any], ArrayLike]


@dataclass(frozen=True)
class Timing:
    """Seconds for one run."""

    best: float
    median: float


def race(
    contenders: Sequence[Contender], expected: ArrayLike, t: int, rounds: int, runs: int
) -> list[Timing]:
    """Let the contenders take turns of several runs each, after one round to warm up."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(1 + rounds):
        for contender, times in zip(contenders, seconds, strict=True):
            results = []
            for _ in range(runs):
                start = time.perf_counter()
                results.append(contender.run())
                times.append(time.perf_counter() - start)
            for result in results:
                values = np.asarray(contender.read(result), dtype=np.int64)
                if not np.array_equal(values % t, np.asarray(expected) % t):
                    raise SystemExit(f"{contender.run.__qualname__} gave a wrong result.")
    return [Timing(min(times[runs:]), statistics.median(times[runs:])) for times in seconds]


def prepare() -> str:
    """Keep the engine to one thread, and describe where the timings come from."""
    cy.set_threads(1)
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    cpu = next(names, platform.machine())
    return f"{cpu}, {cy.isa()} kernels, Python {platform.python_version()}, one thread"


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    scale = 1 if sys.platform == "darwin" else 1024
    return scale * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    """Call a function where no table is built yet, and the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def run_parts(
    description: str, parts: Mapping[str, Callable[[int], None]], rounds: int, top: str = ""
) -> None:
    """Run the parts that the command line names, or all, with its number of rounds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="what to run")
    parser.add_argument("--rounds", type=int, default=rounds, help="turns for each contender")
    options = parser.parse_args()
    print(prepare(), top, sep="\n\n" if top else "")
    for part in options.only:
        parts[part](options.rounds)


def line(cells: Iterable[object]) -> str:
    """Format a line of a Markdown table."""
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*columns: str) -> str:
    """Format the top of a Markdown table."""
    return line(columns) + "\n" + "|---" * len(columns) + "|"
