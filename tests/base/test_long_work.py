"""Long work shows its progress, and Ctrl-C stops it and spoils nothing."""

import io
import itertools
import signal
import subprocess
import sys

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core
from cyclotome._base import progress

N, STEPS = 4096, range(1, 21)
PARAMS = cy.Params.bgv(65537, 6, n=N, security=None, additions=20)
CTX, SK = cy.keygen(PARAMS, rotations=STEPS)
X, ARRAY = CTX.encrypt_slots([2, 1]), CTX.encrypt(np.ones(20 * N))
STORED = cy.dumps(CTX)
WORK = {
    "Generating keys": lambda: cy.keygen(PARAMS),
    "Ciphertexts": lambda: CTX.encrypt(np.ones(20 * N)),
    "Product": lambda: ARRAY * ARRAY,
    "Polyval": lambda: cy.polyval([1] * 9, ARRAY[: 3 * N]),
    "Multiplying": lambda: cy.inner_product([X] * 20, [X] * 20),
    "Multiplying:": lambda: cy.product([X] * 20),
    "Terms": lambda: cy.polyval([1] * 60, X),
    "Rotating": lambda: X.rotate_many(STEPS),
    "Mapping": lambda: X.linear_map({5**k: k for k in STEPS}),
    "Storing": lambda: cy.dumps(CTX),
    "Loading": lambda: cy.loads(STORED, allow_insecure=True),
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("label", WORK)
def test_a_bar_shows_on_a_terminal_once_the_work_is_long(monkeypatch, label):
    for patience, stream, shows in [
        (0, Terminal, True),
        (1e6, Terminal, False),
        (0, io.StringIO, False),
    ]:
        monkeypatch.setattr(progress, "DELAY_SECONDS", patience)
        monkeypatch.setattr(sys, "stderr", stream())
        WORK[label]()
        assert (label in sys.stderr.getvalue()) == bool(sys.stderr.getvalue()) == shows


def test_a_bar_needs_no_stderr_and_leaves_nothing_behind():
    program = """
import multiprocessing, sys, threading, cyclotome as cy
cy._base.progress.DELAY_SECONDS = 0
for sys.stderr in (sys.stderr, None, sys.__stderr__):
    cy.keygen(cy.Params.bfv(17, 1, n=8, security=None))
    sys.__stderr__.close()
multiprocessing.set_start_method("spawn")
print(threading.active_count())
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"1\n"


def test_keys_beyond_the_limit_of_the_process_are_refused_at_once():
    program = """
import resource, cyclotome as cy
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
cy.keygen(cy.Params.bgv(786433, 40))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert b"room for 3.2" in result.stderr


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("label", WORK)
def test_ctrl_c_stops_the_work_and_leaves_the_objects_usable(monkeypatch, request, label, threads):
    count = _core.thread_count()
    request.addfinalizer(lambda: cy.set_threads(count))
    cy.set_threads(threads)
    # A job in the background starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    steps = []
    monkeypatch.setattr(progress.Progress, "__call__", lambda *_: steps.append(None))
    WORK[label]()
    counter = itertools.count()

    def press_at_the_first_step(*_):
        if next(counter) == 0:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress.Progress, "__call__", press_at_the_first_step)
    with pytest.raises(KeyboardInterrupt):
        WORK[label]()
    # With more threads, the others go on until the signal reaches this one.
    assert threads > 1 or next(counter) == 1 < len(steps)
    assert SK.decrypt((X * X).rotate(1))[0] == 1
    assert SK.decrypt(ARRAY + ARRAY).sum() == 40 * N
