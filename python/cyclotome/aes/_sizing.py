"""The ring, the keys and the parameters of a circuit."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from .._base.errors import ParameterError
from .._circuits.bootstrap.circuit import circuit_of
from .._circuits.bootstrap.raising import FAILURE_BITS
from .._compiler.bootstrap_parameters.exact import check, in_ring
from .._compiler.dynamic_chain import Simulated, fit_parameters
from .._compiler.fitting import ModulusTooLarge
from .._engine.ciphertext import Ctxt
from .._engine.hypercube import Hypercube
from .._engine.parameters import Parameters
from ._bundles import Bundles
from ._keys import RoundKeys
from ._plain import FIELD, ROUNDS
from ._rounds import Rounds

# Values of m that allow the `OnTorus` layout, by rising degree. The first is that of GHS.
_RINGS = (53261, 109655, 143395, 148733)
_TOY_RING = 1285
_SPARE_BITS = 2  # budget left by AES decryption. Encryption's MixColumns leaves about 20 more.
_AMPLE_BITS = 1200  # an upper bound on the log2(Q) that AES needs, in any ring
_AMPLE_LEVEL = 30
# The rounds between bootstraps. The last stretch leaves room for two more.
_STRETCHES = (range(4), range(4, 8), range(8, ROUNDS))


class Sized(NamedTuple):
    rounds: Rounds
    bundles: Bundles | None  # with a bootstrap
    stretches: tuple[range, ...]
    params: Parameters
    exponents: frozenset[int]


def size(
    layout: Callable[[Hypercube], Rounds],
    depth: int,
    bootstrap: bool,
    m: int | None,
    security: int | None,
) -> Sized:
    """Fit the circuit to a ring, or to the first of ours that is large enough."""
    for ring in [m] if m is not None else _RINGS if security else [_TOY_RING]:
        options = {"t": 2, "m": ring, "field": FIELD, "security": security}
        least = Parameters.choose("bgv", options | {"depth": 0, "security": None})
        rounds = layout(least.cube)
        if not len(rounds.places):
            raise ParameterError(
                f"m={ring} has {rounds.cube.size} slots, and a packed block takes 16. Give a "
                "larger ring, or a sliced layout."
            )
        keys = rounds.exponents() | _rotation_exponents(rounds.cube, depth + bootstrap)
        if bootstrap:
            check(options | {"bootstrap": "full"}, ring)
            rounds.bootstraps_after = [stretch.stop for stretch in _STRETCHES[:-1]]
            bundles = Bundles(least)
            spare = circuit_of(ring, 2, True, FAILURE_BITS).removal.min_budget
            sized = Sized(
                rounds, bundles, _STRETCHES, least, frozenset([*keys, *bundles.exponents])
            )
        else:
            sized = Sized(rounds, None, (range(ROUNDS),), least, frozenset(keys))
            spare = _SPARE_BITS
        ample = _AMPLE_BITS + _AMPLE_LEVEL * depth
        try:
            params = fit_parameters(
                options, sized.exponents, _worst_circuit(sized, depth), ample, spare
            )
            if bootstrap:
                params = in_ring("bgv", params.options | {"bootstrap": "full"}, ring)
            return sized._replace(params=params)
        except ModulusTooLarge as error:
            fault = error
    raise fault.with_advice(f"AES with depth={depth}", "" if m is None else "m", depth)


def _rotation_exponents(cube: Hypercube, depth: int) -> set[int]:
    """Return exponents that generate all rotations: one per axis, or each 2**i if depth > 0."""
    axes = zip(cube.generators, cube.shape, strict=True)
    return {
        pow(generator, 2**i, cube.m)
        for generator, length in axes
        for i in range((length - 1).bit_length() if depth else 1)
    }


def _worst_circuit(sized: Sized, depth: int) -> Simulated:
    """Return the circuit to fit: AES in each direction, then ``depth`` worst-case levels."""
    rounds, bundles = copy.copy(sized.rounds), sized.bundles
    rounds.is_simulated = True

    def run(fresh: Ctxt) -> list[Ctxt]:
        keys, results = RoundKeys([fresh] * rounds.width * (ROUNDS + 1), rounds.width), []
        start = (bundles.unpack(fresh, 1)[0] if bundles else fresh) + fresh
        for direction, stretch in itertools.product(
            (rounds.encrypt, rounds.decrypt), sized.stretches
        ):
            x = rounds.run([start] * rounds.width, functools.partial(direction, keys), stretch)[0]
            for _ in range(depth if stretch.stop == ROUNDS else 0):
                term = Ctxt.sum_of_products([(x, x)]).frobenius()
                x = sum([term] * 8, term)
            results.append(bundles.pack([x] * bundles.size) if bundles else x)
        return results

    return run
