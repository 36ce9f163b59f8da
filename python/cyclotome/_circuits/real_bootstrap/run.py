"""A bootstrap from end to end: its checks, its constants, and the moves between parameters."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

from ..._base.errors import NoiseBudgetError
from ..._base.progress import Progress
from ..._engine.ckks.ciphertext import RealCtxt
from ..._engine.ckks.keys import RealKeys
from ..._engine.ckks.parameters import RealParameters
from ..._engine.ckks.protocol import RealState
from ..._engine.hypercube import Shift
from ..._engine.native import (
    CkksCiphertext,
    CkksPlaintext,
    CkksSimulator,
    CkksState,
    switch_ckks_parameters,
)
from ..._engine.threads import parallel_map
from .bounds import analyze
from .circuit import Factor, circuit_for
from .passes import Pass, Passes, planner_for


def bootstrap_reals(xs: Sequence[RealCtxt], period: int) -> list[RealCtxt]:
    """Bootstrap ciphertexts of one key pair, once it is sure that all can be."""
    keys, natives = xs[0].keys, [x.native for x in xs]
    if not keys.bootstrap:
        raise keys.no_bootstrap("Give them bootstrap=True.")
    _check(keys.params, natives, period)
    return [RealCtxt(keys, x) for x in refresh(keys, natives, period)]


def refresh(
    keys: RealKeys, xs: Sequence[CkksCiphertext], period: int, leeway: float = 0
) -> list[CkksCiphertext]:
    """Take values from any level up to ``depth`` to level 0, with no guard.

    Their slots repeat with the period, and their bounds are within the parameters' range. It may
    add an error of ``leeway``, if that is more than the parameters' own.
    """
    groups = _pair_up(xs)
    plans = [_plan(keys.params, [xs[i] for i in group], period, leeway) for group in groups]
    with Progress("Bootstrapping", sum(len(x.passes) for x in plans), unit="pass") as progress:
        results = parallel_map(
            keys.params.n,
            lambda k: _refresh_together(keys, [xs[i] for i in groups[k]], plans[k], progress),
            range(len(groups)),
        )
    by_index = dict(zip(itertools.chain(*groups), itertools.chain(*results), strict=True))
    return [by_index[i] for i in range(len(xs))]


def simulate_refresh(
    params: RealParameters,
    simulator: CkksSimulator,
    xs: Sequence[RealState],
    period: int,
    leeway: float = 0,
) -> list[CkksState]:
    """Return the states that `refresh` gives."""
    errors = {
        i: _plan(params, [xs[i] for i in group], period, leeway).error
        for group in _pair_up(xs)
        for i in group
    }

    def refreshed(x: RealState, added: float) -> CkksState:
        state = simulator.state(x.stage, x.magnitude, x.error, x.parts, x.is_real)
        entry = simulator.unguarded().drop_to_level(state, params.native.depth)
        return simulator.state(0, x.magnitude, entry.error + added, 2, x.is_real)

    return [refreshed(x, errors[i]) for i, x in enumerate(xs)]


def refresh_cost(
    params: RealParameters, count: int, period: int, magnitude: float = math.inf, leeway: float = 0
) -> int:
    """Return the cost model's count for so many real values, by default of the largest size."""
    assert params.bootstrap
    magnitude = min(magnitude, params.bootstrap.magnitude)
    plan = planner_for(params).plan(magnitude, period, True, leeway)
    _, shared_cost, sine_cost = analyze(params.bootstrap, plan.period)
    return len(plan.passes) * ((count + 1) // 2 * shared_cost + count * sine_cost)


def _pair_up(xs: Sequence[RealState]) -> list[list[int]]:
    """Group the indices of the values that share their passes: two real ones, or one complex."""
    reals = [i for i, x in enumerate(xs) if x.is_real]
    pairs = [reals[i : i + 2] for i in range(0, len(reals), 2)]
    return pairs + [[i] for i, x in enumerate(xs) if not x.is_real]


def _plan(params: RealParameters, group: Sequence[RealState], period: int, leeway: float) -> Passes:
    magnitude = max(x.magnitude + x.error for x in group)
    return planner_for(params).plan(magnitude, period, group[0].is_real, leeway)


def _check(params: RealParameters, xs: Sequence[CkksCiphertext], period: int) -> None:
    assert params.bootstrap
    if any(x.stage > 2 * params.native.depth for x in xs):
        raise NoiseBudgetError(
            "This value has dropped the primes that a bootstrap starts from, as compact() does, "
            "and as storing does after the last level. Bootstrap it before that."
        )
    if not params.options["guard"]:
        return
    if (magnitude := max(x.magnitude + x.error for x in xs)) > params.bootstrap.magnitude:
        raise NoiseBudgetError(
            f"This value is too large to bootstrap: it may reach {magnitude:.4g}, and a bootstrap "
            f"takes up to {params.bootstrap.magnitude:.4g}. Scale it down, give encrypt a narrower "
            "range, or raise spare_bits."
        )
    results = simulate_refresh(params, planner_for(params).simulator, xs, period)
    if (bound := max(x.error_bound for x in results)) > params.tolerance:
        raise NoiseBudgetError(
            f"This bootstrap would take the error bound to {bound:.4g}, past the tolerance of "
            f"{params.tolerance:g}. A bootstrap restores levels, and not precision. Raise depth or "
            "spare_bits, which make every step more precise."
        )


def _refresh_together(
    keys: RealKeys, xs: Sequence[CkksCiphertext], plan: Passes, progress: Progress
) -> list[CkksCiphertext]:
    engine = keys.engine.unguarded()
    entries = residuals = [engine.drop_to_level(x, keys.params.native.depth) for x in xs]
    results: list[list[CkksCiphertext]] = []
    for gains in plan.passes:
        if results:
            pairs = zip(residuals, results[-1], strict=True)
            residuals = [engine.add(x, y, True) for x, y in pairs]
        results.append(_run_pass(keys, residuals, xs[0].is_real, gains, plan.period))
        progress()
    totals = (engine.weighted_sum(ys, [1] * len(ys)) for ys in zip(*results, strict=True))
    return [
        engine.with_bounds(y, x.magnitude, x.error + plan.error, x.is_real)
        for x, y in zip(entries, totals, strict=True)
    ]


def _run_pass(
    keys: RealKeys, xs: Sequence[CkksCiphertext], is_real: bool, gains: Pass, period: int
) -> list[CkksCiphertext]:
    assert keys.bootstrap
    assert keys.params.bootstrap
    circuit, constants = circuit_for(keys.params.bootstrap), functools.partial(_constants, keys)
    own, high, low = (each.native.unguarded() for each in (keys, *keys.bootstrap.sets))
    xs = [switch_ckks_parameters(low, own.weighted_sum([x], [gains.entry_gain])) for x in xs]
    x = circuit.slots_to_coefficients(low, circuit.join(low, xs, is_real), period, constants)
    x = keys.bootstrap.sparse.raise_modulus(x, circuit.multiplier)
    x = circuit.coefficients_to_slots(high, x, period, constants)
    parts = circuit.split(high, x, len(xs) if is_real else 2)
    ys = [circuit.sine.apply(high, part, gains.sine_gain) for part in parts]
    if is_real:
        ys = [circuit.join(high, [high.weighted_sum([y], [gains.exit_gain])], True) for y in ys]
    else:
        ys = [high.weighted_sum(ys, [2 * gains.exit_gain, 2j * gains.exit_gain])]
    return [switch_ckks_parameters(own, y) for y in ys]


def _constants(keys: RealKeys, factor: Factor) -> Callable[[Shift, Shift], CkksPlaintext]:
    """Return a factor's diagonals, which the keys keep from their first use on."""
    assert keys.bootstrap
    kept, (stage, inverse, gain) = keys.bootstrap.constants, factor

    def constant(giant: Shift, baby: Shift) -> CkksPlaintext:
        if (name := (stage.size, stage.wraps, inverse, giant, baby)) not in kept:
            values = gain * stage.diagonal(giant, baby, inverse)
            kept[name] = keys.encoder.encode(values, factor.magnitude).as_constant(True)
        return kept[name]

    return constant
