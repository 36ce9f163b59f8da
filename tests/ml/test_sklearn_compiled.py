"""Imported estimators under the compiler: simulated, encrypted, and stored."""

import subprocess
import sys

import numpy as np
import pytest
import xgboost
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cyclotome as cy
from cyclotome import ml
from support import run_program
from support.sklearn import X, assert_same, expected, fitted

TOLERANCE = 1e-3
FEW = {"n_estimators": 2, "max_depth": 2}
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())
COLUMNS = make_column_transformer((MinMaxScaler(), [3, 1]), remainder="passthrough")
BOOSTED = xgboost.XGBClassifier(n_jobs=1, **FEW)
WHOLE = (4 * X).astype(int)

QUICK = [
    (LOGISTIC, "binary", "predict_proba"),
    (make_pipeline(COLUMNS, PCA(2, whiten=True)), "real", "transform"),
    (MLPRegressor(hidden_layer_sizes=3, activation="tanh", max_iter=5), "real", "predict"),
    (BOOSTED, "binary", "predict_proba"),
    (RandomForestRegressor(**FEW), "reals", "predict"),
]
OTHERS = [
    (make_pipeline(PolynomialFeatures(), Ridge()), "reals", "predict"),
    (LinearSVC(), "classes", "predict"),
    (LOGISTIC, "classes", "predict_proba"),
    (PoissonRegressor(), "positive", "predict"),
    (OneVsRestClassifier(LogisticRegression()), "classes", "predict_proba"),
    (OneVsRestClassifier(LinearSVC()), "labels", "predict"),
    (SVC(kernel="linear"), "classes", "predict"),
    (MLPClassifier(4, max_iter=5), "classes", "predict"),
    (KMeans(3), "real", "predict"),
    (KMeans(3), "real", "transform"),
    (DecisionTreeClassifier(max_depth=5), "classes", "predict"),
    (DecisionTreeClassifier(max_depth=2), "outputs", "predict_proba"),
    (RandomForestClassifier(4), "binary", "predict"),
    (GradientBoostingClassifier(**FEW), "classes", "decision_function"),
    (GradientBoostingClassifier(**FEW), "binary", "predict"),
    (HistGradientBoostingRegressor(max_iter=2), "real", "predict"),
]


def compiled(model, method, table, rows=8, tolerance=TOLERANCE, security=None, **options):
    function, given = ml.from_sklearn(model, method), cy.Input.like(table, rows=rows)
    return cy.compile(function, given, tolerance=tolerance, security=security, **options)


def name(x):
    return x if isinstance(x, str) else type(x).__name__


@pytest.mark.parametrize(
    ("model", "target", "method"),
    QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in OTHERS],
    ids=name,
)
@pytest.mark.parametrize("samples", [None, pytest.param(X, marks=pytest.mark.slow)], ids=name)
def test_a_program_gives_the_models_own_result(model, target, method, samples):
    model = fitted(model, target)
    program = compiled(model, method, X, samples=samples)
    assert_same(program.simulate(X), expected(model, method, X), TOLERANCE)
    _, sk = program.plan.keygen()
    assert_same(sk.decrypt(program(sk.encrypt(X[:5]))), expected(model, method, X[:5]), TOLERANCE)


@pytest.mark.parametrize(
    "model", [LOGISTIC, pytest.param(BOOSTED, marks=pytest.mark.slow)], ids=name
)
def test_integer_features_have_no_ties(model):
    model = fitted(model, "binary", WHOLE)
    program = compiled(model, "predict_proba", WHOLE, samples=WHOLE)
    assert_same(program.simulate(WHOLE), model.predict_proba(WHOLE), TOLERANCE)


def test_a_tree_on_integers_is_exact():
    model = fitted(DecisionTreeClassifier(max_depth=3), "binary", WHOLE)
    program = compiled(model, "predict", WHOLE, tolerance=None)
    assert np.array_equal(program.simulate(WHOLE), model.predict(WHOLE))
    assert np.array_equal(run_program(program, WHOLE[:8]), model.predict(WHOLE[:8]))


def test_a_small_column_beside_a_large_one_has_narrower_ties():
    table = X * [1e-3, 1e-3, 1e-3, 10]
    model = fitted(DecisionTreeRegressor(max_depth=4), "real", table)
    program = compiled(model, "predict", table)
    assert_same(program.simulate(table), model.predict(table), TOLERANCE)


