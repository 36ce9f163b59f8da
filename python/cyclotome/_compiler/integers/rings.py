"""The rings that have slots for a plaintext modulus."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..._base.errors import ParameterError
from ..._engine import native
from ..._engine.hypercube import Hypercube
from ..._engine.parameters import Parameters
from ..._ir.graph import Graph
from ..rings import larger_degrees, smaller_degrees
from ..tracing import USUAL_RING
from .sizing import Demands

_ENOUGH_SLOTS = 128  # for a power of two to be worth its speed
_MAX_SLOTS = 1024  # that are asked of any other ring
_FURTHER_DEPTHS = (0, 1, 2, 4, 8, 16, 32)


def usual_ring(graph: Graph, demands: Demands) -> Hypercube:
    """Return the ring in which the layouts are compared."""
    if not (t := demands.modulus):
        return Hypercube.of_two_rows(USUAL_RING)
    if not native.prime_base(t):
        raise ParameterError(
            f"modulus={t} gives no slots, as it is no power of a prime. Give one that is, or "
            "compute on exact integers and reduce after decrypting."
        )
    slots = slots_wanted(graph)
    if t % 2 and (cube := Hypercube.of(2 * USUAL_RING, t)).size >= min(slots, _ENOUGH_SLOTS):
        return cube
    return _other_ring(demands, 1, slots)


def slots_wanted(graph: Graph) -> int:
    return min(max(1, *(node.size for node in graph.nodes)), _MAX_SLOTS)


def smaller_rings(cube: Hypercube, demands: Demands) -> Iterator[Hypercube]:
    if cube.m.bit_count() == 1:
        yield from (_power_of_two(n, demands) for n in smaller_degrees(cube))


def larger_rings(cube: Hypercube, demands: Demands, depth: int) -> Iterator[Hypercube]:
    if cube.m.bit_count() == 1:
        yield from (_power_of_two(n, demands) for n in larger_degrees(cube))
        return
    seen = {cube}
    with contextlib.suppress(ParameterError):  # no ring is larger
        for further in _FURTHER_DEPTHS:
            other = _other_ring(demands, depth + further, min(cube.size, _MAX_SLOTS))
            if other not in seen:
                seen.add(other)
                yield other


def _power_of_two(n: int, demands: Demands) -> Hypercube:
    return Hypercube.of(2 * n, demands.modulus) if demands.modulus else Hypercube.of_two_rows(n)


def _other_ring(demands: Demands, depth: int, slots: int) -> Hypercube:
    options = {"t": demands.modulus, "depth": depth, "slots": slots, "security": demands.security}
    return Parameters.choose("bgv", options | demands.sharing.options).cube
