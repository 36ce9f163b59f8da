"""The stream cipher against RFC 8439 and OpenSSL, and the samplers against their laws."""

import struct
from decimal import Decimal, localcontext
from itertools import accumulate

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from hypothesis import given
from hypothesis import strategies as st

from cyclotome import _core, _probe

SEED = [1, 2, 3, 4]
COUNT = 2**20


def keystream(key, nonce, words):
    return _probe.keystream(struct.unpack("<4Q", key), nonce, words).astype("<i8").tobytes()


def test_rfc_8439_appendix_a1_vectors():
    zero = bytes(32)
    assert keystream(zero, 0, 16)[:16].hex() == "76b8e0ada0f13d90405d6ae55386bd28"
    assert keystream(zero, 0, 16)[64:80].hex() == "9f07e7be5551387a98ba977c732d080d"
    assert keystream(zero, 2 << 56, 8)[:16].hex() == "c2c64d378cd536374ae204b9ef933fcd"


@given(st.binary(min_size=32, max_size=32), st.integers(0, 2**64 - 1), st.integers(0, 700))
def test_the_keystream_matches_openssl(key, nonce, words):
    cipher = Cipher(algorithms.ChaCha20(key, struct.pack("<QQ", 0, nonce)), None)
    assert keystream(key, nonce, words) == cipher.encryptor().update(bytes(8 * words))


def test_the_gaussian_table_is_the_law_at_deviation_3_19():
    with localcontext() as context:
        context.prec = 60
        weights = [(-k * k / (2 * Decimal("3.19") ** 2)).exp() * min(k + 1, 2) for k in range(80)]
        table = [round(2**63 * part / sum(weights)) for part in accumulate(weights)]
    assert [entry for entry in table if entry < 2**63] == _probe.GAUSSIAN_THRESHOLDS


@pytest.mark.parametrize("count", [100, 1024])
def test_gaussians_invert_the_table_on_the_keystream(count):
    words = _probe.keystream(SEED, 0, count).view(np.uint64)
    table = np.array(_probe.GAUSSIAN_THRESHOLDS, dtype=np.uint64)
    sizes = np.searchsorted(table, words >> np.uint64(1), side="right")
    assert np.array_equal(_probe.sample_gaussian(SEED, count), np.where(words % 2, -sizes, sizes))


@pytest.mark.parametrize("q", [17, 2**32 + 15, 2**60 - 93])
def test_uniform_residues_are_the_keystream_without_what_is_too_large(q):
    words = _probe.keystream(SEED, q, 4096) & (2 ** q.bit_length() - 1)
    assert np.array_equal(_core.sample_uniform(SEED, q, 1000), words[words < q][:1000])
