"""Times Cyclotome beside seal-python and openfhe, from Python, at 128-bit security."""

from __future__ import annotations

import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import seal

import cyclotome as cy

from ..harness import Contender, Timing, prepare, race, under_isa
from .records import Row, Table, Unavailable, run

T = 65537
SIZES = {8192: 3, 16384: 6, 32768: 12}  # n, and the number of 49-bit ciphertext primes
FACTORS = 128
RANDOM = np.random.default_rng(0)

# The work, our way and the peer's, and the right answer.
Job = tuple[str, Contender, Contender, Any]


class Seal:
    """SEAL's keys and tools, for so many ciphertext primes. It always takes one special prime."""

    def __init__(self, scheme: str, n: int, primes: int) -> None:
        options = seal.EncryptionParameters(getattr(seal.scheme_type, scheme))
        options.set_poly_modulus_degree(n)
        options.set_coeff_modulus(seal.CoeffModulus.Create(n, [49] * (primes + 1)))
        if scheme != "ckks":
            options.set_plain_modulus(T)
        self.context = seal.SEALContext(options)
        keys = seal.KeyGenerator(self.context)
        self._relinearization_keys, self.rotation_keys = keys.create_relin_keys(), seal.GaloisKeys()
        keys.create_galois_keys([1], self.rotation_keys)
        self.encryptor = seal.Encryptor(self.context, keys.create_public_key())
        self.decryptor = seal.Decryptor(self.context, keys.secret_key())
        self.evaluator = seal.Evaluator(self.context)

    def multiply(self, x: Any, y: Any) -> Any:
        result = self.evaluator.multiply(x, y)
        self.evaluator.relinearize_inplace(result, self._relinearization_keys)
        return result


