"""Whether an exact value has the levels left for a polynomial, and what parameters would."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import cast

from .._base.errors import NoiseBudgetError
from .._engine import native
from .._engine.ciphertext import Ctxt, noisiest
from .._engine.parameters import Parameters
from .array import Array
from .packed import PackedArray

QUICK_DEGREE = 64  # up to which a polynomial fails about as soon as a check would
_MAX_LEVELS = 1000


@contextlib.contextmanager
def checking_depth(
    x: Ctxt | Array, operation: str, degree: int, least_degree: int, plain_levels: int = 0
) -> Iterator[None]:
    """Refuse a polynomial of x that is too deep, before the work if that is sure.

    Its degree lies from ``least_degree`` to ``degree``. The error names the user's operation, and
    not the product within it at which the noise budget ran out.
    """
    has_keys = isinstance(x, Ctxt | PackedArray)
    checks = least_degree > QUICK_DEGREE and has_keys and x.keys.params.options["guard"]
    if checks and not (_reaches(x, least_degree) or _reaches(_restored(x), least_degree)):
        raise _too_deep(x, operation, degree, plain_levels)
    try:
        yield
    except NoiseBudgetError:
        raise _too_deep(x, operation, degree, plain_levels) from None


def _restored(x: Ctxt | Array) -> Ctxt | Array:
    return x.restored() if isinstance(x, PackedArray) else x


def _noisiest(x: Ctxt | Array) -> Ctxt:
    return noisiest(cast(Sequence[Ctxt], x.ciphertexts()))


def _levels(degree: int) -> int:
    return max(degree - 1, 0).bit_length()


def _reaches(x: Ctxt | Array, degree: int) -> bool:
    """Try the least noisy power that takes as many levels, 2**k + 1, on the simulator."""
    worst = _noisiest(x)
    simulator = native.make_simulator(worst.keys.params.native)
    power = state = worst.native.state
    for _ in range(_levels(degree) - 1):
        power = simulator.inner_product([power], [power], None)
    simulator.inner_product([power], [state], None)
    return simulator.min_budget > 0


def _squarings(params: Parameters, state: native.State | None = None) -> int:
    """Count the squarings that a state has the budget for, or else a fresh ciphertext."""
    simulator = native.make_simulator(params.native)
    power = state or simulator.encrypt()
    for count in range(_MAX_LEVELS):
        power = simulator.inner_product([power], [power], None)
        if simulator.min_budget <= 0:
            return count
    return _MAX_LEVELS


def _too_deep(x: Ctxt | Array, operation: str, degree: int, plain_levels: int) -> NoiseBudgetError:
    x = _restored(x)
    worst, levels = _noisiest(x), _levels(degree) + plain_levels
    params = worst.keys.params
    spent = _squarings(params) - _squarings(params, worst.native.state)
    spent = max(spent, x.depth if isinstance(x, PackedArray) else 0)
    # The sums have at most degree + 1 terms, each with a coefficient of at most t/2.
    spare_bits = math.ceil(math.log2((degree + 1) * params.t / 2))
    advice = f"depth={spent + levels}"
    if spare_bits > params.options["spare_bits"]:
        advice += f" with spare_bits={spare_bits}"
    advice = f"The parameters have depth={params.native.depth}, and {advice} would do."
    if x.keys.plan:
        advice = "It is beyond what was planned: plan for the whole computation."
    return NoiseBudgetError(
        f"This {operation} might not decrypt correctly: it is a polynomial of degree up to "
        f"{degree}, which takes {levels} level{'s' * (levels != 1)} after the {spent} already "
        f"spent. {advice}"
    )
