"""The command line that the speed benchmarks share, and the data files that it writes."""

from __future__ import annotations

import argparse
import json
import os
import platform
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cyclotome as cy

from ..harness import cpu, prepare
from . import page

# The cells by their headings. What follows a heading's comma is its unit, as in "Encrypt, ms".
Row = dict[str, str | int | float | None]


class Unavailable(Exception):
    """A peer does not run here. Its table is skipped, and keeps its data file."""


@dataclass(frozen=True)
class Table:
    """One table of the page, and one data file."""

    measure: Callable[[int], Iterable[Row]]  # takes the number of rounds
    rounds: int
    peers: Sequence[str] = ()  # the distributions whose versions are recorded
    threads: int = 1
    long: bool = False  # runs only when --only names it


def rounded(cell: object) -> object:
    """Keep three significant digits of a float, and every digit before its point."""
    if not isinstance(cell, float):
        return cell
    return round(cell) if abs(cell) >= 99.95 else float(f"{cell:.3g}")


def tabulate(rows: Sequence[Row]) -> dict[str, Any]:
    """Return the columns, their units and the rows. A cell that a row lacks is None."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    parts = [heading.partition(", ") for heading in headings]
    return {
        "columns": [name for name, _, _ in parts],
        "units": [unit or None for _, _, unit in parts],
        "rows": [[rounded(row.get(heading)) for heading in headings] for row in rows],
    }


def save(record: Mapping[str, Any], path: Path) -> None:
    """Write JSON with one line for each row, so that a diff shows which figures moved."""
    texts = {key: json.dumps(value, ensure_ascii=False) for key, value in record.items()}
    rows = (f"    {json.dumps(row, ensure_ascii=False)}" for row in record["rows"])
    texts["rows"] = "[\n" + ",\n".join(rows) + "\n  ]"
    fields = ",\n".join(f'  "{key}": {text}' for key, text in texts.items())
    path.write_text(f"{{\n{fields}\n}}\n", "utf-8")


def run(
    name: str, description: str, tables: Mapping[str, Table], arguments: Sequence[str] | None = None
) -> None:
    """Measure the tables that the command line picks, and save each as `name`-`table`.json."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.speed.{name}", description=description)
    usual = [key for key, table in tables.items() if not table.long]
    parser.add_argument("--only", nargs="+", choices=tables, default=usual, help="what to run")
    parser.add_argument("--rounds", type=int, help="timed turns for each contender")
    parser.add_argument("--results", type=Path, default=page.RESULTS, help="the folder to write to")
    options = parser.parse_args(arguments)
    if options.rounds is not None and options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}, but must be at least 1")
    options.results.mkdir(parents=True, exist_ok=True)
    ceiling = os.environ.get("CYCLOTOME_ISA")
    command = f"CYCLOTOME_ISA={ceiling} {parser.prog}" if ceiling else parser.prog

    for key in options.only:
        table, start = tables[key], time.perf_counter()
        rounds = options.rounds or table.rounds
        print(f"\n{name}-{key}: {prepare()}", flush=True)
        try:
            rows = list(table.measure(rounds))
        except Unavailable as reason:
            print(f"Skipped {name}-{key}: {reason}", file=sys.stderr)
            continue
        record = {
            "command": f"{command} --only {key} --rounds {rounds}",
            "date": time.strftime("%Y-%m-%d"),
            "machine": {"cpu": cpu(), "isa": cy.isa(), "python": platform.python_version()},
            "threads": table.threads,
            "peers": {peer: version(peer) for peer in table.peers},
            **tabulate(rows),
        }
        save(record, options.results / f"{name}-{key}.json")
        print(f"\n{page.table(record)}\n\nTook {time.perf_counter() - start:.0f} s.", flush=True)
