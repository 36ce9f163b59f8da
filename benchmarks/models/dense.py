"""Networks of 784, 128 and 10 units on 1000 images, and a search among encrypted vectors."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.neural_network import MLPClassifier

import cyclotome as cy
from cyclotome import ml

from .images import fashion_mnist
from .workload import Workload

PIXELS = cy.Input((1000, 784), 0, 1, dtype=float, batched=True)


def training_set() -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    images, labels = fashion_mnist("train", 10000)
    return images.reshape(-1, 784), labels


def unseen_images() -> NDArray[np.float64]:
    return fashion_mnist("t10k", 1000)[0].reshape(-1, 784)


def fitted_network() -> MLPClassifier:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return MLPClassifier([128], max_iter=15, random_state=0).fit(*training_set())


def squares() -> Workload:
    """It has the first layer of the ReLU network, and a last one that is fitted to its squares."""
    first, (images, labels) = fitted_network(), training_set()

    def hidden(x: Any) -> Any:
        return (x @ first.coefs_[0] + first.intercepts_[0]) ** 2

    last, values = RidgeClassifier().fit(hidden(images), labels), unseen_images()
    return Workload(
        function=lambda x: hidden(x) @ last.coef_.T + last.intercept_,
        inputs=[PIXELS],
        tolerance=1e-3,
        values=[values],
        expected=last.decision_function(hidden(values)),
    )


def relu(method: str, tolerance: float, same_labels: float | None = None) -> Workload:
    model, values = fitted_network(), unseen_images()
    return Workload(
        function=ml.from_sklearn(model, method),
        inputs=[PIXELS],
        tolerance=tolerance,
        samples=training_set()[0][:2000],
        values=[values],
        expected=getattr(model, method)(values),
        same_labels=same_labels,
    )


def search() -> Workload:
    """Count the unit vectors that are near a query. A hundred are drawn around it."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(50001, 128))
    vectors[1:101] = vectors[0] + random.uniform(0, 1.5, (100, 1)) * vectors[1:101]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query, table = vectors[0], vectors[1:]
    table[abs(table @ query - 0.8) <= 0.02] *= -1  # a tie may count as any share of a match
    return Workload(
        function=lambda table, query: (table @ query > 0.8).sum(),
        inputs=[cy.Input(x.shape, -1, 1, dtype=float) for x in (table, query)],
        tolerance=0.02,
        values=[table, query],
        expected=(table @ query > 0.8).sum(),
    )


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "784-128-10 with squares, 1000 images, to 1e-3": squares,
    "784-128-10 with ReLU, `predict`, 1000 images, to 0.05": partial(relu, "predict", 0.05, 0.995),
    "784-128-10 with ReLU, `predict_proba`, 1000 images, to 0.01": partial(
        relu, "predict_proba", 0.01
    ),
    "`(D @ q > 0.8).sum()`, 50000 by 128, all encrypted, to 0.02": search,
}