def seal_jobs(scheme: str, n: int, primes: int) -> Iterator[Job]:
    """Set up both libraries with the same n and Q."""
    ctx, sk = cy.keygen(getattr(cy.Params, scheme)(T, n=n, q_bits=[49] * primes), rotations=[1])
    peer = Seal(scheme, n, primes)
    encoder = seal.BatchEncoder(peer.context)

    def encrypt(values: Any) -> Any:
        return peer.encryptor.encrypt(encoder.encode(values))

    def decrypt(x: Any) -> Any:
        return encoder.decode(peer.decryptor.decrypt(x))

    a, b = RANDOM.integers(-(T // 2), T // 2, (2, n))
    x, y = ctx.encrypt_slots(a), ctx.encrypt_slots(b)
    their_x, their_y = encrypt(a), encrypt(b)

    def job(work: str, ours: Callable[[], Any], theirs: Callable[[], Any], expected: Any) -> Job:
        reads = (np.asarray, np.asarray) if work == "decrypt" else (sk.decrypt, decrypt)
        name = f"{scheme.upper()} {work}, n = {n}"
        return name, Contender(ours, reads[0]), Contender(theirs, reads[1]), expected

    yield job(
        "rotate",
        lambda: x.rotate(1),
        lambda: peer.evaluator.rotate_rows(their_x, 1, peer.rotation_keys),
        np.roll(a.reshape(2, -1), -1, axis=1).ravel(),
    )
    if scheme == "bfv":
        yield job("multiply", lambda: x * y, lambda: peer.multiply(their_x, their_y), a * b)
        yield job("encrypt", lambda: ctx.encrypt_slots(a), lambda: encrypt(a), a)
        yield job("decrypt", lambda: sk.decrypt(x), lambda: decrypt(their_x), a)


def unit_job() -> tuple[Contender, Any]:
    """Return the product whose time is a unit, and its answer."""
    *_, theirs, expected = next(job for job in seal_jobs("bfv", 16384, 6) if "multiply" in job[0])
    return theirs, expected


def time_unit() -> float:
    theirs, expected = unit_job()
    return race([theirs], expected, T, rounds=4, runs=5)[0].best


def import_openfhe() -> Any:
    os.environ["OMP_NUM_THREADS"] = "1"  # read when the library loads
    try:
        import openfhe
    except ImportError as error:
        raise Unavailable(f"{error}. openfhe's wheel for Debian 12 needs Python 3.10.") from error
    return openfhe


def openfhe_job(scheme: str) -> Job:
    """Set up the product of 128 ciphertexts, with each library's defaults for depth 7."""
    openfhe = import_openfhe()
    ctx, sk = cy.keygen(getattr(cy.Params, scheme)(T, depth=7), rotations=[])

    options = openfhe.CCParamsBFVRNS() if scheme == "bfv" else openfhe.CCParamsBGVRNS()
    options.SetPlaintextModulus(T)
    options.SetMultiplicativeDepth(7)
    context = openfhe.GenCryptoContext(options)
    for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE"):
        context.Enable(getattr(openfhe.PKESchemeFeature, feature))
    keys = context.KeyGen()
    context.EvalMultKeyGen(keys.secretKey)

    slots = min(ctx.params.slots, context.GetRingDimension())
    factors = RANDOM.integers(1, T // 2, (FACTORS, slots))
    expected = np.ones(slots, dtype=np.int64)
    for factor in factors:
        expected = expected * factor % T
    xs = [ctx.encrypt_slots(factor) for factor in factors]
    theirs = [
        context.Encrypt(keys.publicKey, context.MakePackedPlaintext(factor.tolist()))
        for factor in factors
    ]
    return (
        f"{scheme.upper()}, n = {ctx.params.n} (openfhe: {context.GetRingDimension()})",
        Contender(lambda: cy.product(xs), lambda x: sk.decrypt(x)[:slots]),
        Contender(
            lambda: context.EvalMultMany(theirs),
            lambda x: context.Decrypt(keys.secretKey, x).GetPackedValue()[:slots],
        ),
        expected,
    )


def side_by_side(name: str, peer: str, timings: Sequence[Timing]) -> Row:
    ours, theirs = (1e3 * x.best for x in timings)
    return {"Work": name, "Cyclotome, ms": ours, f"{peer}, ms": theirs, "Ratio": theirs / ours}


def compare(job: Job, peer: str, rounds: int, runs: int) -> Row:
    name, *contenders, expected = job
    return side_by_side(name, peer, race(contenders, expected, T, rounds, runs))


def by_kind(rows: Sequence[Row]) -> list[Row]:
    """List the products and rotations, their mean ratio, and then encryption and decryption."""

    def of(*kinds: str) -> list[Row]:
        return [row for kind in kinds for row in rows if kind in row["Work"]]

    evaluation = of("multiply", "rotate")
    ratio = statistics.geometric_mean(row["Ratio"] for row in evaluation)
    mean: Row = {"Work": "Geometric mean of the above", "Ratio": ratio}
    return [*evaluation, mean, *of("encrypt", "decrypt")]


def seal_rows(rounds: int) -> list[Row]:
    prepare()
    jobs = (job for x in ("bfv", "bgv") for size in SIZES.items() for job in seal_jobs(x, *size))
    return by_kind([compare(job, "seal-python", rounds, runs=8) for job in jobs])


def beside_seal(rounds: int) -> list[Row]:
    rows = seal_rows(rounds)
    if cy.isa() == "avx512ifma":
        for row, forced in zip(rows, under_isa("avx2", seal_rows, rounds), strict=True):
            row["Ratio with AVX2"] = forced["Ratio"]
    return rows


def beside_openfhe(rounds: int) -> list[Row]:
    return [compare(openfhe_job(scheme), "openfhe", rounds, runs=1) for scheme in ("bfv", "bgv")]


TABLES = {
    "seal": Table(beside_seal, rounds=4, peers=["seal-python"]),
    "openfhe": Table(beside_openfhe, rounds=3, peers=["openfhe"]),
}

if __name__ == "__main__":
    run("peers", __doc__, TABLES)
