"""One row of KPZ's Tables 6 to 8: their figures, our parameters for it, and our run of it."""

from __future__ import annotations

import csv
import functools
import math
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cyclotome as cy

Vector = NDArray[np.int64]

TABLES = {"product": 6, "polynomial": 7, "inner-product": 8}
PLAINTEXT_MODULI = {2: "2", 65537: "2^16 + 1", 1073479681: "2^30 - 2^18 + 1"}
# BFV's options for each of their columns, and None for BGV.
VARIANTS: dict[str, dict[str, Any] | None] = {
    "behz": {"multiplication": "behz", "encoding": "floor"},
    "hps": {"multiplication": "hps", "encoding": "floor"},
    "bfv-new": {"multiplication": "p-over-q"},
    "bfv-new-lvl": {"multiplication": "leveled"},
    "bgv-new": None,
    "lazy-ks": {"multiplication": "p-over-q"},
    "lazy-scale": {"multiplication": "p-over-q"},
}
_MAX_COEFFICIENT = 15
_ONE_DIGIT_A_PRIME = 256


@dataclass(frozen=True)
class Result:
    """The columns of the tables."""

    log_n: int
    log_q: float
    log_e: float
    seconds: float


@dataclass(frozen=True)
class Row:
    """An experiment, and what KPZ print for it."""

    circuit: str
    t: int
    digits: str
    k: int
    variant: str
    log_qi: int
    theirs: Result

    def __str__(self) -> str:
        return f"{self.circuit} t={self.t} digits={self.digits} k={self.k} {self.variant}"

    @property
    def bgv(self) -> bool:
        return VARIANTS[self.variant] is None

    @property
    def depth(self) -> int:
        """The levels of the circuit's binary tree."""
        depths = {"product": self.k, "polynomial": (self.k - 1).bit_length(), "inner-product": 1}
        return depths[self.circuit]

    @property
    def terms(self) -> int:
        """The most terms in the closing sum, where a factor c counts as |c|."""
        scaled = self.circuit == "polynomial" and self.t > 2
        return 1 if self.circuit == "product" else self.k * (_MAX_COEFFICIENT if scaled else 1)

    def outside(self, ours: Result) -> list[str]:
        """Name the columns in which a result misses its tolerance."""
        floor = (VARIANTS[self.variant] or {}).get("encoding") == "floor"
        q_tolerance = math.inf if self.bgv else max(6, 0.05 * self.theirs.log_q)
        misses = {
            "log Q": abs(ours.log_q - self.theirs.log_q) > q_tolerance,
            "log e": abs(ours.log_e - self.theirs.log_e) > (8 if floor else 4),
        }
        return [column for column, missed in misses.items() if missed]


def load(**wanted: Iterable[object] | None) -> list[Row]:
    """Read the rows. A keyword such as ``k=[1, 2]`` keeps those with one of its values."""
    with (Path(__file__).parent / "data" / "kpz_tables.csv").open(newline="") as file:
        rows = [
            Row(
                *(r["circuit"], int(r["t"]), r["digits"], int(r["k"]), r["variant"]),
                int(r["log_qi"]),
                Result(int(r["log_n"]), int(r["log_q"]), int(r["log_e"]), float(r["seconds"])),
            )
            for r in csv.DictReader(file)
        ]
    for name, values in wanted.items():
        if values is not None:
            allowed = set(values)
            rows = [row for row in rows if getattr(row, name) in allowed]
    return rows


def variant_params(variant: str, t: int, depth: int, terms: int = 1, **options: Any) -> cy.Params:
    """Size for `depth` levels and then a sum of `terms`, by KPZ's bounds and with nothing spare.

    BFV needs room for the sum once. Their BGV gives each level room for the largest (Section 4).
    """
    # A run is judged by its decryption, so the guard has no say.
    options |= {"noise_model": "expansion", "guard": False}
    bfv = VARIANTS[variant]
    if bfv is None:
        return cy.Params.bgv(t, depth, additions=terms - 1, spare_bits=0, **options)
    sum_bits = (terms - 1).bit_length()
    return cy.Params.bfv(t, depth, additions=0, spare_bits=sum_bits, **bfv, **options)


def row_params(row: Row, their_ring: bool = False) -> cy.Params:
    """Choose a row's parameters. `their_ring` imposes their N, with no security limit."""
    digits = _ONE_DIGIT_A_PRIME if row.digits == "L" else int(row.digits)
    options: dict[str, Any] = {"key_switching": cy.Hybrid(digits)}
    if their_ring:
        options |= {"n": 2**row.theirs.log_n, "security": None}
    return variant_params(row.variant, row.t, row.depth, row.terms, **options)


def table_log_q(params: cy.Params) -> float:
    """Return log Q as the tables count it, which for BGV leaves out q_(L+1)."""
    count = params.details.levels[1] if params.details.drops_first else len(params.q)
    return math.log2(math.prod(params.q[:count]))


