"""Key generation."""

from __future__ import annotations

import hashlib
import reprlib
import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._base.errors import ParameterError
from .._base.integers import whole_number
from .._base.memory import usable_bytes
from .._base.progress import Progress
from .._circuits.bootstrap_keys import bytes_needed, key_sets, needs_of
from .._engine.automorphisms import Automorphisms
from .._engine.keys import BaseKeys, BaseSecret, BootstrapKeys, under_plan
from .._engine.parameters import BaseParameters
from .._engine.plan import PlanData
from .._engine.sizes import switching_key_bytes
from .families import family_of


def generate_keys(
    params: BaseParameters, automorphisms: Automorphisms, seed: int | None
) -> BaseSecret:
    """Generate a key pair for one set of parameters."""
    check_room_for_keys([params], automorphisms)
    family = family_of(params)
    secret = family.make_secret_key(params.native, _derive_seed(params, seed))
    own, further = dict.fromkeys(automorphisms.exponents, False), list(key_sets(params))
    digits = sum((len(ks) + 1) * each.native.digit_count for each, ks in [(params, own), *further])
    with Progress("Generating keys", digits, unit="digit") as progress:
        context = family.make_context(secret, own, progress)
        secrets = [
            secret.with_parameters(each.native, _derive_seed(each, seed)) for each, _ in further
        ]
        sets = [
            family.keys(each, family.make_context(key, exponents, progress))
            for key, (each, exponents) in zip(secrets, further, strict=True)
        ]
    bootstrap = None
    if further:
        sparse = family.make_sparse_keys(secrets[0], needs_of(params).sparse_weight)
        bootstrap = BootstrapKeys[BaseKeys, object, object](sets, sparse)
    public = family.keys(params, context, automorphisms, seed is not None, bootstrap)
    return family.secret(public, (secret,))


def generate_planned_keys(plan: PlanData, seed: int | None) -> BaseSecret:
    """Generate a key pair for each of a plan's plaintext moduli, and join them."""
    check_room_for_program(plan)
    check_room_for_keys(plan.components, plan.automorphisms)
    pairs = [generate_keys(params, plan.automorphisms, seed) for params in plan.components]
    public = under_plan(plan, (x.public for x in pairs))
    return replace(pairs[0], public=public, components=tuple(x.components[0] for x in pairs))


def check_room_for_program(plan: PlanData) -> None:
    if plan.memory_bytes > usable_bytes():
        raise ParameterError(
            f"This program takes {plan.memory_bytes / 1e9:.1f} GB of memory with its keys, and "
            f"this machine has room for {usable_bytes() / 1e9:.1f}. Compile it for smaller inputs "
            "or narrower ranges, or give max_key_bytes."
        )


def bytes_of_keys(components: Sequence[BaseParameters], automorphisms: Automorphisms) -> int:
    """Return the memory of the evaluation keys, and of any bootstrap's keys and constants."""
    own = (len(automorphisms.exponents) + 1) * sum(map(switching_key_bytes, components))
    return own + sum(bytes_needed(x) for x in components if x.bootstrap_sets)


def check_room_for_keys(components: Sequence[BaseParameters], automorphisms: Automorphisms) -> None:
    """Refuse the evaluation keys for each of these parameters, if they cannot fit in memory."""
    if (needed := bytes_of_keys(components, automorphisms)) > usable_bytes():
        count = len(automorphisms.exponents) + 1
        further = any(x.bootstrap_sets for x in components)
        what = " and a bootstrap's keys and constants" if further else ""
        advice = "lower depth, or leave n and m unset" if further else "or use fewer digits"
        raise ParameterError(
            f"{count} evaluation keys{what} would take {needed / 1e9:.1f} GB, and this machine has "
            f"room for {usable_bytes() / 1e9:.1f}. List only the rotations that you need, {advice}."
        )


def _derive_seed(params: BaseParameters, insecure_seed: object) -> tuple[int, ...] | None:
    """Hash in the ring and the moduli, so that keys which cannot work together never match."""
    if insecure_seed is None:
        return None
    number = whole_number(insecure_seed)
    if number is None or np.asarray(insecure_seed).dtype == bool:
        raise ParameterError(
            f"insecure_seed must be an integer, not {reprlib.repr(insecure_seed)}. "
            "Leave it out for secure keys."
        )
    identity: list[object] = [hex(number), params.scheme, params.t, params.n, params.q, params.p]
    if params.m != 2 * params.n or params.field:
        identity += [params.m, params.field]
    identity += params.seed_context
    return struct.unpack("<4Q", hashlib.sha256(repr(tuple(identity)).encode()).digest())
