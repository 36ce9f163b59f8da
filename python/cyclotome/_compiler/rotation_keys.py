"""The sets of keys that can serve a program's rotations."""

from __future__ import annotations

from collections.abc import Collection

from .._engine.automorphisms import Automorphisms, default_exponents
from .._engine.hypercube import Hypercube, Shift

_MAX_KEYS = 64  # beyond which rotations are composed
# With each thrift after the first two, only every so many powers of two get a key.
_STRIDES = (1, 2, 3, 5)
THRIFTS = range(2 + len(_STRIDES))


def rotation_keys(cube: Hypercube, steps: Collection[int | Shift], thrift: int) -> Automorphisms:
    """Return a key for each rotation or, with more thrift, fewer keys that compose them."""
    shifts = list(map(cube.shift_of, steps))
    keys = Automorphisms.of(cube, map(cube.exponent, shifts))
    if len(keys.exponents) <= _MAX_KEYS and not thrift:
        return keys
    exponents = default_exponents(cube)
    if thrift > 1:
        axes = zip(cube.generators, cube.shape, strict=True)
        powers = (
            (g, range(0, (length - 1).bit_length(), _STRIDES[thrift - 2])) for g, length in axes
        )
        exponents = [pow(g, 2**i, cube.m) for g, own in powers for i in own]
    composing = Automorphisms.of(cube, exponents, composes=True)
    used = Automorphisms.of(
        cube, (k for x in shifts for k in composing.shift_route(x)), composes=True
    )
    return used if len(used.exponents) < len(keys.exponents) else keys
