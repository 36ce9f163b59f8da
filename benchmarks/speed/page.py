"""Makes the page of timings from its template and the data files."""

from __future__ import annotations

import argparse
import json
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results"
TEMPLATE = Path(__file__).with_name("timings.template.md")
PAGE = ROOT / "docs" / "reference" / "timings.md"
PLACEHOLDER = re.compile(r"^\{\{ ([\w-]+) \}\}$", re.MULTILINE)


def table(record: dict[str, Any]) -> str:
    """Format a data file's rows in Markdown, with the columns of numbers aligned right."""
    rows = record["rows"]
    names = zip(record["columns"], record["units"], strict=True)
    top = [f"{name}, {unit}" if unit else name for name, unit in names]
    numeric = [any(isinstance(x, int | float) for x in xs) for xs in zip(*rows, strict=True)]
    cells = [["" if x is None else str(x) for x in row] for row in [top, *rows]]
    lines = ["| " + " | ".join(row) + " |" for row in cells]
    lines.insert(1, "".join("|--:" if right else "|---" for right in numeric) + "|")
    return "\n".join(lines)


def caption(record: dict[str, Any]) -> str:
    """Say where a data file's figures come from."""
    machine, threads = record["machine"], record["threads"]
    facts = [machine["cpu"]]
    if machine["isa"]:
        facts.append(f"`{machine['isa']}` kernels")
    if threads:
        facts.append("1 thread" if threads == 1 else f"up to {threads} threads")
    facts += [f"{peer} {version}".strip() for peer, version in record["peers"].items()]
    prose = " ".join(filter(None, [", ".join(facts) + ".", record.get("note")]))
    command = f"\nCommand: `{record['command']}`" if record["command"] else ""
    return textwrap.fill(prose, 120, break_on_hyphens=False) + command


def render(results: Path = RESULTS) -> str:
    """Replace each line `{{ name }}` of the template by the table in name.json."""

    def fill(match: re.Match[str]) -> str:
        path = results / f"{match[1]}.json"
        if not path.exists():
            return "Not measured yet."
        record = json.loads(path.read_text("utf-8"))
        return f"{table(record)}\n\n{caption(record)}"

    return PLACEHOLDER.sub(fill, TEMPLATE.read_text("utf-8"))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of data files")
    parser.add_argument("--page", type=Path, default=PAGE, help="the file to write")
    options = parser.parse_args(arguments)
    if not options.results.is_dir():
        parser.error(f"{options.results} is not a folder")
    options.page.write_text(render(options.results), "utf-8")


if __name__ == "__main__":
    main()
