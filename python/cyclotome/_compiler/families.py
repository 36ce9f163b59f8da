"""The choice between the exact schemes and CKKS, for a function of integers.

BFV and BGV compare computed values by a table, whose work grows with the root of their range. Under
CKKS, it grows with the logarithm.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from .._base import intervals
from .._base.errors import ParameterError, RangeError
from .._ir import costs
from .._ir.graph import Op, place_of
from .cost import Compiled
from .integers import pipeline as integers
from .reals import pipeline as reals
from .reals.refusals import BeyondPrecision
from .representation.pipeline import represent
from .representation.signs import MAX_BITS, NeedsCkks
from .request import Options, Signature
from .tracing import Traced

_LARGE_TABLE = 2**9 + 1  # beyond which CKKS is tried too
_VAST_TABLE = 2**14  # beyond which it takes long just to find how dear the exact program is


def compile_in_best_family(
    traced: Traced, are_batched: Sequence[bool], signature: Signature, options: Options
) -> Compiled:
    def under_ckks() -> Compiled:
        written, inputs = represent(traced, signature, options, is_real=True)
        try:
            return reals.compile_traced(written, are_batched, inputs, options)
        except BeyondPrecision as error:
            if not reals.is_on_integers(written, inputs):
                raise ParameterError(*error.args) from None
            raise _too_wide(written, options) from None

    if traced.graph.without_dead_nodes().is_real:
        return under_ckks()
    try:
        written, inputs = represent(traced, signature, options, is_real=False)
    except NeedsCkks as need:
        try:
            return under_ckks()
        except (ParameterError, RangeError) as error:
            raise type(error)(f"{_reason(need)} {error}") from None
    nodes = written.graph.without_dead_nodes().nodes
    points = max((len(x.argument.values) for x in nodes if x.op is Op.LOOKUP), default=0)
    other = None
    with contextlib.suppress(ParameterError, RangeError):
        other = under_ckks() if points > _LARGE_TABLE else None
    if other and points > _VAST_TABLE and not other.cost.bootstraps:
        return other
    try:
        found = integers.compile_traced(written, are_batched, inputs, options)
    except ParameterError:
        with contextlib.suppress(ParameterError, RangeError):  # CKKS bootstraps for far less
            other = under_ckks() if 0 < points <= _LARGE_TABLE else other
        if not other:
            raise
        return other
    return min(found, other or found, key=_price)


def _price(compiled: Compiled) -> int:
    cost = compiled.cost
    sending = costs.CIPHERTEXT_BYTE * (cost.input_bytes + cost.reply_bytes)
    return cost.work + sending + costs.KEY_BYTE * cost.key_bytes


def _reason(need: NeedsCkks) -> str:
    node = need.node
    where = f" in {node.source}" if node.source else ""
    return f"The {node.op.value}{where} has too many cases for a table, so the function needs CKKS."


def _too_wide(written: Traced, options: Options) -> ParameterError:
    nodes = written.graph.without_dead_nodes().nodes
    widest = max(nodes, key=lambda x: intervals.magnitude(x.interval) if x.size else 0)
    advice = "Narrow the ranges, or compile apart what is wide and what is compared."
    if options.flood_bits:
        advice += f" Or lower flood_bits={options.flood_bits}, which takes about 20 bits more."
    return ParameterError(
        f"CKKS cannot keep its integers exact. It holds about {MAX_BITS} bits, and fewer where one "
        f"comparison's result is multiplied for the next. The values here reach "
        f"{intervals.magnitude(widest.interval):.3g}. {advice}{place_of(widest)}"
    )
