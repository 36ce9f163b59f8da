"""The forms of blocks, keys and counters that AES takes, and those that it refuses."""

import array

import numpy as np
import pandas as pd
import pytest

import cyclotome as cy
from support.aes import (
    CIPHER,
    COUNTER,
    PLAIN,
    SECRET,
    ecb,
    noise,
    toy,
)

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
