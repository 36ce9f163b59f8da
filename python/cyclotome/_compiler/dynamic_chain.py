"""Fitting for circuits that place their own modulus switches, as AES and the bootstraps do."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._base.trace import untraced
from .._engine import native
from .._engine.automorphisms import Automorphisms
from .._engine.ciphertext import Ctxt
from .._engine.key_switching import Hybrid, KeySwitching
from .._engine.keys import Keys
from .._engine.parameters import Parameters
from .fitting import Chain, Circuit, ModulusTooLarge, Sizes, Trial, fit
from .primes import Primes, lengths_of, special_bits

# Runs on a fresh ciphertext that has no residues, and lists its results.
Simulated = Callable[[Ctxt], list[Ctxt]]

_MARGIN_BITS = 24  # by which the size of Q that is needed may differ with its primes
_DIGITS = (1, 2, 3, 4, 5, 6, 8)  # more would make the keys too large


class _DynamicChain(Chain):
    """BGV with dynamic switching on a packed ladder. Only the size of Q is to be found."""

    tries = 5 * _MARGIN_BITS // 2

    def __init__(self, options: dict[str, Any], ample: float) -> None:
        super().__init__(options)
        self._ample = ample

    def estimate(self, circuit: Circuit) -> Sizes:
        options = self.options | self._modulus(self._ample, 3) | {"security": None}
        generous = Parameters.choose("bgv", options)
        needed = math.log2(math.prod(generous.q)) - circuit(generous).excess
        return (math.ceil(needed) - _MARGIN_BITS,)

    def methods(self) -> Iterable[Sequence[KeySwitching]]:
        return [list(map(Hybrid, _DIGITS))]

    def parameters(self, sizes: Sizes, method: KeySwitching) -> Parameters | None:
        assert isinstance(method, Hybrid)
        # One more prime may even out the digits, and so make P smaller.
        cuts = (self._modulus(sizes[0], method.digits, extra) for extra in (0, 1))
        chosen = next((x for x in cuts if sum(x["q_bits"] + x["p_bits"]) <= self.limit), None)
        return Parameters.choose("bgv", self.options | chosen) if chosen else None

    def larger(self, sizes: Sizes, trial: Trial) -> Sizes:
        return (sizes[0] + 2,)

    def _modulus(self, bits: float, digits: int, extra: int = 0) -> dict[str, Any]:
        primes = Primes(self.m, self.options["t"])
        q = primes.packed(bits, extra)
        digits = min(digits, len(q))
        return {
            "q_bits": lengths_of(q),
            "p_bits": lengths_of(primes.special(special_bits(q, digits))),
            "key_switching": Hybrid(digits),
            "modulus_switching": "dynamic",
            "packed_levels": True,
        }


def fit_parameters(
    options: dict[str, Any], exponents: Iterable[int], run: Simulated, ample: float, spare: float
) -> Parameters:
    """Return the fastest parameters that leave the circuit's results ``spare`` bits of budget.

    ``options`` has t, m and security, and ``ample`` is a size of Q that is surely enough.
    """
    chain = _DynamicChain(options, ample)
    circuit = functools.partial(simulate, exponents=exponents, run=run, spare=spare)
    if found := fit(chain, circuit, start := chain.estimate(circuit)):
        return found.params
    raise ModulusTooLarge(start[0] + _MARGIN_BITS, chain.m, options["security"])


def simulate(params: Parameters, exponents: Iterable[int], run: Simulated, spare: float) -> Trial:
    """Run a circuit on states alone, with the keys for these automorphisms."""
    engine: Any = native.make_simulator(params.native)  # stands in for a context
    keys = Keys(params, engine, Automorphisms.of(params.cube, exponents, composes=True))
    with untraced():
        results = run(Ctxt(keys, engine.encrypt()))
    return Trial(
        min(engine.min_budget - 1, *(x.noise_budget - spare for x in results)), engine.cost
    )
