"""The thread pool: the same bits for any count, beside Python's threads and across a fork."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core
from support import ciphertexts, make_params

N = 4096  # the least that is shared out


@pytest.fixture(autouse=True)
def restore_threads():
    count = _core.thread_count()
    yield
    cy.set_threads(count)


def everything(scheme="bfv", **options):
    """The bits of keys, encryptions and every kind of operation."""
    params = make_params(scheme, 65537, 5, n=N, security=None, **options)
    ctx, sk = cy.keygen(params, rotations=[1, 2], insecure_seed=1)
    x, array = ctx.encrypt_slots(range(N)), ctx.encrypt(np.arange(3 * N) % 99)
    y = cy.inner_product((x * x).rotate_many([1, 2]), [x, x]).linear_map({1: 3, 5: range(N)})
    array = array * array + np.arange(3 * N)
    assert np.array_equal(sk.decrypt(array), (np.arange(3 * N) % 99) ** 2 + np.arange(3 * N))
    return [z.residues().tobytes() for z in (y, y * y, *ciphertexts(array))], sk.decrypt(
        y
    ).tobytes()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"multiplication": "behz", "key_switching": cy.GHS()},
        {"key_switching": cy.BV(25)},
        {"scheme": "bgv", "packed_levels": True, "key_switching": cy.DoubleDecomposition(3, 2)},
    ],
    ids=str,
)
def test_any_number_of_threads_gives_the_same_bits(options):
    results = []
    for count in (1, 2, 7):
        cy.set_threads(count)
        results.append(everything(**options))
    assert results[0] == results[1] == results[2]


def test_a_seed_rerandomizes_an_array_alike_on_any_number_of_threads():
    results = set()
    for count in (1, 7):
        cy.set_threads(count)
        ctx, _ = cy.keygen(cy.Params.bgv(65537, 0, n=N), rotations=[], insecure_seed=1)
        x = ctx.encrypt(np.ones(100 * N))
        results.add((cy.dumps(x.rerandomize()), cy.dumps((x - x).compact())))
    assert len(results) == 1


def test_tasks_really_run_at_once():
    cy.set_threads(3)
    barrier, seen = threading.Barrier(3, timeout=60), set()

    def meet(_):
        barrier.wait()
        seen.add(threading.get_ident())

    _core.for_each_row(3, N, meet)
    assert len(seen) == 3
    cy.set_threads(1)
    _core.for_each_row(9, N, lambda _: seen.discard(threading.get_ident()))
    assert len(seen) == 2


def test_python_threads_share_the_pool_while_its_size_changes():
    expected = everything()

    def work(count):
        cy.set_threads(count)
        return everything()

    with ThreadPoolExecutor(4) as pool:
        assert all(result == expected for result in pool.map(work, [3, 1, 5, 2]))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_pool_survives_a_fork():
    cy.set_threads(3)
    expected = everything()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(everything).get(timeout=120) == expected
        pool.apply_async(test_tasks_really_run_at_once).get(timeout=120)


BUSY = """
import os, signal, threading, time, numpy as np, cyclotome as cy
cy.set_threads({threads})
ctx, sk = cy.keygen(cy.Params.bfv(65537, 1, n=4096, security=None), rotations=[1])
array, x, plain = ctx.encrypt(np.ones(4 * 4096)), ctx.encrypt_slots([2]), ctx.encode_slots([3])
def work():
    global plain
    while True:
        array + array
        plain = ctx.encode_slots([3])
        x.linear_map({{1: plain, 5: plain}})
threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_the_interpreter_may_exit_while_a_thread_is_in_the_engine(threads):
    subprocess.run([sys.executable, "-c", BUSY.format(threads=threads)], check=True, timeout=120)


def test_a_fork_in_the_middle_of_work_leaves_the_child_no_held_lock():
    forks = """
for _ in range(100):
    time.sleep(0.001)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(int(sk.decrypt(x * plain)[0] + sk.decrypt(array + array)[-1]))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 8
"""
    subprocess.run([sys.executable, "-c", BUSY.format(threads=3) + forks], check=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_no_more_threads_start_than_have_work():
    cy.set_threads(1024)
    before = len(os.listdir("/proc/self/task"))
    _core.for_each_row(4, N, lambda _: None)
    assert len(os.listdir("/proc/self/task")) <= before + 3


def test_an_error_in_one_ciphertext_of_an_array_reaches_the_caller():
    cy.set_threads(3)
    ctx, sk = cy.keygen(cy.Params.bfv(65537, 0, n=N), rotations=[])
    x = ctx.encrypt(np.ones(5 * N))
    with pytest.raises(cy.NoiseBudgetError, match="product"):
        x * x
    assert sk.decrypt(x + x).sum() == 10 * N


@pytest.mark.parametrize("count", [0, -1, 1025, 2**70, 1.5, "2", None, True])
def test_a_wrong_count_is_refused_and_changes_nothing(count):
    cy.set_threads(np.int64(2))
    with pytest.raises(cy.ParameterError, match="threads"):
        cy.set_threads(count)
    assert _core.thread_count() == 2


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize("kept", [1, None])
def test_the_default_is_the_cpus_that_the_process_may_use(kept):
    cpus = sorted(os.sched_getaffinity(0))[:kept]
    program = (
        f"import os; os.sched_setaffinity(0, {cpus}); "
        "import cyclotome; print(cyclotome._core.thread_count())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program])) == len(cpus)
