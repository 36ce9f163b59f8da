"""The parameters that an AES circuit chooses, and the options that it refuses."""

import pytest

import cyclotome as cy
from cyclotome import aes
from support.aes import toy


class TestParameters:
    @pytest.mark.parametrize(
        ("layout", "blocks"), [("packed", 120), ("byte-sliced", 1920), ("bit-sliced", 1920)]
    )
    def test_each_default_is_secure(self, layout, blocks):
        circuit = aes.Circuit(layout)
        params = circuit.params
        assert (params.m, params.n, circuit.blocks) == (53261, 46080, blocks)
        assert (params.scheme, params.security, params.guard) == ("bgv", 128, True)
        assert params.log_qp <= 1220
        assert "INSECURE" not in repr(circuit)

    def test_the_default_layout_is_packed_and_a_toy_says_so(self):
        assert repr(aes.Circuit(security=None)).startswith("<aes.Circuit layout=packed")
        assert "INSECURE" in repr(toy().circuit)

    @pytest.mark.slow
    @pytest.mark.parametrize("options", [{"security": 192}, {"security": 256}, {"depth": 25}])
    def test_the_ring_grows_when_it_must(self, options):
        params = aes.Circuit(**options).params
        assert params.n > 46080
        assert params.security == options.get("security", 128)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"layout": "sliced"}, "'sliced' is unknown"),
            ({"layout": ["packed"]}, "is unknown"),
            ({"depth": -1}, "depth=-1"),
            ({"depth": 10**6}, "out of range"),
            ({"depth": 1.5}, "must be an integer"),
            ({"security": 100}, "security=100"),
            ({"m": 1285}, "n=1024 allows 26 in all at 128-bit security"),
            ({"m": 256}, "share a factor"),
            ({"m": 7}, r"GF\(2\^8\) does not fit"),
            ({"m": 51, "security": None}, "a packed block takes 16"),
        ],
    )
    def test_bad_options(self, options, message):
        with pytest.raises(cy.ParameterError, match=message):
            aes.Circuit(**options)
