"""``np.einsum``, as a series of matrix products of two operands each.

An axis has a label, which is a number below 52, as in NumPy's own form with lists.
"""

from __future__ import annotations

import itertools
import math
import operator
import string
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...._base.trace import record
from ...._compiler.tracing import TracedArray
from ...._runtime.array import Array
from ..matmul import matmul, refuse_bools
from ..operands import as_number, read_operands
from ..reductions import sum_
from ..registry import LINEAR, View

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Term(NamedTuple):
    """An encrypted or a plain array, with a label for each axis."""

    x: Any
    labels: list[int]

    @property
    def lengths(self) -> dict[int, int]:
        return dict(zip(self.labels, self.x.shape, strict=True))

    def diagonal(self) -> _Term:
        """Merge the axes that have the same label."""
        labels = list(dict.fromkeys(self.labels))

        def select(elements: Any) -> Any:
            return np.einsum(elements, self.labels, labels)

        if labels == self.labels:
            return self
        return _Term(self.x.select(select) if isinstance(self.x, Array) else select(self.x), labels)

    def without_broadcasts(self, lengths: dict[int, int]) -> _Term:
        """Drop the axes of length 1 that are longer in another operand."""
        labels = [label for label, own in self.lengths.items() if own == lengths[label]]
        return _Term(self.x.reshape([lengths[label] for label in labels]), labels)

    def summed_to(self, needed: Collection[int]) -> _Term:
        """Sum over its other axes. Plain operands are left, as they may be a field's elements."""
        axes = tuple(i for i, label in enumerate(self.labels) if label not in needed)
        if not axes or not isinstance(self.x, Array):
            return self
        return _Term(sum_(self.x, axes), [label for label in self.labels if label in needed])

    def grouped(self, *groups: Sequence[int]) -> Any:
        """Return the array with one axis for each group of labels."""
        order = [self.labels.index(label) for group in groups for label in group]
        shape = [math.prod(self.lengths[label] for label in group) for group in groups]
        return self.x.transpose(order).reshape(shape)


@LINEAR.answers(np.einsum, cost="a matrix product for each operand but one")
def einsum(*arguments: Any, optimize: object = False) -> Array | View:
    """``optimize`` changes no result. The order of the products is always chosen here."""
    given, subscripts, wanted = _parse(arguments)
    operands = list(map(as_number, read_operands(*given)))
    inputs, output = _labels(subscripts, wanted, [x.ndim for x in operands])
    if len(given) == 1 and set(inputs[0]) == set(output):
        return View(given[0], lambda places: np.einsum(places, inputs[0], output))
    terms = [_Term(*each).diagonal() for each in zip(operands, inputs, strict=True)]
    refuse_bools(*given)
    result = record("einsum", lambda: _contract(terms, output))
    return result.in_c_order(False) if isinstance(result, TracedArray) else result


def _parse(arguments: Sequence[Any]) -> tuple[Sequence[object], list[str], str | None]:
    """Return the operands, their subscripts, and the result's if they are given."""
    if isinstance(arguments[0], str):
        inputs, arrow, output = arguments[0].replace(" ", "").partition("->")
        return arguments[1:], inputs.split(","), output if arrow else None

    def spelled(labels: Sequence[Any]) -> str:
        if not all(i is ... or 0 <= operator.index(i) < len(_LETTERS) for i in labels):
            raise ValueError(
                f"A subscript is ... or a number from 0 to 51, unlike one of {labels}."
            )
        return "".join("..." if i is ... else _LETTERS[i] for i in labels)

    wanted = spelled(arguments[-1]) if len(arguments) % 2 else None
    return arguments[:-1:2], list(map(spelled, arguments[1::2])), wanted


def _labels(
    subscripts: list[str], wanted: str | None, ranks: list[int]
) -> tuple[list[list[int]], list[int]]:
    """Return the labels of each operand and of the result. An ellipsis takes unused letters."""
    formula = ",".join(subscripts) + ("" if wanted is None else f"->{wanted}")
    np.einsum(formula, *(np.zeros((1,) * rank) for rank in ranks))  # which names any fault
    counts = Counter(filter(str.isalpha, "".join(subscripts)))
    if wanted is None:
        wanted = "..." + "".join(sorted(letter for letter in counts if counts[letter] == 1))
    spare = "".join(letter for letter in _LETTERS if letter not in counts)
    extras = [
        rank - len(own.replace("...", "")) for own, rank in zip(subscripts, ranks, strict=True)
    ]

    def numbered(letters: str, extra: int) -> list[int]:
        return list(map(_LETTERS.index, letters.replace("...", spare[:extra][::-1])))

    return list(map(numbered, subscripts, extras)), numbered(wanted, max(extras))


def _lengths(terms: Sequence[_Term]) -> dict[int, int]:
    lengths: dict[int, int] = {}
    for label, length in (item for term in terms for item in term.lengths.items()):
        if lengths.get(label, 1) == 1:
            lengths[label] = length
        elif length not in (1, lengths[label]):
            shapes = ", ".join(str(term.x.shape) for term in terms)
            raise ValueError(
                f"np.einsum cannot broadcast the shapes {shapes}: one subscript stands for the "
                f"lengths {lengths[label]} and {length}."
            )
    return lengths


def _contract(terms: list[_Term], output: list[int]) -> Array:
    """Multiply first the two terms that leave the fewest axes.

    Their lengths have no say, so that a batched function is the same for any number of rows.
    """

    def needed(*without: int) -> set[int]:
        return set(output).union(*(x.labels for i, x in enumerate(terms) if i not in without))

    def axes_left(pair: tuple[int, int]) -> tuple[int, int]:
        own, its = (set(terms[i].labels) for i in pair)
        return len((own | its) & needed(*pair)), -len(own & its)

    lengths = _lengths(terms)
    terms = [term.without_broadcasts(lengths) for term in terms]
    terms = [term.summed_to(needed(i)) for i, term in enumerate(terms)]
    while len(terms) > 1:
        pairs = itertools.combinations(range(len(terms)), 2)
        encrypted = (pair for pair in pairs if any(isinstance(terms[i].x, Array) for i in pair))
        i, j = min(encrypted, key=axes_left)
        product = _product(terms[i], terms[j], needed(i, j))
        terms = [*(term for k, term in enumerate(terms) if k not in (i, j)), product]
    result: Array = terms[0].grouped(*([label] for label in output))
    return result


def _product(a: _Term, b: _Term, needed: set[int]) -> _Term:
    """Multiply two terms as stacks of matrices, and sum over the labels that are not needed."""
    shared = [label for label in a.labels if label in b.labels]
    rows, columns = ([label for label in term.labels if label not in shared] for term in (a, b))
    batch = [label for label in shared if label in needed]
    inner = [label for label in shared if label not in needed]
    stacks = [batch] if batch else []
    x, y = a.grouped(*stacks, rows, inner), b.grouped(*stacks, inner, columns)
    if not inner:
        product = x * y
    elif batch and not rows and not columns:
        product = sum_(x[:, 0] * y[..., 0], -1)
    else:
        product = matmul(x, y)
    labels, lengths = batch + rows + columns, a.lengths | b.lengths
    return _Term(product.reshape([lengths[label] for label in labels]), labels).summed_to(needed)
