"""AES circuits, keys and states as bytes, files and pickles."""

import pickle

import pytest

import cyclotome as cy
from cyclotome import aes
from support.aes import CIPHER, PACKED, PLAIN, QUICK, TOYS, field_product, noise, toy


class TestStorage:
    @pytest.mark.parametrize("name", QUICK)
    def test_a_server_needs_only_bytes(self, name):
        (circuit, ctx, sk, key), (layout, m) = toy(name), TOYS[name]
        theirs = cy.loads(cy.dumps(ctx), allow_insecure=True)
        their_key = cy.loads(cy.dumps(key), theirs)
        state = aes.Circuit(layout, m=m, security=None).encrypt(their_key, PLAIN)
        assert theirs.params == circuit.params
        for reply in (state, state.compact()):
            assert sk.decrypt(cy.loads(cy.dumps(reply), ctx)).tobytes() == CIPHER

    @pytest.mark.parametrize("length", [0, 21])
    def test_a_message_in_a_file(self, length, tmp_path):
        setup, message = toy(depth=1), noise(length)
        cy.save(setup.transcipher(message), tmp_path / "message")
        cy.save(setup.sk, tmp_path / "secret")
        x = cy.load(tmp_path / "message", setup.ctx)
        squares = cy.load(tmp_path / "secret").decrypt(x * x)
        assert bytes(squares.tolist()) == field_product(message, message)

    @pytest.mark.parametrize("name", PACKED)
    def test_pickles(self, name):
        circuit, _, sk, key = toy(name, depth=1)
        copy, key = pickle.loads(pickle.dumps((circuit, key)))
        assert (repr(copy), copy.params) == (repr(circuit), circuit.params)
        state = pickle.loads(pickle.dumps(copy.encrypt(key, PLAIN)))
        assert sk.decrypt(state).tobytes() == CIPHER
