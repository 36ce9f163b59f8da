"""The search for a graph's layouts and ring, and so for its program and parameters."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from .._base.caches import SizedCache
from .._engine.hypercube import Hypercube
from .._engine.keys import MAX_CIRCUIT_BYTES, MAX_CIRCUITS
from .._engine.plan import Placement, Tiling
from .._ir.builder import Setting
from .._ir.graph import Graph
from .._ir.layout import Layout
from .._ir.program import Program, Wired
from .layouts import Choice, choose_layouts, layouts_of
from .recording import Limits, Lowered, Recorder
from .rings import MAX_DEPTH
from .steps.common import share_common_steps
from .steps.inlining import inline_calls
from .steps.sums import merge_sums

StepPass = Callable[[Program], Program]
STEP_PASSES: Sequence[StepPass] = (share_common_steps, merge_sums, share_common_steps)

_KEY_WEIGHTS = (0.1, 10.0)  # in rotations: as a rule, and where the keys' size is limited


@dataclass(frozen=True, kw_only=True)
class Task:
    """What is searched for: a program, or else a plan for a function that will run as written."""

    graph: Graph
    have_plain_operands: Sequence[bool]  # for each result
    compiles: bool
    step_passes: Sequence[StepPass] = ()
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


class Fitted(Protocol):
    """A draft with its parameters."""

    @property
    def draft(self) -> Draft: ...
    @property
    def cost(self) -> float: ...


F = TypeVar("F", bound=Fitted)


class Search(ABC, Generic[F]):
    """Chooses the layouts in one ring, and then walks from ring to ring while they get cheaper."""

    recorder = Recorder

    def __init__(self, task: Task, cube: Hypercube, limits_keys: bool) -> None:
        self._task, self._cube = task, cube
        self._cache: SizedCache[Any] = SizedCache(MAX_CIRCUIT_BYTES, MAX_CIRCUITS)
        lower = functools.partial(self._lower, cube)
        self._choice: Choice
        self._choice, lowered = choose_layouts(
            task.graph, cube, lower, task.compiles, _KEY_WEIGHTS[limits_keys]
        )
        self.usual = self._simplified(cube, self._choice.in_ring(cube), lowered)

    def cheapest(self) -> F | None:
        """Return None if no ring holds the graph without bootstraps."""
        if self.usual.depth > MAX_DEPTH:
            return None
        best = self._in_ring(self._cube)
        for cube in self._smaller_rings() if best else ():
            if not self._may_hold(cube) or not _is_cheaper(found := self._in_ring(cube), best):
                break
            best = found
        if best and best.draft.cube != self._cube:
            return best
        for cube in self._larger_rings():
            if best and not self._is_cramped(best):
                break
            if not _is_cheaper(found := self._in_ring(cube), best) and best:
                break
            best = found
        return best

    @abstractmethod
    def size(self, draft: Draft) -> F | None:
        """Fit parameters to a draft, if its ring has any."""

    @abstractmethod
    def _smaller_rings(self) -> Iterable[Hypercube]: ...

    @abstractmethod
    def _larger_rings(self) -> Iterable[Hypercube]: ...

    @abstractmethod
    def _may_fit(self, cube: Hypercube) -> bool:
        """Rule out a ring at no cost."""

    def _may_hold(self, cube: Hypercube) -> bool:
        """Rule out a smaller ring, more quickly than by lowering for it."""
        return True

    @abstractmethod
    def _is_cramped(self, found: F) -> bool:
        """Tell whether the limit on the modulus costs much. If not, no larger ring is tried."""

    def _in_ring(self, cube: Hypercube) -> F | None:
        sized = map(self.size, self._drafts(cube) if self._may_fit(cube) else ())
        return min(filter(None, sized), key=lambda x: x.cost, default=None)

    def _drafts(self, cube: Hypercube) -> Iterator[Draft]:
        """Yield it as it is and, if a result is strewn over many blocks, with that gathered."""
        yield (draft := self.draft(cube))
        if any(x.layout.is_sparse for x in draft.results):
            yield self.draft(cube, gathers=True)

    def draft(self, cube: Hypercube, gathers: bool = False) -> Draft:
        if cube == self._cube and not gathers:
            return self.usual
        ways = self._choice.in_ring(cube)
        layouts = layouts_of(self._task.graph, ways, cube.size)
        return self._simplified(cube, ways, self._lower(cube, layouts, Limits(), gathers))

    def _simplified(
        self, cube: Hypercube, ways: tuple[Tiling | Placement, ...], lowered: Lowered
    ) -> Draft:
        program = inline_calls(lowered.program)
        for step_pass in self._task.step_passes:
            program = step_pass(program)
        return Draft(cube, ways, program, lowered.results)

    def _lower(
        self, cube: Hypercube, layouts: list[Layout], limits: Limits, gathers: bool = False
    ) -> Lowered:
        task = self._task
        graph = task.retrace(cube.size) if task.retrace else task.graph
        recorder = self.recorder(Setting(cube, True, task.compiles), self._cache, gathers, limits)
        return recorder.record(graph, layouts, task.have_plain_operands)


def _is_cheaper(found: Fitted | None, rival: Fitted | None) -> bool:
    return bool(found and (not rival or found.cost < rival.cost))
