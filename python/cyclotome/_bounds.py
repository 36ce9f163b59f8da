"""What is known of the elements of an exact array, and who may know it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from . import _ranges
from ._errors import RangeError
from ._ranges import Range


@dataclass(frozen=True, repr=False)
class Bounds:
    """Integers between which every element lies. An array modulo t has none.

    Private bounds come from the encrypted values. They must never be stored, printed or put in a
    message, and must choose no circuit.
    """

    ends: Range
    private: bool = False
    undeclared: bool = False  # they come from an array that was stored with no range
    # In a dry run: the ends if one value on the way here had been stored, and so rounded outward.
    if_stored: Range | None = None

    @property
    def public(self) -> Range | None:
        return None if self.private else self.ends

    def allowing_for_storage(self) -> Bounds:
        """Return the bounds of a value in a dry run that may be stored before its next step."""
        rounded = _ranges.round_outward(self.ends)
        return replace(self, if_stored=_ranges.hull(rounded, self.if_stored or rounded))

    def rounded(self, widest: Range | None) -> Bounds:
        """Round public bounds outward to powers of two, but no further than t holds."""
        if self.private:
            return self
        low, high = _ranges.round_outward(self.ends)
        ends = (max(low, widest[0]), min(high, widest[1])) if widest else (low, high)
        return replace(self, ends=ends)


def derive(operation: str, rule: Callable[..., Range], *operands: Bounds | None) -> Bounds | None:
    """Return the bounds of a result, by a rule on its operands' ends. None if all are modular."""
    exact = [bounds for bounds in operands if bounds]
    if not exact:
        return None
    if len(exact) < len(operands):
        raise RangeError(
            f"This {operation} mixes an exact array with one modulo t, so it might wrap around "
            "unseen. Encrypt both with modular=True, or both without."
        )
    stored = any(bounds.if_stored for bounds in exact)
    return Bounds(
        rule(*(bounds.ends for bounds in exact)),
        private=any(bounds.private for bounds in exact),
        undeclared=any(bounds.undeclared for bounds in exact),
        if_stored=rule(*(bounds.if_stored or bounds.ends for bounds in exact)) if stored else None,
    )


def declared(bounds: Bounds | None, operation: str) -> Range:
    """Return the public range of an operand whose circuit depends on it."""
    if bounds is None or bounds.private:
        raise RangeError(
            f"This {operation} needs a range for every encrypted operand, and one has none. "
            "Declare it, as in ctx.encrypt(values, range=(0, 255))."
        )
    return bounds.ends


def sender_must_declare(fault: str) -> RangeError:
    """Explain what an operation cannot do with an array that was stored with no range."""
    return RangeError(
        f"{fault}: an operand was stored with no range narrower than t holds, so it may be any "
        "such integer. Its sender must declare one, as in ctx.encrypt(values, range=(0, 255)), or "
        "give modular=True for arithmetic modulo t."
    )
