"""Contexts and secret keys, as headers and records."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._base.errors import FormatError, KeyMismatchError, ParameterError
from .._circuits.bootstrap_keys import key_sets
from .._engine.keys import BaseKeys, BaseSecret, BootstrapKeys, under_plan
from .._engine.parameters import BaseParameters
from .._runtime.families import family_of
from .._runtime.keygen import check_room_for_keys
from . import headers, plans
from .frames import Reader, Writer
from .parameters import describe_params, read_params
from .records import records_of

_PLANNED = {"plan": plans.PLAN, "further_fingerprints": [str]}  # the fields that planned keys add


def write_context(keys: BaseKeys, start: Callable[[object], Writer]) -> None:
    rotations = keys.automorphisms
    header = _describe_key_pair(keys) | {
        "automorphisms": rotations and sorted(rotations.exponents),
        "composes": rotations is not None and rotations.composes,
    }
    if keys.bootstrap:
        header["refresh_automorphisms"] = _bootstrap_exponents(keys.params)
    writer, records = start(header), records_of(keys.params)
    for each in [*keys.components, *(keys.bootstrap.sets if keys.bootstrap else ())]:
        records.write_context(each.native, writer)
    if keys.bootstrap:
        records.write_sparse_keys(keys.bootstrap.sparse, writer)


def write_secret_key(secret: BaseSecret, start: Callable[[object], Writer]) -> None:
    writer, records = start(_describe_key_pair(secret.public)), records_of(secret.public.params)
    for keys in secret.public.components:
        records.write_context(keys.native.for_encryption(), writer)
    for key in secret.components:
        records.write_secret_key(key, writer)


def _describe_key_pair(keys: BaseKeys) -> dict[str, Any]:
    header = {
        "params": describe_params(keys.params),
        "fingerprint": keys.fingerprint,
        "insecure": keys.from_seed,
    }
    if keys.plan:
        header["plan"] = plans.describe_plan(keys.plan)
        header["further_fingerprints"] = [each.fingerprint for each in keys.further]
    return header


def read_context(reader: Reader, schema: dict[str, Any] = headers.CONTEXT) -> BaseKeys:
    fields = reader.header if isinstance(reader.header, dict) else {}
    if "refresh_automorphisms" in fields:
        schema = schema | headers.BOOTSTRAPPING
    header = headers.conform(reader.header, schema | _PLANNED if "plan" in fields else schema)
    plan = plans.read_plan(header["plan"]) if "plan" in header else None
    components = plan.components if plan else (read_params(header["params"]),)
    names = [header["fingerprint"], *header.get("further_fingerprints", ())]
    if plan and (header["params"], len(names)) != (header["plan"]["lanes"][0], len(components)):
        raise FormatError("its keys are not those of its plan")
    rotations = headers.read_automorphisms(header, components[0])
    exponents = dict.fromkeys(rotations.exponents, False) if rotations else None
    needed = _bootstrap_exponents(components[0]) if rotations else []
    if header.get("refresh_automorphisms", []) != needed:
        raise FormatError("its keys are not those of its bootstrap")
    found, family, records = [], family_of(components[0]), records_of(components[0])
    try:
        if rotations and not reader.later:
            check_room_for_keys(components, rotations)
        for params, name in zip(components, names, strict=True):
            fingerprint = headers.read_fingerprint(name)
            context = records.read_context(
                params.native, fingerprint, exponents, reader.record, reader.later
            )
            bootstrap = _read_bootstrap_keys(reader, params, fingerprint) if needed else None
            found.append(family.keys(params, context, rotations, header["insecure"], bootstrap))
    except ParameterError as error:
        raise FormatError(str(error).rstrip(".")) from None
    return under_plan(plan, found) if plan else found[0]


def _bootstrap_exponents(params: BaseParameters) -> list[list[int]]:
    return [list(exponents) for _, exponents in key_sets(params)]


def _read_bootstrap_keys(
    reader: Reader, params: BaseParameters, fingerprint: tuple[int, ...]
) -> BootstrapKeys[Any, Any, Any]:
    records = records_of(params)
    sets = [
        family_of(params).keys(
            each,
            records.read_context(each.native, fingerprint, exponents, reader.record, reader.later),
        )
        for each, exponents in key_sets(params)
    ]
    return BootstrapKeys(sets, records.read_sparse_keys(sets[0].native, reader.record))


def read_secret_key(reader: Reader, given: BaseKeys | None) -> BaseSecret:
    def identity(keys: BaseKeys) -> list[object]:
        return [(each.fingerprint, each.params.scheme, each.params.q) for each in keys.components]

    own = read_context(reader, headers.KEY_PAIR)
    if given and identity(given) != identity(own):
        raise KeyMismatchError("This secret key belongs to another context. Leave ctx out.")
    public = given or own
    read = records_of(public.params).read_secret_key
    keys = (read(each.native, reader.record) for each in public.components)
    return family_of(public.params).secret(public, tuple(keys))
