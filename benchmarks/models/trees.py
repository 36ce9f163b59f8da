"""50 boosted trees of depth 4, on 100 rows of the breast cancer data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import cyclotome as cy
from cyclotome import ml

from .workload import Workload


def boosted(is_scaled: bool) -> Workload:
    table, labels = load_breast_cancer(return_X_y=True)
    train, test, known, _ = train_test_split(table, labels, test_size=100, random_state=0)
    trees = XGBClassifier(n_estimators=50, max_depth=4, n_jobs=1)
    model = make_pipeline(StandardScaler() if is_scaled else None, trees).fit(train, known)
    return Workload(
        function=ml.from_sklearn(model),
        inputs=[cy.Input.like(table, rows=100)],
        tolerance=0.01,
        values=[test],
        expected=model.predict(test),
        same_labels=0.99,
    )


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "50 boosted trees, after a scaler": partial(boosted, True),
    "50 boosted trees, unscaled": partial(boosted, False),
}
