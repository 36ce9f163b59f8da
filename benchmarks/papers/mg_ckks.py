"""MG's settings as CKKS parameters, with a key switch inside a public operation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

import cyclotome as cy

from ..harness import Contender, race_by, within
from .mg_switch import Setting

TABLES = ["6", "7", "8"]  # those that differ in the ring, the primes and the digits alone
TOLERANCE = 2**-4  # which a scale of 32 bits keeps in the largest ring
# On a ciphertext, and on its slots.
OPERATIONS = {
    "rotate": (lambda x: x.rotate(1), lambda slots: np.roll(slots, -1)),
    "multiply": (lambda x: x * x, np.square),
}


def parameters(setting: Setting) -> cy.Params:
    """Their limits on QP are not ours, so no level of security is asked for."""
    return cy.Params.ckks(
        tolerance=TOLERANCE,
        n=2**setting.log_n,
        q_bits=setting.q_bits,
        p_bits=setting.p_bits,
        key_switching=cy.Hybrid(digits=setting.digits),
        security=None,
    )


def milliseconds(settings: Sequence[Setting], rounds: int, operation: str) -> list[float]:
    """Time an operation under each setting, in turns."""
    encrypted, plain = OPERATIONS[operation]

    def contender(setting: Setting) -> Contender:
        ctx, sk = cy.keygen(parameters(setting), rotations=[1] if operation == "rotate" else [])
        slots = np.random.default_rng(0).uniform(-1, 1, ctx.params.slots)
        run = partial(encrypted, ctx.encrypt_slots(slots))
        return Contender(run, lambda x: sk.decrypt(x) - plain(slots))

    timings = race_by(list(map(contender, settings)), within(TOLERANCE, 0), rounds, runs=2)
    return [1e3 * timing.best for timing in timings]
