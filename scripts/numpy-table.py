"""Writes the two tables of docs/reference/numpy.md from the code. `--check` only compares them."""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

import cyclotome as cy
from cyclotome._api.functions.dispatch import ALTERNATIVES
from cyclotome._api.functions.registry import ANSWERS, KINDS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference" / "numpy.md"
OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "power": "**",
    "matmul": "@",
    "left_shift": "<<",
    "right_shift": ">>",
    "bitwise_and": "&",
    "bitwise_or": r"\|",
    "bitwise_xor": "^",
    "invert": "~",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}


def entry(function: Any) -> str:
    """Return a function's name, with its operator, or with a dot if it is a method too."""
    name = function.__name__
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        return f"`{ufunc.__name__}.{name}`"
    if getattr(np.linalg, name, None) is function:
        return f"`linalg.{name}`"
    if name in OPERATORS:
        return f"`{name}` (`{OPERATORS[name]}`)"
    return f"`{'.' * callable(getattr(cy.EncryptedArray, name, None))}{name}`"


def table(*rows: tuple[str, ...]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([lines[0], "|---" * len(rows[0]) + "|\n", *lines[1:]])


def supported() -> str:
    groups = defaultdict(set)
    for function, answer in ANSWERS.items():
        groups[KINDS.index(answer.kind), answer.cost, answer.needs.label].add(entry(function))
    rows = sorted((kind, sorted(names), *facts) for (kind, *facts), names in groups.items())
    return table(
        ("Kind", "Functions", "Cost", "Needs"),
        *((KINDS[kind].title, ", ".join(names), cost, needs) for kind, names, cost, needs in rows),
    )


def unsupported() -> str:
    def cells(names: str, advice: str) -> tuple[str, str]:
        return ", ".join(f"`{name}`" for name in names.split()), advice

    return table(("Functions", "Instead"), *(cells(*item) for item in ALTERNATIVES.items()))


def main() -> None:
    old = new = PAGE.read_text(encoding="utf-8")
    for rows in (supported(), unsupported()):
        heading = re.escape(rows.splitlines()[0])
        new, count = re.subn(rf"{heading}\n(\|.*\n)*", rows.replace("\\", r"\\"), new)
        assert count == 1, heading
    if "--check" not in sys.argv:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        raise SystemExit(f"{PAGE.name} is stale. Run: python scripts/numpy-table.py")


if __name__ == "__main__":
    main()
