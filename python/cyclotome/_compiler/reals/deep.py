"""Programs on reals that take bootstraps: their ring, and their levels between two of those."""

from __future__ import annotations

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.errors import ParameterError
from ..._circuits.real_bootstrap.run import refresh_cost
from ..._engine.ckks.parameters import RealParameters
from ..._engine.hypercube import Hypercube
from ..._ir.builder import Unsuitable
from ..._ir.layout import power_of_two
from ..bootstrap_parameters.reals import SECURE_DEGREES, TOY_DEGREE
from ..search import Draft
from ..steps.bootstraps import spare_levels
from .bootstraps import PACKING_LEVELS, Schedule
from .circuit import Circuit
from .levels import levels_for_each
from .scales import BootstrapScales, Imprecise, scales_for
from .search import Candidate, ProgramSearch, circuit_of
from .sizing import size_parameters, upload_cost

_MIN_LEVELS, _USUAL_LEVELS, _MAX_LEVELS = 3, 10, 40
_MAX_TOY_DEGREE = 2**13
_GROWTH = 1.25  # from one number of levels that is tried to the next, once they are many
_MAX_DETOUR = 1.15  # of the least cost so far, beyond which no more levels are tried
_MAX_TRIES = 3


class _Option(NamedTuple):
    cost: float  # as it is estimated
    circuit: Circuit


def with_bootstraps(search: ProgramSearch) -> Candidate:
    """Take the cheapest ring, and the largest only if it must be. Raise why the last one failed."""
    found: list[Candidate] = []
    for n in (degrees := _degrees(search)):
        if found and n == degrees[-1]:
            break
        try:
            found.append(_in_ring(search, n))
        except Imprecise:
            raise
        except ParameterError:
            if not found and n == degrees[-1]:
                raise
    return min(found, key=lambda x: x.cost)


def _degrees(search: ProgramSearch) -> list[int]:
    if search.task.options.security:
        return list(SECURE_DEGREES)
    slots = power_of_two(max(node.size for node in search.task.graph.nodes))
    return [min(max(2 * slots, TOY_DEGREE), _MAX_TOY_DEGREE)]


def _in_ring(search: ProgramSearch, n: int) -> Candidate:
    draft = search.draft(Hypercube.of_complex_slots(n))
    for _, circuit in sorted(_options(search, draft), key=lambda x: x.cost)[:_MAX_TRIES]:
        if sized := size_parameters(circuit, scales_for(circuit), search.task.options):
            return Candidate(draft, sized)
    raise ParameterError("No ring has room for its levels beside a bootstrap.")


def _options(search: ProgramSearch, draft: Draft) -> Iterator[_Option]:
    """Weigh the scales for one schedule, and estimate the others' costs from those."""
    task = search.task
    longest_step = max(
        max(spare_levels(step), *levels_for_each(step)) for step in draft.program.steps
    )
    least = max(longest_step, _MIN_LEVELS)
    most = min(_MAX_LEVELS, draft.depth - 1)
    usual = min(max(least, _USUAL_LEVELS), most)
    samples = (
        x for levels in range(usual, most + 1) for x in _circuits(search, draft, levels, least)
    )
    if not (sample := next(samples, None)):
        raise ParameterError("Its steps leave no place for a bootstrap.")
    scales = BootstrapScales(sample)
    options = sample.options | {"security": task.options.security}
    best = math.inf
    for levels in _counts(least, most):
        try:
            params = scales.parameters_like(options, levels)
        except ParameterError:
            if levels == least:
                raise
            return
        own = math.inf
        for circuit in _circuits(search, draft, levels, least):
            # The work of a step grows faster than the number of its primes.
            work = scales.trial.proof.work.total() * ((levels + 2) / (scales.depth + 2)) ** 1.5
            work += _refresh_cost(circuit, params, scales.usual_magnitude)
            cost = work + upload_cost(circuit, params)
            own = min(own, cost)
            yield _Option(cost, circuit)
        # Until two of the longest steps fit, more levels may save nothing.
        if math.inf > own > _MAX_DETOUR * (best := min(best, own)) and levels > 2 * least:
            return


def _counts(least: int, most: int) -> list[int]:
    steps = np.arange(math.ceil(math.log(most / least, _GROWTH)))
    counts = [*range(least, min(2 * _USUAL_LEVELS, most)), *np.rint(least * _GROWTH**steps), most]
    return sorted(set(map(int, counts)))


def _circuits(search: ProgramSearch, draft: Draft, levels: int, least: int) -> Iterator[Circuit]:
    """Steps of several levels may overlap so that no cuts are this near each other."""
    with contextlib.suppress(Unsuitable):
        yield (circuit := circuit_of(search.task, draft, Schedule(levels, packs=False)))
        pairs = (x for x in circuit.bootstraps if x.ciphertexts == 2)
        if levels >= least + PACKING_LEVELS and any(x.period < draft.cube.size for x in pairs):
            yield circuit_of(search.task, draft, Schedule(levels, packs=True))


def _refresh_cost(circuit: Circuit, params: RealParameters, magnitude: float) -> int:
    assert params.bootstrap
    longest, counts = params.bootstrap.period, Counter(circuit.bootstraps).items()
    return sum(
        k * refresh_cost(params, x.ciphertexts, min(x.period, longest), magnitude, x.leeway)
        for x, k in counts
    )
