"""Classifies handwritten digits under encryption, and checks every score against NumPy.

The data is the test set of Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (UCI),
as it ships with scikit-learn: 1797 images of 8 x 8 pixels, each from 0 to 16.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import cyclotome as cy

BATCH = 100


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{step:<36}{1e3 * (time.perf_counter() - start):6.0f} ms")


def train(images: NDArray[Any], labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Fit a linear classifier in the clear, and round it to weights that fit in a byte."""
    model = LogisticRegression(C=0.01, max_iter=2000).fit(images, labels)
    scale = 127 / np.abs(model.coef_).max()
    return np.rint(scale * model.coef_.T).astype(int), np.rint(scale * model.intercept_).astype(int)


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    weights, bias = train(images[BATCH:], labels[BATCH:])
    unseen = images[:BATCH]

    def score(x: Any) -> Any:
        return x @ weights + bias

    with timed("server: compile"):
        program = cy.compile(score, cy.Input(shape=unseen.shape, low=0, high=16))
    with timed("client: generate keys"):
        ctx, sk = program.plan.keygen()
    with timed(f"client: encrypt {BATCH} digits"):
        query = cy.dumps(sk.encrypt(unseen))
    with timed("server: score them, with no secret"):
        reply = cy.dumps(program(cy.loads(query, ctx)))
    with timed("client: decrypt"):
        scores = sk.decrypt(cy.loads(reply, ctx))

    np.testing.assert_array_equal(scores, score(unseen))
    print(f"\n{program}\nkernels: {cy.isa()}\n")
    print(f"all {scores.size} decrypted scores equal NumPy's")
    print(f"accuracy on digits not trained on: {np.mean(scores.argmax(1) == labels[:BATCH]):.0%}")
    print(f"ciphertext sent, both ways: {(len(query) + len(reply)) / 1e6:.2f} MB")
    print(f"keys sent, once: {len(cy.dumps(ctx)) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
