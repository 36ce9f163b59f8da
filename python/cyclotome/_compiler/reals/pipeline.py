"""From a traced function on reals to a program.

The tolerance is against the function in float64. What its roundings and the rewriting of the graph
leave of it goes to the noise, for which `sizing` chooses the scales.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.dtypes import DType, Integer, Real
from ..._base.errors import ParameterError, RangeError
from ..._base.reals import Floats
from ..._engine.options import NO_JOINT_BOOTSTRAPS
from ..._engine.plan import PlanData
from ..._ir.graph import Graph, Node, Op
from ..._runtime.executables.reals import Deviation, RealExecutable
from ..cost import Compiled
from ..counts import count_operations
from ..passes.chains import has_loose_chain
from ..request import MAX_WORK_FOR_THEM, SPARE_SUMMANDS, Options, Signature, within_key_limit
from ..rings import DEGREES
from ..samples.fitting import check_factors, nonlinear_ahead
from ..samples.growth import Growth, measure, with_restarts
from ..samples.made_up import find_fillers, with_strays
from ..search import STEP_PASSES
from ..tracing import Traced
from .cost import with_outcome
from .deep import with_bootstraps
from .factors import depth_of
from .functions.approximating import approximate_functions, simplify_functions
from .refusals import check_domains, check_graph, float64_deviations, imprecise, too_deep
from .replies import (
    INTEGER_TOLERANCE,
    Target,
    Terms,
    tie_bits,
    tolerance_for,
    tolerance_of_parameters,
)
from .scales import Imprecise, Scales
from .search import Candidate, ProgramSearch, RealTask
from .simplifying import simplified_forms
from .sizing import size_parameters

_USUAL_BOOTSTRAP_DEGREE, _MANY_LEVELS = 2**16, 40
_MANY_BOOTSTRAPS_COST = 3e11  # about ten of them, in units of work
_MAX_COST_FOR_THEM = 1.15  # with the bytes, for spare summands
# Noise gets the rest. Halving it takes a bit of each scale, and halving an approximation's error
# may take a level.
_APPROXIMATIONS_SHARE = 0.6
_FEW_NONLINEAR_STEPS = 10  # in sequence, beyond which a proved growth of errors is not tried
_MAX_PROVED_DEPTH = 0.95  # of that with a measured growth, whose scales are smaller


class _Approximated(NamedTuple):
    graph: Graph  # with no functions
    errors: Floats  # that this adds to each result
    fillers: Sequence[Floats] = ()


def compile_traced(
    traced: Traced, are_batched: Sequence[bool], signature: Signature, options: Options
) -> Compiled:
    terms = _terms(traced, signature, options)
    *preferred, usual = _approximated(traced, signature, terms)
    for form in preferred:
        with contextlib.suppress(ParameterError, RangeError):
            return _compile(form, traced, are_batched, signature, options, terms)
    return _compile(usual, traced, are_batched, signature, options, terms)


def _compile(
    approximated: _Approximated,
    traced: Traced,
    are_batched: Sequence[bool],
    signature: Signature,
    options: Options,
    terms: Terms,
) -> Compiled:
    (graph, approximations, fillers), tolerance = approximated, terms.tolerance
    check_graph(graph, signature.inputs)
    roundings = float64_deviations(graph, tolerance / options.summands).tolist()
    allowed = terms.share * np.array([tolerance_for(x.dtype, tolerance) for x in traced.results])
    tasks = [
        RealTask(
            graph=form.graph,
            have_plain_operands=[x.has_plain_operand for x in traced.results],
            compiles=True,
            step_passes=STEP_PASSES,
            inputs=signature.inputs,
            normalizations=form.normalizations,
            dtypes=[
                _dtype(x.dtype, y) for x, y in zip(traced.results, form.graph.results, strict=True)
            ],
            are_batched=are_batched,
            deviations=list(map(Deviation, (form.deviations + approximations).tolist(), roundings)),
            options=options,
            terms=terms,
        )
        for form in simplified_forms(graph, signature.inputs, allowed)
    ]

    def search(thrift: int) -> tuple[tuple[RealTask, Candidate], PlanData]:
        task, found = _first_found(replace(x, thrift=thrift) for x in tasks)
        return (task, found), _plan_of(found, task, signature)

    (task, found), plan = within_key_limit(search, options.max_key_bytes)
    circuit, _, outcome, _ = found.sized
    batched = (i for i, x in enumerate(plan.inputs) if x.batched)
    executable = RealExecutable(
        plan,
        circuit.program,
        tuple(circuit.results),
        traced.structure,
        terms.reply_flood_bits,
        tuple(task.deviations),
        has_samples=bool(traced.samples),
        fillers=tuple(
            plan.normalization(i).apply(plan.inputs[i], row)
            for i, row in zip(batched, fillers, strict=False)
        ),
    )
    return with_outcome(executable, circuit, outcome, task.graph)


def _approximated(traced: Traced, signature: Signature, terms: Terms) -> list[_Approximated]:
    """Return the ways to approximate a graph's functions, in the order in which to try them.

    A measured growth of errors has margins, so the proved one may ask less of a few layers.
    """
    graph, no_growth = traced.graph.without_dead_nodes(), Growth({}, ())
    has_function = any(node.op is Op.FUNCTION for node in graph.nodes)
    if not (traced.samples or has_function or has_loose_chain(graph)):
        return [_Approximated(graph, np.zeros(len(graph.results)))]
    allowed = _for_approximations(traced, terms)
    graph = simplify_functions(graph, float(allowed.min()))
    check_domains(graph)
    if not traced.samples:
        return [_Approximated(*approximate_functions(graph, allowed, no_growth))]
    samples = traced.samples.encoded(signature.arguments).stacked(signature.inputs)
    graph = check_factors(graph, samples)
    fillers = find_fillers(graph, signature.inputs, samples)
    cut = with_restarts(graph)
    growth = measure(cut, with_strays(cut, signature.inputs, samples))
    measured = _Approximated(*approximate_functions(cut, allowed, growth), fillers)
    if growth.factors and max(nonlinear_ahead(graph).values()) <= _FEW_NONLINEAR_STEPS:
        with contextlib.suppress(ParameterError):
            proved = _Approximated(*approximate_functions(graph, allowed, no_growth), fillers)
            if depth_of(proved.graph) <= _MAX_PROVED_DEPTH * depth_of(measured.graph):
                return [proved, measured]
    return [measured]


def is_on_integers(traced: Traced, signature: Signature) -> bool:
    """Tell whether all inputs and results are whole, whatever lies between them."""
    are_whole = all(x.dtype is int for x in signature.inputs)
    return are_whole and all(isinstance(x.dtype, Integer) for x in traced.results)


def _terms(traced: Traced, signature: Signature, options: Options) -> Terms:
    """A function from integers to integers has the same terms as under BFV and BGV."""
    reply_flood_bits, summands, sharing = (
        traced.tracer.flood_bits,
        options.summands,
        options.sharing,
    )
    if is_on_integers(traced, signature):
        return Terms(
            INTEGER_TOLERANCE, 0, max(reply_flood_bits, options.flood_bits), summands, sharing
        )
    assert options.tolerance is not None
    tolerance = tolerance_of_parameters(traced, options.tolerance, sharing)
    ties = tie_bits(traced.graph.without_dead_nodes(), tolerance, sharing)
    return Terms(tolerance, options.flood_bits, reply_flood_bits, summands, sharing, ties)


def _for_approximations(traced: Traced, terms: Terms) -> Floats:
    """Return their share of the error that each result may have before it is sent and decrypted."""
    simulator = terms.noiseless_simulator(DEGREES[-1], 1)
    targets = (Target(terms, 0, tolerance_for(x.dtype, terms.tolerance)) for x in traced.results)
    return np.array([_APPROXIMATIONS_SHARE * x.max_error(simulator) for x in targets])


def _dtype(traced: DType, result: Node) -> DType:
    """The passes may have narrowed the range."""
    if isinstance(traced, Integer):
        return traced
    assert isinstance(traced, Real)
    (low, high), known = result.interval, traced.bounds
    return Real((min(low, known[1]), max(high, known[0])))


def _first_found(tasks: Iterable[RealTask]) -> tuple[RealTask, Candidate]:
    """Take the first form of the graph that has parameters, or else raise the first one's error."""
    errors = []
    for task in tasks:
        try:
            return task, _search(task)
        except Imprecise as reason:
            errors.append(imprecise(task.terms.tolerance, reason))
        except ParameterError as error:
            errors.append(error)
    raise errors[0]


