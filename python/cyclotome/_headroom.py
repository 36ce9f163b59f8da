"""Whether a value has the levels left for a polynomial, and what parameters would have them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator

from . import _core
from ._encrypted import Encrypted
from ._errors import NoiseBudgetError
from ._params import Params

QUICK_DEGREE = 64  # up to which a polynomial fails about as soon as a check would
_MOST_LEVELS = 1000


@contextlib.contextmanager
def polynomial_of(
    x: Encrypted, operation: str, degree: int, least_degree: int, plain_levels: int = 0
) -> Iterator[None]:
    """Refuse a polynomial of x that is too deep, before the work if that is sure.

    Its degree lies from ``least_degree`` to ``degree``. The error names the user's operation, and
    not the product within it at which the noise budget ran out.
    """
    checks = least_degree > QUICK_DEGREE and x._has_keys and x.params.guard
    if checks and not _reaches(x, least_degree):
        raise _too_deep(x, operation, degree, plain_levels)
    try:
        yield
    except NoiseBudgetError:
        raise _too_deep(x, operation, degree, plain_levels) from None


def _levels(degree: int) -> int:
    return max(degree - 1, 0).bit_length()


def _reaches(x: Encrypted, degree: int) -> bool:
    """Try the least noisy power that takes as many levels, 2**k + 1, on the noise model."""
    weakest = x._weakest()
    model = _core.make_rehearsal(weakest.params._engine)
    power = state = weakest._engine.state
    for _ in range(_levels(degree) - 1):
        power = model.inner_product([power], [power], None)
    model.inner_product([power], [state], None)
    return model.least_budget > 0


def _squarings(params: Params, state: _core.State | None = None) -> int:
    """Count the squarings that a state has the budget for, or else a fresh ciphertext."""
    model = _core.make_rehearsal(params._engine)
    power = state or model.encrypt()
    for count in range(_MOST_LEVELS):
        power = model.inner_product([power], [power], None)
        if model.least_budget <= 0:
            return count
    return _MOST_LEVELS


def _too_deep(x: Encrypted, operation: str, degree: int, plain_levels: int) -> NoiseBudgetError:
    weakest, levels = x._weakest(), _levels(degree) + plain_levels
    params = weakest.params
    spent = max(_squarings(params) - _squarings(params, weakest._engine.state), x._levels_spent)
    # The sums have at most degree + 1 terms, each with a coefficient of at most t/2.
    spare_bits = math.ceil(math.log2((degree + 1) * params.t / 2))
    advice = f"depth={spent + levels}"
    if spare_bits > params.spare_bits:
        advice += f" with spare_bits={spare_bits}"
    advice = f"The parameters have depth={params.depth}, and {advice} would do."
    if x._context._plan:
        advice = "It is beyond what was planned: plan for the whole computation."
    return NoiseBudgetError(
        f"This {operation} might not decrypt correctly: it is a polynomial of degree up to "
        f"{degree}, which takes {levels} level{'s' * (levels != 1)} after the {spent} already "
        f"spent. {advice}"
    )
