"""Classifies handwritten digits under encryption, and checks every value against NumPy.

The data is the test set of Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (UCI),
as it ships with scikit-learn: 1797 images of 8 x 8 pixels, each from 0 to 16.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import cyclotome as cy

BRIGHTEST = 16


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"  {step:<44}{1e3 * (time.perf_counter() - start):6.0f} ms")


def train(images: NDArray[Any], labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Fit a linear classifier in the clear, and round it to weights that fit in a byte."""
    model = LogisticRegression(C=0.01, max_iter=2000).fit(images, labels)
    scale = 127 / np.abs(model.coef_).max()
    return np.rint(scale * model.coef_).astype(int), np.rint(scale * model.intercept_).astype(int)


def score(pixels: Sequence[Any], weights: NDArray[Any], biases: NDArray[Any]) -> list[Any]:
    """Score all images for each digit. A pixel is an array over the images, encrypted or not."""
    return [
        sum(weight * pixel for weight, pixel in zip(row, pixels, strict=True)) + bias
        for row, bias in zip(weights, biases, strict=True)
    ]


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    weights, biases = train(images[::2], labels[::2])

    # Results are exact as long as they stay within t/2, so size t by the largest that could occur.
    largest_score = (BRIGHTEST * np.abs(weights).sum(axis=1) + np.abs(biases)).max()
    largest = max(int(largest_score), len(images) * BRIGHTEST**2)
    t = cy.batching_prime(largest.bit_length() + 2)

    for make_params in (cy.Params.bfv, cy.Params.bgv):
        params = make_params(t, depth=1)
        print(f"{params}\n  kernels: {cy.isa()}")
        with timed("generate keys"):
            ctx, sk = cy.keygen(params)
        with timed(f"encrypt {len(images)} images of {images.shape[1]} pixels"):
            pixels = [ctx.encrypt(column) for column in images.T]

        # These three steps need no secret.
        with timed("score them for 10 digits"):
            scores = score(pixels, weights, biases)
        with timed("sum each pixel over the images"):
            sums = [pixel.sum() for pixel in pixels]
        with timed("sum each pixel's squares"):
            squares = [(pixel * pixel).sum() for pixel in pixels]

        with timed("decrypt"):
            results = [np.array([sk.decrypt(x) for x in xs]) for xs in (scores, sums, squares)]
        expected = [(images @ weights.T + biases).T, images.sum(axis=0), (images**2).sum(axis=0)]
        for result, plain in zip(results, expected, strict=True):
            np.testing.assert_array_equal(result, plain)
        print(f"  all {sum(result.size for result in results)} decrypted values equal NumPy's")

        right = results[0].argmax(axis=0) == labels
        print(f"  accuracy: {right.mean():.1%}, and {right[1::2].mean():.1%} on the unseen half")
        noisiest = min(scores + sums + squares, key=lambda x: x.noise_budget)
        print(
            f"  noise budget left: {noisiest.noise_budget:.0f} bits by the bound, "
            f"{sk.noise_budget(noisiest):.0f} measured\n"
        )


if __name__ == "__main__":
    main()
