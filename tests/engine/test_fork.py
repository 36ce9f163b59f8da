"""A child never waits for a lock that another thread held at the fork."""

import importlib.util
import subprocess
import sys

import pytest

needs_ntl = pytest.mark.skipif(not importlib.util.find_spec("cyclotome._ntl"), reason="needs NTL")

PRELUDE = """
import os, signal, sys, threading, numpy as np, cyclotome as cy

def fork_and(work):
    if not (child := os.fork()):
        signal.alarm(60)
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def fork_within(work, is_the_place):
    '''Stop a thread at the start of a function that `work` calls, and do the work in a child.'''
    stopped, forking = threading.Event(), threading.Event()
    def stop(frame, event, _):
        if event == "call" and is_the_place(frame):
            sys.setprofile(None)
            stopped.set()
            forking.wait()
    thread = threading.Thread(target=lambda: (sys.setprofile(stop), work()), daemon=True)
    thread.start()
    assert stopped.wait(60), "the thread never came there"
    # The thread has no chance to run between this and the fork, unless the fork waits for it.
    sys.setswitchinterval(60)
    forking.set()
    fork_and(work)
    thread.join()

def importing(name):
    return lambda frame: (
        frame.f_code.co_name == "_find_and_load_unlocked" and frame.f_locals["name"] == name
    )

def encrypt(t, **ring):
    ctx, sk = cy.keygen(cy.Params.bgv(t, 1, security=None, **ring), rotations=[])
    assert sk.decrypt(ctx.encrypt([1, 0, 1])).tolist() == [1, 0, 1]
"""


def run(program):
    subprocess.run([sys.executable, "-c", PRELUDE + program], check=True)


@pytest.mark.parametrize(
    ("attribute", "ring"),
    [("count", "257, n=16"), pytest.param("_algebra", "7, m=31", marks=needs_ntl)],
)
def test_within_a_cached_attribute(attribute, ring):
    run(f"fork_within(lambda: encrypt({ring}), lambda f: f.f_code.co_name == {attribute!r})")


@needs_ntl
def test_within_the_import_of_ntl():
    run("fork_within(lambda: encrypt(7, m=31), importing('cyclotome._ntl'))")


def test_within_the_opening_of_a_progress_bar():
    work = "fork_within(lambda: encrypt(257, n=16), importing('tqdm.std'))"
    run(f"cy._base.progress.DELAY_SECONDS = 0; {work}")


@needs_ntl
def test_while_ntl_builds_its_tables():
    run("""
from cyclotome import _ntl
a = (b"\\1" * 32 * 4096, 32)
def multiply():
    _ntl.multiply(a, a, 8192)
thread = threading.Thread(target=multiply)
thread.start()
children = []
while thread.is_alive() and len(children) < 30:
    if not (child := os.fork()):
        signal.alarm(60)
        multiply()
        os._exit(0)
    children.append(child)
    thread.join(0.0002)
assert not any([os.waitpid(child, 0)[1] for child in children])
""")


def test_work_imports_nothing_else():
    """An import holds its module's lock, so all but NTL and tqdm come with the package."""
    run("""
import atexit, math, pickle, tempfile
cy._base.progress.DELAY_SECONDS = math.inf
before = set(sys.modules)
ctx, sk = cy.keygen(cy.Params.bfv(65537, 6, n=64, security=None))
x = ctx.encrypt(np.arange(12).reshape(3, 4) % 4, range=(0, 3))
for y in (x @ x.T, x @ np.eye(4, dtype=int), np.sum(x, axis=0), x[::-1, [2, 0]], cy.less(x, 2)):
    sk.decrypt(pickle.loads(pickle.dumps(np.concatenate([y, y]).compact())))
repr(ctx), repr(x), x._repr_html_(), ctx.params._repr_html_()
with tempfile.TemporaryDirectory() as folder:
    cy.save(x, folder + "/x")
    cy.load(folder + "/x", ctx)
ctx, sk = cy.plan(lambda x: (x * x).sum(), cy.Input(4, 0, 9), security=None).keygen()
ctx, sk = cy.keygen(cy.Params.bgv(257, 1, n=64, bootstrap="thin", security=None))
sk.decrypt(ctx.encrypt_slots([1]).bootstrap())
assert set(sys.modules) == before, set(sys.modules) - before
""")
