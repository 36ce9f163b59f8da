"""Times whole jobs in turns with another version of the package."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..records import Row, Table, Unavailable, run
from . import workloads


def measure(python: str, name: str) -> tuple[float, float | None, float]:
    """Return a job's first time and its best later one in ms, and its peak in GB."""
    # Isolated, so that the script's neighbours do not hide modules of the same name.
    output = subprocess.check_output([python, "-I", workloads.__file__, name])
    result = json.loads(output)
    first, *later = (1e3 * x for x in result["seconds"])
    return first, min(later, default=None), result["peak"] / 1e9


def jobs(rounds: int) -> Iterator[Row]:
    baseline = os.environ.get("CYCLOTOME_BASELINE", "")
    if not Path(baseline).is_file():
        raise Unavailable("CYCLOTOME_BASELINE names no Python that has the other version.")
    for name in workloads.JOBS:
        turns = [
            [measure(python, name) for python in (sys.executable, baseline)] for _ in range(rounds)
        ]
        row: Row = {"Work": name}
        for i, (heading, unit) in enumerate([("First", "ms"), ("Later", "ms"), ("Peak", "GB")]):
            if turns[0][0][i] is not None:
                ours, theirs = (min(turn[side][i] for turn in turns) for side in (0, 1))
                row |= {f"{heading}, {unit}": ours, f"{heading}, gain": theirs / ours}
        yield row


TABLES = {"jobs": Table(jobs, rounds=2)}

if __name__ == "__main__":
    run("baseline", __doc__, TABLES)
