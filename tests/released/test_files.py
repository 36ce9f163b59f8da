"""What a release stored still opens and works. No file in 1/ may ever change."""

import hashlib
import json
import pickle
import zlib

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core, aes
from cyclotome._base.facade import data_of
from cyclotome._circuits.bootstrap.circuit import circuit_for
from cyclotome._circuits.bootstrap_keys import key_sets
from cyclotome._compiler.bootstrap_parameters.exact import trials_of
from support import assert_close
from support.frames import STORED, load
from support.joint import Group

PAIRS = sorted(path.parent for path in STORED.glob("*/b[fg]v*/params"))
REAL_PAIRS = sorted(STORED.glob("*/ckks-*"))
FULL_SIZE = STORED / "1" / "full-size"


def test_each_method_has_stored_files():
    methods = {type(load(pair / "params").key_switching) for pair in PAIRS}
    assert methods == {cy.Hybrid, cy.GHS, cy.BV, cy.DoubleDecomposition}


@pytest.mark.parametrize("pair", PAIRS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_files_of_every_release_open_whole(pair):
    ctx, sk = load(pair / "context"), load(pair / "secret-key")
    assert ctx.params == sk.params == load(pair / "params")
    x, seeded, square, tensor, reply, array = (
        load(pair / name, ctx)
        for name in ("ciphertext", "seeded", "square", "tensor", "compact", "array")
    )
    a = np.arange(8)
    for y, expected in [(x, a), (seeded, a), (square, a**2), (tensor, a**2), (reply, a**2)]:
        assert np.array_equal(sk.decrypt(y, signed=False), expected)
    rotated = (square * seeded + tensor).rotate(1)
    assert sk.decrypt(rotated, signed=False)[:3].tolist() == [2, 12, 36]
    assert sk.decrypt(array).tolist() == (np.arange(10).reshape(2, 5) + 3).tolist()
    assert sk.decrypt(array.sum(), signed=False) == 75
    assert sk.decrypt(load(pair / "for-encryption").encrypt_slots([2]) * x + 1)[:2].tolist() == [
        1,
        1,
    ]


@pytest.mark.parametrize("pair", REAL_PAIRS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_files_of_real_numbers_open_whole(pair):
    ctx, sk = load(pair / "context"), load(pair / "secret-key")
    assert ctx.params == sk.params == load(pair / "params")
    z, seeded, square, tensor, reply, array = (
        load(pair / name, ctx)
        for name in ("ciphertext", "seeded", "square", "tensor", "compact", "array")
    )
    a = np.arange(8) / 8
    c = a - 0.25j
    for y, expected in [(z, c), (seeded, a), (square, c**2), (tensor, c**2), (reply, c**2 + 0.5)]:
        assert_close(sk, y, expected)
    rotated = (square * seeded + tensor).rotate(1).conjugate()
    assert_close(sk, rotated, np.roll(c**2 * (a + 1), -1).conj())
    assert_close(sk, array * array, (np.arange(10).reshape(2, 5).T / 16) ** 2)
    assert_close(sk, load(pair / "for-encryption").encrypt_slots(a) * z, a * c)
    assert_close(sk, z * pickle.loads((pair / "plaintext.pickle").read_bytes()), c**2)


@pytest.mark.parametrize("folder", [*STORED.glob("*/planned")], ids=lambda path: path.parent.name)
def test_plans_of_every_release_open_whole(folder):
    plan, ctx, sk = (load(folder / name) for name in ("plan", "context", "secret-key"))
    assert plan.inputs == (cy.Input((2, 3), -(10**10), 10**10),)
    assert plan.params == ctx.params == sk.params
    a = np.array([[1, 2, 3], [4, 5, -(10**10)]], dtype=object)
    x, reply = (load(folder / name, ctx) for name in ("input", "reply"))
    assert reply.range == (0, 3 * 10**20)
    new_ctx, new_sk = plan.keygen()
    for key, y in [(sk, x), (sk, ctx.encrypt(a)), (new_sk, new_ctx.encrypt(a))]:
        assert key.decrypt((y * y).sum(axis=1)).tolist() == (a * a).sum(axis=1).tolist()
    assert sk.decrypt(reply).tolist() == (a * a).sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("name", "m", "t", "field", "shape"),
    [
        ("ring-bgv-field", 85, 2, (1, 1, 0, 0, 1), (4, 2)),
        ("ring-bfv-prime-power", 180, 361, None, (6, 2, 2)),
    ],
)
def test_the_slots_of_other_rings_keep_their_encoding(name, m, t, field, shape):
    folder = STORED / "1" / name
    ctx, sk = load(folder / "context"), load(folder / "secret-key")
    params = ctx.params
    assert (params.m, params.t, params.field, params.slot_shape) == (m, t, field, shape)
    x, polynomial, array = (load(folder / kind, ctx) for kind in ("slots", "coefficients", "array"))

    def read(y):
        return sk.decrypt(y, signed=False).tolist()

    a = np.arange(params.slots).reshape(shape) + 2
    assert read(x) == a.ravel().tolist()
    assert read(x - ctx.encrypt_slots(a)) == [0] * a.size
    assert read(x * x) == read(sk.encrypt_slots(a) * a)
    for axis in range(a.ndim):
        assert read(x.rotate(1, axis)) == np.roll(a, -1, axis).ravel().tolist()
    assert read(x.frobenius()) == read(x**t if field else x)
    assert read(polynomial) == [i**2 // 3 % t for i in range(params.n)]
    assert read(array) == np.arange(15).reshape(3, 5).T.tolist()
    assert read(array.sum()) == (15 if field else 105)


@pytest.mark.parametrize(
    ("name", "kind", "square", "fourth_power"),
    [
        ("bootstrap-bfv-thin", "thin", np.arange(8) ** 2 % 17, np.arange(8) ** 4 % 17),
        # Powers of 1 + X, modulo 2.
        ("bootstrap-bgv-full", "full", [1, 0, 1, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0, 0, 0]),
    ],
)
def test_stored_keys_still_bootstrap(name, kind, square, fourth_power):
    folder = STORED / "1" / name
    ctx, sk = load(folder / "context"), load(folder / "secret-key")
    assert ctx.params == sk.params
    assert ctx.params.bootstrap == kind
    x = load(folder / "square", ctx)
    fresh = x.bootstrap()
    assert fresh.noise_budget > x.noise_budget
    assert np.array_equal(sk.decrypt(fresh, signed=False), square)
    assert np.array_equal(sk.decrypt((fresh * fresh).bootstrap(), signed=False), fourth_power)


def test_a_pickle_of_every_release_opens():
    (path,) = STORED.glob("*/array.pickle")
    sk = load(path.parent / "bfv" / "secret-key")
    assert sk.decrypt(pickle.loads(path.read_bytes()) ** 2).tolist() == [1, 4, 9]


@pytest.mark.parametrize("name", ["aes-packed", "aes-byte-sliced"])
def test_a_stored_key_of_aes_serves_a_new_circuit(name):
    """The key and the blocks are those of FIPS 197, appendix C.1."""
    folder = STORED / "1" / name
    ctx, sk = load(folder / "context"), load(folder / "secret-key")
    key, state = (load(folder / kind, ctx) for kind in ("key", "state"))
    circuit = pickle.loads((folder / "circuit.pickle").read_bytes())
    plain = bytes.fromhex("00112233445566778899aabbccddeeff")
    cipher = bytes.fromhex("69c4e0d86a7b0430d8cdb78070b4c55a")
    assert sk.decrypt(state).tobytes() == cipher
    assert sk.decrypt(circuit.encrypt(key, plain)).tobytes() == cipher
    assert sk.decrypt(circuit.decrypt(key, cipher)).tobytes() == plain


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/bootstrap-parameters/*")), ids=lambda x: x.name
)
def test_stored_moduli_still_hold_a_bootstrap(path):
    """In these, even a slightly lower bound leads to other primes, and then to too much noise."""
    assert all(trial.excess >= 0 for trial in trials_of(data_of(load(path))))


class TestFullSize:
    """Such keys are too large to keep here, so these hold on to what a reader derives for them."""

    @pytest.mark.parametrize("name", ["thin-2", "thin-257", "thin-65537", "aes"])
    def test_a_bootstrap_needs_the_same_keys(self, name):
        stored = json.loads((FULL_SIZE / "automorphisms.json").read_text())[name]
        assert [
            list(exponents) for _, exponents in key_sets(data_of(load(FULL_SIZE / name)))
        ] == stored

    @pytest.mark.parametrize(
        ("name", "max_error"), [("thin-2", 127), ("thin-257", 21), ("thin-65537", 21), ("aes", 63)]
    )
    def test_a_bootstrap_still_fits_its_moduli(self, name, max_error):
        params = load(FULL_SIZE / name)
        assert cy.dumps(params) == (FULL_SIZE / name).read_bytes()
        assert circuit_for(data_of(params)).removal.max_error == max_error
        assert all(trial.excess >= 0 for trial in trials_of(data_of(params)))

    @pytest.mark.parametrize(
        ("m", "step"),
        [
            *((m, m) for m in (2**15, 3 * 2**14)),
            *((241, 241 * 2**10), (8191, 8191 * 2**15), (729, 729 * 2**12)),
            *((21845, 21845 * 2**6), (28679, 28679 * 16), (53261, 53261 * 16), (59787, 59787 * 8)),
        ],
    )
    def test_the_same_primes_suit_a_ring(self, m, step):
        """Another step would refuse stored primes, or change a bootstrap's narrow ones."""
        assert _core.ring_shape(m).prime_step == step

    @pytest.mark.parametrize(
        ("layout", "rotations", "checksum"),
        [
            ("packed", {5062, 5303, 9400, 37838, 46032, 50129}, 43054061),
            ("byte-sliced", set(), 2846714335),
        ],
    )
    def test_aes_needs_no_other_keys_and_no_other_places(self, layout, rotations, checksum):
        circuit = aes.Circuit(layout)
        assert circuit.params.m == 53261
        assert circuit._exponents <= {2, 4, 8, 16, 32, 64, 128, 15913, 28680, 43863} | rotations
        assert zlib.crc32(circuit._key_layout().places.astype("<i8").tobytes()) == checksum


@pytest.mark.parametrize("pair", [*STORED.glob("*/bootstrap-ckks")], ids=lambda x: x.parent.name)
def test_stored_keys_still_bootstrap_reals(pair):
    ctx, sk = load(pair / "context"), load(pair / "secret-key")
    z = load(pair / "ciphertext", ctx)
    assert_close(sk, (z * 0.5).bootstrap() * 0.5, (np.arange(8) / 8 - 0.25j) / 4)


@pytest.mark.parametrize(
    ("name", "digest"), [("bgv", "06cccba544bf0cdf"), ("ckks", "b8f7f8ef16ea8e6e")]
)
def test_joint_keys_open_and_their_seeds_give_the_same_shares(name, digest):
    """A stored party holds only seeds, so all that comes of those is part of the format."""
    folder = STORED / "1" / f"joint-{name}"
    group, ctx = Group(load(folder / "params"), [1]), load(folder / "joint-context")
    assert cy.dumps(group.ctx) == cy.dumps(ctx)
    x = load(folder / "joint-ciphertext", ctx)
    assert hashlib.sha256(group.shares(x, [0, 2])[2]).hexdigest().startswith(digest)
    assert group.decrypt((x * x).rotate(1), [1, 2])[:4].round().tolist() == [1, 0, 1, 1]
    switched = load(folder / "switched", load(folder / "context"))
    assert load(folder / "secret-key").decrypt(switched)[:4].round().tolist() == [1, -1, 0, 1]


def test_long_rows_of_a_key_share_follow_from_the_same_seeds():
    """Those of the stored committees are too short for all of the sampler."""
    options = {"n": 1024, "q_bits": [49] * 3, "p_bits": [50], "security": None}
    group = Group(cy.Params.bfv(65537, parties=3, threshold=2, **options))
    assert hashlib.sha256(group.key_shares[0]).hexdigest().startswith("928a4b086d84e453")
