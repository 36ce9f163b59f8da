"""Times Cyclotome beside seal-python and openfhe, from Python, at 128-bit security.

Run it with `make benchmark`. It prints the table of docs/performance.md.
"""

from __future__ import annotations

import argparse
import os
import statistics
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import seal

import cyclotome as cy
from harness import Contender, prepare, race

T = 65537
SIZES = {8192: 3, 16384: 6, 32768: 12}  # n, and the number of 49-bit ciphertext primes
FACTORS = 128
RANDOM = np.random.default_rng(0)

# The least ratio for a product or a rotation, and for their geometric mean.
LEAST, MEAN = (7, 10) if cy.isa() == "avx512ifma" else (2, 3)
ENDS = 4 if cy.isa() == "avx512ifma" else 1.3  # for encryption and decryption

# The work, the ratio aimed at, our way and the peer's, and the right answer.
Job = tuple[str, float, Contender, Contender, Any]


def seal_jobs(scheme: str, n: int, primes: int) -> Iterator[Job]:
    """Set up both libraries with the same n and Q. SEAL always takes one special prime."""
    ctx, sk = cy.keygen(getattr(cy.Params, scheme)(T, n=n, q_bits=[49] * primes), rotations=[1])

    options = seal.EncryptionParameters(getattr(seal.scheme_type, scheme))
    options.set_poly_modulus_degree(n)
    options.set_coeff_modulus(seal.CoeffModulus.Create(n, [49] * (primes + 1)))
    options.set_plain_modulus(T)
    context = seal.SEALContext(options)
    keys = seal.KeyGenerator(context)
    relinearization_keys, rotation_keys = keys.create_relin_keys(), seal.GaloisKeys()
    keys.create_galois_keys([1], rotation_keys)
    encryptor = seal.Encryptor(context, keys.create_public_key())
    decryptor = seal.Decryptor(context, keys.secret_key())
    encoder, evaluator = seal.BatchEncoder(context), seal.Evaluator(context)

    def encrypt(values: Any) -> Any:
        return encryptor.encrypt(encoder.encode(values))

    def decrypt(x: Any) -> Any:
        return encoder.decode(decryptor.decrypt(x))

    a, b = RANDOM.integers(-(T // 2), T // 2, (2, n))
    x, y = ctx.encrypt_slots(a), ctx.encrypt_slots(b)
    their_x, their_y = encrypt(a), encrypt(b)

    def multiply() -> Any:
        result = evaluator.multiply(their_x, their_y)
        evaluator.relinearize_inplace(result, relinearization_keys)
        return result

    def job(
        work: str, target: float, ours: Callable[[], Any], theirs: Callable[[], Any], expected: Any
    ) -> Job:
        reads = (np.asarray, np.asarray) if work == "decrypt" else (sk.decrypt, decrypt)
        name = f"{scheme.upper()} {work}, n = {n}"
        return name, target, Contender(ours, reads[0]), Contender(theirs, reads[1]), expected

    yield job(
        "rotate",
        LEAST,
        lambda: x.rotate(1),
        lambda: evaluator.rotate_rows(their_x, 1, rotation_keys),
        np.roll(a.reshape(2, -1), -1, axis=1).ravel(),
    )
    if scheme == "bfv":
        yield job("multiply", LEAST, lambda: x * y, multiply, a * b)
        yield job("encrypt", ENDS, lambda: ctx.encrypt_slots(a), lambda: encrypt(a), a)
        yield job("decrypt", ENDS, lambda: sk.decrypt(x), lambda: decrypt(their_x), a)


def unit_job() -> tuple[Contender, Any]:
    """Return the product whose time is a unit, and its answer."""
    *_, theirs, expected = next(job for job in seal_jobs("bfv", 16384, 6) if "multiply" in job[0])
    return theirs, expected


def time_unit() -> float:
    theirs, expected = unit_job()
    return race([theirs], expected, T, rounds=4, runs=5)[0].best


def openfhe_job(scheme: str, target: int) -> Job:
    """Set up the product of 128 ciphertexts, with each library's defaults for depth 7."""
    os.environ["OMP_NUM_THREADS"] = "1"  # read when the library loads
    import openfhe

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
        f"{scheme.upper()} product of {FACTORS}, n = {ctx.params.n}"
        f" (openfhe: {context.GetRingDimension()})",
        target,
        Contender(lambda: cy.product(xs), lambda x: sk.decrypt(x)[:slots]),
        Contender(
            lambda: context.EvalMultMany(theirs),
            lambda x: context.Decrypt(keys.secretKey, x).GetPackedValue()[:slots],
        ),
        expected,
    )


def report(job: Job, peer: str, rounds: int, runs: int) -> float:
    name, target, *contenders, expected = job
    ours, theirs = race(contenders, expected, T, rounds, runs)
    ratio = theirs.best / ours.best
    print(
        f"| {name} | {1e3 * ours.best:.2f} | {peer} | {1e3 * theirs.best:.1f} | {ratio:.1f} "
        f"| {theirs.median / ours.median:.1f} | {target}{'' if ratio >= target else ', missed'} |",
        flush=True,
    )
    return ratio


def report_choice() -> None:
    """Time the choice of parameters, from shallow circuits to the deepest that a ring holds."""
    requests = [
        (2, 1),
        (2, 40),
        (2, 110),
        (T, 1),
        (T, 7),
        (T, 20),
        (T, 80),
        (2**60, 5),
        (2**60, 38),
    ]
    seconds = [
        min(timeit.repeat(partial(make, t, depth), number=1, repeat=3))
        for make in (cy.Params.bfv, cy.Params.bgv)
        for t, depth in requests
    ]
    print(
        f"\nChoosing parameters: median {1e3 * statistics.median(seconds):.1f} ms, "
        f"slowest {1e3 * max(seconds):.1f} ms, over {len(seconds)} requests (target: 50 ms)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6, help="turns that each library gets")
    parser.add_argument("--no-openfhe", action="store_true", help="leave out the long products")
    arguments = parser.parse_args()

    peers = ["seal-python"] if arguments.no_openfhe else ["seal-python", "openfhe"]
    print(prepare(), *(f"{peer} {version(peer)}" for peer in peers), sep="; ", end="\n\n")
    print("| Work | Cyclotome, ms | Peer | Peer, ms | Ratio | Of medians | Target |")
    print("|---|--:|---|--:|--:|--:|--:|")
    ratios = {
        job[0]: report(job, "seal-python", arguments.rounds, runs=8)
        for scheme in ("bfv", "bgv")
        for n, primes in SIZES.items()
        for job in seal_jobs(scheme, n, primes)
    }
    if not arguments.no_openfhe:
        for scheme, target in (("bfv", 12), ("bgv", 15)):
            report(openfhe_job(scheme, target), "openfhe", arguments.rounds, runs=1)
    mean = statistics.geometric_mean(x for name, x in ratios.items() if "crypt" not in name)
    print(f"\nProducts and rotations: a geometric mean of {mean:.1f} (target: {MEAN})")
    report_choice()


if __name__ == "__main__":
    main()
