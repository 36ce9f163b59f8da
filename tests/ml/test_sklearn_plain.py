"""On plain arrays, each imported method equals the estimator's own."""

import numpy as np
import pytest
import scipy.sparse
import xgboost
from sklearn import (
    cluster,
    compose,
    decomposition,
    discriminant_analysis,
    dummy,
    ensemble,
    feature_selection,
    frozen,
    impute,
    linear_model,
    model_selection,
    multiclass,
    multioutput,
    neural_network,
    pipeline,
    preprocessing,
    svm,
    tree,
)

from cyclotome import ml
from support.sklearn import METHODS, TARGETS, UNSEEN, X, assert_same, expected, fitted

BOTH = "binary classes"
FEW = {"n_estimators": 4, "max_depth": 3}
XGB = FEW | {"n_jobs": 1}
ROWS = np.vstack([X, UNSEEN, 3 * UNSEEN])
logistic, scaler = linear_model.LogisticRegression(), preprocessing.StandardScaler()
make_pipeline, one_against_the_rest = pipeline.make_pipeline, multiclass.OneVsRestClassifier


def cases():
    """Yield estimators, each with the targets to fit it to."""
    regressors = """ARDRegression BayesianRidge HuberRegressor Lars LarsCV LassoLars LassoLarsCV
        LassoLarsIC OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV RANSACRegressor
        SGDRegressor"""
    for name in regressors.split():
        yield getattr(linear_model, name)(), "real"
    for name in ("LinearRegression", "Ridge", "RidgeCV"):
        yield getattr(linear_model, name)(), "real reals column"
    yield linear_model.LinearRegression(fit_intercept=False), "real reals"
    yield linear_model.Lasso(0.1), "real reals column"
    yield linear_model.ElasticNetCV(alphas=[0.1, 1], cv=2), "real"
    yield linear_model.MultiTaskLasso(0.1), "reals"
    yield linear_model.QuantileRegressor(alpha=0), "real"
    yield linear_model.PoissonRegressor(), "positive"
    yield linear_model.GammaRegressor(), "positive"
    for link in ("identity", "log"):
        yield linear_model.TweedieRegressor(link=link), "positive"
    yield logistic, BOTH
    yield linear_model.LogisticRegression(solver="liblinear", intercept_scaling=3), "binary"
    yield linear_model.LogisticRegressionCV(Cs=2, cv=2), BOTH
    yield linear_model.RidgeClassifier(), "binary classes labels"
    yield linear_model.RidgeClassifierCV(fit_intercept=False), BOTH
    yield linear_model.Perceptron(), BOTH
    for loss in ("hinge", "log_loss", "modified_huber"):
        yield linear_model.SGDClassifier(loss, alpha=0.1, average=loss == "hinge"), BOTH
    for solver in ("svd", "eigen"):
        yield discriminant_analysis.LinearDiscriminantAnalysis(solver, n_components=1), BOTH
    yield svm.LinearSVC(), BOTH
    yield svm.LinearSVR(), "real"
    yield svm.SVR(kernel="linear"), "real"
    yield svm.SVC(kernel="linear"), BOTH
    yield svm.SVC(kernel="linear", break_ties=True), "classes"
    yield svm.NuSVC(kernel="linear", nu=0.2, decision_function_shape="ovo"), BOTH

    for activation in ("identity", "logistic", "tanh", "relu"):
        network = {"hidden_layer_sizes": (5, 3), "activation": activation, "max_iter": 5}
        yield neural_network.MLPClassifier(solver="lbfgs", **network), "binary classes labels"
        yield neural_network.MLPRegressor(**network), "real reals"
    yield neural_network.MLPRegressor(loss="poisson", hidden_layer_sizes=3, max_iter=5), "positive"

    yield tree.DecisionTreeClassifier(), "binary classes labels outputs"
    yield tree.ExtraTreeClassifier(max_depth=3, class_weight="balanced"), BOTH
    yield tree.DecisionTreeRegressor(max_leaf_nodes=9), "real reals"
    yield ensemble.RandomForestClassifier(4), "binary classes outputs"
    yield ensemble.ExtraTreesClassifier(**FEW), BOTH
    yield ensemble.RandomForestRegressor(**FEW), "real reals"
    for start in (None, "zero", dummy.DummyClassifier(strategy="uniform")):
        yield ensemble.GradientBoostingClassifier(init=start, **FEW), BOTH
    yield ensemble.GradientBoostingClassifier(loss="exponential", **FEW), "binary"
    for loss in ("squared_error", "huber", "quantile"):
        yield ensemble.GradientBoostingRegressor(loss=loss, learning_rate=0.3, **FEW), "real"
    yield ensemble.GradientBoostingRegressor(init=linear_model.Ridge(), **FEW), "real"
    yield ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=5), BOTH
    for loss in ("absolute_error", "poisson", "gamma"):
        yield ensemble.HistGradientBoostingRegressor(loss, max_iter=3, max_bins=8), "positive"

    yield xgboost.XGBClassifier(**XGB), "binary classes labels"
    yield xgboost.XGBClassifier(objective="multi:softmax", **XGB), "classes"
    for objective in ("binary:logistic", "binary:logitraw", "binary:hinge"):
        yield xgboost.XGBClassifier(objective=objective, base_score=0.3, **XGB), "binary"
    yield xgboost.XGBClassifier(booster="dart", rate_drop=0.5, **XGB), BOTH
    yield xgboost.XGBClassifier(booster="gblinear", n_estimators=4, n_jobs=1), BOTH
    yield xgboost.XGBRFClassifier(**XGB), BOTH
    yield xgboost.XGBRegressor(tree_method="exact", gamma=2, **XGB), "real reals"
    yield xgboost.XGBRegressor(objective="reg:logistic", **XGB), "share"
    quantiles = {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5]}
    yield xgboost.XGBRegressor(**quantiles, **XGB), "real"
    for objective in ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"):
        yield xgboost.XGBRegressor(objective=objective, **XGB), "positive"

    for transformer in (
        cluster.KMeans(3, n_init=1),
        cluster.MiniBatchKMeans(2, n_init=1),
        decomposition.PCA(2),
        decomposition.PCA(whiten=True),
        decomposition.IncrementalPCA(2, whiten=True),
        decomposition.TruncatedSVD(2),
        scaler,
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.StandardScaler(with_std=False),
        preprocessing.RobustScaler(unit_variance=True),
        preprocessing.RobustScaler(with_centering=False, with_scaling=False),
        preprocessing.MinMaxScaler(),
        preprocessing.MinMaxScaler((-2, 3), clip=True),
        preprocessing.MaxAbsScaler(),
        *map(preprocessing.Normalizer, ("l1", "l2", "max")),
        preprocessing.Binarizer(threshold=0.5),
        preprocessing.PolynomialFeatures(3),
        preprocessing.PolynomialFeatures((2, 3), interaction_only=True, include_bias=False),
        preprocessing.FunctionTransformer(np.tanh),
        impute.SimpleImputer(),
        feature_selection.SelectKBest(k=2),
        make_pipeline(scaler, "passthrough"),
        pipeline.FeatureUnion(
            [("a", scaler), ("b", "drop"), ("c", "passthrough")], transformer_weights={"a": 2}
        ),
        compose.ColumnTransformer(
            [("a", scaler, [2, 0]), ("b", "drop", [1]), ("c", scaler, [])],
            remainder="passthrough",
            transformer_weights={"a": 0.5},
        ),
    ):
        yield transformer, "binary"
    yield make_pipeline("passthrough", make_pipeline(scaler, None), logistic), BOTH
    yield model_selection.GridSearchCV(logistic, {"C": [0.01, 1]}, cv=2), "classes"
    for part in (
        make_pipeline(scaler, logistic),
        svm.LinearSVC(),
        tree.DecisionTreeClassifier(max_depth=2),
        linear_model.Ridge(),
    ):
        yield one_against_the_rest(part), "binary classes labels"
    yield multioutput.MultiOutputClassifier(logistic), "outputs"
    yield multioutput.MultiOutputRegressor(svm.LinearSVR()), "reals"


