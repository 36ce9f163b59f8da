"""Runs kernels.cpp under each instruction set that the CPU has. `make benchmark` builds it."""

from __future__ import annotations

import csv
import functools
import math
import os
import subprocess
from collections.abc import Iterator

import cyclotome as cy
from cyclotome import _probe

from .page import ROOT
from .records import Row, Table, run

PROGRAM = ROOT / "build" / "kernels" / "benchmark_kernels"
BITS = 49
LENGTH = 16384

# Microseconds by the kernel, the row's length, and the prime's bits or 0.
Times = dict[tuple[str, int, int], float]


@functools.cache
def measure(rounds: int) -> dict[str, Times]:
    """Return the best times of the active set, and then of each slower one."""
    if not PROGRAM.exists():
        raise SystemExit(f"{PROGRAM} is not built. Run `make benchmark ONLY=kernels`.")
    isas = _probe.available_isas()
    times: dict[str, Times] = {isa: {} for isa in isas[isas.index(cy.isa()) :: -1]}
    for _ in range(rounds):
        for isa, best in times.items():
            output = subprocess.check_output(
                PROGRAM, env=os.environ | {"CYCLOTOME_ISA": isa}, text=True
            )
            for row in csv.DictReader(output.splitlines()):
                key = row["kernel"], int(row["n"]), int(row["bits"])
                best[key] = min(best.get(key, math.inf), float(row["microseconds"]))
    return times


def transforms(rounds: int) -> Iterator[Row]:
    times = measure(rounds)
    active = times[cy.isa()]
    for n in sorted({n for _, n, _ in active}):
        row: Row = {"n": n, "Limit, µs": active.get(("limit", n, 0))}
        for isa, best in times.items():
            row |= {f"`{isa}` {way}, µs": best[way, n, BITS] for way in ("forward", "inverse")}
        yield row


def rows(rounds: int) -> Iterator[Row]:
    """Give the transforms for each size of prime, and the other kernels for one."""
    times = measure(rounds)
    for key in times[cy.isa()]:
        kernel, n, bits = key
        shown = kernel in ("forward", "inverse") or bits in (0, BITS)
        if n == LENGTH and shown and not kernel.startswith("limit"):
            cells = {f"`{isa}`, µs": best[key] for isa, best in times.items()}
            yield {"Kernel": kernel, "Prime, bits": bits or None, **cells}


TABLES = {"transforms": Table(transforms, rounds=1), "rows": Table(rows, rounds=1)}

if __name__ == "__main__":
    run("kernels", __doc__, TABLES)
