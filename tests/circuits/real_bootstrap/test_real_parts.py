"""The stages, the sine and the bound of a pass, each against NumPy, and the compiler's calls."""

import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of, wrap_shared
from cyclotome._circuits.real_bootstrap import run
from cyclotome._circuits.real_bootstrap.circuit import circuit_for
from cyclotome._circuits.real_bootstrap.sine import INPUT_GAIN, MAX_RATIO
from cyclotome._circuits.real_bootstrap.stages import cut_into_stages
from cyclotome._compiler.bootstrap_parameters.real_sizing import BootstrapSizing, Request
from cyclotome._compiler.bootstrap_parameters.reals import choose_for_chain
from cyclotome._engine import native
from cyclotome._engine.options import complete


def in_the_clear(stage, x, inverse):
    return sum(
        np.roll(np.resize(stage.diagonal(g, b, inverse), len(x)) * np.roll(x, -b[0]), -g[0])
        for g, b in stage.diagonals()
    )


@pytest.mark.parametrize("period", [2, 4, 64, 128, 4096])
def test_the_stages_evaluate_a_polynomial_with_the_slots_as_its_coefficients(period):
    stages, rng = cut_into_stages(2 * period, period), np.random.default_rng(0)
    x = values = rng.normal(size=period) + 1j * rng.normal(size=period)
    for stage in stages:
        x = in_the_clear(stage, x, inverse=False)
    coefficients = values.reshape([stage.radix for stage in reversed(stages)]).T.ravel()
    everywhere = np.fft.ifft(coefficients, 4 * period) * 4 * period
    assert np.allclose(x, everywhere[[pow(5, j, 4 * period) for j in range(period)]])
    for stage in reversed(stages):
        x = in_the_clear(stage, x, inverse=True)
    assert np.allclose(x / period, values)


@pytest.mark.parametrize("tolerance", [2**-6, 2**-18])
def test_the_sine_holds_for_every_overflow(tolerance):
    params = cy.Params.ckks(
        0, tolerance=tolerance, spare_bits=0, n=256, security=None, bootstrap=True
    )
    keys = data_of(cy.keygen(params, rotations=[])[0])
    circuit, high = circuit_for(keys.params.bootstrap), keys.bootstrap.sets[0]
    ctx, sk = cy.keygen(wrap_shared(high.params), rotations=[])
    engine = data_of(ctx).native.unguarded()
    t = (np.arange(-16, 17)[:, None] + [-MAX_RATIO, 0, MAX_RATIO]).ravel()
    x = data_of(ctx.encrypt_slots(INPUT_GAIN * t, range=(-2, 2))).native
    x = engine.drop_to_level(x, len(circuit.periods))
    y = circuit.sine.apply(engine, x, 1.5)
    slots = data_of(sk).native.raw_slots(y)[: len(t)]
    allowed = y.error + 3 * 2 * math.pi * x.error / INPUT_GAIN
    assert np.abs(slots - 3 * np.sin(2 * np.pi * t)).max() <= allowed < 2**-16 + tolerance


def for_chain(period, error=2**-14, n=1024):
    options = complete("ckks", {"n": n, "security": None, "tolerance": 1e-2})
    return choose_for_chain(options, [(30, None), (30, 20), (32, None)], 30, 8, error, period)


@pytest.mark.parametrize(
    ("period", "error"), [(1, 2**-14), (8, 2**-14), (128, 2**-14), (8, 2**-30), (8, 4.0)]
)
def test_a_chain_s_bootstrap_keeps_to_its_simulation(period, error):
    params = for_chain(period, error)
    ctx, sk = cy.keygen(wrap_shared(params), rotations=[])
    values = np.tile(np.random.default_rng(0).uniform(-7, 7, (3, period)), 512 // period)
    xs = [data_of(ctx.encrypt_slots(row, range=(-7, 7))).native for row in values]
    ys = run.refresh(data_of(ctx), xs, period)
    states = run.simulate_refresh(params, native.make_ckks_simulator(params.native), xs, period)
    for x, y, state, row in zip(xs, ys, states, values, strict=True):
        assert (y.stage, y.magnitude, y.error) == (0, state.magnitude, state.error)
        assert np.abs(data_of(sk).native.raw_slots(y) - row).max() <= y.error <= x.error + error


@pytest.mark.parametrize("magnitude", [7.9, 7, 4.5])
def test_uses_just_below_the_largest_magnitude_keep_a_short_period(magnitude):
    options = complete("ckks", {"n": 1024, "security": None, "tolerance": 1e-2})
    uses = [(magnitude, 0)] * 19
    params = choose_for_chain(options, [(30, None)] * 3, 30, 8, 2**-14, 8, uses=uses)
    assert params.bootstrap.period == 8


class Starved(BootstrapSizing):
    """Takes 12 bits from one scale, so that one term of the bound outweighs all others."""

    def __init__(self, chain, level, which, period):
        options = complete("ckks", {"n": 256, "security": None, "depth": 0, "tolerance": 1.0})
        super().__init__(options, Request(256, [], 50, period, 1, 1, True, 1), 20, math.inf)
        self.place = chain, level, which

    def starve(self, name, chain):
        starved, level, which = self.place
        levels = [list(x) for x in chain.levels]
        if name == starved:
            levels[level][which] -= 12
        return chain._replace(levels=list(map(tuple, levels)))

    def _low_chain(self, share):
        return self.starve("low", super()._low_chain(share))

    def _high_chain(self, own, share):
        return self.starve("high", super()._high_chain(own, share))

    def _is_precise(self, params, further):
        return True


@pytest.mark.parametrize("chain", ["low", "high"])
@pytest.mark.parametrize("which", [0, 1], ids=["noise", "diagonals"])
@pytest.mark.parametrize(
    ("level", "longest", "period"), [(0, 128, 128), (1, 128, 128), (0, 4, 4), (1, 128, 8)]
)
def test_each_term_of_the_bound_holds_alone(chain, which, level, longest, period):
    params = Starved(chain, level, which, longest).fit()
    ctx, sk = cy.keygen(wrap_shared(params), rotations=[], insecure_seed=0)
    signs = np.resize(np.random.default_rng(0).choice([-1.0, 1.0], period), 128)
    for values in (signs, np.ones(128)):
        (y,) = run.refresh(data_of(ctx), [data_of(sk.encrypt_slots(values)).native], period)
        assert np.abs(data_of(sk).native.raw_slots(y) - values).max() <= y.error < 2**-6


def test_short_periods_and_pairs_cost_less():
    params = for_chain(512)
    one, two = (run.refresh_cost(params, count, 512) for count in (1, 2))
    assert run.refresh_cost(params, 1, 8) < one < two < 2 * one
    assert run.refresh_cost(for_chain(8), 1, 8) < one


def test_a_leeway_saves_passes_and_holds():
    params, leeway = for_chain(8, 2**-30, n=256), 2**-6
    assert 2 * run.refresh_cost(params, 1, 8, leeway=leeway) <= run.refresh_cost(params, 1, 8)
    ctx, sk = cy.keygen(wrap_shared(params), rotations=[])
    values = np.tile(np.linspace(-7, 7, 8), 16)
    x = data_of(ctx.encrypt_slots(values, range=(-7, 7))).native
    (y,) = run.refresh(data_of(ctx), [x], 8, leeway)
    assert np.abs(data_of(sk).native.raw_slots(y) - values).max() <= y.error <= x.error + leeway
