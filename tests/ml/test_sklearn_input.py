"""What from_sklearn refuses, and DataFrames on the way from training to the client."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import cyclotome as cy
from cyclotome import ml
from support.sklearn import X, assert_same, fitted

FRAME = pd.DataFrame(X, columns=["age", "dose", "mass", "rate"]).assign(age=np.arange(len(X)))
SHUFFLED = FRAME[["rate", "age", "mass", "dose"]]
MODEL = fitted(make_pipeline("passthrough", StandardScaler(), Ridge()), "real", FRAME)
FUNCTION, WANTED = ml.from_sklearn(MODEL), MODEL.predict(FRAME)
NAMELESS = cy.Input((8, 4), -100, 100, dtype=float, batched=True)


def test_every_step_at_fault_is_named():
    inner = make_pipeline(SplineTransformer(), StandardScaler())
    with pytest.raises(TypeError) as error:
        ml.from_sklearn(make_pipeline(inner, KNeighborsClassifier()))
    assert str(error.value).splitlines()[1:4] == [
        "  SplineTransformer at 'pipeline/splinetransformer' is not supported.",
        "  StandardScaler at 'pipeline/standardscaler' is not fitted: call its fit first.",
        "  KNeighborsClassifier at 'kneighborsclassifier' is not supported.",
    ]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Ridge(), "Ridge is not fitted"),
        (xgboost.XGBClassifier(), "XGBClassifier is not fitted"),
        (GridSearchCV(Ridge(), {}), "GridSearchCV is not fitted"),
        (Ridge, "not the class Ridge"),
        (None, "NoneType is no estimator"),
        ("model.pkl", "str is no estimator"),
    ],
)
def test_what_is_no_fitted_estimator(model, message):
    with pytest.raises(TypeError, match=message):
        ml.from_sklearn(model)


STUMP = {"n_estimators": 1, "max_depth": 1}


@pytest.mark.parametrize(
    ("model", "method", "message"),
    [
        (LinearSVC(), "predict_proba", "no predict_proba, only predict and decision_function"),
        (make_pipeline(StandardScaler(), "passthrough"), "predict", "ends in 'passthrough'"),
        (SVC(), "predict", "kernel='rbf'"),
        (GridSearchCV(Ridge(), {}, refit=False, cv=2), "predict", "refit=False"),
        (FunctionTransformer(np.sort), "transform", "func='sort'"),
        (SimpleImputer(missing_values=0), "transform", "missing_values=0"),
        (GradientBoostingClassifier(init=DecisionTreeClassifier(), **STUMP), "predict", "init=Dec"),
        (
            GradientBoostingClassifier(init=DummyClassifier(strategy="stratified"), **STUMP),
            "predict",
            "stratified",
        ),
        (
            HistGradientBoostingRegressor(max_iter=1, categorical_features=[0]),
            "predict",
            "categorical_features",
        ),
        (xgboost.XGBRegressor(missing=0, n_jobs=1, **STUMP), "predict", "missing=0"),
        (
            xgboost.XGBClassifier(multi_strategy="multi_output_tree", n_jobs=1, **STUMP),
            "predict",
            "multi_strategy",
        ),
    ],
)
def test_an_option_is_refused_by_name(model, method, message):
    model = fitted(model, "classes", FRAME)
    with pytest.raises(TypeError, match=message):
        ml.from_sklearn(model, method)


def test_an_unknown_method():
    with pytest.raises(ValueError, match="method='score' is unknown"):
        ml.from_sklearn(MODEL, "score")


def test_a_subclass_may_change_the_fit_and_not_the_prediction():
    class Refitted(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X, 1 - y)

    class Shifted(LogisticRegression):
        def decision_function(self, X):
            return super().decision_function(X) + 1

    model = fitted(Refitted(), "binary")
    assert np.array_equal(ml.from_sklearn(model)(X), model.predict(X))
    with pytest.raises(TypeError, match="Shifted overrides decision_function of LogisticRegr"):
        ml.from_sklearn(fitted(Shifted(), "binary"))
    model.predict = len
    with pytest.raises(TypeError, match="overrides predict"):
        ml.from_sklearn(model)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X[:, :3], r"\(rows, 4\).* got \(80, 3\)"),
        (X[None], r"got \(1, 80, 4\)"),
        ([[1, 2, np.nan, 4]], r"at \(0, 2\) is nan"),
        ([["a", 1, 2, 3]], "numbers only"),
        (X * 1j, "complex"),
        (scipy.sparse.csr_array(X), "toarray"),
        (FRAME.rename(columns={"dose": "Dose"}), "lacks the columns 'dose', and has 'Dose'"),
        (pd.concat([FRAME, FRAME.dose], axis=1), "'dose' more than once"),
    ],
)
def test_a_table_that_does_not_fit(table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        FUNCTION(table)


def test_a_plain_frame_goes_by_its_names():
    for table in (SHUFFLED, SHUFFLED.assign(note="text"), pd.DataFrame(FRAME.to_numpy())):
        assert_same(FUNCTION(table), WANTED, 1e-12)
    assert_same(FUNCTION(SHUFFLED.iloc[7]), WANTED[7], 1e-12)


def compiled(given, function=FUNCTION, **options):
    return cy.compile(function, given, tolerance=1e-3, security=None, **options)


@pytest.mark.parametrize(
    ("given", "samples"),
    [
        (cy.Input.like(FRAME, rows=8), SHUFFLED),
        (cy.Input.like(SHUFFLED, rows=8), FRAME),
        (NAMELESS, None),
    ],
)
def test_a_client_with_a_stored_plan_may_have_any_order(given, samples):
    program = compiled(given, lambda x: FUNCTION(x) + 1, samples=samples)
    _, sk = cy.loads(cy.dumps(program.plan), allow_insecure=True).keygen()
    for table in (FRAME[:5], SHUFFLED[:5]):
        assert_same(program.simulate(table), WANTED[:5] + 1, 1e-3)
        assert_same(sk.decrypt(program(sk.encrypt(table))), WANTED[:5] + 1, 1e-3)
    with pytest.raises(cy.EncodingError, match="lacks the columns 'mass'"):
        sk.encrypt(FRAME.drop(columns="mass"))


def test_names_are_stored_with_integers_that_are_sent_in_other_forms():
    frame = (4 * FRAME).astype(int)
    model = fitted(DecisionTreeClassifier(max_depth=2), "binary", frame)
    program = cy.compile(ml.from_sklearn(model), cy.Input.like(frame, rows=4), security=None)
    loaded = cy.loads(cy.dumps(program), allow_insecure=True)
    assert np.array_equal(loaded.simulate(frame[SHUFFLED.columns]), model.predict(frame))


def test_columns_that_cannot_be_put_in_order():
    with pytest.raises(cy.EncodingError, match="lacks the columns 'age'"):
        compiled(cy.Input.like(FRAME.rename(columns={"age": "years"})))
    with pytest.raises(cy.ParameterError, match="samples have the columns 'rate', 'age'"):
        compiled(NAMELESS, samples=SHUFFLED)
    with pytest.raises(cy.ParameterError, match="input has the columns 'rate', 'age'"):
        cy.plan(FUNCTION, cy.Input.like(SHUFFLED), tolerance=1e-3, security=None)
    with pytest.raises(ValueError, match=r"\(rows, 4\).* got \(8, 3\)"):
        compiled(cy.Input((8, 3), 0, 1, dtype=float))


@pytest.mark.parametrize("columns", ["ab", ["a"], ["a", "a"], [0, 1], 2])
def test_impossible_names(columns):
    with pytest.raises(cy.ParameterError, match="a distinct string for each position"):
        cy.Input((3, 2), 0, 1, columns=columns)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda x: x * 0.5 + 1,
        lambda x: x.clip(-1, 50),
        lambda x: x[2:5],
        lambda x: x.mean(axis=0),
        lambda x: np.vstack([x, x * 2]),
    ],
    ids=["arithmetic", "clip", "rows", "mean", "concatenation"],
)
def test_columns_that_are_computed_on_before_the_model_keep_their_order(prepare):
    def function(x):
        return FUNCTION(prepare(x))

    with pytest.raises(cy.ParameterError, match=r"columns 'rate', 'age'.* takes 'age', 'dose'"):
        compiled(cy.Input.like(SHUFFLED[:8]), function)
    program = compiled(cy.Input((8, 4), -100, 100, dtype=float), function)
    assert_same(program.simulate(SHUFFLED[:8]), function(FRAME[:8].to_numpy()), 1e-3)


@pytest.mark.parametrize(
    ("table", "prepare"),
    [
        (SHUFFLED, lambda x: x[:, [1, 3, 2, 0]] * 1.0),
        (SHUFFLED, lambda x: x @ np.eye(4)[:, [1, 3, 2, 0]]),
        (FRAME.add_prefix("raw "), lambda x: x + 0.5 - 0.5),
    ],
    ids=["index", "matrix", "other names"],
)
def test_a_function_may_make_the_model_s_columns_itself(table, prepare):
    program = compiled(cy.Input.like(table, rows=8), lambda x: FUNCTION(prepare(x)))
    assert_same(program.simulate(table), WANTED, 1e-3)


@pytest.mark.parametrize("verb", [cy.compile, cy.plan])
def test_inputs_that_meet_have_their_columns_in_one_order(verb):
    inputs = [cy.Input.like(table[:8]) for table in (FRAME, SHUFFLED)]
    options = {"tolerance": 1e-3, "security": None}
    for function in (lambda a, b: (a + b) / 2, lambda a, b: np.vstack([a, b]).sum(axis=0)):
        with pytest.raises(cy.ParameterError, match=r"columns 'age', 'dose'.* meet 'rate', 'age'"):
            verb(function, *inputs, **options)
    verb(lambda a, b: (a + b[:, [1, 3, 2, 0]], np.hstack([a, b])), *inputs, **options)


@pytest.mark.parametrize(
    "use",
    [
        lambda x, table: x - table.mean(),
        lambda x, table: table.std() * (x + 1),
        lambda x, table: x + table[:8],
        lambda x, table: x @ table.mean(),
        lambda x, table: x @ table[:3].T,
        lambda x, table: table.mean() @ x.T,
        lambda x, table: np.dot(x, table.mean()),
        lambda x, table: x / table.std(),
        lambda x, table: np.maximum(x, table[:8]),
    ],
)
def test_a_plain_operand_s_labels_are_in_the_input_s_order(use):
    given = cy.Input.like(FRAME[:8])
    with pytest.raises(cy.ParameterError, match=r"columns 'age', 'dose'.* labels 'rate', 'age'"):
        compiled(given, lambda x: use(x, SHUFFLED))
    program = compiled(given, lambda x: use(x, FRAME))
    assert_same(program.simulate(FRAME[:8]), np.asarray(use(FRAME[:8], FRAME)), 1e-3)
