"""Lets an operation save work with levels that are spare, and takes that back if they were not.

With no plan, nobody knows what will be computed next. So an array that comes from such a shortcut
keeps a `Recipe`, and so does all that is computed from it. If the noise budget then runs out, the
recipes are followed again with no shortcut, and the operation gets the levels that it is due.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np

from .._base.errors import NoiseBudgetError
from .._base.memory import usable_bytes
from .._ir.costs import MAX_SPARE_LEVELS

if TYPE_CHECKING:
    from typing_extensions import Self

_RECIPE_OVERHEAD = 2048  # bytes
# Recipes may hold so many bytes in all or, if that is more, so many times one call's operands.
_MIN_ALLOWANCE, _CALLS_ALLOWED = 2**28, 16


class Redoable(Protocol):
    """An immutable array, which has a recipe if a shortcut went into it."""

    @property
    def recipe(self) -> Recipe[Self] | None: ...

    def with_recipe(self, recipe: Recipe[Self] | None) -> Self: ...

    def restored(self) -> Self:
        """Return it as it would be if no shortcut had been taken."""

    def bytes_by_part(self) -> dict[int, int]:
        """Return the size of each large object that it holds, by the object's id."""


A = TypeVar("A", bound=Redoable)


@dataclass
class Attempt:
    """The operation that is under way."""

    spare_levels: int  # that each of its programs may spend
    has_shortcut: bool = False


current_attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


@dataclass(frozen=True)
class _Call(Generic[A]):
    operation: Callable[..., A]
    operands: Sequence[A]
    arguments: Sequence[Any]

    def run(self, attempt: Attempt, operands: Iterable[A]) -> A:
        token = current_attempt.set(attempt)
        try:
            return self.operation(list(operands), *self.arguments)
        finally:
            current_attempt.reset(token)

    def run_without_shortcuts(self) -> A:
        return self.run(Attempt(spare_levels=0), [x.restored() for x in self.operands])

    def recipes(self) -> list[Recipe[A]]:
        return [x.recipe for x in self.operands if x.recipe]

    def bytes_by_part(self) -> dict[int, int]:
        sizes = {id(x): x.nbytes for x in self.arguments if isinstance(x, np.ndarray)}
        for x in self.operands:
            sizes |= x.bytes_by_part()
        return sizes | {id(self): _RECIPE_OVERHEAD}


class Recipe(Generic[A]):
    """The call that made an array or, once that has been redone with no shortcut, its result."""

    def __init__(self, call: _Call[A]) -> None:
        self.state: _Call[A] | A = call

    @property
    def is_redone(self) -> bool:
        return not isinstance(self.state, _Call)

    def redo(self) -> A:
        """Return the result with no shortcut. The chain of calls may be too long to recurse."""
        waiting = [self]
        while isinstance(result := self.state, _Call):
            if not isinstance(call := waiting[-1].state, _Call):
                waiting.pop()
            elif earlier := [recipe for recipe in call.recipes() if not recipe.is_redone]:
                waiting += earlier
            else:
                waiting[-1].state = call.run_without_shortcuts()
        return result


class _Ledger:
    """The memory that all recipes of the process keep from being freed."""

    def __init__(self) -> None:
        self._recipes: set[weakref.ref[Recipe[Any]]] = set()
        self._bytes = 0  # an upper bound: until a recount, it includes what is shared or freed

    def admits(self, recipe: Recipe[Any]) -> bool:
        """Count a new recipe in, and tell whether there is room for it."""
        own = sum(recipe.state.bytes_by_part().values())
        most = min(max(_MIN_ALLOWANCE, _CALLS_ALLOWED * own), usable_bytes() // 4)
        self._recipes.add(weakref.ref(recipe, self._recipes.discard))
        self._bytes += own
        if self._bytes <= most:
            return True
        sizes: dict[int, int] = {}
        for reference in self._recipes.copy():
            if live := reference():
                sizes |= live.state.bytes_by_part()
        self._bytes = sum(sizes.values())
        return 2 * self._bytes <= most  # so that the next recount is not due at once


_ledger = _Ledger()


def with_shortcuts(operation: Callable[..., A], operands: Sequence[A], *arguments: Any) -> A:
    """Return ``operation(operands, *arguments)``, which may take shortcuts.

    The operation must not depend on the operands' layouts, which may differ when it is redone.
    """
    if current_attempt.get():  # it is part of another
        return operation(operands, *arguments)
    operands = [x.restored() if x.recipe and x.recipe.is_redone else x for x in operands]
    call = _Call(operation, operands, arguments)
    for attempt in map(Attempt, range(MAX_SPARE_LEVELS, 0, -1)):
        try:
            result = call.run(attempt, operands)
        except NoiseBudgetError:
            if attempt.has_shortcut:
                continue
            if call.recipes():
                break
            raise
        return _remembering(call, result) if attempt.has_shortcut or call.recipes() else result
    return call.run_without_shortcuts()


def _remembering(call: _Call[A], result: A) -> A:
    # The user may write to a plain operand later. And an operand's copy has none of its cached
    # forms, of which the result may become one.
    arguments = [x.copy() if isinstance(x, np.ndarray) else x for x in call.arguments]
    operands = [x.with_recipe(x.recipe) for x in call.operands]
    recipe = Recipe(_Call(call.operation, operands, arguments))
    result = result.with_recipe(recipe)
    return result if _ledger.admits(recipe) else result.restored()
