"""`from_sklearn`. Each module below registers the translators for a family of estimators."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Any

from . import boosters, composites, linear, networks, preprocessing, trees, unsupervised  # noqa: F401
from .reader import METHODS, translate
from .tables import on_tables


def from_sklearn(estimator: object, method: str = "predict") -> Callable[[Any], Any]:
    """Return a NumPy function that equals a method of a fitted estimator.

    The function has its own copy of the weights. It takes a table with a row for each sample, or
    one row: as an array, as a DataFrame by its column names, or within `cyclotome.compile`.

    Parameters
    ----------
    estimator : object
        An estimator or a pipeline of scikit-learn, or an estimator of XGBoost.
    method : {"predict", "predict_proba", "decision_function", "transform"}, default "predict"
        ``predict`` on a classifier gives the index into ``classes_``.

    Raises
    ------
    TypeError
        It lists every step that is not fitted, is not supported, or has an option that is not.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from cyclotome import ml
    >>> model = LogisticRegression().fit([[0], [1], [4], [5]], ["low", "low", "up", "up"])
    >>> ml.from_sklearn(model)([[0.5], [6]])
    array([0, 1])
    """
    if not isinstance(method, str) or method not in METHODS:
        choices = ", ".join(map(repr, METHODS))
        raise ValueError(f"method={reprlib.repr(method)} is unknown: give one of {choices}.")
    return on_tables(*translate(estimator, method))
