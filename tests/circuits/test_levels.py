"""The steps of circuits that place their own modulus switches."""

import numpy as np
import pytest

from cyclotome._base.facade import data_of, wrap
from cyclotome._circuits.levels import switch_like, times
from support import toy_keys, transforms


class TestSwitchLike:
    @staticmethod
    def operands(t, m):
        """The keys, some values, their ciphertext, and their cube on fewer primes."""
        ctx, sk = toy_keys("bgv", t, 6, m=m, modulus_switching="dynamic")
        values = np.random.default_rng(t).integers(t, size=ctx.params.slots)
        x = data_of(ctx.encrypt_slots(values))
        cube = data_of(wrap(times(times(x, x), x)).mod_switch())
        assert len(cube.native.moduli) < len(x.native.moduli)
        return ctx, sk, values, x, cube

    @pytest.mark.parametrize(("t", "m"), [(2, 127), (3, 121), (257, 256)])
    def test_either_way_keeps_the_values_and_the_bound(self, t, m):
        _, sk, values, x, cube = self.operands(t, m)
        for given, like, expected in ((x, cube, values), (cube, x, values**3 % t)):
            switched = switch_like(given, like)
            assert switched.native.stage == like.native.stage
            assert np.array_equal(sk.decrypt(wrap(switched)) % t, expected)
            assert sk.noise_budget(wrap(switched)) >= switched.noise_budget

    def test_negligible_noise_takes_no_transform(self):
        ctx, _, _, x, cube = self.operands(2, 127)
        noisy = cube.derive(cube.keys.engine.raise_bound(cube.native, x.native.bound + 12))
        assert transforms(ctx, lambda: switch_like(x, noisy)) == 0

    def test_other_noise_is_scaled_down(self):
        _, _, _, x, cube = self.operands(2, 127)
        noisy = x.derive(x.keys.engine.raise_bound(x.native, cube.native.bound + 1))
        assert switch_like(noisy, cube).native.bound < noisy.native.bound
