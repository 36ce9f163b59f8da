"""Five statistics of an encrypted table, each in one line of NumPy, checked against pandas.

The data is the diabetes study of Efron, Hastie, Johnstone and Tibshirani (Least Angle Regression,
2004), as it ships with scikit-learn.
"""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

import cyclotome as cy

ROWS = 442
DECADES = [18, 30, 40, 50, 60, 70, 80]
TOLERANCE = 0.002
COLUMNS = {
    "age": cy.Input(ROWS, 18, 79),
    "sex": cy.Input(ROWS, 1, 2),
    "bmi": cy.Input(ROWS, 15, 45, dtype=float),
    "progression": cy.Input(ROWS, 0, 400),
}


def totals(age: Any, sex: Any, progression: Any) -> dict[str, Any]:
    return {
        "progression from the age of 50": np.where(age >= 50, progression, 0).sum(),
        "progression by sex": np.bincount(sex - 1, weights=progression),
        "patients by decade": np.histogram(age, DECADES)[0],
    }


def median(age: Any) -> dict[str, Any]:
    return {"median age": np.median(age)}


def correlation(bmi: Any, progression: Any) -> dict[str, Any]:
    return {"correlation of BMI and progression": np.corrcoef(bmi, progression)[0, 1]}


def by_pandas(table: pd.DataFrame) -> list[Any]:
    return [
        table.query("age >= 50")["progression"].sum(),
        table.groupby("sex")["progression"].sum(),
        pd.cut(table["age"], DECADES, right=False).value_counts(sort=False),
        table["age"].median(),
        table["bmi"].corr(table["progression"]),
    ]


def under_encryption(query: Callable[..., Any], table: pd.DataFrame, **options: Any) -> Any:
    """Compile a query for the columns that it names, encrypt those, run it and decrypt."""
    names = inspect.signature(query).parameters
    program = cy.compile(query, *(COLUMNS[name] for name in names), **options)
    ctx, sk = program.plan.keygen()
    encrypted = {name: ctx.encrypt(table[name], input=name) for name in names}
    start = time.perf_counter()
    reply = program(**encrypted)
    print(f"server, {query.__name__}: {time.perf_counter() - start:.1f} s")
    return sk.decrypt(reply)


def main() -> None:
    table = load_diabetes(as_frame=True, scaled=False).frame
    table = table.rename(columns={"target": "progression"})

    # A correlation divides by the columns' spreads, so the server makes up two tables as its guess
    # at those. If that is wrong, decryption raises a RangeError.
    ramp = np.linspace(-1, 1, ROWS)
    guesses = [(27 + width * ramp, np.rint(175 + 15 * width * ramp)) for width in (5, 10)]

    answers = under_encryption(totals, table)  # integers, and so exact
    answers |= under_encryption(median, table, tolerance=TOLERANCE)
    answers |= under_encryption(correlation, table, tolerance=TOLERANCE, samples=guesses)
    for (name, found), expected in zip(answers.items(), by_pandas(table), strict=True):
        if not np.allclose(found, expected, rtol=0, atol=TOLERANCE):
            raise SystemExit(f"{name}: {found}, but pandas has {expected}.")
        print(f"{name}: {found.round(2)}")
    print("all five agree with pandas")


if __name__ == "__main__":
    main()
