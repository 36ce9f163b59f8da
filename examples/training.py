"""Trains a logistic regression for a clinic, on data, labels and weights that are all encrypted.

The function is plain NumPy, with the true sigmoid. Its proved ranges would grow with every step, so
the laboratory fits them to samples: rows of its own. If the clinic's data left those ranges, its
decryption would raise RangeError.

The data is Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic) table (UCI), as
it ships with scikit-learn. Each side has half of its 569 rows.
"""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer

import cyclotome as cy
from two_processes import Channel, run, timed

TOLERANCE = 1e-2
LIMIT = 4  # on a measurement, in standard deviations
SAMPLES = 8

RAW, DIAGNOSES = load_breast_cancer(return_X_y=True)
TABLE = np.clip((RAW - RAW[::2].mean(axis=0)) / RAW[::2].std(axis=0), -LIMIT, LIMIT)
OWN, PRIVATE = np.arange(0, len(TABLE), 2), np.arange(1, len(TABLE), 2)
START = np.zeros(TABLE.shape[1])


def train(x: Any, y: Any, w: Any, steps: int) -> Any:
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(x @ w)))
        w = w - 0.5 * (x.T @ (p - y)) / len(y)
    return w


def laboratory(channel: Channel, rows: int, steps: int, toy: bool) -> None:
    inputs = (
        cy.Input((rows, len(START)), -LIMIT, LIMIT, dtype=float),
        cy.Input(rows, 0, 1),
        cy.Input(len(START), -1, 1, dtype=float),
    )
    draws = np.random.default_rng(0).choice(OWN, size=(SAMPLES, rows))
    with timed("laboratory, compiling"):
        program = cy.compile(
            partial(train, steps=steps),
            *inputs,
            tolerance=TOLERANCE,
            samples=[(TABLE[chosen], DIAGNOSES[chosen], START) for chosen in draws],
            security=None if toy else 128,
        )
    print(program, flush=True)
    channel.send("the plan", cy.dumps(program.plan))
    ctx = cy.loads(channel.receive(), allow_insecure=toy)
    arguments = cy.loads(channel.receive(), ctx)
    with timed("laboratory, training"):
        reply = cy.dumps(program(*arguments))
    channel.send("the weights", reply)


def clinic(channel: Channel, rows: int, steps: int, toy: bool) -> None:
    chosen = np.random.default_rng(1).permutation(PRIVATE)[:rows]
    values = TABLE[chosen], DIAGNOSES[chosen], START
    ctx, sk = cy.loads(channel.receive(), allow_insecure=toy).keygen()
    channel.send("its keys", cy.dumps(ctx))
    channel.send("its data", cy.dumps([sk.encrypt(x, input=i) for i, x in enumerate(values)]))
    weights = sk.decrypt(cy.loads(channel.receive(), ctx))

    error = np.abs(weights - train(*values, steps)).max()
    if not error <= TOLERANCE:
        raise SystemExit(f"A weight is off by {error}.")
    right = np.sum((TABLE[OWN] @ weights > 0) == DIAGNOSES[OWN])
    print(f"after {steps} steps, all weights are within {error:.1e} of NumPy's")
    print(f"diagnoses of other patients that are right: {right} of {len(OWN)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a logistic regression under encryption.")
    parser.add_argument("--rows", type=int, default=len(PRIVATE), help=f"16 to {len(PRIVATE)}")
    parser.add_argument("--steps", type=int, default=20, help="of gradient descent")
    parser.add_argument("--toy", action="store_true", help="use a small ring, which is INSECURE")
    options = parser.parse_args()
    if not 16 <= options.rows <= len(PRIVATE) or options.steps < 1:
        parser.error(f"give 16 to {len(PRIVATE)} rows, and one step or more")
    settings = {"steps": options.steps, "toy": options.toy}
    run(partial(clinic, **settings), partial(laboratory, **settings), options.rows)
