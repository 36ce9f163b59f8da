"""AES under encryption, against published vectors and the `cryptography` package."""

import array
import functools
import pickle
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import cyclotome as cy
from cyclotome import aes
from cyclotome.aes._packed import InLine, OnTorus

LAYOUTS = ["packed", "byte-sliced", "bit-sliced"]
TOYS = {
    "in line": ("packed", 1285),
    "one block": ("packed", 255),
    "torus": ("packed", 6305),
    "byte-sliced": ("byte-sliced", 255),
    "bit-sliced": ("bit-sliced", 255),
}
PACKED = ["in line", "torus"]
QUICK = [*PACKED, "byte-sliced"]
# Even on a toy ring, a bit-sliced batch takes seconds.
BIT_SLICED = pytest.param("bit-sliced", marks=pytest.mark.slow)
# The key, the input and the output of FIPS 197, Appendices B and C.1.
APPENDIX_B, APPENDIX_C = (
    tuple(map(bytes.fromhex, vector.split()))
    for vector in (
        "2b7e151628aed2a6abf7158809cf4f3c 3243f6a8885a308d313198a2e0370734 "
        "3925841d02dc09fbdc118597196a0b32",
        "000102030405060708090a0b0c0d0e0f 00112233445566778899aabbccddeeff "
        "69c4e0d86a7b0430d8cdb78070b4c55a",
    )
)
SECRET, PLAIN, CIPHER = APPENDIX_C
COUNTER = bytes(range(240, 256))


class Setup(NamedTuple):
    circuit: aes.Circuit
    ctx: cy.Context
    sk: cy.SecretKey
    key: cy.EncryptedArray  # of SECRET

    def read(self, x):
        return bytes(self.sk.decrypt(x).ravel().tolist())

    def transcipher(self, message, counter=COUNTER):
        data = Cipher(algorithms.AES(SECRET), modes.CTR(counter)).encryptor().update(message)
        return self.circuit.transcipher(self.key, data, counter=counter)


def set_up(circuit, seed=0):
    ctx, sk = circuit.keygen(insecure_seed=seed)
    return Setup(circuit, ctx, sk, circuit.encrypt_key(ctx, SECRET))


def toy(name="one block", depth=0):
    return cached_toy(name, depth)


@functools.cache
def cached_toy(name, depth):
    layout, m = TOYS[name]
    return set_up(aes.Circuit(layout, m=m, depth=depth, security=None))


def noise(count, seed=0):
    return np.random.default_rng(seed).bytes(count)


def ecb(blocks, secret=SECRET):
    return Cipher(algorithms.AES(secret), modes.ECB()).encryptor().update(blocks)


def field_product(xs, ys):
    """Multiply bytes as in FIPS 197, section 4.2."""
    x, y = (np.array(list(each), int) for each in (xs, ys))
    product = np.zeros_like(x)
    for i in range(8):
        product ^= x * (y >> i & 1)
        x = x << 1 ^ 0x11B * (x >> 7)
    return bytes(product.tolist())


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


class TestStorage:
    @pytest.mark.parametrize("name", QUICK)
    def test_a_server_needs_only_bytes(self, name):
        (circuit, ctx, sk, key), (layout, m) = toy(name), TOYS[name]
        theirs = cy.loads(cy.dumps(ctx))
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


FORMS = {
    "bytearray": bytearray,
    "memoryview": memoryview,
    "strided memoryview": lambda b: memoryview(bytes(np.repeat(list(b), 2).tolist()))[::2],
    "array": lambda b: array.array("B", b),
    "list": list,
    "tuple": tuple,
    "read-only uint8": lambda b: np.frombuffer(b, np.uint8),
    "big-endian int32": lambda b: np.array(list(b), ">i4"),
    "float": lambda b: np.array(list(b), float),
    "reversed view": lambda b: np.array(list(b[::-1]))[::-1],
    "series": lambda b: pd.Series(list(b)),
}
ROWS = {
    "list of bytes": lambda rows: [row.tobytes() for row in rows],
    "nested lists": np.ndarray.tolist,
    "column-major": np.asfortranarray,
    "frame": pd.DataFrame,
}


