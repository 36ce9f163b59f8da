"""The search for a ring and its parameters, under BFV and BGV."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._engine.hypercube import Hypercube
from ..._ir.program import Program
from ..search import Draft, Search, Task
from ..steps.levels import place_modulus_switches
from .replies import Reply, with_replies
from .rings import larger_rings, smaller_rings, usual_ring
from .sizing import Demands, Sized, Workload, may_fit, size_parameters

_CRAMPED = 0.9


@dataclass(frozen=True, kw_only=True)
class ExactTask(Task):
    demands: Demands
    flood_bits: int = 0
    summands: int = 1


class Candidate(NamedTuple):
    draft: Draft
    program: Program  # with its modulus switches, if it is compiled
    sized: Sized

    @property
    def cost(self) -> float:
        return self.sized.cost


class ExactSearch(Search[Candidate]):
    def __init__(self, task: ExactTask, cube: Hypercube | None = None) -> None:
        self.task, demands = task, task.demands
        super().__init__(task, cube or usual_ring(task.graph, demands), bool(demands.thrift))

    def size(self, draft: Draft) -> Candidate | None:
        return size(self.task, draft)

    def _smaller_rings(self) -> Iterable[Hypercube]:
        return smaller_rings(self._cube, self.task.demands)

    def _larger_rings(self) -> Iterable[Hypercube]:
        return larger_rings(self._cube, self.task.demands, self.usual.depth)

    def _may_fit(self, cube: Hypercube) -> bool:
        # Another ring's layouts may save a level.
        return may_fit(self.task.demands, cube.m, max(self.usual.depth - 1, 0))

    def _may_hold(self, cube: Hypercube) -> bool:
        """Size the usual steps for it."""
        steps = tuple(
            x._replace(argument=(1,) * len(x.outputs)) if x.name == "rotate" else x
            for x in self.usual.program.steps
        )
        program = replace(self.usual.program, steps=steps)
        is_alike = cube.has_rows and self._cube.has_rows
        return not is_alike or bool(
            size(self.task, self.usual._replace(cube=cube, program=program))
        )

    def _is_cramped(self, found: Candidate) -> bool:
        workload = found.sized.workload
        free = size_parameters(replace(workload, demands=workload.demands._replace(security=None)))
        return not free or free.cost < _CRAMPED * found.cost


def size(task: ExactTask, draft: Draft, reserve: float = 0) -> Candidate | None:
    """Fit parameters to a draft. A bootstrap in it needs ``reserve`` bits of budget."""
    program = whole = draft.program
    if task.compiles:
        program = place_modulus_switches(program)
        # An argument may have had a plain operand, and hiding that rounds a bound up by a bit.
        room = 2 * task.summands
        replies = (Reply(x.layout.count, True, task.flood_bits, room) for x in draft.results)
        whole = with_replies(program, replies)
    sized = size_parameters(Workload(whole, draft.cube, task.demands, reserve))
    return sized and Candidate(draft, program, sized)
