"""Damaged and forged data is a FormatError, found before it costs memory."""

import json
import math
import pickle
import struct
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import toy_keys
from support.frames import frame, load_and_use, split, with_bytes, with_header

T = 97
PARAMS = cy.Params.bgv(T, 2, n=8, security=None, key_switching=cy.Hybrid(2))
CTX, SK = cy.keygen(PARAMS, rotations=[1], insecure_seed=0)
REAL_PARAMS = cy.Params.ckks(1, tolerance=0.1, spare_bits=4, n=8, security=None)
REAL_CTX, REAL_SK = cy.keygen(REAL_PARAMS, rotations=[1], insecure_seed=0)
OBJECTS = {
    "params": PARAMS,
    "context": CTX,
    "secret": SK,
    "ciphertext": CTX.encrypt_slots([1]),
    "seeded": SK.encrypt_coefficients([1]),
    "array": CTX.encrypt(range(9)) + CTX.encrypt(1),
    "view": CTX.encrypt(range(9), range=(0, 9))[::-2],
    "real params": REAL_PARAMS,
    "real context": REAL_CTX,
    "real secret": REAL_SK,
    "real ciphertext": REAL_CTX.encrypt_slots([1j]) * 0.5,
    "real seeded": REAL_SK.encrypt_slots([1]),
    "real array": REAL_CTX.encrypt(range(5), range=(0, 9))[::-2],
}
DATA = {name: cy.dumps(obj) for name, obj in OBJECTS.items()}


def secret_for(name):
    return REAL_SK if name.startswith("real") else SK


def refused(data, message=None, ctx=CTX):
    with pytest.raises(cy.FormatError, match=message):
        cy.loads(data, ctx)


@pytest.mark.parametrize("name", DATA)
def test_every_truncation_and_every_flipped_bit(name):
    data, sk = DATA[name], secret_for(name)
    for size in range(len(data)):
        refused(data[:size], ctx=sk)
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        refused(damaged, ctx=sk)
    refused(data + b"\0", "other bytes follow", sk)


def test_records_cannot_be_swapped_or_left_out():
    kind, records = split(DATA["context"])
    size = len(records[-1]) + 8
    data = DATA["context"]
    refused(data[: -2 * size] + data[-size:] + data[-2 * size : -size], "checksum")
    refused(frame(kind, records[:-1]), "cut short")
    refused(frame(kind, [*records[:-1], records[-1][:-1]]), "are due")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the loader unpickled",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (pickle.dumps(Trap()), "does not begin"),
        (frame(1, [pickle.dumps(Trap())]), "not JSON"),
        (DATA["params"].replace(b"\r\n", b"\n"), "never as text"),
        (DATA["params"].decode("latin-1").encode(), "never as text"),
        (frame(1, [b"{}"], version=2), "version 2.*Upgrade"),
        (frame(99, [b"{}"]), "newer release"),
        (frame(1, [b"[" * 100000]), "not JSON"),
        (frame(1, [b"[]"]), "header cannot be"),
        (frame(1, [])[:12] + b"\xff" * 4, "claims 4294967295 bytes"),
    ],
    ids=range(10),
)
def test_foreign_data_is_named(data, message):
    refused(data, message)


