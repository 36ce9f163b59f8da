"""Parameters, to and from their header. What is read is checked again, as if it were given."""

from __future__ import annotations

import contextlib
import reprlib
from collections.abc import Iterator
from typing import Any

from .._base.errors import FormatError, ParameterError
from .._circuits.bootstrap.raising import FAILURE_BITS, UNSTATED_FAILURE_BITS
from .._compiler.bootstrap_parameters import exact as exact_bootstrap
from .._compiler.bootstrap_parameters import reals as real_bootstrap
from .._engine import native
from .._engine.ckks import parameters as ckks
from .._engine.ckks.parameters import RealBootstrapParameters, RealParameters
from .._engine.key_switching import BV, GHS, DoubleDecomposition, Hybrid
from .._engine.options import complete, engine_options
from .._engine.parameters import BaseParameters, BootstrapParameters, Parameters
from .headers import KEY_SET

_METHODS = {"hybrid": Hybrid, "ghs": GHS, "bv": BV, "double": DoubleDecomposition}


def describe_params(params: BaseParameters) -> dict[str, Any]:
    """Return the options as they were given, and all that was chosen."""
    options = dict(params.options)
    if method := options["key_switching"]:
        (name,) = (name for name, kind in _METHODS.items() if isinstance(method, kind))
        options["key_switching"] = [name, *vars(method).values()]
    header = {"scheme": params.scheme, "options": options, "m": params.m, "q": params.native.q}
    if isinstance(params, RealParameters):
        return header | _describe_real_choices(params)
    assert isinstance(params, Parameters)
    return header | _describe_exact_choices(params)


def _describe_exact_choices(params: Parameters) -> dict[str, Any]:
    engine = params.native
    header: dict[str, Any] = {
        "levels": engine.level_primes,
        "drops_first": engine.drops_first,
        **_describe_keys_and_depth(params),
    }
    if params.bootstrap:
        low, high, failure_bits = params.bootstrap
        header["refresh"] = {"low": low and describe_params(low), "high": describe_params(high)}
        if failure_bits != UNSTATED_FAILURE_BITS:
            header["refresh"]["failure_bits"] = failure_bits
    return header


def _describe_real_choices(params: RealParameters) -> dict[str, Any]:
    engine = params.native
    header: dict[str, Any] = {
        "levels": [level.primes for level in engine.levels],
        "plain_scales": engine.plain_scales,
        "last_scale": engine.last_scale,
        **_describe_keys_and_depth(params),
    }
    if further := params.bootstrap:
        sets = {"low": describe_params(further.low), "high": describe_params(further.high)}
        header["refresh"] = further._asdict() | sets
    return header


def _describe_keys_and_depth(params: BaseParameters) -> dict[str, Any]:
    engine = params.native
    keys = [{field: getattr(plan, field) for field in KEY_SET} for plan in engine.keys]
    return {"packed": engine.packed, "keys": keys, "depth": engine.depth}


def read_params(header: dict[str, Any]) -> Parameters | RealParameters:
    """Undo `describe_params`, for a header that conforms. Nothing is chosen again."""
    return _read_real_params(header) if "last_scale" in header else _read_exact_params(header)


def _read_real_params(header: dict[str, Any]) -> RealParameters:
    with _checking_params(header, "ckks") as (options, keys):
        engine = native.load_ckks_parameters(
            header["m"],
            header["q"],
            header["levels"],
            header["packed"],
            keys,
            header["plain_scales"],
            header["last_scale"],
            header["depth"],
            **ckks.engine_options(options),
        )
    further = None
    if stored := header.get("refresh"):
        sets = {name: _read_real_params(stored[name]) for name in ("low", "high")}
        further = RealBootstrapParameters(**stored | sets)
    params = RealParameters("ckks", options, engine, further)
    if not real_bootstrap.goes_together(params):
        raise FormatError("its parameters do not go with those of its bootstrap")
    return params


def _read_exact_params(header: dict[str, Any]) -> Parameters:
    stored = header.get("refresh", {})
    failure_bits = stored.get("failure_bits", UNSTATED_FAILURE_BITS)
    if failure_bits not in (FAILURE_BITS, UNSTATED_FAILURE_BITS):
        raise FormatError(f"its failure_bits cannot be {failure_bits}")
    with _checking_params(header, "bfv", "bgv") as (options, keys):
        engine = native.load_parameters(
            header["m"],
            header["q"],
            header["levels"],
            header["drops_first"],
            header["packed"],
            keys,
            header["depth"],
            **engine_options(header["scheme"], options),
        )
        if options["bootstrap"]:
            exact_bootstrap.check(options, header["m"], failure_bits)
    further = None
    if stored:
        low = stored["low"] and _read_exact_params(stored["low"])
        further = BootstrapParameters(low, _read_exact_params(stored["high"]), failure_bits)
    params = Parameters(header["scheme"], options, engine, further)
    if not exact_bootstrap.goes_together(params):
        raise FormatError("its parameters do not go with those of its bootstrap")
    return params


@contextlib.contextmanager
def _checking_params(
    header: dict[str, Any], *schemes: str
) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Yield the options and the sets of keys. What the block refuses becomes a `FormatError`."""
    if header["scheme"] not in schemes:
        raise FormatError(f"its scheme cannot be {reprlib.repr(header['scheme'])}")
    given = dict(header["options"])
    try:
        if given.get("key_switching") is not None:
            name, *counts = given["key_switching"]
            given["key_switching"] = _METHODS[name](*counts)
        keys = [tuple(plan[field] for field in KEY_SET) for plan in header["keys"]]
        yield complete(header["scheme"], given), keys
    except ParameterError as error:
        raise FormatError(f"its parameters are impossible: {str(error).rstrip('.')}") from None
    except (TypeError, ValueError, KeyError) as error:
        raise FormatError(f"its parameters are malformed: {str(error)[:200].rstrip('.')}") from None
