"""A plan's header."""

from __future__ import annotations

import base64
import binascii
import math
import re
import reprlib
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._base import exact
from .._base.errors import FormatError, ParameterError
from .._base.forms.arguments import Argument, in_order_of_parts
from .._base.inputs import Input, bounds_of, dtype_of, range_of
from .._base.normalization import Normalization
from .._base.ranges import MAX_BITS
from .._base.reals import Floats
from .._base.values import EXACT_FLOATS, Exact, Shape
from .._compiler.layouts import MAX_PLACED_ELEMENTS
from .._engine.ckks.parameters import RealParameters
from .._engine.parameters import BaseParameters, Parameters
from .._engine.plan import Placement, PlanData, Tiling
from .._ir.layout import Layout
from . import forms, headers
from .headers import conform
from .parameters import describe_params, read_params

_MAX_MODULI = 80  # enough for the widest range, even with the smallest primes

_END = {"shape": [int], "values": [str]}
_DECLARED = {
    "shape": [int],
    "range": (None, [str]),  # null for integers modulo t
    "bounds?": [_END],
    "batched?": bool,
    "real?": bool,
    "bool?": bool,
    "columns?": [str],
}
_INPUT = _DECLARED | {
    "order": (None, [int]),
    "apart": int,
    "name?": str,
    "centred?": bool,
    "scaled?": bool,
    "placement?": {"period": int, "places": str},
}
PLAN = {
    "lanes": [headers.PARAMS],
    "inputs": [_INPUT],
    "automorphisms": [int],
    "composes": bool,
    "counts": dict,
    "input_blocks": int,
    "reply_bytes": int,
    "input_level?": int,
    "arguments?": [(None, _DECLARED | {"forms": [forms.FORM]})],
}


def describe_plan(plan: PlanData) -> dict[str, Any]:
    optional = {
        "arguments": list(map(_describe_argument, plan.arguments)),
        "input_level": plan.input_level,
    }
    return {
        "lanes": list(map(describe_params, plan.components)),
        "inputs": [_describe_input(plan, i) for i in range(len(plan.inputs))],
        "automorphisms": sorted(plan.automorphisms.exponents),
        "composes": plan.automorphisms.composes,
        "counts": plan.counts,
        "input_blocks": plan.input_blocks,
        "reply_bytes": plan.reply_bytes,
    } | {name: x for name, x in optional.items() if x}


def _describe_argument(x: Argument) -> dict[str, Any] | None:
    described = list(map(forms.describe_form, x.forms))
    return _describe_declared(x.given) | {"forms": described} if x.forms else None


def _describe_declared(given: Input, between: Mapping[str, Any] = {}) -> dict[str, Any]:
    """``between`` has the fields that come after the range."""
    describe: Callable[[Any], str] = float.hex if given.dtype is float else "{:x}".format
    ends = dtype_of(given).public_range
    header = {"shape": given.shape, "range": ends and list(map(describe, ends)), **between}
    if has_array_bounds(given):
        header["bounds"] = [
            {"shape": end.shape, "values": list(map(describe, end.ravel().tolist()))}
            for end in bounds_of(given)
        ]
    if given.columns:
        header["columns"] = given.columns
    flags = {"batched": given.batched, "real": given.dtype is float, "bool": given.dtype is bool}
    return header | {name: True for name, is_set in flags.items() if is_set}


def _describe_input(plan: PlanData, position: int) -> dict[str, Any]:
    way, (centres, scales) = plan.layouts[position], plan.normalization(position)
    tiling = (way if isinstance(way, Tiling) else Tiling())._asdict()
    name = plan.names[position] if position < len(plan.names) else None
    header = _describe_declared(plan.inputs[position], tiling | ({"name": name} if name else {}))
    header |= {k: True for k, x in {"centred": centres, "scaled": scales}.items() if x}
    if isinstance(way, Placement):
        header["placement"] = {
            "period": way.period,
            "places": base64.b64encode(way.places).decode(),
        }
    return header


def has_array_bounds(given: Input) -> bool:
    return bool(np.ndim(given.low) or np.ndim(given.high))


def read_plan(header: dict[str, Any]) -> PlanData:
    """Undo `describe_plan`, for a header that conforms."""
    if not 1 <= len(header["lanes"]) <= _MAX_MODULI or not header["inputs"]:
        raise FormatError(f"a plan has inputs, and from 1 to {_MAX_MODULI} plaintext moduli")
    components = tuple(map(read_params, header["lanes"]))
    normalizations = tuple(
        Normalization(x.get("centred", False), x.get("scaled", False)) for x in header["inputs"]
    )
    is_normalized = any(map(any, normalizations))
    if isinstance(params := components[0], RealParameters) and len(components) == 1:
        if not params.options["guard"]:
            raise FormatError("its parameters are not those of a plan")
        inputs = tuple(map(_read_input_to_reals, header["inputs"]))
    else:
        moduli = _check_components(components)
        if is_normalized or any(given.get("real") for given in header["inputs"]):
            raise FormatError("its inputs are real, and its parameters are not of CKKS")
        inputs = tuple(_read_input(given, moduli) for given in header["inputs"])
    if len({x.modulus for x in inputs}) > 1 or len({x.shape[0] for x in inputs if x.batched}) > 1:
        raise FormatError("its inputs do not go together")
    layouts = tuple(_read_layout(given, components[0].slots) for given in header["inputs"])
    arguments = _read_arguments(header.get("arguments", ()), inputs)
    names = tuple(given.get("name") for given in header["inputs"][: len(arguments) or None])
    named = [name for name in names if name is not None]
    if not all(name.isidentifier() for name in named) or len(set(named)) < len(named):
        raise FormatError("its inputs' names are not those of parameters")
    counts = conform(header["counts"], dict.fromkeys(header["counts"], int), "counts")
    if not all(re.fullmatch("[a-z ]{1,40}", name) for name in counts):
        raise FormatError("its counts are not those of operations")
    keys = headers.read_automorphisms(header, components[0])
    assert keys is not None
    level, last = header.get("input_level", 0), 0 if params.t else params.native.depth
    if not 0 <= level <= last:
        raise FormatError(f"its inputs have the level {level}, and its last level is {last}")
    sizes = header["input_blocks"], header["reply_bytes"]
    return PlanData(
        components,
        inputs,
        layouts,
        keys,
        names,
        counts,
        *sizes,
        normalizations=normalizations * is_normalized,
        arguments=arguments,
        input_level=level,
    )