def scaled_noise(sk: cy.SecretKey, x: cy.Ciphertext) -> float:
    """Measure log e, scaled back from the primes that x has left to the tables' Q."""
    return sk.noise(x) + table_log_q(sk.params) - math.log2(math.prod(x.moduli))


@dataclass(frozen=True)
class Plain:
    """A message with the ciphertexts' operators: slots, or at t = 2 a polynomial's coefficients."""

    values: Vector
    t: int

    @classmethod
    def random(cls, params: cy.Params, rng: np.random.Generator) -> Plain:
        return cls(rng.integers(params.t, size=params.n), params.t)

    def __add__(self, other: Plain | int) -> Plain:
        if isinstance(other, Plain):
            return Plain((self.values + other.values) % self.t, self.t)
        constant = np.eye(1, len(self.values), dtype=np.int64)[0] if self.t == 2 else 1
        return Plain((self.values + other * constant) % self.t, self.t)

    def __mul__(self, other: Plain | int) -> Plain:
        if not isinstance(other, Plain):
            return Plain(self.values * other % self.t, self.t)
        if self.t > 2:
            return Plain(self.values * other.values % self.t, self.t)
        # Modulo 2, X^n + 1 is X^n - 1, so the product is a cyclic convolution.
        product = np.fft.irfft(np.fft.rfft(self.values) * np.fft.rfft(other.values))
        return Plain(np.rint(product).astype(np.int64) % 2, 2)

    def encrypt(self, ctx: cy.Context) -> cy.Ciphertext:
        return (ctx.encrypt_coefficients if self.t == 2 else ctx.encrypt_slots)(self.values)

    def check(self, sk: cy.SecretKey, x: cy.Ciphertext) -> None:
        if not np.array_equal(sk.decrypt(x, signed=False), self.values):
            raise RuntimeError(f"A wrong result under {sk.params}.")


def tree_product(xs: Sequence[Any]) -> Any:
    """Multiply 2^k factors in a binary tree."""
    half = len(xs) // 2
    return tree_product(xs[:half]) * tree_product(xs[half:]) if half else xs[0]


def polynomial(coefficients: Sequence[int], xs: Sequence[Any]) -> Any:
    """Add up a_i * x^i, with each x^i from the highest power of two below i and the rest."""
    powers = {1: xs[0]}
    for i in range(2, len(coefficients)):
        high = 1 << ((i - 1).bit_length() - 1)
        powers[i] = powers[high] * powers[i - high]
    return _sum(power * coefficients[i] for i, power in powers.items()) + coefficients[0]


def _sum(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)


# Each sums the products of neighbouring operands.
_INNER_PRODUCTS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "bfv-new": lambda xs: _sum(map(operator.mul, xs[::2], xs[1::2])),
    "lazy-ks": lambda xs: _sum(map(cy.Ciphertext.tensor, xs[::2], xs[1::2])).relinearize(),
    "lazy-scale": lambda xs: cy.inner_product(xs[::2], xs[1::2]),
}


def run(row: Row, their_ring: bool = False, seed: int = 0) -> Result:
    """Run a row once on uniform messages, and check the result. Only the circuit is timed."""
    params = row_params(row, their_ring)
    rng = np.random.default_rng(seed)
    circuit: Callable[[Sequence[Any]], Any]
    if row.circuit == "product":
        inputs, circuit = 2**row.k, tree_product
    elif row.circuit == "polynomial":
        sizes = rng.integers(1, _MAX_COEFFICIENT + 1, size=row.k + 1)
        signed = (sizes * rng.choice([-1, 1], size=row.k + 1)).tolist()
        inputs = 1
        circuit = functools.partial(polynomial, signed if row.t > 2 else [1] * (row.k + 1))
    else:
        inputs, circuit = 2 * row.k, _INNER_PRODUCTS[row.variant]
    in_the_clear = _INNER_PRODUCTS["bfv-new"] if row.circuit == "inner-product" else circuit

    ctx, sk = cy.keygen(params, rotations=[], insecure_seed=seed)
    messages = [Plain.random(params, rng) for _ in range(inputs)]
    xs = [message.encrypt(ctx) for message in messages]
    xs[0] * xs[-1]  # warms up the buffers and the tables
    start = time.perf_counter()
    result = circuit(xs)
    seconds = time.perf_counter() - start
    in_the_clear(messages).check(sk, result)
    return Result(params.n.bit_length() - 1, table_log_q(params), scaled_noise(sk, result), seconds)


def chain(ctx: cy.Context, seed: int = 0) -> Iterator[tuple[cy.Ciphertext, cy.Ciphertext, Plain]]:
    """Yield two distinct operands for each depth from 1 on, and the message of their product."""
    rng = np.random.default_rng(seed)
    a, b = Plain.random(ctx.params, rng), Plain.random(ctx.params, rng)
    if b.t == 2 and b.values.sum() % 2 == 0:
        b += 1  # or its powers would vanish, and leave nothing to check
    x, y = a.encrypt(ctx), b.encrypt(ctx)
    while True:
        a, b = a * b, b * b
        yield x, y, a
        x, y = x * y, y * y
