"""The options of `Params`, as users type them and as the engine takes them."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, TypedDict

from .._base.arguments import flag, integer_option, listed, read_tolerance
from .._base.errors import ParameterError
from . import native
from .field import read_field
from .key_switching import GHS, Hybrid, KeySwitching, method_options

NO_JOINT_BOOTSTRAPS = (
    "Keys that several parties share have no bootstraps: those need a sparse secret, which a sum "
    "of the parties' secrets is not."
)


class Sharing(NamedTuple):
    """The parties whose secrets add up to the key, and how many of them it takes to decrypt."""

    parties: int = 1
    threshold: int | None = None  # None for all

    @classmethod
    def read(cls, parties: object, threshold: object) -> Sharing:
        count = integer_option("parties", parties)
        least = None if threshold is None else integer_option("threshold", threshold)
        native.validate_sharing(*cls(count, least).fields.values())
        return cls(count, least) if count > 1 else cls()

    @classmethod
    def of(cls, options: dict[str, Any]) -> Sharing:
        return cls(**{name: options[name] for name in cls._fields if name in options})

    @property
    def is_joint(self) -> bool:
        return self.parties > 1

    @property
    def options(self) -> dict[str, Any]:
        """The options of `Params`. One party has none, so its stored parameters name neither."""
        return self._asdict() if self.is_joint else {}

    @property
    def fields(self) -> dict[str, int]:
        """Those of the engine's Options."""
        threshold = self.parties if self.threshold is None else self.threshold
        return {"parties": self.parties, "threshold": threshold}


class _Options(TypedDict, total=False):
    security: int | None
    parties: int
    threshold: int | None
    additions: int
    spare_bits: int
    n: int | None
    q_bits: Iterable[int] | None
    p_bits: Iterable[int] | None
    key_switching: KeySwitching | None
    guard: bool


class CkksOptions(_Options, total=False):
    flood_bits: int
    bootstrap: bool


class _ExactOptions(_Options, total=False):
    m: int | None
    slots: int | None
    field: Iterable[int] | None
    bootstrap: Literal["thin", "full"] | None
    second_key: bool
    noise_model: Literal["canonical", "expansion"]


class BfvOptions(_ExactOptions, total=False):
    multiplication: Literal["leveled", "p-over-q", "hps", "behz"]
    encoding: Literal["rounded", "floor"]


class BgvOptions(_ExactOptions, total=False):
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
_EXACT_DEFAULTS: dict[str, object] = {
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
    **Sharing()._asdict(),
    "noise_model": "canonical",
    "_montgomery": True,  # False leaves the reduction out of BEHZ's product, for an experiment
}
_DEFAULTS: dict[str, dict[str, object]] = {
    "bfv": _EXACT_DEFAULTS | {"multiplication": "leveled", "encoding": "rounded"},
    "bgv": _EXACT_DEFAULTS | {"modulus_switching": "static", "packed_levels": None},
    "ckks": {
        "depth": None,
        "tolerance": 1e-6,
        "flood_bits": 0,
        "security": 128,
        "additions": 0,
        "spare_bits": 20,
        "n": None,
        "q_bits": None,
        "p_bits": None,
        "key_switching": None,
        "guard": True,
        **Sharing()._asdict(),
        "bootstrap": False,
    },
}


def _read_choice(name: str, value: object) -> object:
    if not isinstance(value, str) or value not in _CHOICES[name]:
        known = " or ".join(map(repr, _CHOICES[name]))
        raise ParameterError(f"{name}={reprlib.repr(value)} is unknown: give {known}.")
    return value


def _read_sizes(name: str, value: object) -> tuple[int, ...]:
    sizes = listed(name, value, native.MAX_PRIMES)
    return tuple(integer_option(f"Each of {name}", size) for size in sizes)


