"""Fits the primes to a circuit, by running it on the engine's simulator.

One search serves programs, plans, AES and the bootstraps. A `Chain` says what kind of primes it may
choose, and a circuit says how it fares under the parameters that they make.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from .._base.errors import ParameterError
from .._engine import native
from .._engine.key_switching import KeySwitching
from .._engine.parameters import Parameters

# In bits: what each level drops, from the top, and then the modulus that is left.
Sizes = tuple[int, ...]

_MAX_COST_RATIO = 0.97  # for one more digit to be worth its larger keys


class Trial(NamedTuple):
    """How a circuit fares under some parameters."""

    excess: float  # the bits of budget beyond those that it needs
    cost: float
    dropped_bounds: Sequence[float] = ()  # see the simulator's


Circuit = Callable[[Parameters], Trial]


class Fit(NamedTuple):
    params: Parameters
    cost: float
    sizes: Sizes


def modulus_limit(m: int, security: int | None) -> float:
    """Return the most bits that QP may have in this ring."""
    return native.modulus_limit(native.ring_shape(m).n, security) if security else math.inf


class ModulusTooLarge(ParameterError):
    """A circuit's modulus is beyond the security limit. The text is a clause."""

    def __init__(self, bits: float, m: int, security: int) -> None:
        n = native.ring_shape(m).n
        super().__init__(
            f"it needs {math.ceil(bits)} modulus bits and special primes too, but n={n} allows "
            f"{native.modulus_limit(n, security)} in all at {security}-bit security"
        )
        self.bits = bits

    def with_advice(self, subject: str, ring: str, depth: int | None) -> ParameterError:
        """Return it as a sentence. ``ring`` names the options that the caller gave for that."""
        ways = [f"leave {ring} unset"] * bool(ring) + ["lower depth"] * (depth != 0)
        advice = ", or ".join([*ways, "give security=None to experiment"])
        return ParameterError(f"{subject} does not fit: {self}. {advice[0].upper()}{advice[1:]}.")


class Chain(ABC):
    """A kind of modulus chain, in any size. ``options`` has t, the ring and the security."""

    tries: int  # sizes, for each method of key switching

    def __init__(self, options: dict[str, Any]) -> None:
        self.options, self.m = options, options.get("m") or 2 * options["n"]
        self.limit = modulus_limit(self.m, options["security"])

    @abstractmethod
    def estimate(self, circuit: Circuit) -> Sizes:
        """Return the sizes to start from, by a trial with far more than enough."""

    @abstractmethod
    def methods(self) -> Iterable[Sequence[KeySwitching]]:
        """List series of methods, each by rising cost. A later series serves if all before fail."""

    @abstractmethod
    def parameters(self, sizes: Sizes, method: KeySwitching) -> Parameters | None:
        """Return None beyond the security limit. Too small a modulus is a `ParameterError`."""

    @abstractmethod
    def larger(self, sizes: Sizes, trial: Trial) -> Sizes:
        """Return the sizes to try after these have failed."""


def fit(chain: Chain, circuit: Circuit, start: Sizes) -> Fit | None:
    """Return the cheapest parameters that leave the circuit enough budget, from an estimate."""

    def least(method: KeySwitching, sizes: Sizes) -> Fit | None:
        for _ in range(chain.tries):
            try:
                if sum(sizes) > chain.limit or not (params := chain.parameters(sizes, method)):
                    break
                if (trial := circuit(params)).excess >= 0:
                    return Fit(params, trial.cost, sizes)
            except ParameterError:
                trial = Trial(-2, math.inf)
            sizes = chain.larger(sizes, trial)
        return None

    for series in chain.methods():
        best: Fit | None = None
        for method in series:
            found = least(method, best.sizes if best else start)
            if best and found and found.cost > _MAX_COST_RATIO * best.cost:
                break
            best = found or best
        if best:
            return best
    return None
