"""The choice of kernels, and that every set gives the same bits."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from cyclotome import _core, _probe

NAMES = ["portable", "neon", "avx2", "avx512ifma"]

PROGRAM = """
import hashlib
import cyclotome as cy

digest = hashlib.sha256()
products = [cy.Params.bfv(65537, 0, multiplication=name) for name in ("leveled", "hps", "behz")]
for params in [cy.Params.bgv(65537, 0), *products]:
    for sizes in ([40] * 7, [49, 50, 60, 47, 48]):
        ctx, sk = cy.keygen(params.replace(n=2048, q_bits=sizes, security=None), insecure_seed=1)
        x, y = ctx.encrypt_slots(range(2048)), sk.encrypt_slots(range(-999, 999))
        z = ((x * y + x).rotate(3) * range(99) - 5) ** 2
        digest.update(z.residues().tobytes() + sk.decrypt(z).tobytes())
        digest.update(repr(z.noise_bound).encode())
for spare_bits in (0, 40):  # the FFT runs on doubles, and on double-doubles
    params = cy.Params.ckks(1, tolerance=1e-3, spare_bits=spare_bits, n=2048, security=None)
    ctx, sk = cy.keygen(params, rotations=[], insecure_seed=1)
    values = [k / 2048 for k in range(1024)]
    for z in (ctx.encrypt_slots(values) * values, sk.encrypt_slots([0.3j, 0.1]) * 0.7):
        digest.update(z.residues().tobytes() + sk.decrypt(z).tobytes())
print(cy.isa(), digest.hexdigest())
"""


def run(isa, *arguments):
    environment = os.environ | {"CYCLOTOME_ISA": isa}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_every_set_gives_the_same_bits():
    results = [run(isa, "-c", PROGRAM).stdout.split() for isa in _probe.available_isas()]
    assert [name for name, _ in results] == _probe.available_isas()
    assert len({digest for _, digest in results}) == 1


@pytest.mark.parametrize("isa", [isa for isa in _probe.available_isas() if isa != _core.isa()])
def test_the_engine_tests_pass_on_the_other_sets(isa):
    folder = Path(__file__).parent
    result = run(isa, "-m", "pytest", "-qx", str(folder), "--ignore", __file__)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("isa", ["", *NAMES])
def test_the_variable_sets_a_ceiling(isa):
    allowed = NAMES[: NAMES.index(isa) + 1] if isa else NAMES
    best = [name for name in _probe.available_isas() if name in allowed][-1]
    assert run(isa, "-c", "import cyclotome; print(cyclotome.isa())").stdout.strip() == best


def test_an_unknown_set_is_an_error_on_import():
    assert "ParameterError: CYCLOTOME_ISA=sse9" in run("sse9", "-c", "import cyclotome").stderr


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="needs Linux's list of CPU flags")
def test_the_vector_kernels_are_offered_exactly_where_the_cpu_has_them():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "portable": set(),
        "neon": {"asimd"},
        "avx2": {"avx2", "fma"},
        "avx512ifma": {"avx512dq", "avx512ifma"},
    }
    assert _probe.available_isas() == [name for name in NAMES if needs[name] <= flags]
