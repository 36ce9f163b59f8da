"""The walk over the rings of CKKS."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, TypeVar

from ..._engine.ckks.parameters import RealParameters
from ..._engine.hypercube import Hypercube
from ..fitting import modulus_limit
from ..rings import DEGREES, larger_degrees, smaller_degrees
from ..search import Fitted, Search, Task
from ..tracing import USUAL_RING
from .factors import depth_of

_USUAL_LEVEL_BITS, _LEAST_LEVEL_BITS = 36, 16
_LARGEST_USUAL_RING = 2**16
_ROOMY_DIGITS = 3  # with no more, a larger ring's special primes would not pay for it


class RealFitted(Fitted, Protocol):
    @property
    def params(self) -> RealParameters: ...


F = TypeVar("F", bound=RealFitted)


class RealSearch(Search[F]):
    """It compares the layouts in the ring that the graph is likely to need."""

    def __init__(self, task: Task, security: int | None, limits_keys: bool) -> None:
        self._security = security
        bits = _USUAL_LEVEL_BITS * (depth_of(task.graph) + 2)
        likely = (n for n in DEGREES if n >= USUAL_RING and bits <= modulus_limit(2 * n, security))
        n = min(next(likely, DEGREES[-1]), _LARGEST_USUAL_RING)
        super().__init__(task, Hypercube.of_complex_slots(n), limits_keys)

    def _smaller_rings(self) -> Iterable[Hypercube]:
        return map(Hypercube.of_complex_slots, smaller_degrees(self._cube))

    def _larger_rings(self) -> Iterable[Hypercube]:
        return map(Hypercube.of_complex_slots, larger_degrees(self._cube))

    def _may_fit(self, cube: Hypercube) -> bool:
        return _LEAST_LEVEL_BITS * self.usual.depth <= modulus_limit(cube.m, self._security)

    def _is_cramped(self, found: F) -> bool:
        return found.params.native.digit_count > _ROOMY_DIGITS