def _read_arguments(described: Sequence[Any], inputs: Sequence[Input]) -> tuple[Argument, ...]:
    def read(header: dict[str, Any] | None, first_part: Input) -> Argument:
        if header is None:
            return Argument(first_part)
        if header["range"] is None or header.get("real"):
            raise FormatError("one of its inputs has forms, and is not of exact integers")
        given = _read_input(header, [2 ** (MAX_BITS + 2)])
        return forms.read_argument(given, header["forms"], len(inputs))

    arguments = tuple(map(read, described, inputs))
    parts = in_order_of_parts([list(x.inputs()) for x in arguments])
    if described and (len(arguments) < len(described) or parts != list(inputs)):
        raise FormatError("its inputs are not the parts of its arguments")
    return arguments


def _check_components(given: tuple[BaseParameters, ...]) -> list[int]:
    """Return their moduli. A client looks at plan.params, so the others must be as secure."""
    if len(components := [x for x in given if isinstance(x, Parameters)]) < len(given):
        raise FormatError("its parameters do not go together")
    first, moduli = components[0], [params.t for params in components]
    names = ("field", "security", "guard", "noise_model")
    kinds = {(x.slot_shape, x.m, *map(x.options.get, names)) for x in components}
    slots = first.slot_shape if len(components) == 1 else (2, first.n // 2)
    wanted = (slots, first.m, None, first.options["security"], True, "canonical")
    bootstraps = len(components) > 1 and any(x.bootstrap for x in components)
    are_coprime = math.lcm(*moduli) == math.prod(moduli) and moduli == sorted(moduli, reverse=True)
    if kinds != {wanted} or not first.slots or bootstraps or not are_coprime:
        raise FormatError("its parameters do not go together")
    return moduli


def _read_input_to_reals(header: dict[str, Any]) -> Input:
    if not header.get("real"):
        if header["range"] is None:
            raise FormatError("one of its inputs has a modulus, and CKKS has none")
        return _read_input(header, [2 * int(EXACT_FLOATS) + 1])
    ends = headers.read_interval(header["range"])
    try:
        low, high = map(_read_real_end, header["bounds"]) if "bounds" in header else ends
        shape, batched = headers.read_shape(header), header.get("batched", False)
        given = Input(shape, low, high, dtype=float, batched=batched, columns=header.get("columns"))
    except (ParameterError, ValueError, OverflowError):
        raise FormatError("one of its inputs is impossible") from None
    if dtype_of(given).public_range != ends:
        raise FormatError("an input's bounds are not those of its range")
    return given


def _read_real_end(header: dict[str, Any]) -> Floats:
    return np.array(list(map(float.fromhex, header["values"]))).reshape(header["shape"])


def _read_input(header: dict[str, Any], moduli: list[int]) -> Input:
    shape, batched = headers.read_shape(header), header.get("batched", False)
    columns = header.get("columns")
    is_modular = header["range"] is None and len(moduli) == 1
    ends = (0, 0) if is_modular else headers.read_range(header["range"] or [], math.prod(moduli))
    try:
        if is_modular:
            return Input(shape, modulus=moduli[0], batched=batched, columns=columns)
        low, high = map(_read_end, header["bounds"]) if "bounds" in header else ends
        dtype = bool if header.get("bool") else int
        given = Input(shape, low, high, dtype=dtype, batched=batched, columns=columns)
    except (ParameterError, ValueError):
        raise FormatError("one of its inputs is impossible") from None
    if range_of(given) != ends:
        raise FormatError("an input's bounds are not those of its range")
    return given


def _read_end(header: dict[str, Any]) -> Exact:
    return exact.array(list(map(headers.read_integer, header["values"]))).reshape(header["shape"])


def _read_layout(header: dict[str, Any], n: int) -> Tiling | Placement:
    shape, order = tuple(header["shape"]), header["order"]
    if order is not None and sorted(order) != list(range(len(shape))):
        raise FormatError(f"no layout has the order {reprlib.repr(order)}")
    if "placement" in header:
        return _read_placement(header["placement"], shape, n)
    return Tiling(None if order is None else tuple(order), header["apart"])


def _read_placement(header: dict[str, Any], shape: Shape, n: int) -> Placement:
    try:
        way = Placement(header["period"], base64.b64decode(header["places"], validate=True))
        if math.prod(shape) <= MAX_PLACED_ELEMENTS and Layout.of_input(shape, n, way).is_possible:
            return way
    except (binascii.Error, zlib.error, ValueError):
        pass
    raise FormatError("an input's layout is impossible")
