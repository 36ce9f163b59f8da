"""However little memory is left, work ends in the right result or in a MemoryError."""

import importlib.util
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
needs_ntl = pytest.mark.skipif(not importlib.util.find_spec("cyclotome._ntl"), reason="needs NTL")

KB, MB = 2**10, 2**20

# Each amount gets a child process, which must still work once its limit is lifted.
SWEEP = """
import os, resource, signal, traceback, numpy as np, cyclotome as cy
{setup}

def attempt(left):
    {prepare}
    before = resource.getrlimit(resource.RLIMIT_AS)
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    none, some, ballast = (used, before[1]), (used + left, before[1]), None
    resource.setrlimit(resource.RLIMIT_AS, none)
    try:
        while True:  # takes what is free within the heap
            ballast = bytes(2000), ballast
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, some)
    try:
        work()
        return "done"
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, before)
    work()
    return "MemoryError"

for left in {amounts}:
    if not (child := os.fork()):
        signal.alarm(300)
        try:
            print(attempt(left), flush=True)
        except Exception as error:
            print(left, repr(error), flush=True)
            traceback.print_exc()
        os._exit(0)
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        print(left, "ended with", status, flush=True)
"""


def outcomes(setup, amounts, prepare="pass"):
    """What comes of the `work()` that `setup` defines, with each of these amounts left."""
    program = SWEEP.format(setup=setup, prepare=prepare, amounts=list(amounts))
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    return set(output.splitlines())


SLOTS = """
cy.set_threads(1)
params = cy.Params.bgv({t}, 0, m={m}, security=None, field={field})
ctx, sk = cy.keygen(params, rotations=[])
def work():
    assert sk.decrypt(ctx.encrypt_slots([1, 0, 1]))[:3].tolist() == [1, 0, 1]
"""


@needs_ntl
def test_a_first_encryption_in_a_field():
    setup = SLOTS.format(t=2, m=4369, field=[1, 1, 0, 1, 1, 0, 0, 0, 1])
    amounts = [*range(0, 900 * KB, 75 * KB), 64 * MB]
    assert outcomes(setup, amounts) == {"done", "MemoryError"}


@needs_ntl
@pytest.mark.parametrize(
    ("t", "m", "field"),
    [(2, 771, [1, 1, 1]), (7, 1201, [1, 0, 1]), (9, 1111, None), (2**60, 771, None)],
)
def test_each_kind_of_slots_on_ntl(t, m, field):
    setup = f"""
import cyclotome._ntl
from cyclotome.reference.slots import AnySlots
def work():
    slots = AnySlots({t}, {m}, {field})
    values = [1] * int(np.prod(slots.shape))
    assert slots.decode(slots.encode(values)) == values
"""
    amounts = [*range(0, 900 * KB, 75 * KB), 64 * MB]
    assert outcomes(setup, amounts) == {"done", "MemoryError"}


@needs_ntl
def test_a_lack_of_memory_to_load_ntl_is_not_taken_for_its_absence():
    setup = SLOTS.format(t=2, m=255, field=None)
    assert outcomes(setup, [*range(0, 6 * MB, MB), 17 * MB, 64 * MB]) == {"done", "MemoryError"}


@needs_ntl
@pytest.mark.parametrize(("count", "bits"), [(512, 1000), (8, 60000)])
def test_big_integers_on_ntl_and_gmp(count, bits):
    setup = f"""
import cyclotome._ntl
from cyclotome.reference.polynomial import multiply
c = 2**{bits} - 1
def work():
    assert multiply([c] * {count}, [c] * {count}, {2 * count})[-1] == {count} * c * c
"""
    amounts = [*range(0, 2 * MB, 50 * KB), 64 * MB]
    assert outcomes(setup, amounts) == {"done", "MemoryError"}


def test_arrays_that_are_copied_into_and_out_of_the_engine():
    setup = """
cy.set_threads(1)
ctx, sk = cy.keygen(cy.Params.bfv(65537, 0, n=32768), rotations=[])
strided = (np.arange(65536) % 100)[::2]
ctx.encrypt_slots(strided)
def work():
    assert np.array_equal(sk.decrypt(ctx.encrypt_slots(strided)), strided)
"""
    assert outcomes(setup, [*range(0, 1200 * KB, 64 * KB), 64 * MB]) == {"done", "MemoryError"}


ARRAYS = """
cy.set_threads(1)
ctx, sk = cy.keygen(cy.Params.bfv(65537, 1, n=4096, security=None), rotations=[])
values = np.arange(128 * 4096) % 100
x = ctx.encrypt(values)
cy.set_threads(128)
def work():
    assert np.array_equal(sk.decrypt(x * x + values), values * values + values)
"""


def test_threads_that_start_when_memory_is_short():
    amounts = [*range(0, 100 * MB, 9 * MB), 200 * MB, 400 * MB, 800 * MB]
    assert outcomes(ARRAYS, amounts) == {"done", "MemoryError"}


def test_threads_leave_room_for_the_work():
    assert outcomes(ARRAYS, [300 * MB, 700 * MB, 1100 * MB, 1700 * MB]) == {"done"}


def test_threads_that_first_run_python_or_throw_when_memory_is_short():
    hire = "cy.keygen(cy.Params.bfv(65537, 12, n=4096, security=None), rotations=[])"
    amounts = [*range(0, 40 * MB, 5 * MB), 800 * MB]
    assert outcomes(ARRAYS, amounts, prepare=hire) == {"done", "MemoryError"}
