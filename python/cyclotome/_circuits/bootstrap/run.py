"""A bootstrap from end to end: its checks, its constants, and the moves between parameters."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ..._base.errors import NoiseBudgetError, ParameterError
from ..._base.progress import Progress
from ..._base.trace import traced
from ..._engine import native
from ..._engine.ciphertext import Ctxt
from ..._engine.encoder import encoder_for
from ..._engine.hypercube import Shift
from ..._engine.keys import BootstrapKeys, Keys
from ..._engine.parameters import Parameters
from ..._engine.threads import parallel_map
from ..levels import sum_across_levels
from .circuit import BootstrapCircuit, circuit_for
from .maps import StageMap
from .stages import MAX_KEPT_CONSTANTS

ExactBootstrapKeys = BootstrapKeys[Keys, native.SparseKeys, native.Plaintext]


def min_budget(params: Parameters) -> float:
    """Return the noise budget that a ciphertext must have left to be bootstrapped."""
    low = params.bootstrap and params.bootstrap.low
    return low.native.entry_budget if low else circuit_for(params).removal.min_budget


def bootstrap_all(xs: Sequence[Ctxt]) -> list[Ctxt]:
    """Bootstrap ciphertexts of one key pair, once it is sure that all can be."""
    params, keys = xs[0].keys.params, xs[0].keys.bootstrap
    if not keys:
        raise xs[0].keys.no_bootstrap(
            'Give them bootstrap="thin" or "full", or give an aes.Circuit bootstrap=True.'
        )
    circuit, xs = circuit_for(params), [x.relinearize() for x in xs]
    for x in xs:
        if x.holds != "slots" and not circuit.full and circuit.cube.degree > 1:
            raise ParameterError(
                "A thin bootstrap refreshes slots, and this ciphertext holds coefficients. "
                'Give bootstrap="full", or use encrypt_slots.'
            )
        _check_budget(x, min_budget(params), params)
    _encode_constants(circuit, keys)
    with Progress("Bootstrapping", len(xs) * circuit.layers, unit="layer") as progress:
        return parallel_map(params.n, lambda x: _bootstrap(x, keys, progress), xs)


@traced("bootstrap")
def bootstrap(x: Ctxt) -> Ctxt:
    return bootstrap_all([x])[0]


def _bootstrap(given: Ctxt, keys: ExactBootstrapKeys, progress: Progress) -> Ctxt:
    def constant(step: StageMap, giant: Shift, baby: Shift, layer: int) -> native.Plaintext:
        return keys.constants[step.name, giant, baby, layer]

    params, x = given.keys.params, given
    circuit, (high, *low_if_thin) = circuit_for(params), keys.sets
    for low in low_if_thin:
        x = circuit.slots_to_coefficients(_switch_parameters(x, low), constant)
        _check_budget(x, circuit.removal.min_budget, params)
    raised = Ctxt(high, keys.sparse.raise_modulus(x.native), x.holds)
    result = circuit.high_digits(
        raised, constant, functools.partial(parallel_map, params.n), progress
    )
    # The result encrypts -factor / Q times the plaintext, modulo t. Undo that.
    scalar = -math.prod(x.native.moduli) * pow(x.native.factor, -1, params.t) % params.t
    return _switch_parameters(sum_across_levels([(result, scalar)]), given.keys)


def _switch_parameters(x: Ctxt, keys: Keys) -> Ctxt:
    """Switch x to the modulus of another parameter set with the same secret key."""
    return Ctxt(keys, keys.native.switch_parameters(x.native), x.holds)


def _check_budget(x: Ctxt, needed: float, params: Parameters) -> None:
    if x.noise_budget < needed and params.options["guard"]:
        raise NoiseBudgetError(
            f"This value is too noisy to bootstrap: it has {x.noise_budget:.1f} bits of "
            f"budget, and that takes {needed:.1f}. The parameters keep so many for it after "
            f"depth={params.native.depth}. Bootstrap sooner, or raise depth."
        )


def _encode_constants(circuit: BootstrapCircuit, keys: ExactBootstrapKeys) -> None:
    """Encode the diagonals of all stages, at the first bootstrap."""
    if len(keys.constants) == 2 * circuit.constants:
        return
    with Progress("Encoding constants", 2 * circuit.constants) as progress:
        for step in circuit.to_slots + circuit.to_coefficients:
            t = circuit.raised_t if step.to_slots else circuit.t
            encoder = encoder_for(circuit.cube, t, None)
            for term in step.terms():
                if (step.name, *term) not in keys.constants:
                    diagonal = step.stage.diagonal(*term, step.to_slots)
                    plaintext = encoder.encode_sums(*diagonal, step.stage.periods)
                    caches = step.stage.size <= MAX_KEPT_CONSTANTS
                    keys.constants[(step.name, *term)] = plaintext.as_constant(caches)
                progress()
