"""Tables: any function of a small range of integers is a polynomial there."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..._base import ranges
from ..._base.dtypes import Integer, sender_must_declare
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.ranges import Range
from ..._base.trace import record
from ..._circuits.tables import MAX_POINTS, Table
from ..._engine.value import unwrap
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from ..._runtime.headroom import QUICK_DEGREE, checking_depth

T = TypeVar("T")


def recorded(name: str, work: Callable[[], T], *compared: object) -> T:
    """Run an operation whose circuit depends on the ranges of these operands."""
    try:
        return record(name, work)
    except (RangeError, NoiseBudgetError) as error:
        arrays = [x for x in map(unwrap, compared) if isinstance(x, Array)]
        if any(isinstance(x.dtype, Integer) and x.dtype.undeclared for x in arrays):
            raise sender_must_declare(f"This {name} has too many cases") from None
        if "cy.compile" in str(error) or any(x.evaluator.compiles for x in arrays):
            raise
        advice = "Or use cy.compile, which chooses the method and the parameters."
        raise type(error)(f"{error} {advice}") from None


def tabulate(name: str, x: Array, domain: Range, function: Callable[[int], int]) -> Array:
    """Return a function of elements that lie in a domain."""
    low, high = domain = x.narrowed(domain)
    if high - low >= MAX_POINTS:
        raise RangeError(
            f"This {name} spans the range {ranges.show(domain)}, and at most {MAX_POINTS} values "
            "can be told apart. Narrow the ranges."
        )
    values = tuple(map(function, range(low, high + 1)))
    table, degree, least_degree = Table(low, values), len(values) - 1, 0
    dtype, evaluator = table.dtype, x.evaluator
    evaluator.check_range(dtype, name, len(values))
    if degree > QUICK_DEGREE and evaluator.moduli:
        least_degree = table.least_degree(*() if evaluator.planned else evaluator.moduli)
    with checking_depth(x, name, degree, least_degree):
        return compute(Op.LOOKUP, [x], table, dtype, name)
