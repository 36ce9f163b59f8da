"""Finds the translator for each step of an estimator, and collects all that cannot be taken.

scikit-learn is never needed to import this package, so classes are known by their names.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # a NumPy array, or an encrypted one
Estimator: TypeAlias = Any  # scikit-learn has no annotations
Function: TypeAlias = Callable[[Array], Array]  # of a matrix with a row for each sample
Translator: TypeAlias = Callable[[Estimator, "Step"], Function]

METHODS = ("predict", "predict_proba", "decision_function", "transform")
_LIBRARIES = ("sklearn", "xgboost")
_NEVER_FITTED = ("Binarizer", "FeatureUnion", "Normalizer", "Pipeline")  # or their steps answer
# What a subclass may override, as no prediction depends on it.
_HARMLESS = re.compile(
    r"__\w+__|_?(partial_)?fit(_\w+)?|score|[gs]et_params|set_\w+_request|_more_tags|_repr_\w+"
    r"|get_feature_names_out|get_metadata_routing"
)
_translators: dict[str, Translator] = {}


def identity(x: Array) -> Array:
    return x


class Unsupported(Exception):
    """Says what is wrong with a step, as a predicate: "is not fitted"."""


def translates(class_names: str) -> Callable[[Translator], Translator]:
    """Register a translator for some classes, whose names are set apart by spaces."""

    def register(translator: Translator) -> Translator:
        _translators.update(dict.fromkeys(class_names.split(), translator))
        return translator

    return register


@dataclass(frozen=True)
class Step:
    """A place within an estimator, and the method that is wanted there."""

    method: str
    path: tuple[str, ...] = ()
    scaling: Function = identity  # of each column, by the steps just before
    # All steps share these.
    faults: list[str] = field(default_factory=list)
    models: list[Estimator] = field(default_factory=list)  # in the order of their reading

    def part(self, name: str, model: Estimator, method: str | None = None) -> Function:
        """Translate an estimator within this one."""
        return replace(self, method=method or self.method, path=(*self.path, name)).read(model)

    def after(self, scaling: Function) -> Step:
        return replace(self, scaling=scaling)

    def read(self, model: Estimator) -> Function:
        """Translate an estimator. If that fails, note why, and let the other steps be read."""
        self.models.append(model)
        try:
            return _translator_of(model, self.method)(model, self)
        except Unsupported as fault:
            place = f" at {'/'.join(self.path)!r}" * bool(self.path)
            self.faults.append(f"{type(model).__name__}{place} {fault}.")
            return identity


def translate(model: Estimator, method: str) -> tuple[Function, list[Estimator]]:
    """Return the function, and the estimators that it comes of."""
    if isinstance(model, type):
        raise TypeError(f"from_sklearn takes a fitted estimator, not the class {model.__name__}.")
    function = (step := Step(method)).read(model)
    if step.faults:
        faults = "".join(f"\n  {fault}" for fault in dict.fromkeys(step.faults))
        raise TypeError(
            f"from_sklearn cannot take this {type(model).__name__}:{faults}\n"
            "docs/guide/models.md lists what it takes. Any other step can be written in NumPy."
        )
    return function, step.models


def floats(values: Any) -> NDArray[np.float64]:
    """Copy fitted values, which may be sparse, so that a later fit does not change the function."""
    copy = np.array(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
    if not np.isfinite(copy).all():
        raise Unsupported("has a fitted value that is NaN or infinite")
    return copy


def unsupported_option(name: str, value: object) -> Unsupported:
    return Unsupported(f"has {name}={value!r}, which is not supported")


def _require_fitted(model: Estimator) -> None:
    if hasattr(model, "__sklearn_is_fitted__"):
        is_fitted = model.__sklearn_is_fitted__()
    else:
        is_fitted = any(name.endswith("_") and not name.startswith("__") for name in vars(model))
    if not is_fitted:
        raise Unsupported("is not fitted: call its fit first")


def library_class(model: object) -> type | None:
    """Return the nearest of its classes that is not the user's own."""
    classes = type(model).__mro__
    ours = (x for x in classes if x.__module__.partition(".")[0] in _LIBRARIES)
    return next((x for x in ours if hasattr(x, "fit")), None)


def _translator_of(model: Estimator, method: str) -> Translator:
    base = library_class(model)
    if base is None or base.__name__ not in _translators:
        raise Unsupported("is not supported" if hasattr(model, "fit") else "is no estimator")
    if overridden := _overridden(model, base):
        raise Unsupported(f"overrides {', '.join(overridden)} of {base.__name__}")
    if base.__name__ not in _NEVER_FITTED:
        _require_fitted(model)
    if getattr(model, "refit", True) is False and hasattr(model, "cv_results_"):
        raise unsupported_option("refit", False)
    if base.__name__ != "Pipeline" and not hasattr(model, method):
        others = " and ".join(name for name in METHODS if hasattr(model, name))
        raise Unsupported(f"has no {method}" + f", only {others}" * bool(others))
    return _translators[base.__name__]


def _overridden(model: Estimator, base: type) -> list[str]:
    """List the methods and properties that a subclass, or the object itself, has replaced."""
    members = {name: inspect.getattr_static(base, name, None) for name in {*dir(base), *METHODS}}
    return sorted(
        name
        for name, member in members.items()
        if (name in METHODS or hasattr(member, "__get__"))
        and not _HARMLESS.fullmatch(name)
        and inspect.getattr_static(model, name, None) is not member
    )