def setting(*path):
    def change(header):
        for step in path[:-2]:
            header = header[step]
        header[path[-2]] = path[-1]

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (setting("q", 0, 97 * 113), "10961 is not a prime"),
        (setting("q", 0, 2**31 - 1), "1 modulo 16"),
        (setting("q", 0, 2**62 + 177), "10 to 60 bits"),
        (setting("q", 0, 2**64), "cannot be"),
        (setting("q", 0, PARAMS.q[1]), "twice"),
        (setting("q", 0, float(PARAMS.q[0])), "cannot be"),
        (setting("q", []), "from 1 to 256"),
        (setting("options", "t", PARAMS.q[0]), "divides t"),
        (setting("options", "t", 1), "out of range"),
        (setting("options", "security", 128), "claims 128-bit security"),
        (setting("options", "security", 100), "security table"),
        (setting("options", "n", 16), "not the one"),
        (setting("options", "q_bits", [20] * 3), "sizes"),
        (setting("options", "key_switching", ["os.system", "x"]), "malformed"),
        (setting("options", "key_switching", ["bv", None]), "not those of the method"),
        (setting("options", "colour", 1), "not an option"),
        (setting("m", 2**40), "from 1 to"),
        (setting("m", 15), "not the one"),
        (setting("scheme", "ckks"), "scheme"),
        (setting("depth", 3), "depth"),
        (setting("levels", []), "top level"),
        (setting("levels", [PARAMS.q, PARAMS.q]), "descend"),
        (setting("levels", [PARAMS.q, PARAMS.q[1:]]), "descend"),
        (setting("keys", []), "one set of keys"),
        (setting("keys", 0, "digits", 0), "needs a prime"),
        (setting("keys", 0, "digits", 99), "needs a prime"),
        (setting("keys", 0, "base_bits", 9), "no method"),
        (setting("keys", 0, "key_digits", 99), "no method"),
        (setting("keys", 0, "reach", 1), "all the primes"),
        (setting("keys", 0, "special", PARAMS.q[:1]), "twice"),
        (setting("field", [1, 1]), "newer release"),
    ],
)
def test_impossible_parameters(change, message):
    refused(with_header(DATA["params"], change), message)
    refused(with_header(DATA["context"], lambda header: change(header["params"])), message)


def test_parameters_must_hold_a_fresh_ciphertext():
    data = cy.dumps(cy.Params.bfv(65537, 0))
    refused(with_header(data, setting("options", "t", 2**60)), "fresh ciphertext")


def test_a_claim_of_security_is_checked_to_the_bit_and_covers_second_keys():
    def claiming(bits):
        params = cy.Params.bfv(2, n=4096, q_bits=[35, 35], p_bits=[bits], security=None)
        return with_header(cy.dumps(params), setting("options", "security", 128))

    assert cy.loads(claiming(36)).security == 128
    refused(claiming(37), "107 modulus bits where n=4096 allows 106")
    data = cy.dumps(cy.Params.bgv(65537, 7, second_key=True))
    stranger = cy.batching_prime(60)
    refused(with_header(data, setting("keys", 1, "special", 0, stranger)), "second keys")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("context", setting("fingerprint", "ab"), "fingerprint"),
        ("context", setting("automorphisms", [4]), "automorphisms"),
        ("context", setting("automorphisms", [5, 5]), "automorphisms"),
        ("context", setting("automorphisms", [21]), "automorphisms"),
        ("context", setting("composes", 1), "composes"),
        ("ciphertext", setting("layout", "rows"), "layout"),
        ("array", setting("shape", [-9]), "cannot be"),
        ("array", setting("shape", [2**40, 2**40]), "no array"),
        ("array", setting("shape", [1] * 99), "no array"),
        ("array", setting("shape", [2**50]), "cannot hold"),
        ("array", setting("shape", [3]), "layout is impossible"),
        ("array", setting("blocks", 2**50), "memory"),
        ("array", setting("blocks", 3), "cut short"),
        ("array", setting("blocks", 0), "cannot hold"),
        ("array", setting("period", 0), "cannot hold"),
        ("array", setting("period", 7), "cannot hold"),
        ("array", setting("period", 16), "cannot hold"),
        ("array", setting("dense", False), "cut short"),
        ("array", setting("range", ["0", "31"]), "range"),
        ("array", setting("range", ["1", "0"]), "range"),
        ("array", setting("range", ["0x1", "2"]), "range"),
        ("array", setting("range", ["1"]), "range"),
        ("view", setting("shape", [6]), "does not match"),
        ("view", setting("dense", True), "layout is impossible"),
        ("array", setting("padded", 1), "padded"),
    ],
)
def test_impossible_headers(name, change, message):
    refused(with_header(DATA[name], change), message)


@pytest.mark.parametrize(
    ("offset", "patch", "message"),
    [
        (32, struct.pack("<Q", 98), "its t"),
        (40, struct.pack("<Q", 0), "factor"),
        (40, struct.pack("<Q", T + 1), "factor"),
        *((48, struct.pack("<d", x), "bound") for x in (-1, 500, math.inf, math.nan)),
        (56, b"\x09", "level"),
        (58, b"\x01", "two or three parts"),
        (58, b"\x03", "are due"),
        (59, b"\x02", "level"),
        (59, b"\x08", "flags"),
        (60, b"\x00", "its primes"),
        (60, b"\x02", "its primes"),
        (60, b"\xff", "padding bits"),
    ],
)
def test_impossible_ciphertexts(offset, patch, message):
    refused(with_bytes(DATA["ciphertext"], 1, offset, patch), message)