def assert_equals_its_methods(model, rows=ROWS):
    methods = [method for method in METHODS if hasattr(model, method)]
    assert methods
    has_float32 = isinstance(model, xgboost.XGBModel) or hasattr(getattr(model, "init", 0), "fit")
    tolerance = 1e-5 if has_float32 else 1e-8
    for method in methods:
        result, wanted = ml.from_sklearn(model, method)(rows), expected(model, method, rows)
        assert_same(result, wanted, tolerance)


@pytest.mark.parametrize(
    ("model", "target"),
    [(model, target) for model, targets in cases() for target in targets.split()],
    ids=lambda x: x if isinstance(x, str) else type(x).__name__,
)
def test_each_method_of_an_estimator(model, target):
    assert_equals_its_methods(fitted(model, target))


def test_a_label_is_an_index_into_the_classes():
    model = fitted(logistic, np.array(["c", "a", "b"])[TARGETS["classes"]])
    assert np.array_equal(model.classes_[ml.from_sklearn(model)(ROWS)], model.predict(ROWS))


@pytest.mark.parametrize(
    ("loss", "target"), [("log_loss", "binary"), ("log_loss", "classes"), ("exponential", "binary")]
)
def test_boosting_that_starts_from_a_logistic_regression(loss, target):
    model = fitted(ensemble.GradientBoostingClassifier(loss=loss, init=logistic, **FEW), target)
    for method in ("predict", "predict_proba"):
        assert_same(ml.from_sklearn(model, method)(ROWS), expected(model, method, ROWS), 1e-5)
    with pytest.raises(TypeError, match="init=LogisticRegression"):
        ml.from_sklearn(model, "decision_function")


