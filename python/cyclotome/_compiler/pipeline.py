"""The stages from a function to a program.

1. `tracing` calls the function once, and notes a graph of array operations. `families` has that
   rewritten by `representation`, and gives the further stages to `reals` or to `integers`.
2. The `passes` simplify it, and bound each element.
3. `search` chooses the layouts and the ring. For each that it tries, `recording` lowers the graph
   to steps on ciphertexts, the passes of `steps` simplify those, and the parameters are sized.
4. Where no ring is enough, bootstraps are placed.

A plan leaves out the passes, since its function will run as it is written.
"""

from __future__ import annotations

import functools

from .._base.errors import ParameterError
from .._base.progress import sole_progress
from .._engine.plan import PlanData
from .._ir.graph import Graph
from .._runtime.executables.base import Executable
from .._runtime.executables.exact import ExactExecutable
from .._runtime.executables.reals import RealExecutable
from .batches import batched_results
from .cost import Compiled
from .families import compile_in_best_family
from .integers import cost as integer_cost
from .integers import pipeline as integers
from .reals import cost as real_cost
from .reals import planning as real_planning
from .request import Options, Signature
from .samples.reading import Samples
from .search import Task
from .tracing import USUAL_RING, Function, Traced, trace


def find_plan(function: Function, signature: Signature, options: Options) -> PlanData:
    def retrace(n: int) -> Graph:
        return _trace(function, signature, options, compiles=False, n=n).graph

    with sole_progress("Planning"):
        graph, results, _, tracer, _ = traced = _trace(function, signature, options, compiles=False)
        task = Task(
            graph=graph,
            have_plain_operands=[x.has_plain_operand for x in results],
            compiles=False,
            retrace=functools.cache(retrace) if tracer.depends_on_ring else None,
        )
        find = real_planning.find_plan if tracer.met_reals else integers.find_plan
        return find(task, traced, signature.with_columns(tracer.columns), options)


def compile_function(
    function: Function, signature: Signature, options: Options, samples: Samples | None
) -> Compiled:
    with sole_progress("Compiling"):
        traced = _trace(function, signature, options, compiles=True, samples=samples)
        signature = signature.with_columns(traced.tracer.columns)
        if samples:
            samples.check_columns(signature.inputs)
        are_batched = batched_results(function, signature.inputs, traced)
        return compile_in_best_family(traced.with_checks(), are_batched, signature, options)


def assess(executable: Executable) -> Compiled:
    """Replay a loaded program on the noise model, and refuse one that does not hold."""
    if isinstance(executable, RealExecutable):
        return real_cost.assess(executable)
    assert isinstance(executable, ExactExecutable)
    return integer_cost.assess(executable)


def can_add_up(executable: Executable, count: int) -> bool:
    """Tell whether the parameters hold a sum of so many results."""
    if isinstance(executable, RealExecutable):
        return real_cost.can_add_up(executable, count)
    assert isinstance(executable, ExactExecutable)
    return integer_cost.can_add_up(executable, count)


def _trace(
    function: Function,
    signature: Signature,
    options: Options,
    compiles: bool,
    n: int = USUAL_RING,
    samples: Samples | None = None,
) -> Traced:
    if options.tolerance is None and any(x.dtype is float for x in signature.inputs):
        raise ParameterError(
            "An input is real, so the function needs a tolerance: the absolute error that each "
            "result may have, as in tolerance=1e-6."
        )
    return trace(function, signature.inputs, compiles, n, options.tolerance, samples)
