"""A program on integers, replayed on the noise model."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

from ..._base import ranges
from ..._base.dtypes import Integer
from ..._base.errors import NoiseBudgetError
from ..._base.source import Source
from ..._engine.parameters import Parameters
from ..._engine.plan import PlanData
from ..._ir.graph import Graph
from ..._ir.program import Program
from ..._runtime.executables.exact import ExactExecutable
from ..bootstrap_parameters import exact as exact_bootstrap
from ..cost import Compiled, Usage, with_cost
from .noise import NoiseSummary, Replay
from .replies import Reply, with_replies
from .sizing import reply_bytes


def assess(executable: ExactExecutable, graph: Graph | None = None) -> Compiled:
    """Replay a program on the noise model. One that its parameters cannot hold is refused."""
    plan, program = executable.plan, _whole(executable)
    summary = NoiseSummary(program)
    replays = _replays(plan, summary)
    if min(x.min_budget for x in replays) <= 0:
        raise NoiseBudgetError("The program's noise passes what its parameters hold.")
    params = plan.exact_components[0]
    work = sum((x.work for x in replays), Counter[Source | None]())
    bootstraps = Counter(x.source for x in program.steps if x.name == "bootstrap")
    for source, count in bootstraps.items():
        work[source] += count * exact_bootstrap.work_of(params)
    residues = sum(reply_bytes(program, summary, x, params.n) for x in replays)
    states = summary.states[: len(executable.program.depths)]
    primes = [sum(len(x.primes[state]) for x in replays) for state in states]
    return with_cost(executable, Usage(work, primes, residues, bootstraps.total()), graph)


def can_add_up(executable: ExactExecutable, count: int) -> bool:
    """Tell whether the moduli and the noise budget hold a sum of so many results."""
    plan = executable.plan
    widest = ranges.widest(math.prod(params.t for params in plan.exact_components))
    bounds = (x.dtype.bounds for x in executable.results if isinstance(x.dtype, Integer))
    if ranges.hull(widest, *(ranges.times(count, x) for x in bounds)) != widest:
        return False
    return all(x.min_budget > 0 for x in _replays(plan, NoiseSummary(_whole(executable, count))))


def _whole(executable: ExactExecutable, summands: int = 1) -> Program:
    replies = (
        Reply(x.layout.count, x.has_plain_operand or summands > 1, executable.flood_bits, summands)
        for x in executable.results
    )
    return with_replies(executable.program, replies)


def _replays(plan: PlanData, summary: NoiseSummary) -> list[Replay]:
    def replay(params: Parameters) -> Replay:
        reserve = exact_bootstrap.reserve(params.options, params.m) if params.bootstrap else 0
        return summary.replay(params, replace(plan.automorphisms, cube=params.cube), reserve)

    return list(map(replay, plan.exact_components))
