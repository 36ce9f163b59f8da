"""The options of `Params`, as users type them and as the engine takes them."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from .._base.arguments import flag, integer_option, listed
from .._base.errors import ParameterError
from . import native
from .field import read_field
from .key_switching import KeySwitching, method_options


class _Options(TypedDict, total=False):
    security: int | None
    additions: int
    spare_bits: int
    n: int | None
    m: int | None
    slots: int | None
    field: Iterable[int] | None
    bootstrap: Literal["thin", "full"] | None
    q_bits: Iterable[int] | None
    p_bits: Iterable[int] | None
    key_switching: KeySwitching | None
    second_key: bool
    guard: bool
    noise_model: Literal["canonical", "expansion"]


class BfvOptions(_Options, total=False):
    multiplication: Literal["leveled", "p-over-q", "hps", "behz"]
    encoding: Literal["rounded", "floor"]


class BgvOptions(_Options, total=False):
    modulus_switching: Literal["static", "dynamic"]
    packed_levels: bool | None


_ENUMERATIONS = {
    "scheme": native.Scheme,
    "noise_model": native.Norm,
    "multiplication": native.Multiplication,
    "encoding": native.Encoding,
}
_CHOICES = {
    "scheme": ("bfv", "bgv"),
    "noise_model": ("canonical", "expansion"),
    "multiplication": ("leveled", "p-over-q", "hps", "behz"),
    "encoding": ("rounded", "floor"),
    "modulus_switching": ("static", "dynamic"),
}
_DEFAULTS = {
    "t": None,
    "depth": None,
    "security": 128,
    "additions": 8,
    "spare_bits": 20,
    "n": None,
    "m": None,
    "slots": None,
    "field": None,
    "bootstrap": None,
    "q_bits": None,
    "p_bits": None,
    "key_switching": None,
    "second_key": False,
    "guard": True,
    "noise_model": "canonical",
    "_montgomery": True,  # False leaves the reduction out of BEHZ's product, for an experiment
}
_OWN_DEFAULTS: dict[str, dict[str, object]] = {
    "bfv": {"multiplication": "leveled", "encoding": "rounded"},
    "bgv": {"modulus_switching": "static", "packed_levels": None},
}


def complete(scheme: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return every option in a clean form. The engine checks the ranges."""
    other = "bgv" if scheme == "bfv" else "bfv"
    options: dict[str, Any] = _DEFAULTS | _OWN_DEFAULTS[scheme]
    for name, value in given.items():
        if name in options:
            options[name] = value
        elif name not in _OWN_DEFAULTS[other]:
            known = ", ".join(option for option in options if not option.startswith("_"))
            raise TypeError(f"{name!r} is not an option. The options are {known}.")
        elif value is not None:  # None is what Params gives for the other scheme's options
            raise ParameterError(
                f"{name} is an option of {other.upper()}. Leave it out, or use Params.{other}."
            )

    for name in filter(options.__contains__, _CHOICES):
        if not isinstance(options[name], str) or options[name] not in _CHOICES[name]:
            known = " or ".join(map(repr, _CHOICES[name]))
            raise ParameterError(f"{name}={reprlib.repr(options[name])} is unknown: give {known}.")
    if options["bootstrap"] is False:
        options["bootstrap"] = None
    kind = options["bootstrap"]
    if not isinstance(kind, str | None) or kind not in ("thin", "full", None):
        raise ParameterError(f"bootstrap={reprlib.repr(kind)} is unknown: give 'thin' or 'full'.")
    for name in ("t", "additions", "spare_bits"):
        options[name] = integer_option(name, options[name])
    for name in ("depth", "security", "n", "m", "slots"):
        if options[name] is not None:
            options[name] = integer_option(name, options[name])
    if options["field"] is not None:
        options["field"] = read_field(options["field"], options["t"])
    for name in ("q_bits", "p_bits"):
        if options[name] is not None:
            sizes = listed(name, options[name], native.MAX_PRIMES)
            options[name] = tuple(integer_option(f"Each of {name}", size) for size in sizes)
    for name in ("guard", "second_key", "packed_levels"):
        if name != "packed_levels" or options.get(name) is not None:
            options[name] = flag(name, options[name])
    if not isinstance(options["key_switching"], KeySwitching | None):
        raise ParameterError(
            f"key_switching={reprlib.repr(options['key_switching'])} is not a method: give "
            "cy.Hybrid(digits), cy.GHS(), cy.BV() or cy.DoubleDecomposition(digits, key_digits)."
        )
    return options


def engine_options(scheme: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return complete options as the fields of the engine's Options."""
    fields = {**_OWN_DEFAULTS["bfv"], **_OWN_DEFAULTS["bgv"], **options, "scheme": scheme}
    for name, enumeration in _ENUMERATIONS.items():
        fields[name] = enumeration[fields[name].upper().replace("-", "_")]
    fields["dynamic"] = fields.pop("modulus_switching") == "dynamic"
    fields["montgomery"] = bool(fields.pop("_montgomery"))
    fields["field_degree"] = (field := fields.pop("field")) and len(field) - 1
    method = method_options(fields.pop("key_switching"))
    return fields | method | {"reserve_bits": 0}
