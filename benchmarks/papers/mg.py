"""Reruns Tables 5 to 9 and Figure 1 of MG, and prints our figures beside theirs.

README.md gives the method.
"""

from __future__ import annotations

import argparse
import csv
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cyclotome.reference.bounds import split_evenly

from ..harness import heading, line, prepare
from . import mg_ckks
from .mg_switch import FAST_BITS, Setting, even_sizes, milliseconds

LIMITS = {14: 433, 15: 867, 16: 1735, 17: 3470}  # their bits of QP, by log N
SHARES = (50, 65, 75, 80, 85, 90, 95)  # of those that Q takes in Figure 1, in per cent
# Their primes have 36 and 54 bits. These keep the ratio, and both suit the vector kernels.
SMALL, LARGE = 32, 48
MAX_KEY_BYTES = 2**32
COLUMNS = {
    "5": ("primes stay", "primes replaced"),
    "6": ("small primes", "mostly large"),
    "7": ("one digit", "two digits"),
    "8": ("N", "2N"),
    "9": ("unfolded", "folded"),
}


class Row(NamedTuple):
    """An experiment, and MG's two times for it in milliseconds."""

    log_n: int
    log_q: int
    digits: int | None
    theirs: tuple[float, float]


def fitting(log_n: int, q_bits: tuple[int, ...]) -> Iterator[Setting]:
    """Yield the single decompositions whose QP is within the limit, fewest digits first."""
    for digits in range(1, len(q_bits) + 1):
        setting = Setting(log_n, q_bits, digits)
        if sum(q_bits + setting.p_bits) <= LIMITS[log_n]:
            yield setting


def mostly_large(log_q: int) -> tuple[int, ...]:
    """Cover Q with as many large primes as can be, and at least three small ones."""
    units = math.ceil(log_q / (LARGE - SMALL))
    small = next(count for count in itertools.count(3) if (units - 2 * count) % 3 == 0)
    return (LARGE,) * ((units - 2 * small) // 3) + (SMALL,) * small


def pair(table: str, log_n: int, log_q: int, digits: int | None) -> tuple[Setting, Setting]:
    """Return the two settings that a row compares."""
    if table == "5":
        setting = next(fitting(log_n, mostly_large(log_q)))
        every = tuple(range(len(setting.q_bits)))
        stay = replace(setting, reads=every[:-3])
        return stay, replace(stay, writes=every[2:])
    if table == "6":
        small = (SMALL,) * math.ceil(log_q / SMALL)
        return next(fitting(log_n, small)), next(fitting(log_n, mostly_large(log_q)))
    setting = Setting(log_n, even_sizes(log_q), digits or 1)
    if table == "9":
        return replace(setting, folded=False), setting
    return setting, replace(setting, log_n=log_n + (table == "8"), digits=2)


def load(table: str) -> list[Row]:
    """Read one of their tables."""
    with (Path(__file__).parent / "data" / "mg_tables.csv").open() as file:
        return [
            Row(
                *(int(r["log_n"]), int(r["log_q"]), int(r["digits"]) if r["digits"] else None),
                (float(r["first_ms"]), float(r["second_ms"])),
            )
            for r in csv.DictReader(file)
            if r["table"] == table
        ]


def print_table(
    table: str, degrees: Sequence[int], measure: Callable[[Sequence[Setting]], list[float]]
) -> None:
    """Run and print one table."""
    columns = heading("log N", "log Q", "digits", *COLUMNS[table], "first over second")
    print(f"\n## Table {table} (ms, ours / theirs)\n\n{columns}")
    for log_n, log_q, their_digits, theirs in load(table):
        if log_n not in degrees or (table == "8" and log_n + 1 not in LIMITS):  # no ring is larger
            continue
        settings = pair(table, log_n, log_q, their_digits)
        ours = measure(settings)
        digits = ", ".join(str(setting.digits) for setting in settings)
        times = (f"{a:.1f} / {b}" for a, b in zip(ours, theirs, strict=True))
        ratios = f"{ours[0] / ours[1]:.2f} / {theirs[0] / theirs[1]:.2f}"
        print(line([log_n, log_q, digits, *times, ratios]), flush=True)


def double(singles: Sequence[Setting]) -> Setting:
    """Return the double decomposition with the fewest transforms, of those whose key fits."""

    def candidates() -> Iterator[tuple[int, Setting]]:
        for single in singles:
            sizes = single.q_bits + single.p_bits
            for groups in range(1, len(sizes) + 1):
                bits = sum(single.p_bits) + max(map(sum, split_evenly(sizes, groups)))
                width = math.ceil((bits + math.log2(single.digits) + single.log_n + 1) / FAST_BITS)
                if 16 * single.digits * groups * width << single.log_n <= MAX_KEY_BYTES:
                    yield (single.digits + 2 * groups) * width, replace(single, key_digits=groups)

    return min(candidates(), key=lambda candidate: candidate[0])[1]


def print_figure(degrees: Sequence[int], rounds: int, path: Path) -> None:
    """Measure Figure 1, print its points, and save it."""
    import matplotlib.pyplot as plt

    columns = heading("log N", "log Q", "digits", "single", "digits, key digits", "double")
    print(f"\n## Figure 1 (ms)\n\n{columns}")
    size = (3.4 * len(degrees), 3.3)
    figure, axes = plt.subplots(1, len(degrees), figsize=size, layout="constrained", squeeze=False)
    for ax, log_n in zip(axes[0], degrees, strict=True):
        points = {}
        for share in SHARES:
            log_q = LIMITS[log_n] * share // 100
            if singles := list(fitting(log_n, even_sizes(log_q))):
                one, two = singles[0], double(singles)
                first, second = points[share] = milliseconds([one, two], rounds)
                cells = [one.digits, f"{first:.1f}", f"{two.digits}, {two.key_digits}"]
                print(line([log_n, log_q, *cells, f"{second:.1f}"]), flush=True)
        ax.plot(list(points), list(points.values()), "o-", ms=3.5, label=["single", "double"])
        ax.set(title=f"$N = 2^{{{log_n}}}$", xlabel="Q's share of the limit (%)", ylim=0)
        ax.grid(alpha=0.3)
    axes[0, 0].set_ylabel("one key switch (ms)")
    axes[0, 0].legend(title="decomposition", frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)
    print(f"\nSaved {path}.")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = [*COLUMNS, "figure"]
    parser.add_argument("--only", nargs="+", choices=parts, help="what to run")
    parser.add_argument("--ckks", choices=mg_ckks.OPERATIONS, help="time this on CKKS ciphertexts")
    parser.add_argument("--log-n", nargs="+", type=int, choices=LIMITS, default=list(LIMITS))
    parser.add_argument("--rounds", type=int, default=3, help="turns that each setting gets")
    parser.add_argument("--png", type=Path, default=Path("build/mg-figure-1.png"))
    options = parser.parse_args(arguments)
    measure = partial(milliseconds, rounds=options.rounds)
    if options.ckks:
        parts = mg_ckks.TABLES
        measure = partial(mg_ckks.milliseconds, rounds=options.rounds, operation=options.ckks)
        if not set(options.only or ()) <= set(parts):
            parser.error(f"--ckks goes only with the tables {', '.join(parts)}")

    print(f"Ours: {prepare()}. Theirs: fhelib on HEXL, one core of an i9-7900X.")
    for part in options.only or parts:
        if part == "figure":
            print_figure(options.log_n, options.rounds, options.png)
        else:
            print_table(part, options.log_n, measure)


if __name__ == "__main__":
    main()