def test_a_tie_lies_between_its_two_answers():
    model = DecisionTreeRegressor().fit([[0], [1], [2], [3]], [5, -1, 3, 9])
    program = compiled(model, "predict", [[0.0], [3.0]], tolerance=0.01)
    results = program.simulate(np.linspace(1.5, 1.5005, 16)[:, None])
    assert np.all(np.abs(results - 1) <= 2.01)
    assert np.any(np.abs(results - 1) < 1.9)


def test_a_tolerance_for_large_results_does_not_blur_small_features():
    model = fitted(DecisionTreeRegressor(max_depth=3), 1000 * X[:, 0] * X[:, 1], X / 100)
    assert_same(
        compiled(model, "predict", X / 100, tolerance=1).simulate(X / 100),
        model.predict(X / 100),
        1,
    )


def test_decimals_that_lie_at_the_thresholds():
    tenths = np.arange(1, 40)[:, None] / 10
    model = DecisionTreeRegressor().fit(tenths[::2], np.arange(20))
    assert set(np.diff(model.predict(tenths))[::2]) == {0, 1}  # roundings send them both ways
    assert_same(
        compiled(model, "predict", tenths).simulate(tenths), model.predict(tenths), TOLERANCE
    )


@pytest.mark.parametrize(
    ("scaler", "tree"),
    [
        (StandardScaler(), DecisionTreeRegressor()),
        (MinMaxScaler(), HistGradientBoostingRegressor(max_iter=1, min_samples_leaf=1)),
    ],
    ids=name,
)
def test_decimals_that_lie_at_the_thresholds_after_a_scaler(scaler, tree):
    tenths = np.arange(-9, 22)[:, None] / 10
    model = make_pipeline(scaler, tree).fit(tenths[::2], np.arange(16))
    assert_same(
        compiled(model, "predict", tenths).simulate(tenths), model.predict(tenths), TOLERANCE
    )


def test_samples_that_lie_at_the_thresholds():
    steps = np.arange(1, 40)[:, None] / np.pi
    model = DecisionTreeRegressor().fit(steps[::2], np.arange(20))
    assert set(np.diff(model.predict(steps))[::2]) == {0, 1}  # roundings send them both ways
    program = compiled(model, "predict", steps, samples=steps)
    assert_same(program.simulate(steps), model.predict(steps), TOLERANCE)


def test_samples_with_scores_whose_exponentials_are_vast():
    model = LogisticRegression().fit([[-1], [1]], [0, 1])
    rows = np.linspace(-200, 50, 20)[:, None] / model.coef_
    program = compiled(model, "predict_proba", rows, samples=rows)
    assert_same(program.simulate(rows), model.predict_proba(rows), TOLERANCE)


def test_a_tree_with_no_split():
    program = compiled(fitted(DecisionTreeRegressor(), np.full(len(X), 2.5)), "predict", X)
    assert_same(run_program(program, X[:3]), np.full(3, 2.5), TOLERANCE)


SERVER = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "onnx", "xgboost", "scipy", "pandas"]))
import cyclotome as cy
from cyclotome import ml
program, ctx = (cy.load(name, allow_insecure=True) for name in ("program", "context"))
cy.save(program(cy.load("query", ctx)), "reply")
"""


def test_a_stored_program_needs_no_library_of_models(tmp_path):
    model = fitted(LOGISTIC, "binary")
    program = compiled(model, "predict_proba", X)
    ctx, sk = program.plan.keygen()
    for file, value in {"program": program, "context": ctx, "query": ctx.encrypt(X[:4])}.items():
        cy.save(value, tmp_path / file)
    subprocess.run([sys.executable, "-c", SERVER], cwd=tmp_path, check=True)
    reply = sk.decrypt(cy.load(tmp_path / "reply", ctx))
    assert_same(reply, model.predict_proba(X[:4]), TOLERANCE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("load", "method"), [(load_breast_cancer, "predict_proba"), (load_digits, "predict")]
)
def test_real_data_at_full_security(load, method):
    table, labels = load(return_X_y=True)
    model = fitted(LOGISTIC, labels, table)
    program = compiled(model, method, table, rows=100, security=128)
    assert_same(run_program(program, table[:100]), expected(model, method, table[:100]), TOLERANCE)


def test_one_row_without_its_batch_axis_is_refused_with_the_way_out():
    ctx, _ = compiled(fitted(Ridge(), "real"), "predict", X).plan.keygen()
    with pytest.raises(cy.EncodingError, match=r"shape \(4,\).*x\[None\]"):
        ctx.encrypt(X[0])
