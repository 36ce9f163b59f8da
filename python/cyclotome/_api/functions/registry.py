"""The list of NumPy's functions and ufuncs that encrypted arrays answer.

The file of each kind fills it, as in ``@LINEAR.answers(np.outer, cost="1 level")``. Operators and
methods look their functions up here, and ``scripts/numpy-table.py`` makes the docs' table of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from ..._base.integers import FOR_REALS
from ..._engine.value import unwrap
from ..._runtime.array import Array, Selection
from ..._runtime.evaluators.base import Evaluator

F = TypeVar("F", bound=Callable[..., Any])


class Needs(NamedTuple):
    """Where a function works."""

    is_met_by: Callable[[Evaluator], bool]
    label: str  # in the docs' table
    advice: str  # in the error elsewhere

    def is_met(self, operands: Iterable[object]) -> bool:
        arrays = (x for x in map(unwrap, operands) if isinstance(x, Array))
        return self is NOTHING or any(self.is_met_by(x.evaluator) for x in arrays)


NOTHING = Needs(lambda _: True, "", "")
COMPILER = Needs(lambda x: x.compiles, "`cy.compile`", "It works within cy.compile.")
REALS = Needs(
    lambda x: x.has_reals,
    "a tolerance, or CKKS",
    "It works on reals, within cy.compile with a tolerance.",
)
FRACTIONS = REALS._replace(advice=f"Its result is real. {FOR_REALS}")


class View(NamedTuple):
    """What a function returns, alone or in a list, where NumPy's result may share memory."""

    array: object  # as the user gave it
    selection: Selection  # does the same to a plain array
    is_reshape: bool = False


class ReadOnlyView(NamedTuple):
    """The same, for a view that NumPy lets nobody write to. It may have an element many times."""

    array: object
    selection: Selection
    derive: Callable[[Array], Array]  # does that to an encrypted one


class Answer(NamedTuple):
    """A function that takes NumPy's arguments as they were given, and returns `Array`s."""

    function: Callable[..., Any]
    kind: Kind
    cost: str
    needs: Needs


ANSWERS: dict[Any, Answer] = {}  # by NumPy's function or ufunc


@dataclass(frozen=True)
class Kind:
    """A section of the docs' table."""

    title: str

    def answers(self, *names: object, cost: str, needs: Needs = NOTHING) -> Callable[[F], F]:
        """Register a function for some of NumPy's. ``cost`` is a few words for the table."""

        def register(function: F) -> F:
            assert ANSWERS.keys().isdisjoint(names)
            ANSWERS.update(dict.fromkeys(names, Answer(function, self, cost, needs)))
            return function

        return register


KINDS = ARITHMETIC, SHAPE, LINEAR, ORDER, LOGIC, INTEGERS, STATISTICS, SMOOTH = tuple(
    map(
        Kind, ("Arithmetic", "Shape", "Linear", "Order", "Logic", "Integers", "Statistics", "Reals")
    )
)
