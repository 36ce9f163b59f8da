"""From a traced function on integers to a program, or to a plan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..._base import ranges
from ..._base.dtypes import Bool, DType, Integer, Modular
from ..._base.errors import ParameterError
from ..._base.progress import advance
from ..._base.source import REPLY
from ..._engine.options import NO_JOINT_BOOTSTRAPS
from ..._engine.plan import PlanData
from ..._ir.graph import Graph, Node, Op
from ..._ir.layout import power_of_two
from ..._ir.program import MULTIPLICATIONS, Step
from ..._runtime.executables.base import Result
from ..._runtime.executables.exact import ExactExecutable
from ..cost import Compiled
from ..counts import count_operations
from ..passes.cancellation import cancel_terms
from ..passes.common import share_common_values
from ..passes.constants import fold_constants
from ..passes.matrices import fold_matrices
from ..passes.products import balance_products
from ..passes.ranges import infer_ranges
from ..passes.views import simplify_views
from ..request import MAX_WORK_FOR_THEM, SPARE_SUMMANDS, Options, Signature, within_key_limit
from ..search import STEP_PASSES, Draft, Task
from ..steps.scalars import reduce_scalars
from ..tracing import Traced, TracedArray
from .cost import assess
from .deep import with_bootstraps
from .search import Candidate, ExactSearch, ExactTask, size
from .sizing import Demands, complete, may_fit, reply_bytes

GRAPH_PASSES: Sequence[Callable[[Graph], Graph]] = (
    simplify_views,
    share_common_values,
    cancel_terms,
    fold_constants,
    fold_matrices,
    simplify_views,  # again, for the offsets that have moved past a matrix
    fold_constants,
    fold_matrices,
    balance_products,
    share_common_values,
    infer_ranges,
)

_LARGEST_RING = 2**18
_FAST_PRIME_BITS = 48


def find_plan(task: Task, traced: Traced, signature: Signature, options: Options) -> PlanData:
    # The moduli are public, so they tell the sizes of the constants only to a power of two.
    demands = _demands(task.graph, ranges.round_outward(traced.tracer.checked), options)
    demands = demands._replace(with_storage=traced.tracer.has_plain_operand)
    search = ExactSearch(ExactTask(**vars(task), demands=demands))
    if not (found := _completed(search.cheapest())):
        raise _too_deep(search.usual, demands, "plan")
    return _plan_of(found, signature)


def compile_traced(
    traced: Traced, are_batched: Sequence[bool], signature: Signature, options: Options
) -> Compiled:
    graph = traced.graph.without_dead_nodes()
    for graph_pass in GRAPH_PASSES:
        graph = graph_pass(graph)
        advance()
    have_plain_operands = [x.has_plain_operand for x in traced.results]
    options = options._replace(flood_bits=max(options.flood_bits, traced.tracer.flood_bits))
    task = _task(graph, have_plain_operands, options)

    def search(thrift: int) -> tuple[Candidate, PlanData]:
        found = _search(replace(task, demands=task.demands._replace(thrift=thrift)), options)
        return found, _plan_of(found, signature)

    found, plan = within_key_limit(search, options.max_key_bytes)
    dtypes = map(_dtype, traced.results, graph.results)
    layouts, paddings = zip(*((x.layout, x.padding) for x in found.draft.results), strict=True)
    results = tuple(map(Result, layouts, paddings, dtypes, have_plain_operands, are_batched))
    program = reduce_scalars(found.program, found.sized.moduli)
    executable = ExactExecutable(plan, program, results, traced.structure, options.flood_bits)
    return assess(executable, graph)


def _task(graph: Graph, have_plain_operands: Sequence[bool], options: Options) -> ExactTask:
    """Only inputs and results must fit the moduli. What lies between may wrap around them."""
    results = [ranges.times(options.summands, x.range or (0, 0)) for x in graph.results]
    held = ranges.hull(*results, *(x.range or (0, 0) for x in graph.inputs))
    demands = _demands(graph, ranges.round_outward(held), options)
    return ExactTask(
        graph=graph,
        have_plain_operands=have_plain_operands,
        demands=demands._replace(max_key_bytes=options.max_key_residue_bytes),
        compiles=True,
        step_passes=STEP_PASSES,
        flood_bits=options.flood_bits,
        summands=options.summands,
    )


def _demands(graph: Graph, held: ranges.Range, options: Options) -> Demands:
    points = max((len(x.argument.values) for x in graph.nodes if x.op is Op.LOOKUP), default=2)
    least = max(ranges.least_modulus(held), 2)
    return Demands(
        options.security, graph.modulus, least, power_of_two(points - 1) + 1, options.sharing
    )


def _search(task: ExactTask, options: Options) -> Candidate:
    search = ExactSearch(task)
    if found := search.cheapest():
        found = _with_spare_summands(found, task, options)
    if not (found := _completed(found) or with_bootstraps(task)):
        raise _too_deep(search.usual, task.demands, "compile", task.flood_bits)
    return found


def _with_spare_summands(found: Candidate, task: ExactTask, options: Options) -> Candidate:
    if not options.may_get_spare_summands(len(found.program.outputs)):
        return found
    roomy = _task(task.graph, task.have_plain_operands, options._replace(summands=SPARE_SUMMANDS))
    other = size(roomy, found.draft)
    if not other or _work(other) > MAX_WORK_FOR_THEM * _work(found):
        return found
    return other if _slow_primes(other) <= _slow_primes(found) else found


def _slow_primes(found: Candidate) -> int:
    """Count those that the kernels must reduce more often, which the cost model does not see."""
    params = found.sized.components[0]
    return sum(prime.bit_length() > _FAST_PRIME_BITS for prime in params.q + params.p)


def _work(found: Candidate) -> float:
    workload, (params, *_), _, moduli = found.sized
    return workload.rough.replay(params, workload.automorphisms(params)).work.total() * len(moduli)


def _completed(found: Candidate | None) -> Candidate | None:
    sized = found and complete(found.sized)
    return found._replace(sized=sized) if found and sized else None


def _plan_of(found: Candidate, signature: Signature) -> PlanData:
    draft, _, (workload, components, _, _) = found
    replays = (workload.rough.replay(x, workload.automorphisms(x)) for x in components)
    sizes = (reply_bytes(workload.program, workload.rough, x, components[0].n) for x in replays)
    return PlanData(
        components=components,
        inputs=signature.inputs,
        layouts=draft.layouts,
        automorphisms=workload.automorphisms(components[0]),
        names=signature.names,
        arguments=signature.arguments,
        counts=count_operations(draft.program, len(components)),
        input_blocks=draft.program.inputs,
        reply_bytes=sum(sizes),
    )


def _dtype(traced: TracedArray, result: Node) -> DType:
    """The passes may have narrowed the range."""
    if isinstance(traced.dtype, Bool):
        return Bool((0, 1))
    return Integer(result.range) if result.range else Modular()


def _too_deep(draft: Draft, demands: Demands, verb: str, flood_bits: int = 0) -> ParameterError:
    """Name the first product that no ring could hold, or else the deepest."""
    program = draft.program
    products = [x for x in program.steps if x.name in MULTIPLICATIONS and x.source is not REPLY]

    def depth(step: Step) -> int:
        return program.depths[step.outputs[0]]

    beyond = (x for x in products if not may_fit(demands, _LARGEST_RING, depth(x)))
    culprit = next(beyond, None) or max(products, key=depth, default=None)
    place = f"product in {culprit.source}" if culprit and culprit.source else "end"
    flood = f", and then a flood of {flood_bits} bits" * bool(flood_bits)
    bootstraps = (
        f"Anything deeper needs bootstraps. {NO_JOINT_BOOTSTRAPS}"
        if demands.sharing.is_joint
        else "cy.compile places bootstraps where the inputs have a modulus, or they and the "
        "results lie within ±32767."
    )
    return ParameterError(
        f"The function is too deep to {verb}: the noise passes what any secure parameters hold at "
        f"the {place}. It takes {draft.depth} multiplications in sequence{flood}. Shorten that "
        f"chain, or narrow the ranges. {bootstraps}"
    )
