"""The search for a graph's layouts and ring, and so for its program and parameters."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._base.caches import SizedCache
from .._engine.hypercube import Hypercube
from .._engine.keys import MAX_CIRCUIT_BYTES, MAX_CIRCUITS
from .._engine.plan import Placement, Tiling
from .._ir.builder import Setting
from .._ir.graph import Graph
from .._ir.layout import Layout
from .._ir.program import Program, Wired
from .layouts import Choice, choose_layouts, layouts_of
from .recording import Lowered, Recorder
from .replies import Reply, with_replies
from .rings import MAX_DEPTH, larger_rings, smaller_rings, usual_ring
from .sizing import Demands, Sized, Workload, may_fit, size_parameters
from .steps.inlining import inline_calls
from .steps.levels import place_modulus_switches

StepPass = Callable[[Program], Program]

_CRAMPED = 0.9
_KEY_WEIGHTS = (0.1, 10.0)  # in rotations: as a rule, and where the keys' size is limited


@dataclass(frozen=True)
class Task:
    """What is searched for: a program, or else a plan for a function that will run as written."""

    graph: Graph
    have_plain_operands: Sequence[bool]  # for each result
    demands: Demands
    compiles: bool
    step_passes: Sequence[StepPass] = ()
    flood_bits: int = 0
    summands: int = 1
    retrace: Callable[[int], Graph] | None = None  # for so many slots, if the graph depends on that


class Draft(NamedTuple):
    """A graph as steps, in one ring."""

    cube: Hypercube
    layouts: tuple[Tiling | Placement, ...]  # of the inputs
    program: Program
    results: list[Wired]

    @property
    def depth(self) -> int:
        return max(self.program.depths)


class Candidate(NamedTuple):
    draft: Draft
    program: Program  # with its modulus switches, if it is compiled
    sized: Sized


class Search:
    """Chooses the layouts in one ring, and then walks from ring to ring while they get cheaper."""

    def __init__(self, task: Task, cube: Hypercube | None = None) -> None:
        self.task, self._cube = task, cube or usual_ring(task.graph, task.demands)
        self._cache: SizedCache[Any] = SizedCache(MAX_CIRCUIT_BYTES, MAX_CIRCUITS)
        weight = _KEY_WEIGHTS[bool(task.demands.thrift)]
        self._choice: Choice
        self._choice, lowered = choose_layouts(
            task.graph,
            self._cube,
            functools.partial(self._lower, self._cube),
            task.compiles,
            weight,
        )
        self.usual = self._simplified(self._cube, self._choice.in_ring(self._cube), lowered)

    def cheapest(self) -> Candidate | None:
        """Return None if no ring holds the graph without bootstraps."""
        if self.usual.depth > MAX_DEPTH:
            return None
        demands, best = self.task.demands, self._in_ring(self._cube)
        for cube in smaller_rings(self._cube, demands) if best else ():
            if not self._may_hold(cube) or not _is_cheaper(found := self._in_ring(cube), best):
                break
            best = found
        if best and best.draft.cube != self._cube:
            return best
        for cube in larger_rings(self._cube, demands, self.usual.depth):
            if best and not _is_cramped(best):
                break
            if not _is_cheaper(found := self._in_ring(cube), best) and best:
                break
            best = found
        return best

    def _may_hold(self, cube: Hypercube) -> bool:
        """Size the usual steps for a smaller ring, which is quicker than lowering for it."""
        steps = tuple(
            x._replace(argument=(1,) * len(x.outputs)) if x.name == "rotate" else x
            for x in self.usual.program.steps
        )
        program = replace(self.usual.program, steps=steps)
        is_alike = cube.has_rows and self._cube.has_rows
        return not is_alike or bool(
            size(self.task, self.usual._replace(cube=cube, program=program))
        )

    def _in_ring(self, cube: Hypercube) -> Candidate | None:
        # Another ring's layouts may save a level.
        if not may_fit(self.task.demands, cube.m, max(self.usual.depth - 1, 0)):
            return None
        sized = (size(self.task, draft) for draft in self._drafts(cube))
        return min(filter(None, sized), key=lambda x: x.sized.cost, default=None)

    def _drafts(self, cube: Hypercube) -> Iterator[Draft]:
        """Yield it as it is and, if a result is strewn over many blocks, with that gathered."""
        yield (draft := self.usual if cube == self._cube else self._draft(cube, gathers=False))
        if any(x.layout.is_sparse for x in draft.results):
            yield self._draft(cube, gathers=True)

    def _draft(self, cube: Hypercube, gathers: bool) -> Draft:
        ways = self._choice.in_ring(cube)
        layouts = layouts_of(self.task.graph, ways, cube.size)
        return self._simplified(cube, ways, self._lower(cube, layouts, gathers=gathers))

    def _simplified(
        self, cube: Hypercube, ways: tuple[Tiling | Placement, ...], lowered: Lowered
    ) -> Draft:
        program = inline_calls(lowered.program)
        for step_pass in self.task.step_passes:
            program = step_pass(program)
        return Draft(cube, ways, program, lowered.results)

    def _lower(
        self, cube: Hypercube, layouts: list[Layout], limit: float = math.inf, gathers: bool = False
    ) -> Lowered:
        task = self.task
        graph = task.retrace(cube.size) if task.retrace else task.graph
        recorder = Recorder(Setting(cube, True, task.compiles), self._cache, gathers, limit)
        return recorder.record(graph, layouts, task.have_plain_operands)


def _is_cheaper(found: Candidate | None, rival: Candidate | None) -> bool:
    return bool(found and (not rival or found.sized.cost < rival.sized.cost))


def _is_cramped(found: Candidate) -> bool:
    """Tell whether the limit on the modulus costs much. If not, no larger ring is tried."""
    workload = found.sized.workload
    free = size_parameters(replace(workload, demands=workload.demands._replace(security=None)))
    return not free or free.cost < _CRAMPED * found.sized.cost


def size(task: Task, draft: Draft, reserve: float = 0) -> Candidate | None:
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
