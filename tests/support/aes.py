"""What the tests of AES share: toy circuits, published vectors, and AES in the clear."""

import functools
from typing import NamedTuple

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import cyclotome as cy
from cyclotome import aes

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
