"""Times a bootstrap, in units of a SEAL product that is timed before and after it."""

from __future__ import annotations

import math
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import cyclotome as cy

from ..harness import in_fresh_process, peak_bytes, prepare
from .peers import import_openfhe, time_unit
from .records import Row, Table, run

INSECURE = {"m": 28679, "security": None}
# The first two leave about as much noise budget as HElib's, in results/bootstrap-helib.json.
CASES: list[dict[str, Any]] = [
    {"t": 2, "depth": 7, "spare_bits": 50, "bootstrap": "thin", **INSECURE},
    {"t": 2, "depth": 7, "spare_bits": 42, "bootstrap": "full", **INSECURE},
    {"t": 2, "depth": 10, "bootstrap": "thin"},
    {"t": 257, "depth": 5, "bootstrap": "thin"},
    {"t": 65537, "depth": 10, "bootstrap": "thin"},
]
TWELVE_LEVELS = {"depth": 12, "tolerance": 2**-4, "spare_bits": 0}
REAL_CASES = [
    *((TWELVE_LEVELS, slots) for slots in ("complex", "real", "two real blocks", "32 reals")),
    ({"depth": 4}, "real"),
]
OPENFHE_DEPTH = 21  # which fills the modulus that n = 2^16 allows
MIN_BITS = 10

T = TypeVar("T")


def measure(options: dict[str, Any], runs: int) -> tuple[Row, float, int]:
    prepare()
    start = time.perf_counter()
    params = cy.Params.bgv(**options)
    ctx, sk = cy.keygen(params, rotations=[])
    seconds, full = [time.perf_counter() - start], params.bootstrap == "full"
    values = np.random.default_rng(0).integers(0, params.t, params.n if full else params.slots)
    x = ctx.encrypt_coefficients(values) if full else ctx.encrypt_slots(values)
    for _ in range(1 + runs):
        start = time.perf_counter()
        x = x.bootstrap()
        seconds.append(time.perf_counter() - start)
        if not np.array_equal(sk.decrypt(x, signed=False), values):
            raise SystemExit(f"{params} gave a wrong result.")
    facts: Row = {
        "Bootstrap": params.bootstrap,
        "t": params.t,
        "m": params.m,
        "Slots": params.slots,
        "Depth": params.depth,
        "Security": params.security or "none",
        "log QP": round(params.log_qp),
        "Budget left, bits": round(x.noise_budget),
        "Set-up, s": seconds[0],
        "First, s": seconds[1],
    }
    return facts, min(seconds[2:]), peak_bytes()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def worst_bits(values: Any, expected: Any) -> float:
    """Return the precision of the worst slot, which must show that the values came through."""
    bits = -math.log2(np.abs(np.subtract(values, expected)).max())
    if bits < MIN_BITS:
        raise SystemExit(f"A bootstrap gave a wrong result, with {bits:.1f} bits.")
    return bits


def measure_ckks(options: dict[str, Any], slots: str, runs: int) -> tuple[Row, float, int]:
    prepare()
    params = cy.Params.ckks(**options, bootstrap=True)
    (ctx, sk), keygen = timed(lambda: cy.keygen(params, rotations=[]))
    reals = np.random.default_rng(0).uniform(-1, 1, (2, params.slots))
    values = {
        "complex": reals[0] + 1j * reals[1],
        "real": reals[0],
        "two real blocks": reals.ravel(),
        "32 reals": reals[0, :32],
    }[slots]
    x = ctx.encrypt_slots(values) if slots == "complex" else ctx.encrypt(values)
    y, first = timed(x.bootstrap)
    seconds = min(timed(x.bootstrap)[1] for _ in range(runs))
    peak = peak_bytes()
    worst_bits(sk.decrypt(y), values)
    with tempfile.TemporaryDirectory() as folder:
        cy.save(ctx, path := Path(folder) / "context")
        stored = path.stat().st_size
    facts: Row = {
        "Slots": slots,
        "n": params.n,
        "Depth": params.depth,
        "log QP": round(params.log_qp),
        "Bound, bits": -math.log2(y.error_bound - x.error_bound),
        "Worst slot, bits": -sk.noise(y, values),
        "Keys, s": keygen,
        "Stored keys, GB": stored / 1e9,
        "First, s": first,
    }
    return facts, seconds, peak


