"""AES with bootstraps between its rounds."""

import pickle

import pytest

import cyclotome as cy
from cyclotome import aes
from support.aes import CIPHER, PLAIN, ecb, noise, set_up


class TestBootstrapping:
    @staticmethod
    def check(setup, blocks):
        data = noise(16 * blocks)
        state = setup.circuit.encrypt(setup.key, data)
        assert setup.read(state) == ecb(data)
        return data, state

    @pytest.mark.parametrize(
        ("layout", "m", "blocks"),
        [
            ("packed", 255, 1),  # a slot holds one byte
            ("packed", 1547, 9),  # and here three
            ("byte-sliced", 85, 8),
            pytest.param("bit-sliced", 153, 4, marks=pytest.mark.slow),
        ],
    )
    def test_a_state_goes_through_again(self, layout, m, blocks):
        setup = set_up(aes.Circuit(layout, bootstrap=True, m=m, security=None))
        assert setup.circuit.blocks == blocks
        data, state = self.check(setup, blocks + (layout == "packed"))
        assert setup.read(setup.circuit.decrypt(setup.key, state)) == data

    def test_depth_is_left_and_can_be_renewed(self):
        circuit = aes.Circuit(depth=9, bootstrap=True, m=255, security=None)
        setup = set_up(pickle.loads(pickle.dumps(circuit)))
        x = setup.transcipher(PLAIN)
        for _ in range(8):
            x = x * x  # eight squarings are the identity
        assert setup.read((x * x).bootstrap() ** 128) == PLAIN
        again = circuit.encrypt(setup.key, x * x**0)
        assert setup.read(again) == CIPHER

    @pytest.mark.parametrize("bootstrap", [False, True])
    def test_keys_of_the_other_kind(self, bootstrap):
        setup = set_up(aes.Circuit(bootstrap=not bootstrap, m=255, security=None))
        with pytest.raises(cy.KeyMismatchError, match="not for this circuit"):
            aes.Circuit(bootstrap=bootstrap, m=255, security=None).encrypt(setup.key, PLAIN)

    def test_a_trace_has_a_row_for_each_bootstrap(self):
        setup = set_up(aes.Circuit(bootstrap=True, m=255, security=None))
        with cy.trace(setup.sk) as log:
            setup.circuit.encrypt(setup.key, PLAIN)
        assert [row["op"] for row in log].count("bootstrap") == 2
        assert all(row["noise"] < row["bound"] < row["limit"] for row in log)

    def test_the_default_is_secure_and_the_ring_of_the_paper_is_not(self):
        params = aes.Circuit(bootstrap=True).params
        assert (params.m, params.security, params.bootstrap) == (53261, 128, "full")
        assert params.log_qp <= 1220
        with pytest.raises(cy.ParameterError, match="Leave m unset"):
            aes.Circuit(bootstrap=True, m=28679)

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("options", "blocks"), [({"m": 28679, "security": None}, 180), ({}, 360)]
    )
    def test_full_size(self, options, blocks):
        setup = set_up(aes.Circuit(bootstrap=True, **options))
        assert setup.circuit.blocks == blocks
        self.check(setup, blocks)