def test_sparse_coefficients():
    assert_equals_its_methods(fitted(logistic, "classes").sparsify())
    assert_equals_its_methods(fitted(linear_model.SGDRegressor()).sparsify())
    assert_equals_its_methods(
        fitted(svm.SVC(kernel="linear"), "classes", scipy.sparse.csr_array(X))
    )


def test_a_frozen_step_and_a_label_that_never_varies():
    assert_equals_its_methods(frozen.FrozenEstimator(fitted(logistic, "binary")))
    assert_equals_its_methods(fitted(one_against_the_rest(logistic), TARGETS["labels"] | [0, 1, 0]))


def test_xgboost_stops_at_its_best_iteration():
    model = xgboost.XGBClassifier(early_stopping_rounds=3, num_parallel_tree=2, n_jobs=1)
    model = fitted(model, "classes", eval_set=[(X[::-1], TARGETS["classes"])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    assert_equals_its_methods(model)


TREES = [
    tree.ExtraTreeRegressor(),
    ensemble.RandomForestRegressor(3),
    ensemble.HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=2),
    xgboost.XGBRegressor(**XGB),
]


@pytest.mark.parametrize("model", TREES, ids=lambda x: type(x).__name__)
def test_values_at_and_around_the_thresholds(model):
    """Near 2^24, a float32 holds whole numbers or even ones, so these values round either way."""
    rows = 2.0**24 + np.arange(-40, 40)[:, None]
    quarters = 2.0**24 + np.arange(-160, 160)[:, None] / 4
    near = [np.nextafter(quarters, end) for end in (0, quarters, np.inf)]
    assert_equals_its_methods(fitted(model, "real", rows), np.vstack(near))


@pytest.mark.parametrize("model", TREES, ids=lambda x: type(x).__name__)
def test_trees_that_were_fitted_with_missing_values(model):
    assert_equals_its_methods(fitted(model, "real", np.where(TARGETS["column"] > 1, np.nan, X)))


@pytest.mark.parametrize("name", ["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"])
def test_float32_rows_that_a_scaler_puts_on_the_thresholds(name):
    rows, trees = X.astype(np.float32), xgboost.XGBRegressor(n_estimators=10, n_jobs=1)
    model = make_pipeline(getattr(preprocessing, name)(), trees).fit(rows, TARGETS["real"])
    assert_same(ml.from_sklearn(model)(rows), model.predict(rows), 1e-5)


def test_the_function_has_its_own_weights():
    model = fitted(linear_model.Ridge())
    function, before = ml.from_sklearn(model), model.predict(X)
    model.coef_ *= 2
    assert_same(function(X), before, 1e-12)


def test_one_row_and_other_kinds_of_tables():
    model = fitted(logistic, "classes")
    function, whole = ml.from_sklearn(model, "predict_proba"), X.astype(np.int8)
    assert_same(function(X[3]), model.predict_proba(X)[3], 1e-12)
    for table in (whole, whole.tolist(), whole > 0):
        assert_same(function(table), model.predict_proba(table), 1e-12)
