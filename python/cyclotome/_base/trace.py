"""Logs of operations, which `cy.trace` opens."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

Row = dict[str, Any]
P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Log:
    rows: list[Row]
    # None once its block has ended. An asyncio task that starts inside the block may outlive it.
    measure: Callable[[Any], Row] | None


# The logs of the enclosing `trace` blocks. Empty inside an operation, so its steps get no rows.
_open_logs: ContextVar[tuple[_Log, ...]] = ContextVar("cyclotome.trace", default=())


def is_tracing() -> bool:
    return bool(_open_logs.get())


@contextlib.contextmanager
def logging_to(rows: list[Row], measure: Callable[[Any], Row]) -> Iterator[None]:
    """Append a row for each operation in the block, with what ``measure`` says of its result."""
    log = _Log(rows, measure)
    _open_logs.set((*_open_logs.get(), log))
    try:
        yield
    finally:
        log.measure = None
        _open_logs.set(tuple(other for other in _open_logs.get() if other.measure))


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Keep the block's operations out of every log."""
    token = _open_logs.set(())
    try:
        yield
    finally:
        _open_logs.reset(token)


def record(op: str, compute: Callable[[], T]) -> T:
    """Run an operation, and give it one row in each open log."""
    if not (logs := _open_logs.get()):
        return compute()
    with untraced():
        start = time.perf_counter()
        result = compute()
        seconds = time.perf_counter() - start
    for log in logs:
        if log.measure and result is not NotImplemented:
            log.rows.append({"op": op, **log.measure(result), "seconds": seconds})
    return result


def traced(op: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make each call of a function one row with this name."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> T:
            return record(op, lambda: function(*args, **kwargs))

        # Python names it in an error about its arguments, and its class may be a private base.
        function.__qualname__ = function.__name__
        return run

    return decorate
