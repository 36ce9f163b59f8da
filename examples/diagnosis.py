"""Scores a clinic's raw measurements with a laboratory's model, under encryption.

The laboratory never sees the measurements, and the clinic is sent no weights. The columns run from
thousandths to thousands, and nothing here scales or rounds them: the compiler needs only their
ranges and the error that the scores may have.

The data is Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic) table (UCI), as
it ships with scikit-learn: 569 rows of 30 measurements.
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import cyclotome as cy
from two_processes import Channel, run, timed

TOLERANCE = 1e-4
TABLE, LABELS = load_breast_cancer(return_X_y=True)
PATIENTS = 143  # the last rows, which are the clinic's. The laboratory trains on the others.


def train() -> Pipeline:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return model.fit(TABLE[:-PATIENTS], LABELS[:-PATIENTS])


def laboratory(channel: Channel, rows: int) -> None:
    scaler, regression = train()

    def score(x: Any) -> Any:
        return (x - scaler.mean_) / scaler.scale_ @ regression.coef_[0] + regression.intercept_[0]

    with timed("laboratory, compiling"):
        ranges = cy.Input.like(TABLE[:-PATIENTS], rows=rows, margin=0.5)
        program = cy.compile(score, ranges, tolerance=TOLERANCE)
    channel.send("the plan", cy.dumps(program.plan))
    ctx = cy.loads(channel.receive())
    query = cy.loads(channel.receive(), ctx)
    with timed("laboratory, scoring"):
        reply = cy.dumps(program(query))
    channel.send("the scores", reply)


def clinic(channel: Channel, rows: int) -> None:
    measurements, diagnoses = TABLE[-rows:], LABELS[-rows:]
    ctx, sk = cy.loads(channel.receive()).keygen()
    channel.send("its keys", cy.dumps(ctx))
    channel.send("the measurements", cy.dumps(sk.encrypt(measurements)))
    reply = cy.loads(channel.receive(), ctx)
    scores = sk.decrypt(reply)

    # Only to check the example: a real clinic has no model.
    error = np.abs(scores - train().decision_function(measurements)).max()
    if not error <= reply.error_bound <= TOLERANCE:
        raise SystemExit(f"A score is off by {error}, and its bound is {reply.error_bound}.")
    print(f"all {rows} scores are within {error:.1e} of scikit-learn's")
    print(f"the error that was promised: {reply.error_bound:.1e}")
    print(f"diagnoses that are right: {np.sum((scores > 0) == diagnoses)} of {rows}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score encrypted rows of a real table.")
    parser.add_argument("--rows", type=int, default=PATIENTS, help=f"from 1 to {PATIENTS}")
    size = parser.parse_args().rows
    if not 1 <= size <= PATIENTS:
        parser.error(f"the clinic cannot send {size} rows: give 1 to {PATIENTS}")
    run(clinic, laboratory, size)
