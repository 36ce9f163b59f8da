"""Which automorphisms have keys, and how the others are composed of them."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable

from . import _core
from ._errors import MissingKeyError, ParameterError
from ._hoisting import Route
from ._params import Params
from ._values import listed, whole_number


def _integers(name: str, values: object, most: int) -> list[int]:
    integers = []
    for value in listed(name, values, most):
        if (integer := whole_number(value)) is None:
            raise ParameterError(f"{name} must list integers, not {reprlib.repr(value)}.")
        integers.append(integer)
    return integers


def _signed_powers(step: int, length: int) -> list[int]:
    """Write a step as the fewest terms ±2**i, modulo a power of two: its non-adjacent form."""
    terms = []
    while step := step % length:
        lowest = step & -step
        terms.append(-lowest if step & 2 * lowest else lowest)
        step -= terms[-1]
    return terms


class Automorphisms:
    """The exponents k for which a context has the key of X -> X**k.

    Every odd k is ±g**step modulo m, where g rotates each row of slots by one and -1 swaps the
    rows. The default keys are the swap and the steps ±2**i, which compose all the rest. Keys that
    the user lists serve for themselves alone, so that no rotation is slow unawares.
    """

    def __init__(
        self,
        params: Params,
        rotations: Iterable[int] | None,
        automorphisms: Iterable[int],
        advice: str = "",
    ) -> None:
        self._advice = advice  # for a missing key, if not that of keygen
        self._m = params.m
        self._length = params.n // 2
        self.composes = rotations is None
        exponents = [self._unit(k) for k in _integers("automorphisms", automorphisms, 2**20)]
        if rotations is None:
            powers = [2**i for i in range(self._length.bit_length() - 1)]
            steps = powers + [-power for power in powers]
            exponents.append(self._m - 1)
        else:
            steps = _integers("rotations", rotations, 2**20)
        self.exponents = frozenset(exponents + [self._exponent(step) for step in steps]) - {1}

    def route(self, k: int) -> Route:
        """Return exponents that have keys and multiply to k."""
        k = self._unit(k)
        return self._route(k, f"X -> X^{k}", f"automorphisms=[{k}]")

    def rotation_route(self, step: int, axis: int) -> Route:
        """Return the route of a rotation along an axis of the slots."""
        if axis in (0, -2):
            k = self._m - 1 if step % 2 else 1
            return self._route(k, "a rotation by 1 along axis 0", "automorphisms=[-1]")
        if axis not in (1, -1):
            raise ValueError(f"axis={axis} is out of range: the slots have the axes 0 and 1.")
        shown = step if step.bit_length() < 64 else step % self._length
        return self._route(self._exponent(step), f"a rotation by {shown}", f"rotations=[{shown}]")

    def _route(self, k: int, what: str, argument: str) -> Route:
        if k == 1:
            return ()
        if k in self.exponents:
            return (k,)
        if not self.composes:
            advice = self._advice or (
                f"Add {argument} to keygen, or leave rotations unset for keys that compose every "
                "rotation."
            )
            raise MissingKeyError(f"There is no key for {what}. {advice}")
        swaps = k % 4 == 3  # the powers of g are the exponents that are 1 modulo 4
        step = self._step(self._m - k if swaps else k)
        route = tuple(self._exponent(term) for term in _signed_powers(step, self._length))
        return (*route, self._m - 1) if swaps else route

    def _unit(self, k: int) -> int:
        if k % 2 == 0:
            raise ParameterError(
                f"X -> X^{k % self._m} is no automorphism: k must be coprime to m={self._m}."
            )
        return k % self._m

    def _exponent(self, step: int) -> int:
        return pow(_core.SLOT_GENERATOR, step % self._length, self._m)

    def _step(self, k: int) -> int:
        """Invert `_exponent`, a bit at a time: bit i of the step decides bit i + 2 of k."""
        step = 0
        for i in range(self._length.bit_length() - 1):
            if (self._exponent(step) ^ k) & 4 << i:
                step += 2**i
        return step