class TestInput:
    @pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
    def test_forms_of_bytes(self, form):
        setup = toy()
        key = setup.circuit.encrypt_key(setup.ctx, form(SECRET))
        assert setup.read(setup.circuit.encrypt(key, form(PLAIN))) == CIPHER
        assert setup.read(setup.circuit.transcipher(key, form(CIPHER), counter=form(PLAIN))) == (
            bytes(16)
        )

    @pytest.mark.parametrize("form", ROWS.values(), ids=ROWS)
    def test_forms_of_rows(self, form):
        setup, plain = toy(), noise(32)
        rows = form(np.frombuffer(plain, np.uint8).reshape(2, 16))
        assert setup.read(setup.circuit.encrypt(setup.key, rows)) == ecb(plain)

    @pytest.mark.parametrize(
        ("blocks", "message"),
        [
            (bytes(17), r"shape \(17,\)"),
            (np.zeros((16, 2), int), r"shape \(16, 2\)"),
            (np.zeros((1, 1, 16), int), r"shape \(1, 1, 16\)"),
            ([bytes(15)], r"shape \(1, 15\)"),
            ([bytes(16), bytes(15)], None),
            (5, r"shape \(\)"),
            (None, "None"),
            (PLAIN.hex(), "is text"),
            ([0] * 15 + [256], "256 at position 15"),
            (np.full(16, -1, np.int8), "-1 at position 0"),
            ([2.5] * 16, r"2\.5 at position 0"),
        ],
    )
    def test_bad_blocks(self, blocks, message):
        circuit, _, _, key = toy()
        for direction in (circuit.encrypt, circuit.decrypt):
            with pytest.raises(cy.EncodingError, match=message):
                direction(key, blocks)

    @pytest.mark.parametrize(
        ("given", "message"),
        [
            (b"", "must be 16 bytes, but has 0"),
            (bytes(12), "must be 16 bytes, but has 12"),
            (bytes(32), "must be 16 bytes, but has 32"),
            (0, "must be 16 bytes"),
            (np.zeros((4, 4), int), r"shape \(4, 4\)"),
            ("sixteen letters!", "is text"),
            ([256] * 16, "256 at position 0 in the"),
        ],
    )
    def test_a_bad_key_or_counter(self, given, message):
        circuit, ctx, _, key = toy()
        with pytest.raises(cy.EncodingError, match=message):
            circuit.encrypt_key(ctx, given)
        with pytest.raises(cy.EncodingError, match=message):
            circuit.transcipher(key, PLAIN, counter=given)

    @pytest.mark.parametrize("data", ["text", [1, 256], [-1], [0.5], None])
    def test_bad_data(self, data):
        circuit, _, _, key = toy()
        with pytest.raises(cy.EncodingError):
            circuit.transcipher(key, data, counter=COUNTER)

    def test_wrong_types(self):
        circuit, ctx, _, key = toy()
        with pytest.raises(TypeError, match="takes a Context first"):
            circuit.encrypt_key(SECRET, ctx)
        with pytest.raises(TypeError, match="must come from encrypt_key"):
            circuit.encrypt(SECRET, PLAIN)
        with pytest.raises(TypeError, match="is a Ciphertext"):
            circuit.encrypt(key, ctx.encrypt_slots(list(PLAIN)))

    def test_keys_from_elsewhere(self):
        circuit, ctx, _, key = toy()
        with pytest.raises(cy.KeyMismatchError, match="not for this circuit"):
            circuit.encrypt_key(toy("in line").ctx, SECRET)
        with pytest.raises(cy.KeyMismatchError, match="not for this circuit"):
            circuit.encrypt(toy("in line").key, PLAIN)
        for other in (toy("byte-sliced").key, ctx.encrypt(list(SECRET))):
            with pytest.raises(cy.KeyMismatchError, match="not for this layout"):
                circuit.encrypt(other, PLAIN)
        with pytest.raises(cy.KeyMismatchError, match="another key pair"):
            circuit.encrypt(key, circuit.keygen(insecure_seed=1)[0].encrypt(list(PLAIN)))

    def test_a_context_for_encryption_makes_a_key_but_runs_nothing(self):
        circuit, ctx, sk, _ = toy()
        key = circuit.encrypt_key(ctx.for_encryption(), SECRET)
        with pytest.raises(cy.MissingKeyError):
            circuit.encrypt(key, PLAIN)
        assert sk.decrypt(circuit.encrypt(cy.loads(cy.dumps(key), ctx), PLAIN)).tobytes() == CIPHER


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


class TestBootstrapping:
    @staticmethod
    def check(setup, blocks):
        data = np.random.default_rng(0).bytes(16 * blocks)
        state = setup.circuit.encrypt(setup.key, data)
        assert setup.read(state) == Cipher(algorithms.AES(SECRET), modes.ECB()).encryptor().update(
            data
        )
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
