"""SELECT count(*), sum(progression) WHERE age < limit, with the table and the limit encrypted.

The data is the diabetes study of Efron, Hastie, Johnstone and Tibshirani (Least Angle Regression,
2004), as it ships with scikit-learn.
"""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes

import cyclotome as cy

LIMIT = 50


def query(age: Any, progression: Any, limit: Any) -> tuple[Any, Any]:
    younger = age < limit
    return younger.sum(), np.where(younger, progression, 0).sum()


def main() -> None:
    data = load_diabetes(scaled=False)
    arguments = data.data[:, data.feature_names.index("age")], data.target, LIMIT

    # The ranges are public. The narrower they are, the faster the comparison is.
    ages, progressions = cy.Input(len(data.data), 18, 81), cy.Input(len(data.data), 0, 1000)
    program = cy.compile(query, ages, progressions, cy.Input((), 18, 81))
    print(program)
    ctx, sk = program.plan.keygen()
    encrypted = [ctx.encrypt(values, input=i) for i, values in enumerate(arguments)]

    start = time.perf_counter()
    reply = program(*encrypted)
    print(f"server: {1e3 * (time.perf_counter() - start):.0f} ms")

    count, total = sk.decrypt(reply)
    if (count, total) != query(*arguments):  # the same function, on plain arrays
        raise SystemExit("The encrypted answer differs from the plain one.")
    print(f"{count} patients are under {LIMIT}, with a mean progression of {total / count:.1f}")


if __name__ == "__main__":
    main()
