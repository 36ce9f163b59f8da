"""Programs that no ring holds in one stretch: their bootstraps, and the parameters for those."""

from __future__ import annotations

import bisect
import functools
from dataclasses import replace

from ..._base.errors import ParameterError
from ..._engine.options import complete
from ..bootstrap_parameters import exact as exact_bootstrap
from ..fitting import ModulusTooLarge
from ..steps.bootstraps import place_bootstraps
from .rings import slots_wanted
from .search import Candidate, ExactSearch, ExactTask, size
from .sizing import Demands

_MODULI = (257, 65537)  # for exact integers
_RING_DEPTHS = (4, 8)  # a ring is tried if it holds so many levels beside a bootstrap
_MAX_LEVELS = 48


def with_bootstraps(task: ExactTask) -> Candidate | None:
    """Take the first ring that can bootstrap, and as many levels in a row as it has room for."""
    slots = slots_wanted(task.graph)
    t = task.demands.modulus or _modulus_for(task.demands, slots)
    if not t or task.demands.sharing.is_joint:
        return None
    task = replace(task, demands=task.demands._replace(modulus=t))
    given = {"t": t, "security": task.demands.security, "bootstrap": "thin"}
    given["slots"] = min(slots, (t - 1) // 2) if t in _MODULI else slots
    for depth in _RING_DEPTHS:
        try:
            params = exact_bootstrap.choose("bgv", complete("bgv", given | {"depth": depth}))
        except ParameterError as error:
            raise ParameterError(
                f"The function is so deep that it needs bootstraps. {error}"
            ) from None
        reserve = exact_bootstrap.reserve(params.options, params.m)
        if found := _longest_stretches(ExactSearch(task, params.cube), reserve):
            return found
    return None


def _modulus_for(demands: Demands, slots: int) -> int | None:
    least = max(demands.min_product, demands.min_modulus, 2 * slots)
    return next((t for t in _MODULI if t >= least), None)


def _longest_stretches(search: ExactSearch, reserve: int) -> Candidate | None:
    draft = search.usual

    @functools.cache
    def bootstraps(levels: int) -> int:
        return sum(x.name == "bootstrap" for x in place_bootstraps(draft.program, levels).steps)

    @functools.cache
    def candidate(levels: int) -> Candidate | None:
        placed = draft._replace(program=place_bootstraps(draft.program, levels))
        if not (found := size(search.task, placed, reserve)):
            return None
        try:
            params = exact_bootstrap.with_bootstrap(found.sized.components[0])
        except ModulusTooLarge:
            return None
        return found._replace(sized=found.sized._replace(components=(params,)))

    # More levels are worth their primes only where they save a bootstrap.
    counts = {bootstraps(levels): levels for levels in range(min(_MAX_LEVELS, draft.depth), 0, -1)}
    options = sorted(counts.values())
    fitting = bisect.bisect_left(options, True, key=lambda levels: not candidate(levels))
    return candidate(min(options[:fitting], key=bootstraps)) if fitting else None