def _search(task: RealTask) -> Candidate:
    search = ProgramSearch(task)
    found = search.cheapest()
    if task.terms.sharing.is_joint:
        if not found:
            advice = "Shorten that chain, or raise the tolerance."
            raise too_deep(
                "compile", search.usual, f"It needs bootstraps. {NO_JOINT_BOOTSTRAPS} {advice}"
            )
    elif not found or _is_huge(found):
        try:
            found = min(filter(None, [found, with_bootstraps(search)]), key=lambda x: x.cost)
        except Imprecise:
            if not found:
                raise
        except ParameterError as error:
            if not found:
                raise too_deep("compile", search.usual, f"It needs bootstraps. {error}") from None
    return _with_spare_summands(found, task)


def _is_huge(found: Candidate) -> bool:
    """Tell whether bootstraps may be cheaper."""
    depth = found.params.native.depth
    is_dear = found.cost > _MANY_BOOTSTRAPS_COST and 2 * depth > _MANY_LEVELS
    return found.params.n > _USUAL_BOOTSTRAP_DEGREE or depth > _MANY_LEVELS or is_dear


def _with_spare_summands(found: Candidate, task: RealTask) -> Candidate:
    is_wanted = task.options.may_get_spare_summands(len(found.draft.program.outputs))
    if not is_wanted or all(task.are_batched) or found.params.bootstrap:
        return found
    circuit = replace(found.sized.circuit, terms=task.terms._replace(summands=SPARE_SUMMANDS))
    try:
        other = size_parameters(circuit, Scales(circuit), task.options)
    except Imprecise:
        return found
    if not other or other.work > MAX_WORK_FOR_THEM * found.sized.work:
        return found
    return found._replace(sized=other) if other.cost <= _MAX_COST_FOR_THEM * found.cost else found


def _plan_of(found: Candidate, task: RealTask, signature: Signature) -> PlanData:
    circuit = found.sized.circuit
    return PlanData(
        components=(found.sized.params,),
        inputs=signature.inputs,
        layouts=found.draft.layouts,
        automorphisms=circuit.keys,
        names=signature.names,
        arguments=signature.arguments,
        counts=count_operations(circuit.program, 1),
        input_blocks=circuit.program.inputs,
        reply_bytes=0,  # which comes with the cost
        normalizations=tuple(task.normalizations) if any(map(any, task.normalizations)) else (),
        input_level=circuit.input_level,
    )
