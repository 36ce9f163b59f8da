"""Estimators that are made of others."""

from __future__ import annotations

from . import links
from .reader import Estimator, Function, Step, translates


@translates("Pipeline")
def pipeline(model: Estimator, step: Step) -> Function:
    *first, (last_name, last) = model.steps
    functions = [step.part(name, x, "transform") for name, x in first]
    return links.chain(*functions, step.part(last_name, last))
