"""What no program or plan on reals can do, and the errors that say so."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..._base import intervals, ranges
from ..._base.errors import TRY_SAMPLES, ParameterError, RangeError
from ..._base.inputs import Input, range_of
from ..._base.reals import Floats
from ..._base.values import EXACT_FLOATS
from ..._ir.graph import Graph, Op, place_of
from ..passes.maxima import is_exp
from ..search import Draft
from .deviations import deviations, float64_rounding, of_results

TABLE_AMONG_REALS = (
    "A table needs exact integers, and this function also computes on reals. Use cy.compile, in "
    "which the two can be mixed."
)

_LARGEST = 2.0**250  # beyond which products leave the engine's bounds
_MAX_FLOAT64_SHARE = 0.5  # of the tolerance


class BeyondPrecision(ParameterError):
    """CKKS cannot meet the tolerance."""


def check_graph(graph: Graph, inputs: Sequence[Input]) -> None:
    """Refuse values that CKKS cannot hold, and operations that need exact integers."""
    if any(x.dtype is int and ranges.magnitude(range_of(x)) > EXACT_FLOATS for x in inputs):
        raise RangeError(
            "An integer input has more than 53 bits, and the function computes on reals, which "
            "would round it. Narrow its range, or give it dtype=float."
        )
    for node in graph.nodes:
        if node.op is Op.LOOKUP:
            raise TypeError(TABLE_AMONG_REALS + place_of(node))
        if node.size and not max(abs(end).max() for end in node.bounds or ()) <= _LARGEST:
            raise RangeError(
                f"This {node.op.value} might pass {_LARGEST:.0e}, by the ranges of the inputs. "
                f"Narrow those, or scale the values down.{TRY_SAMPLES}{place_of(node)}"
            )


def check_domains(graph: Graph) -> None:
    """Refuse an exp that overflows. Tracing lets it pass, in case something takes its place."""
    for node in graph.nodes:
        try:
            if is_exp(node):
                node.argument.turning_points(node.operands[0].interval)
        except RangeError as error:
            raise RangeError(f"{error}{place_of(node)}") from None


def float64_deviations(graph: Graph, tolerance: float) -> Floats:
    """Return how far float64 may take each result from the exact one, if the tolerance allows."""
    errors = of_results(graph, float64_rounding)
    if errors.max() <= _MAX_FLOAT64_SHARE * tolerance:
        return errors
    by_node, worst = deviations(graph, float64_rounding), float(errors.max())
    node = next(
        x for x in graph.nodes if not np.max(by_node[x], initial=0) < min(worst, tolerance) / 2
    )
    if node.op is Op.APPROXIMATION and np.isinf(by_node[node]).any():
        raise BeyondPrecision(
            f"tolerance={tolerance:g} is more than float64 can meet: its own roundings may move "
            "the argument of this function further than its approximation allows. Give a larger "
            "tolerance, narrow the ranges, or keep the argument of a root away from 0 by adding a "
            f"constant.{place_of(node)}"
        )
    amount, advice = "any amount", "Shorten"
    if worst < _LARGEST:
        amount, advice = (
            f"{worst:.2g}",
            f"Give tolerance=1e{math.ceil(math.log10(8 * worst))}, shorten",
        )
    raise BeyondPrecision(
        f"tolerance={tolerance:g} is more than float64 can meet: its own roundings may move a "
        f"result by {amount}, from values as large as {intervals.magnitude(node.interval):.3g}. "
        f"{advice} the function, or narrow the ranges.{TRY_SAMPLES}{place_of(node)}"
    )


def imprecise(tolerance: float, reason: object) -> ParameterError:
    return BeyondPrecision(
        f"The function cannot meet tolerance={tolerance:g}: {reason}. Give a larger tolerance, "
        "narrow the ranges, or keep the values from growing large, and divisors and the arguments "
        f"of roots from coming near 0.{TRY_SAMPLES}"
    )


def too_deep(verb: str, draft: Draft, advice: str) -> ParameterError:
    program = draft.program
    deepest = max(program.steps, key=lambda step: program.depths[step.outputs[0]], default=None)
    place = f", up to {deepest.source}" if deepest and deepest.source else ""
    return ParameterError(
        f"The function is too deep to {verb}: no secure parameters hold its {draft.depth} "
        f"multiplications in sequence{place}. {advice}"
    )
