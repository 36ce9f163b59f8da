"""Fits a linear model to encrypted patient records.

The server computes X.T @ X and X.T @ y, and the client solves that small system. The data is the
diabetes study of Efron, Hastie, Johnstone and Tibshirani (Least Angle Regression, 2004), as it
ships with scikit-learn: ten measurements of 442 patients, and their disease's progress a year on.
"""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes

import cyclotome as cy

SCALE = 100  # measurements are rounded to hundredths


def normal_equations(x: Any, y: Any) -> tuple[Any, Any]:
    return x.T @ x, x.T @ y


def main() -> None:
    data = load_diabetes(scaled=False)
    x = np.rint(SCALE * np.column_stack([data.data, np.ones(len(data.data))])).astype(int)
    y = data.target.astype(int)

    # Ranges are public, so they come from what is plausible, and never from the data.
    inputs = cy.Input(x.shape, low=0, high=500 * SCALE), cy.Input(y.shape, low=0, high=1000)
    program = cy.compile(normal_equations, *inputs)
    print(program)
    ctx, sk = program.plan.keygen()
    encrypted = ctx.encrypt(x, input="x"), ctx.encrypt(y, input="y")

    start = time.perf_counter()
    reply = program(*encrypted)
    print(f"server: {1e3 * (time.perf_counter() - start):.0f} ms")

    gram, moments = sk.decrypt(reply)
    for result, expected in zip((gram, moments), normal_equations(x, y), strict=True):
        np.testing.assert_array_equal(result, expected)
    print("the decrypted X.T @ X and X.T @ y equal NumPy's")

    coefficients = np.linalg.solve(gram, moments)
    for name, value in zip([*data.feature_names, "constant"], SCALE * coefficients, strict=True):
        print(f"  {name:<10}{value:10.3f}")
    print(f"R^2 = {1 - np.var(y - x @ coefficients) / np.var(y):.3f}")


if __name__ == "__main__":
    main()
