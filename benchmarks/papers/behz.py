"""Reruns BEHZ's experiments: RNS against multiprecision, and the small Montgomery reduction.

README.md says what each side of the comparison includes.
"""

from __future__ import annotations

import argparse
import csv
import timeit
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import cyclotome as cy
from cyclotome import _ntl, reference
from cyclotome.reference import polynomial as poly

from ..harness import Contender, heading, line, prepare, race
from .kpz_rows import chain

_T = 2**10
_WIDEST_PRIME = 60  # theirs have up to 62 bits


def keys(t: int, n: int, q_bits: list[int], **options: Any) -> tuple[cy.Context, cy.SecretKey]:
    """Make keys for BEHZ's scheme. Their rings aim at 80 bits, which is below every limit here."""
    options |= {"multiplication": "behz", "encoding": "floor", "security": None, "guard": False}
    options |= {"noise_model": "expansion", "additions": 0, "spare_bits": 0}
    digits = cy.Hybrid(min(3, len(q_bits)))
    params = cy.Params.bfv(t, n=n, q_bits=q_bits, key_switching=digits, **options)
    return cy.keygen(params, rotations=[], insecure_seed=0)


def ntl_operand(a: poly.Polynomial) -> tuple[bytes, int]:
    """Return what `_ntl` reads: signed little-endian coefficients of one width, and that width."""
    width = max(map(int.bit_length, a)) // 8 + 1
    return b"".join(x.to_bytes(width, "little", signed=True) for x in a), width


def ntl_seconds(pairs: Iterable[tuple[poly.Polynomial, poly.Polynomial]], m: int) -> float:
    """Time the polynomial products alone, on operands that have already left Python's integers."""
    packed = [(ntl_operand(a), ntl_operand(b)) for a, b in pairs]
    return min(timeit.repeat(lambda: [_ntl.multiply(*ab, m) for ab in packed], number=1, repeat=2))


def compare(n: int, q_bits: list[int], multiply: bool, rounds: int) -> dict[str, list[float]]:
    """Return seconds for RNS, for the reference and for NTL's part of it, on equal ciphertexts.

    The product is not relinearized, as the reference would draw a new key each time. A fourth
    figure gives the RNS product with relinearization.
    """
    ctx, sk = keys(_T, n, q_bits)
    scheme = reference.Scheme("bfv", _T, 2 * n, ctx.params.q, secret=sk.coefficients())
    a, b = np.random.default_rng(0).integers(_T, size=(2, n))
    x, y = ctx.encrypt_coefficients(a), ctx.encrypt_coefficients(b)
    u, v = scheme.adopt(x), scheme.adopt(y)

    def best(contender: Contender, expected: Any, runs: int) -> float:
        return race([contender], expected, _T, rounds, runs)[0].best

    seconds = {
        "decrypt": [
            best(Contender(lambda: sk.decrypt(x), np.asarray), a, 5),
            best(Contender(lambda: scheme.decrypt(u), np.asarray), a, 1),
            ntl_seconds([(u.parts[1], scheme.secret)], 2 * n),
        ]
    }
    if multiply:
        expected = poly.multiply(a, b, 2 * n)
        seconds["multiply"] = [
            best(Contender(lambda: x.tensor(y), sk.decrypt), expected, 2),
            best(Contender(lambda: scheme.multiply(u, v), scheme.decrypt), expected, 1),
            ntl_seconds([(c, d) for c in u.parts for d in v.parts], 2 * n),
            best(Contender(lambda: x * y, sk.decrypt), expected, 2),
        ]
    return seconds


def print_speed(log_ns: Sequence[int], rounds: int) -> None:
    """Print their Table 5 beside ours."""
    columns = ["log n", "primes", "RNS", "reference", "its NTL calls", "reference / RNS"]
    columns += ["NTL calls / RNS", "their RNS", "their MP", "their MP / RNS"]
    tables = {"decrypt": [heading(*columns)], "multiply": [heading(*columns, "RNS, relinearized")]}
    with (Path(__file__).parent / "data" / "behz_table5.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["log_n"]) in log_ns]
    for row in rows:
        bits, count = min(int(row["prime_bits"]), _WIDEST_PRIME), int(row["primes"])
        results = compare(
            2 ** int(row["log_n"]), [bits] * count, row["multiply_mp_ms"] != "", rounds
        )
        for name, seconds in results.items():
            rns, whole, ntl, *relinearized = (1000 * each for each in seconds)
            their_rns, their_mp = float(row[f"{name}_rns_ms"]), float(row[f"{name}_mp_ms"])
            figures = [rns, whole, ntl, whole / rns, ntl / rns]
            figures += [their_rns, their_mp, their_mp / their_rns, *relinearized]
            cells = (f"{x:.3g}" if x < 100 else f"{x:.0f}" for x in figures)
            tables[name].append(line([row["log_n"], f"{count} of {bits} bits", *cells]))
    print("\n## Table 5: decryption (ms)\n", *tables["decrypt"], sep="\n")
    print("\n## Table 5: multiplication (ms)\n", *tables["multiply"], sep="\n")


def noise_growth(montgomery: bool) -> list[float]:
    """Return log e at each depth that still decrypts, in the setting of their Figure 3."""
    ctx, sk = keys(2, 2**13, [30] * 13, _montgomery=montgomery)
    noise = []
    for x, y, expected in chain(ctx):
        product = x * y
        if not np.array_equal(sk.decrypt(product, signed=False), expected.values):
            break
        noise.append(sk.noise(product))
    return noise


def print_noise() -> None:
    """Print the noise with and without the reduction."""
    reduced, plain = noise_growth(True), noise_growth(False)
    print("\n## Figure 3: log e at n = 2^13, t = 2, with 13 primes of 30 bits\n")
    print(heading("depth", "with the reduction", "without", "saved"))
    savings = [1 - a / b for a, b in zip(reduced, plain, strict=False)]
    for i, noise in enumerate(reduced):
        rest = [f"{plain[i]:.1f}", f"{savings[i]:.0%}"] if i < len(plain) else ["wrong", ""]
        print(line([i + 1, f"{noise:.1f}", *rest]))
    slopes = [(noise[-1] - noise[0]) / (len(noise) - 1) for noise in (reduced, plain)]
    print(f"\n{heading('', 'ours', 'theirs')}")
    print(line(["bits a level, with / without", f"{slopes[0]:.1f} / {slopes[1]:.1f}", ""]))
    print(line(["depth, with / without", f"{len(reduced)} / {len(plain)}", "13 / 11, by bounds"]))
    print(line(["mean saving", f"{np.mean(savings):.0%}", "25% (m~ = 2^8), 32% (2^16)"]))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = range(11, 16)
    parser.add_argument("--only", choices=["speed", "noise"])
    parser.add_argument("--log-n", nargs="+", type=int, choices=sizes, default=sizes)
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=2)
    options = parser.parse_args(arguments)
    print(f"Ours: {prepare()}. Theirs: NFLlib on an i7-4810MQ.")
    if options.only != "noise":
        print_speed(options.log_n, options.rounds)
    if options.only != "speed":
        print_noise()


if __name__ == "__main__":
    main()
