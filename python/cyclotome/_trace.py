"""A log of operations, with their noise and their time."""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from ._errors import KeyMismatchError

if TYPE_CHECKING:
    from ._encrypted import Encrypted
    from ._keys import SecretKey

Row = dict[str, Any]
P = ParamSpec("P")
E = TypeVar("E", bound="Encrypted")


@dataclass
class _Trace:
    log: list[Row]
    key: SecretKey | None
    # A task that starts inside a block copies its context, and may outlive the block.
    closed: bool = False


# The blocks around the running code. It is empty inside an operation, whose steps get no rows.
active: ContextVar[tuple[_Trace, ...]] = ContextVar("cyclotome.trace", default=())


@contextlib.contextmanager
def trace(sk: SecretKey | None = None) -> Iterator[list[Row]]:
    """Log the operations on encrypted values that this thread runs inside a ``with`` block.

    Blocks may nest, and each then logs all that it encloses. An operation that raises is left out.

    Parameters
    ----------
    sk : SecretKey, optional
        Measures the noise of each result. Keep such a log private: measured noise leaks the key.

    Yields
    ------
    list of dict
        One row for each operation, ready for ``pandas.DataFrame`` and `cyclotome.plot.noise`.
        ``op`` is its name. ``bound``, ``noise``, ``limit`` and ``log_q`` describe its result, in
        bits; ``noise`` is NaN without the result's secret key. ``seconds`` is the time that it
        took, measuring apart.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> x = ctx.encrypt([1, 2, 3])
    >>> with cy.trace(sk) as log:
    ...     y = (x * x + 1) ** 2
    >>> [row["op"] for row in log]
    ['multiply', 'add_scalar', 'multiply']
    >>> all(row["noise"] < row["bound"] < row["limit"] for row in log)
    True
    """
    from ._keys import SecretKey  # which imports this module

    if not isinstance(sk, SecretKey | None):
        raise TypeError(f"trace takes a SecretKey or nothing, but got {type(sk).__name__}.")
    this = _Trace([], sk)
    active.set((*active.get(), this))
    try:
        yield this.log
    finally:
        this.closed, this.key = True, None
        active.set(tuple(other for other in active.get() if not other.closed))


def record(op: str, compute: Callable[[], E]) -> E:
    """Run an operation, and give it one row in each open log."""
    traces = active.get()
    token = active.set(())
    try:
        start = time.perf_counter()
        result = compute()
        seconds = time.perf_counter() - start
    finally:
        active.reset(token)
    if result is not NotImplemented:
        for each in traces:
            if not each.closed:
                each.log.append({"op": op, **_measure(result, each.key), "seconds": seconds})
    return result


def traced(op: str) -> Callable[[Callable[P, E]], Callable[P, E]]:
    """Make each call of a function one row with this name."""

    def decorate(function: Callable[P, E]) -> Callable[P, E]:
        @functools.wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> E:
            if not active.get():
                return function(*args, **kwargs)
            return record(op, lambda: function(*args, **kwargs))

        # Python names it in an error about its arguments, and its class may be a private base.
        function.__qualname__ = function.__name__
        return run

    return decorate


def _measure(x: Encrypted, key: SecretKey | None) -> Row:
    """Describe the ciphertext with the least budget, and scale the others' noise to its modulus."""
    weakest = x._weakest()
    limit, noise = weakest._limit, math.nan
    if key is not None:
        with contextlib.suppress(KeyMismatchError):
            noise = max(key.noise(chunk) + (limit - chunk._limit) for chunk in x._ciphertexts())
    log_q = math.log2(math.prod(weakest.moduli))
    return {"bound": weakest.noise_bound, "noise": noise, "limit": limit, "log_q": log_q}