def measure_openfhe(runs: int, n: int = 2**16) -> tuple[Row, float, int]:
    """Time a bootstrap of all slots, with a sparse secret for the raise alone, as ours has."""
    openfhe = import_openfhe()
    options = openfhe.CCParamsCKKSRNS()
    options.SetSecretKeyDist(openfhe.SecretKeyDist.SPARSE_ENCAPSULATED)
    options.SetSecurityLevel(openfhe.SecurityLevel.HEStd_NotSet)
    options.SetScalingTechnique(openfhe.ScalingTechnique.FLEXIBLEAUTO)
    options.SetRingDim(n)
    options.SetScalingModSize(56)
    options.SetFirstModSize(60)
    options.SetMultiplicativeDepth(OPENFHE_DEPTH)
    context = openfhe.GenCryptoContext(options)
    for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE", "FHE"):
        context.Enable(getattr(openfhe.PKESchemeFeature, feature))
    context.EvalBootstrapSetup([3, 3], [0, 0], n // 2)

    def generate() -> Any:
        keys = context.KeyGen()
        context.EvalMultKeyGen(keys.secretKey)
        context.EvalBootstrapKeyGen(keys.secretKey, n // 2)
        return keys

    keys, keygen = timed(generate)
    values = np.random.default_rng(0).uniform(-1, 1, n // 2)
    message = context.MakeCKKSPackedPlaintext(values.tolist(), 1, OPENFHE_DEPTH - 1, None, n // 2)
    x = context.Encrypt(keys.publicKey, message)
    results = [timed(lambda: context.EvalBootstrap(x)) for _ in range(runs)]
    y = results[0][0]
    facts: Row = {
        "Slots": "real",
        "n": n,
        "Depth": OPENFHE_DEPTH - y.GetLevel() - (y.GetNoiseScaleDeg() - 1),
        "Worst slot, bits": worst_bits(
            context.Decrypt(keys.secretKey, y).GetRealPackedValue(), values
        ),
        "Keys, s": keygen,
    }
    return facts, min(seconds for _, seconds in results), peak_bytes()


def in_units(cases: Iterable[tuple[Any, ...]]) -> Iterator[Row]:
    """Run each measurement, with its arguments, in a new process."""
    after = time_unit()
    for case in cases:
        facts, seconds, peak = in_fresh_process(*case)
        before, after = after, time_unit()
        units = seconds / min(before, after)
        yield facts | {"Later, s": seconds, "Later, units": units, "Peak, GB": peak / 1e9}


def bgv(rounds: int) -> Iterator[Row]:
    return in_units((measure, options, rounds) for options in CASES)


def ckks(rounds: int) -> Iterator[Row]:
    return in_units((measure_ckks, *case, rounds) for case in REAL_CASES)


def beside_openfhe(rounds: int) -> Iterator[Row]:
    import_openfhe()
    rows = in_units([(measure_ckks, TWELVE_LEVELS, "real", rounds), (measure_openfhe, rounds)])
    for name, row in zip(["Cyclotome", "openfhe"], rows, strict=True):
        yield {"Library": name} | row


TABLES = {
    "bgv": Table(bgv, rounds=3, peers=["seal-python"]),
    "ckks": Table(ckks, rounds=2, peers=["seal-python"]),
    "openfhe": Table(beside_openfhe, rounds=2, peers=["seal-python", "openfhe"]),
}

if __name__ == "__main__":
    run("bootstrap", __doc__, TABLES)
