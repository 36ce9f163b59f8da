"""Progress bars for long work."""

from __future__ import annotations

import contextlib
import math
import sys
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self

DELAY_SECONDS = 2.0

# Held around tqdm, which takes the import lock and stderr's. A child forked meanwhile inherits all
# three locked. It cannot acquire this one, so it opens no bar and does not deadlock.
_drawing = threading.RLock()
_sole: ContextVar[Progress | None] = ContextVar("cyclotome.progress", default=None)


def _open_bar(**options: Any) -> Any:
    from tqdm.auto import tqdm

    # By default it starts a thread, and takes a lock that fixes multiprocessing's start method.
    bar = type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": threading.RLock()})
    if options["total"] is None:  # a notebook's bar would say that no time is left
        options["bar_format"] = "{desc}: {n_fmt}{unit} [{elapsed}, {rate_fmt}]"
    nowhere = sys.stderr is None or sys.stderr.closed
    return None if nowhere else bar(disable=None, leave=False, **options)


class Progress:
    """A progress callback. It opens a bar only once the work has taken `DELAY_SECONDS`."""

    __slots__ = ("_bar", "_done", "_due", "_options", "_outer")

    def __init__(self, what: str, total: int | None = None, **options: Any) -> None:
        self._options = {"desc": what, "total": total, **options}
        self._due = time.monotonic() + DELAY_SECONDS
        self._done = 0
        self._bar: Any = None
        self._outer = _sole.get()

    def __call__(self, steps: int = 1) -> None:
        self._done += steps
        if self._outer is not None:
            self._outer(0)
        elif self._bar is not None:
            with _drawing:
                self._bar.update(steps)
        elif time.monotonic() >= self._due and _drawing.acquire(blocking=False):
            try:
                self._due = math.inf
                self._bar = _open_bar(initial=self._done, **self._options)
            finally:
                _drawing.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            with _drawing:
                self._bar.close()


@contextlib.contextmanager
def sole_progress(what: str, total: int | None = None) -> Iterator[Progress]:
    """Give the block one bar. Work in it that would open another only keeps this one alive."""
    with Progress(what, total, unit="step") as progress:
        token = _sole.set(progress)
        try:
            yield progress
        finally:
            _sole.reset(token)


def advance() -> None:
    """Count a step of the `sole_progress` around the caller."""
    if progress := _sole.get():
        progress()


def let_signals_in(steps: int = 1) -> None:
    """Do nothing, in Python, where Ctrl-C is noticed."""
