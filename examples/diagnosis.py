"""Runs a laboratory's scikit-learn model on a clinic's encrypted measurements.

The two are separate processes, with only bytes between them. The laboratory never sees the
measurements or the diagnoses, and the clinic is sent no weights. The model is taken as it was
fitted, on raw columns that run from thousandths to thousands.

The data is Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic) table (UCI), as
it ships with scikit-learn: 569 rows of 30 measurements.
"""

from __future__ import annotations

import argparse

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import cyclotome as cy
from cyclotome import ml
from two_processes import Channel, run, timed

TOLERANCE = 1e-2
TABLE, LABELS = load_breast_cancer(return_X_y=True)
PATIENTS = 143  # the last rows, which are the clinic's. The laboratory trains on the others.


def train() -> Pipeline:
    network = MLPClassifier([16], activation="tanh", alpha=1, max_iter=1000, random_state=0)
    return make_pipeline(StandardScaler(), network).fit(TABLE[:-PATIENTS], LABELS[:-PATIENTS])


def laboratory(channel: Channel, rows: int) -> None:
    predict_proba = ml.from_sklearn(train(), "predict_proba")
    with timed("laboratory, compiling a neural network"):
        ranges = cy.Input.like(TABLE[:-PATIENTS], rows=rows, margin=0.5)
        program = cy.compile(predict_proba, ranges, tolerance=TOLERANCE)
    channel.send("the plan", cy.dumps(program.plan))
    ctx = cy.loads(channel.receive())
    query = cy.loads(channel.receive(), ctx)
    with timed("laboratory, running it with no secret key"):
        reply = cy.dumps(program(query))
    channel.send("the probabilities", reply)


def clinic(channel: Channel, rows: int) -> None:
    measurements, diagnoses = TABLE[-rows:], LABELS[-rows:]
    plan = cy.loads(channel.receive())
    with timed("clinic, making keys"):
        ctx, sk = plan.keygen()
    with timed(f"clinic, encrypting {rows} rows"):
        query = cy.dumps(sk.encrypt(measurements))
    channel.send("its public keys", cy.dumps(ctx))
    channel.send("the measurements", query)
    reply = cy.loads(channel.receive(), ctx)
    with timed("clinic, decrypting"):
        probabilities = sk.decrypt(reply)

    # Only to check the example: a real clinic has no model.
    plain = train().predict_proba(measurements)
    if not (error := np.abs(probabilities - plain).max()) <= reply.error_bound <= TOLERANCE:
        raise SystemExit(f"A probability is off by {error}, and its bound is {reply.error_bound}.")
    labels = probabilities.argmax(axis=1)
    print(f"all probabilities are within {error:.1e} of scikit-learn's")
    print(f"the error that was proved: {reply.error_bound:.1e}")
    print(f"labels that are scikit-learn's: {np.sum(labels == plain.argmax(axis=1))} of {rows}")
    print(f"diagnoses that are right: {np.sum(labels == diagnoses)} of {rows}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run a fitted model on encrypted rows of a table.")
    parser.add_argument("--rows", type=int, default=PATIENTS, help=f"from 1 to {PATIENTS}")
    size = parser.parse_args().rows
    if not 1 <= size <= PATIENTS:
        parser.error(f"the clinic cannot send {size} rows: give 1 to {PATIENTS}")
    run(clinic, laboratory, size)
