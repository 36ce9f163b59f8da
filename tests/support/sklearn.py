"""Small data sets, and what an estimator itself says of them."""

import warnings

import numpy as np
from sklearn.base import clone, is_classifier

METHODS = ("predict", "predict_proba", "decision_function", "transform")

_random = np.random.default_rng(0)
_rows = _random.normal(size=(120, 4))
_scores = _rows @ _random.normal(size=(4, 3)) + _random.normal(size=(120, 3)) / 2
_ROWS = (_rows * [1, 2, 0.5, 1] + [0, 3, -1, 0]).round(2)
X, UNSEEN = _ROWS[:80], _ROWS[80:]
TARGETS = {
    "binary": (_scores[:80, 0] > 0).astype(int),
    "classes": _scores[:80].argmax(axis=1),
    "labels": (_scores[:80] > 0).astype(int),
    "outputs": np.column_stack([_scores[:80].argmax(axis=1), 5 + 2 * (_scores[:80, 0] > 0)]),
    "real": _scores[:80, 0],
    "column": _scores[:80, :1],
    "reals": _scores[:80],
    "positive": np.exp(_scores[:80, 0] / 2),
    "share": 1 / (1 + np.exp(-_scores[:80, 0])),
}


def fitted(model, target="real", rows=X, **options):
    """Fit a copy. Few iterations are enough here, so warnings of convergence do not count."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = clone(model)
        seeds = {name: 0 for name in model.get_params() if name.endswith("random_state")}
        y = TARGETS[target] if isinstance(target, str) else target
        return model.set_params(**seeds).fit(rows, y, **options)


def expected(model, method, rows):
    """Return the method's result, with each label as its index into the classes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = getattr(model, method)(rows)
    if method != "predict" or not is_classifier(model):
        return result
    if isinstance(model.classes_, list):
        return np.transpose(list(map(np.searchsorted, model.classes_, result.T)))
    return result if result.ndim == 2 else np.searchsorted(model.classes_, result)


def assert_same(result, wanted, tolerance):
    assert isinstance(result, list) == isinstance(wanted, list)
    for x, y in (
        zip(result, wanted, strict=True) if isinstance(wanted, list) else [(result, wanted)]
    ):
        assert x.shape == y.shape
        np.testing.assert_allclose(x, y, rtol=0, atol=tolerance)
