"""Which automorphisms have keys, and how the others are composed of them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from .._base.arguments import integer_list
from .._base.caches import lru_cache
from .._base.errors import MissingKeyError, ParameterError
from .._base.lazy import cached_property
from .._base.values import Integers
from .hoisting import Route
from .hypercube import Hypercube, Shift

_UNREACHED = 2**30
_MAX_LISTED = 2**20
_MAX_KNOWN_ROUTES = 2**12


def default_exponents(cube: Hypercube) -> list[int]:
    """Return the steps ±2**i along each axis, and the same powers of the Frobenius map."""
    cycles = [*zip(cube.generators, cube.shape, strict=True), (cube.prime, cube.degree)]
    return [
        pow(generator, sign * 2**i, cube.m)
        for generator, length in cycles
        for i in range((length - 1).bit_length())
        for sign in (1, -1)
    ]


@lru_cache(maxsize=8)
def _shortest_routes(m: int, exponents: frozenset[int]) -> tuple[Integers, Integers]:
    """For each k, return the fewest keys that compose X -> X**k, and the last of them."""
    distances, last_keys = np.full(m, _UNREACHED), np.zeros(m, dtype=np.int64)
    distances[1], frontier = 0, np.ones(1, dtype=np.int64)
    while len(frontier):
        distance, found = distances[frontier[0]] + 1, [frontier[:0]]
        for key in sorted(exponents):
            ends = frontier * key % m
            found.append(ends := ends[distances[ends] == _UNREACHED])
            distances[ends], last_keys[ends] = distance, key
        frontier = np.concatenate(found)
    return distances, last_keys


@dataclass(frozen=True)
class Automorphisms:
    """The exponents k for which a context has the key of X -> X**k.

    The default keys compose every other automorphism, in the fewest key switches. Keys that the
    user lists are never composed, so that no rotation is silently slow.
    """

    cube: Hypercube = field(compare=False)
    exponents: frozenset[int]
    composes: bool = field(default=False, compare=False)
    advice: str = field(default="", compare=False)  # replaces a MissingKeyError's usual advice

    @classmethod
    def of(cls, cube: Hypercube, exponents: Iterable[int], composes: bool = False) -> Automorphisms:
        return cls(cube, frozenset(_unit(k, cube.m) for k in exponents) - {1}, composes)

    @classmethod
    def asked_for(
        cls, cube: Hypercube, rotations: Iterable[int] | None, automorphisms: Iterable[int]
    ) -> Automorphisms:
        """Read the arguments of `keygen`."""
        exponents = integer_list("automorphisms", automorphisms, _MAX_LISTED)
        if rotations is None:
            conjugation = [-1] if cube.is_complex else []
            return cls.of(cube, exponents + default_exponents(cube) + conjugation, composes=True)
        steps = integer_list("rotations", rotations, _MAX_LISTED)
        shifts = (shift for step in steps for shift in cube.rotation(step, -1))
        return cls.of(cube, [*exponents, *map(cube.exponent, shifts)])

    @cached_property
    def has_default_keys(self) -> bool:
        """Whether it composes every rotation, from the steps ±2**i."""
        return self.composes and self.exponents >= set(default_exponents(self.cube)) - {1}

    def route(self, k: int, of_slots: bool = False) -> Route:
        """Return exponents that have keys, and whose product is k modulo m.

        With ``of_slots``, the product may be any exponent that acts on the slots as k does.
        """
        k = _unit(k, self.cube.m)
        shown = -1 if k == self.cube.m - 1 else k
        return self._route(k, of_slots, f"X -> X^{k}", f"automorphisms=[{shown}]")

    def conjugation_route(self) -> Route:
        return self._route(self.cube.m - 1, False, "conjugation", "automorphisms=[-1]")

    def shift_route(self, shift: Shift, step: int | None = None) -> Route:
        """Return the route of a shift. ``step`` is the rotation that an error should name."""
        if (route := self._known_routes.get(shift)) is None:
            if len(self._known_routes) >= _MAX_KNOWN_ROUTES:
                self._known_routes.clear()
            route = self._known_routes[shift] = self._find_shift_route(shift, step)
        return route

    @cached_property
    def _known_routes(self) -> dict[Shift, Route]:
        """In a small ring, finding a route takes a tenth as long as following it."""
        return {}

    def _find_shift_route(self, shift: Shift, step: int | None) -> Route:
        cube = self.cube
        k, moving = cube.exponent(shift), np.flatnonzero(shift)
        if len(moving) != 1:
            return self.route(k, of_slots=True)
        axis = int(moving[0])
        if step is None or step.bit_length() >= 64:
            step = shift[axis]
        if axis == len(shift) - 1:
            return self._route(k, True, f"a rotation by {step}", f"rotations=[{step}]")
        needed = [cube.exponent(part) for part in cube.rotation(step, axis)]
        what = f"a rotation by {step % cube.shape[axis]} along axis {axis}"
        return self._route(k, True, what, f"automorphisms={[-1] if k == cube.m - 1 else needed}")

    def _route(self, k: int, of_slots: bool, what: str, argument: str) -> Route:
        m = self.cube.m
        equivalent = (self.cube.stabilizer * k % m).tolist() if of_slots else [k]
        if 1 in equivalent:
            return ()
        if key := next(filter(self.exponents.__contains__, equivalent), None):
            return (key,)
        if self.composes:
            distances, last_keys = _shortest_routes(m, self.exponents)
            k, route = min(equivalent, key=distances.item), []
            while key := last_keys.item(k):
                route.append(key)
                k = k * pow(key, -1, m) % m
            if route:
                return tuple(reversed(route))
        advice = self.advice or (
            f"Add {argument} to keygen, or leave rotations unset for keys that compose every "
            "rotation."
        )
        raise MissingKeyError(f"There is no key for {what}. {advice}")


def _unit(k: int, m: int) -> int:
    if math.gcd(k, m) != 1:
        raise ParameterError(f"X -> X^{k % m} is no automorphism: k must be coprime to m={m}.")
    return k % m
