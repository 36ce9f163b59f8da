"""The headers of stored objects, to and from JSON's types. What is read is never trusted."""

from __future__ import annotations

import contextlib
import math
import re
import reprlib
import struct
from typing import Any

import numpy as np

from .._base.errors import FormatError
from .._base.intervals import Interval
from .._base.ranges import Range
from .._engine.automorphisms import Automorphisms
from .._engine.parameters import BaseParameters

_INTEGER = re.compile("-?[0-9a-f]{1,1024}")

# A schema is a type, (None, schema) for one that may be null, a list of one, or a dict of them.
# A field whose name ends in "?" may be left out.
KEY_SET = {"reach": int, "special": [int], "digits": int, "base_bits": int, "key_digits": int}
_ANY_PARAMS = {
    "scheme": str,
    "options": dict,
    "m": int,
    "q": [int],
    "levels": [[int]],
    "packed": bool,
    "keys": [KEY_SET],
    "depth": int,
}
PARAMS = _ANY_PARAMS | {"drops_first": bool}  # `conform` takes those of CKKS in its place too
_REAL_PARAMS = _ANY_PARAMS | {
    "plain_scales": [(None, float)],
    "last_scale": float,
}
# A further field, with a bootstrap.
_BOOTSTRAP = {"low": (None, PARAMS), "high": PARAMS, "failure_bits?": int}
_REAL_CIRCUIT = {
    "period": int,
    "ratio": float,
    "doublings": int,
    "degree": int,
    "magnitude": float,
    "error": float,
}
_REAL_BOOTSTRAP = {"low": _REAL_PARAMS, "high": _REAL_PARAMS, **_REAL_CIRCUIT}
KEY_PAIR = {"params": PARAMS, "fingerprint": str, "insecure": bool}
CONTEXT = KEY_PAIR | {"automorphisms": (None, [int]), "composes": bool}
CIPHERTEXT = {"layout": str}
ARRAY = {
    "shape": [int],
    "range": (None, [str]),
    "blocks": int,
    "period": int,
    "dense": bool,
    "padded": bool,
    "bytes?": bool,
    "real?": bool,
    "bool?": bool,
    "indices?": bool,
    "input?": int,
    "parts?": bool,
    "witnesses?": [int],
}
BOOTSTRAPPING = {"refresh_automorphisms": [[int]]}  # the field that a bootstrap's keys add


def conform(value: Any, schema: Any, name: str = "header") -> Any:
    """Return the value, if it has exactly the schema's form, with counts that fit 63 bits."""
    if isinstance(schema, tuple):
        return value if value is None else conform(value, schema[1], name)
    kind: Any = schema if isinstance(schema, type) else type(schema)
    in_range = not isinstance(value, int) or 0 <= value < 2**63
    if not in_range or kind is not value.__class__:
        raise FormatError(f"its {name} cannot be {reprlib.repr(value)}")
    if isinstance(schema, list):
        for item in value:
            conform(item, schema[0], name)
    elif isinstance(schema, dict):
        if schema is PARAMS:
            schema = _params_schema(value, name)
        schema = {
            field.removesuffix("?"): kind
            for field, kind in schema.items()
            if not field.endswith("?") or field[:-1] in value
        }
        if odd := value.keys() ^ schema.keys():
            raise FormatError(
                f"its {name} has or lacks {reprlib.repr(sorted(odd))}, so it may be from a newer "
                "release"
            )
        for field, item in value.items():
            conform(item, schema[field], field)
    return value


def _params_schema(header: dict[str, Any], name: str) -> dict[str, Any]:
    if "last_scale" in header and name not in _BOOTSTRAP:
        return _REAL_PARAMS | {"refresh?": _REAL_BOOTSTRAP}
    has_bootstrap = "refresh" in header and name not in _BOOTSTRAP
    return PARAMS | {"refresh": _BOOTSTRAP} if has_bootstrap else PARAMS


def read_fingerprint(text: str) -> tuple[int, ...]:
    """Return the four words that name a key pair."""
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise FormatError("its fingerprint is not 64 hexadecimal digits")
    return struct.unpack("<4Q", bytes.fromhex(text))


def read_automorphisms(header: dict[str, Any], params: BaseParameters) -> Automorphisms | None:
    """Return the automorphisms that have keys, or None if there are no evaluation keys."""
    exponents = header.get("automorphisms")
    if exponents is None:
        return None
    if len(exponents) < params.n and all(math.gcd(k, params.m) == 1 for k in exponents):
        keys = Automorphisms.of(params.cube, exponents, header["composes"])
        if sorted(keys.exponents) == exponents:
            return keys
    raise FormatError("its list of automorphisms is impossible")


def read_shape(header: dict[str, Any]) -> tuple[int, ...]:
    """Return a shape that NumPy could hold."""
    try:
        return np.broadcast_to(np.int64(0), header["shape"]).shape
    except ValueError:
        raise FormatError(f"no array has the shape {reprlib.repr(header['shape'])}") from None


def describe_range(bounds: Range) -> list[str]:
    """Return the ends in hexadecimal, as they may be longer than any integer of JSON's."""
    return [f"{end:x}" for end in bounds]


def read_range(ends: list[str], modulus: int) -> Range:
    """Undo `describe_range`, for a range that does not wrap around the modulus."""
    if len(ends) == 2 and all(map(_INTEGER.fullmatch, ends)):
        low, high = map(read_integer, ends)
        if -modulus < 2 * low <= 2 * high <= modulus:
            return low, high
    raise FormatError(f"its range cannot be {reprlib.repr(ends)}")


def describe_interval(bounds: Interval) -> list[str]:
    return [end.hex() for end in bounds]


def read_interval(ends: list[str] | None) -> Interval:
    """Undo `describe_interval`."""
    with contextlib.suppress(ValueError, OverflowError):
        low, high = map(float.fromhex, ends or ())
        if low <= high and low < math.inf and high > -math.inf:
            return low, high
    raise FormatError(f"its range cannot be {reprlib.repr(ends)}")


def read_integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise FormatError(f"{reprlib.repr(text)} is no integer in hexadecimal")
    return int(text, 16)