def test_a_residue_may_be_one_below_its_modulus_and_no_more():
    q, bits = PARAMS.q[0], PARAMS.q_bits[0]
    rows = [(value << 7 * bits).to_bytes(bits, "little") for value in (q - 1, q)]
    assert cy.loads(with_bytes(DATA["ciphertext"], 2, 0, rows[0]), CTX).moduli == PARAMS.q
    refused(with_bytes(DATA["ciphertext"], 2, 0, rows[1]), "not below")
    for index in (1, -1):
        refused(with_bytes(DATA["context"], index, 32, rows[1]), "not below")


def test_a_secret_is_ternary_and_that_of_the_public_key():
    refused(with_bytes(DATA["secret"], 2, 0, b"\xff"), "not below")
    refused(with_bytes(DATA["secret"], 2, 0, b"\x55\x55"), "does not belong", ctx=None)


def test_a_borrowed_fingerprint_is_a_mismatch():
    other = cy.dumps(toy_keys("bgv", T, 0, n=16)[0])
    forged = cy.loads(
        with_header(other, setting("fingerprint", CTX.fingerprint)), allow_insecure=True
    )
    with pytest.raises(cy.KeyMismatchError):
        forged.encrypt_slots([1]) + OBJECTS["ciphertext"]


def test_a_small_file_takes_little_memory_whatever_it_claims(tmp_path):
    huge = cy.Params.bfv(2, n=2**17, q_bits=[50], p_bits=[50] * 256, security=None)
    described = json.loads(split(cy.dumps(huge))[1][0])
    kind, (header, *_) = split(with_header(DATA["context"], setting("params", described)))
    whole = frame(kind, [header, bytes(32 + 2 * 50 * 2**17 // 8)])
    files = {
        "for_encryption": with_header(whole, setting("automorphisms", None)),
        "cut short": whole,
        "are due": with_header(DATA["context"], setting("params", described)),
        "GB": with_header(whole, setting("automorphisms", list(range(3, 20000, 2)))),
    }
    program = """
import resource, sys, cyclotome as cy
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
try:
    print(cy.load(sys.argv[1], allow_insecure=True))
except cy.FormatError as error:
    print(error)
kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
assert kilobytes < 100_000 or sys.platform != "linux"
"""
    for outcome, data in files.items():
        (tmp_path / "file").write_bytes(data)
        # A shell in between, as a child starts from its parent's peak.
        command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", program, tmp_path / "file"]
        assert outcome in subprocess.check_output(command, text=True)


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 70)
    | st.integers()
    | st.floats()
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=3,
)


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


@settings(max_examples=1000)
@given(st.sampled_from(sorted(DATA)), st.data())
def test_whatever_passes_its_checksums_is_refused_or_safe_to_use(name, draw):
    data = DATA[name]
    _, records = split(data)
    if len(records) == 1 or draw.draw(st.booleans()):
        place = draw.draw(st.sampled_from(list(places(json.loads(records[0])))))
        data = with_header(data, setting(*place, draw.draw(values)))
    else:
        index = draw.draw(st.integers(1, len(records) - 1))
        data = with_bytes(
            data, index, draw.draw(st.integers(0, 64)), draw.draw(st.binary(max_size=2))
        )
    load_and_use(data, secret_for(name))


@pytest.mark.parametrize("flag", [None, 0, 1, "no", []])
def test_the_flag_for_bytes_is_a_boolean(flag):
    ctx, _ = toy_keys("bgv", 2, 0, m=51, field=(1, 1, 0, 1, 1, 0, 0, 0, 1))
    data = with_header(cy.dumps(ctx.encrypt([1])), lambda header: header.update(bytes=flag))
    with pytest.raises(cy.FormatError, match="its bytes cannot be"):
        cy.loads(data, ctx)
