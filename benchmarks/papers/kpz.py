"""Reruns Tables 6, 7 and 8 and Figure 1 of KPZ, and prints our figures beside theirs.

README.md gives the method, and explains the rows that differ.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from ..harness import heading, line, prepare
from . import kpz_figure
from .kpz_rows import PLAINTEXT_MODULI, TABLES, VARIANTS, Result, Row, load, run

COLUMNS = ("t", "digits", "k", "variant", "log N", "log Q", "log e", "seconds", "outside")


def comparison(row: Row, ours: Result) -> str:
    """Format a row under `COLUMNS`, as ours / theirs."""
    theirs = row.theirs
    return line(
        [
            *(PLAINTEXT_MODULI[row.t], row.digits, row.k, row.variant),
            f"{ours.log_n} / {theirs.log_n}",
            f"{ours.log_q:.1f} / {theirs.log_q}",
            f"{ours.log_e:.1f} / {theirs.log_e}",
            f"{ours.seconds:.3g} / {theirs.seconds}",
            ", ".join(f"**{column}**" for column in row.outside(ours)),
        ]
    )


def summary(results: Mapping[Row, Result]) -> str:
    """Count the rows within tolerance, and compare the times of those in the same ring."""
    lines = [heading("table", "variant", "within tolerance", "same ring", "their time / ours")]
    groups: dict[tuple[int, str], list[Row]] = {}
    for row in results:
        groups.setdefault((TABLES[row.circuit], row.variant), []).append(row)
    for key, rows in (groups | {("all", ""): list(results)}).items():
        within = sum(not row.outside(results[row]) for row in rows)
        same = [row for row in rows if results[row].log_n == row.theirs.log_n]
        ratios = [row.theirs.seconds / results[row].seconds for row in same]
        mean = f"{statistics.geometric_mean(ratios):.1f}" if ratios else ""
        lines.append(line([*key, f"{within} of {len(rows)}", len(same), mean]))
    return "\n".join(lines)


def print_tables(rows: Sequence[Row], their_ring: bool, seed: int) -> dict[Row, Result]:
    """Run and print the rows, table by table."""
    results = {}
    for circuit, table in groupby(rows, lambda row: row.circuit):
        print(f"\n## Table {TABLES[circuit]}: {circuit} (ours / theirs)\n\n{heading(*COLUMNS)}")
        for row in table:
            results[row] = run(row, their_ring, seed)
            print(comparison(row, results[row]), flush=True)
    print(f"\n## Summary\n\n{summary(results)}")
    return results


def print_figure(moduli: Iterable[int], path: Path) -> None:
    """Measure Figure 1, print the ends of its curves, and save it."""
    columns = heading("t", *kpz_figure.VARIANTS, "hps / bfv-new-lvl at the last")
    print(f"\n## Figure 1 (ms for the first / last product)\n\n{columns}")
    curves: kpz_figure.Curves = {}
    for t in moduli:
        curves[t] = kpz_figure.milliseconds(t)
        ends = (f"{times[0]:.1f} / {times[-1]:.1f}" for times in curves[t].values())
        gain = curves[t]["hps"][-1] / curves[t]["bfv-new-lvl"][-1]
        print(line([PLAINTEXT_MODULI[t], *ends, f"{gain:.1f} (KPZ: 3 to 4)"]), flush=True)
    try:
        figure = kpz_figure.draw(curves)
    except ModuleNotFoundError:
        raise SystemExit("Drawing Figure 1 needs matplotlib: run pip install matplotlib.") from None
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)
    print(f"\nSaved {path}.")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = [*map(str, TABLES.values()), "figure"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="what to run")
    parser.add_argument("--t", nargs="+", type=int, choices=PLAINTEXT_MODULI)
    parser.add_argument("--digits", nargs="+", choices=["3", "L"], help="L is one for each prime")
    parser.add_argument("--k", nargs="+", type=int, help="the size of the circuit")
    parser.add_argument("--variant", nargs="+", choices=VARIANTS)
    parser.add_argument(
        "--their-ring", action="store_true", help="impose their N, with no security limit"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--png", type=Path, default=Path("build/kpz-figure-1.png"))
    options = parser.parse_args(arguments)

    circuits = [circuit for circuit, table in TABLES.items() if str(table) in options.only]
    selection = {name: getattr(options, name) for name in ("t", "digits", "k", "variant")}
    rows = load(circuit=circuits, **selection)
    if circuits and not rows:
        parser.error("no row of the tables has all of these values")
    print(f"Ours: {prepare()}. Theirs: PALISADE 1.10.4, one thread of an i7-9700.")
    if rows:
        print_tables(rows, options.their_ring, options.seed)
    if "figure" in options.only:
        print_figure(options.t or PLAINTEXT_MODULI, options.png)


if __name__ == "__main__":
    main()
