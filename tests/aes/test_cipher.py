"""AES under encryption, against published vectors and the `cryptography` package."""

import itertools
import weakref

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import aes
from cyclotome._engine.ciphertext import Ctxt
from cyclotome.aes._packed import InLine, OnTorus
from support.aes import (
    APPENDIX_B,
    APPENDIX_C,
    BIT_SLICED,
    CIPHER,
    LAYOUTS,
    PLAIN,
    QUICK,
    SECRET,
    TOYS,
    ecb,
    field_product,
    noise,
    set_up,
    toy,
)


def check_both_directions(setup, secret, plain):
    circuit, ctx, sk, _ = setup
    key, cipher = circuit.encrypt_key(ctx, secret), ecb(plain, secret)
    for direction, given, expected in (
        (circuit.encrypt, plain, cipher),
        (circuit.decrypt, cipher, plain),
    ):
        state = direction(key, np.frombuffer(given, np.uint8).reshape(-1, 16))
        values = sk.decrypt(state)
        assert state.shape == values.shape == (len(plain) // 16, 16)
        assert values.dtype == np.uint8
        assert values.tobytes() == expected
        assert sk.noise_budget(state) >= state.noise_budget > 0


class TestCipher:
    def test_the_toys_cover_both_ways_to_pack(self):
        assert isinstance(toy("torus").circuit._rounds, OnTorus)
        assert isinstance(toy("in line").circuit._rounds, InLine)

    @pytest.mark.parametrize(
        ("name", "vector"), [("in line", APPENDIX_B), *((name, APPENDIX_C) for name in QUICK)]
    )
    def test_fips_197(self, name, vector):
        (circuit, ctx, sk, _), (secret, plain, cipher) = toy(name), vector
        key = circuit.encrypt_key(ctx, secret)
        assert sk.decrypt(circuit.encrypt(key, plain)).tobytes() == cipher
        assert sk.decrypt(circuit.decrypt(key, cipher)).tobytes() == plain

    def test_bit_sliced_encrypts_fips_197_and_decrypts_under_a_random_key(self):
        circuit, ctx, sk, key = toy("bit-sliced")
        rest, secret = noise(16 * (circuit.blocks - 1)), noise(16, 1)
        assert sk.decrypt(circuit.encrypt(key, PLAIN + rest)).tobytes() == CIPHER + ecb(rest)
        state = circuit.decrypt(circuit.encrypt_key(ctx, secret), ecb(rest, secret))
        assert sk.decrypt(state).tobytes() == rest

    @pytest.mark.parametrize("name", [*QUICK, BIT_SLICED])
    def test_a_batch_and_a_block_under_a_random_key(self, name):
        setup, seed = toy(name), list(TOYS).index(name)
        plain = noise(16 * (setup.circuit.blocks + 1), seed + 10)
        check_both_directions(setup, noise(16, seed), plain)

    @pytest.mark.parametrize(
        "secret", [bytes(16), b"\xff" * 16, *(noise(16, i) for i in (7, 8, 9))]
    )
    def test_more_keys(self, secret):
        # The key as a block makes the first round invert zeros.
        check_both_directions(toy(), secret, secret + noise(16))

    @pytest.mark.parametrize("name", TOYS)
    @pytest.mark.parametrize("blocks", [b"", [], np.zeros((0, 16), np.uint8)])
    def test_no_blocks(self, name, blocks):
        circuit, _, sk, key = toy(name)
        for direction in (circuit.encrypt, circuit.decrypt):
            values = sk.decrypt(direction(key, blocks))
            assert (values.shape, values.dtype) == ((0, 16), np.uint8)

    def test_the_secret_key_encrypts_a_smaller_key(self):
        circuit, _, sk, public = toy()
        key = circuit.encrypt_key(sk, SECRET)
        assert sk.decrypt(circuit.encrypt(key, PLAIN)).tobytes() == CIPHER
        assert len(cy.dumps(key)) < 0.6 * len(cy.dumps(public))

    def test_a_sliced_key_holds_only_the_words_that_are_no_sums(self):
        """They are the first and the last round key, and the first word of the others."""
        setup = toy("byte-sliced")
        words = setup.sk.decrypt(setup.key)
        assert words.shape == (4 + 9 + 4, 4)
        assert bytes(words[:4].ravel().tolist()) == SECRET
        later = bytes((words[4:].ravel() ^ 0x63).tolist()).hex()  # as in FIPS 197, Appendix C.1
        assert later.startswith("d6aa74fdb692cf0b")
        assert later.endswith("13111d7fe3944a17f307a78b4d2b30c5")

    def test_bit_sliced_holds_one_state_at_a_time(self, monkeypatch):
        circuit, _, _, key = toy("bit-sliced")
        alive, peak, initialize = weakref.WeakSet(), 0, Ctxt.__init__

        def counted(self, *arguments):
            nonlocal peak
            initialize(self, *arguments)
            alive.add(self)
            peak = max(peak, len(alive))

        monkeypatch.setattr(Ctxt, "__init__", counted)
        monkeypatch.setattr(circuit, "_stretches", (range(2),))
        circuit.encrypt(key, PLAIN)
        assert peak < 68 + 16 + 2 * 128  # the key, the bytes that came in, and the state

    def test_the_default_keys_compose_what_the_circuit_needs(self):
        circuit = toy("torus").circuit
        ctx, sk = cy.keygen(circuit.params, insecure_seed=0)
        state = circuit.encrypt(circuit.encrypt_key(ctx, SECRET), PLAIN)
        assert sk.decrypt(state).tobytes() == CIPHER

    def test_mixing_takes_the_round_key_and_the_next_drop_along(self):
        setup = toy("torus")
        with cy.trace(setup.sk) as log:
            setup.circuit.encrypt(setup.key, PLAIN)
        for before, row in itertools.pairwise(log):
            assert row["noise"] < row["bound"] < row["limit"]
            assert row["op"] != "mod_switch" or row["log_q"] == before["log_q"]
        assert sum(row["op"] == "linear_map" for row in log) == 10 + 9

    def test_every_traced_step_keeps_its_bound(self):
        setup = toy("in line")
        with cy.trace(setup.sk) as log:
            state = setup.circuit.encrypt(setup.key, PLAIN)
        assert setup.read(state) == CIPHER
        assert sum(row["op"] == "multiply" for row in log) == 4 * 10
        assert all(row["noise"] < row["bound"] < row["limit"] for row in log)

    @pytest.mark.slow
    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_full_size(self, layout):
        setup = set_up(aes.Circuit(layout), seed=None)
        check_both_directions(setup, noise(16), noise(16 * setup.circuit.blocks, 1))

    @pytest.mark.slow
    def test_full_size_transciphering(self):
        setup, message = set_up(aes.Circuit(depth=1), seed=None), noise(2001)
        x = setup.transcipher(message)
        assert setup.read(x) == message
        assert setup.read(x * x) == field_product(message, message)


class TestEncryptedBlocks:
    @pytest.mark.parametrize("name", [*QUICK, BIT_SLICED])
    def test_an_array_from_the_context(self, name):
        setup, plain = toy(name, depth=1), noise(48)  # a level for the masks that arrange it
        x, y = (setup.ctx.encrypt(list(each)) for each in (plain, ecb(plain)))
        assert setup.read(setup.circuit.encrypt(setup.key, x.reshape(3, 16))) == ecb(plain)
        assert setup.read(setup.circuit.decrypt(setup.key, y)) == plain

    def test_a_state_goes_back_and_on(self):
        setup, plain = toy(depth=40), noise(32)
        circuit, key = setup.circuit, setup.key
        state = circuit.encrypt(key, plain)
        assert setup.read(circuit.decrypt(key, state)) == plain
        assert setup.read(circuit.encrypt(key, state[1:])) == ecb(ecb(plain[16:]))

    def test_what_is_made_of_states_stays_bytes(self):
        setup = toy(depth=2)
        x, a = setup.circuit.encrypt(setup.key, PLAIN), np.frombuffer(CIPHER, np.uint8)
        for y, expected in [
            (np.concatenate([x, x]), CIPHER * 2),
            (np.stack([a, x[0]]), CIPHER * 2),
            (x[0, [0, 0]], CIPHER[:1] * 2),
            (x + 1, (a ^ 1).tobytes()),
            (x + x, bytes(16)),
            (x * x, field_product(CIPHER, CIPHER)),
            (x**0, b"\1" * 16),
            (x.sum(), np.bitwise_xor.reduce(a).tobytes()),
            (x[0] @ np.eye(16), CIPHER),
        ]:
            assert setup.sk.decrypt(y).tobytes() == expected
        other = setup.ctx.encrypt([a])
        for y in (x + other, np.concatenate([x, other]), x[:0] + other[:0]):
            assert setup.sk.decrypt(y).dtype == np.int64

    def test_a_spent_state_is_refused(self):
        circuit, _, _, key = toy()
        state = circuit.encrypt(key, PLAIN)
        with pytest.raises(cy.MissingKeyError, match="Circuit bootstrap=True"):
            state.bootstrap()
        with pytest.raises(cy.NoiseBudgetError, match="larger depth or bootstrap=True"):
            circuit.decrypt(key, state)


class TestTranscipher:
    @pytest.mark.parametrize("length", [0, 1, 15, 17, 64, 131])
    def test_any_length(self, length):
        setup, message = toy("in line"), noise(length)
        x = setup.transcipher(message)
        assert isinstance(x, cy.EncryptedArray)
        assert x.shape == (length,)
        assert setup.read(x) == message

    @pytest.mark.parametrize("ones", [1, 4, 8, 16])
    def test_the_counter_carries_and_wraps(self, ones):
        counter, message = (2 ** (8 * ones) - 2).to_bytes(16, "big"), noise(61)
        setup = toy("in line")
        assert setup.read(setup.transcipher(message, counter)) == message

    @pytest.mark.parametrize(
        ("name", "depth"),
        [
            *(("in line", depth) for depth in (0, 1, 4)),
            ("torus", 1),
            ("byte-sliced", 1),
            pytest.param("bit-sliced", 2, marks=pytest.mark.slow),
        ],
    )
    def test_products_as_far_as_the_depth_and_an_error_past_it(self, name, depth):
        setup, expected = toy(name, depth), noise(37)
        x = setup.transcipher(expected)
        assert setup.read(x) == expected
        for _ in range(depth):
            x, expected = x * x + 1, bytes(b ^ 1 for b in field_product(expected, expected))
        assert setup.read(x) == expected
        # What decryption would have spent is left over, and may pay for a few more.
        for _ in range(4):
            try:
                x, expected = x * x, field_product(expected, expected)
            except cy.NoiseBudgetError:
                break
            assert setup.read(x) == expected
        else:
            pytest.fail("The guard allowed four products beyond the depth.")

    @pytest.mark.parametrize("name", QUICK)
    def test_the_message_is_an_array_like_any_other(self, name):
        setup, message, other = toy(name, depth=1), noise(37), noise(37, 1)
        x, a, b = setup.transcipher(message), np.array(list(message)), np.array(list(other))
        assert setup.read(x + b) == bytes((a ^ b).tolist())
        assert setup.read(x * b) == field_product(a, b)
        assert setup.read(x * setup.ctx.encrypt(b)) == field_product(a, b)
        assert setup.read(x[1:] * x[:-1]) == field_product(a[1:], a[:-1])
        assert setup.read(x[::-3]) == message[::-3]
        assert setup.sk.decrypt(x.sum()) == np.bitwise_xor.reduce(a)