_Reader = Callable[[str, object], object]
_REQUIRED: dict[str, _Reader] = {
    **dict.fromkeys(_CHOICES, _read_choice),
    **dict.fromkeys(("t", "additions", "spare_bits", "flood_bits"), integer_option),
    **dict.fromkeys(("guard", "second_key"), flag),
    "tolerance": lambda _, value: read_tolerance(value),
}
_OPTIONAL: dict[str, _Reader] = {  # these may be None
    **dict.fromkeys(("depth", "security", "n", "m", "slots"), integer_option),
    **dict.fromkeys(("q_bits", "p_bits"), _read_sizes),
    "packed_levels": flag,
}


def complete(scheme: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return every option in a clean form. The engine checks the ranges."""
    options = _with_defaults(scheme, given)
    for name, value in options.items():
        if name in _REQUIRED:
            options[name] = _REQUIRED[name](name, value)
        elif name in _OPTIONAL and value is not None:
            options[name] = _OPTIONAL[name](name, value)
    sharing = Sharing.read(options.pop("parties"), options.pop("threshold"))
    options = _complete_ckks(options) if scheme == "ckks" else _complete_exact(options)
    if sharing.is_joint and options["bootstrap"]:
        raise ParameterError(f"{NO_JOINT_BOOTSTRAPS} Leave bootstrap out, and raise depth instead.")
    return options | sharing.options


def _with_defaults(scheme: str, given: dict[str, Any]) -> dict[str, Any]:
    options = dict(_DEFAULTS[scheme])
    for name, value in given.items():
        owners = [other for other, defaults in _DEFAULTS.items() if name in defaults]
        if name in options:
            options[name] = value
        elif not owners:
            known = ", ".join(option for option in options if not option.startswith("_"))
            raise TypeError(f"{name!r} is not an option. The options are {known}.")
        elif value is not None:  # None is what Params gives for the other schemes' options
            schemes = " and ".join(map(str.upper, owners))
            raise ParameterError(
                f"{name} is an option of {schemes}. Leave it out, or use Params.{owners[0]}."
            )
    return options


def _complete_exact(options: dict[str, Any]) -> dict[str, Any]:
    if options["bootstrap"] is False:
        options["bootstrap"] = None
    kind = options["bootstrap"]
    if not isinstance(kind, str | None) or kind not in ("thin", "full", None):
        raise ParameterError(f"bootstrap={reprlib.repr(kind)} is unknown: give 'thin' or 'full'.")
    if options["field"] is not None:
        options["field"] = read_field(options["field"], options["t"])
    if not isinstance(options["key_switching"], KeySwitching | None):
        raise ParameterError(
            f"key_switching={reprlib.repr(options['key_switching'])} is not a method: give "
            "cy.Hybrid(digits), cy.GHS(), cy.BV() or cy.DoubleDecomposition(digits, key_digits)."
        )
    return options


def _complete_ckks(options: dict[str, Any]) -> dict[str, Any]:
    given = options["bootstrap"]
    options["bootstrap"] = given is not None and flag("bootstrap", given)
    if not isinstance(method := options["key_switching"], Hybrid | GHS | None):
        shown = repr(method) if isinstance(method, KeySwitching) else reprlib.repr(method)
        raise ParameterError(
            f"key_switching={shown} is not a method of CKKS: give cy.Hybrid(digits) or cy.GHS()."
        )
    return options


def engine_options(scheme: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return an exact scheme's complete options as the fields of the engine's Options."""
    fields: dict[str, Any] = {**_DEFAULTS["bfv"], **_DEFAULTS["bgv"], **options, "scheme": scheme}
    for name, enumeration in _ENUMERATIONS.items():
        fields[name] = enumeration[fields[name].upper().replace("-", "_")]
    fields["dynamic"] = fields.pop("modulus_switching") == "dynamic"
    fields["montgomery"] = bool(fields.pop("_montgomery"))
    fields["field_degree"] = (field := fields.pop("field")) and len(field) - 1
    method = method_options(fields.pop("key_switching"))
    return fields | method | Sharing.of(options).fields | {"reserve_bits": 0}
