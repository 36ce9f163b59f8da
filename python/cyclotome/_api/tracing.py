"""`cy.trace`: a log of operations, with their noise and their time."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Iterator

from .._base.errors import KeyMismatchError
from .._base.facade import data_of
from .._base.trace import Row, logging_to
from .._engine.ciphertext import noisiest
from .._engine.value import unwrap
from .keys import SecretKey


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
        bits; ``noise`` is NaN without the result's secret key, and for complex slots. Under
        CKKS the first three are log2 of the error bound, the measured error and the tolerance.
        ``seconds`` is the time that it took, measuring apart.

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
    if not isinstance(sk, SecretKey | None):
        raise TypeError(f"trace takes a SecretKey or nothing, but got {type(sk).__name__}.")
    rows: list[Row] = []
    with logging_to(rows, functools.partial(_measure, sk)):
        yield rows


def _measure(sk: SecretKey | None, result: object) -> Row:
    """Describe the ciphertext with the least budget, and scale the others' noise to its modulus."""
    xs = unwrap(result).ciphertexts()
    worst, noise = noisiest(xs), math.nan
    if sk is not None:
        with contextlib.suppress(KeyMismatchError):
            noise = max(x.measure_noise(data_of(sk)) + (worst.limit - x.limit) for x in xs)
    log_q = math.log2(math.prod(worst.native.moduli))
    return {"bound": worst.native.bound, "noise": noise, "limit": worst.limit, "log_q": log_q}
