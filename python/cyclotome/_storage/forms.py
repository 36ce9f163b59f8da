"""The forms of a plan's inputs, in its header."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from .._base.errors import FormatError, ParameterError
from .._base.forms.arguments import Argument, Form, range_within
from .._base.forms.encodings import POSITIONAL, Encoding, Positional, Value
from .._base.forms.windows import Window
from .._base.inputs import Input
from .._base.ranges import MAX_BITS
from .._ir.layout import max_elements
from . import headers

FORM = {
    "encoding": str,
    "start": int,
    "shape": [int],
    "strides": [str],
    "offset?": str,
    "radices?": [int],
}


def describe_form(form: Form) -> dict[str, Any]:
    (start, shape, strides), encoding = form
    header = {"encoding": encoding.name, "start": start, "shape": shape}
    header["strides"] = [f"{x:x}" for x in strides]
    if isinstance(encoding, Positional):
        header |= {"offset": f"{encoding.offset:x}", "radices": encoding.radices}
    return header


def read_argument(given: Input, described: Sequence[Any], max_parts: int) -> Argument:
    if not 0 < len(described) <= max_parts or math.prod(given.shape) > max_elements():
        raise FormatError("one of its inputs has impossible forms")
    argument = Argument(given, tuple(_read_form(x, given) for x in described))
    try:
        count = sum(1 for _ in itertools.islice(argument.inputs(), max_parts + 1))
    except ParameterError:
        raise FormatError("one of its inputs has impossible forms") from None
    if count > max_parts or argument.uncovered().size:
        raise FormatError("one of its inputs has too many parts, or too few")
    return argument


def _read_form(header: dict[str, Any], given: Input) -> Form:
    shape, strides = headers.read_shape(header), map(headers.read_integer, header["strides"])
    window, encoding = Window(header["start"], shape, tuple(strides)), _read_encoding(header)
    is_small = math.prod(shape) <= max_elements() and all(abs(x) < 2**62 for x in window.strides)
    fits = is_small and len(window.strides) == len(shape) and window.fits(given)
    if not fits or not encoding.holds(range_within(given, window)):
        raise FormatError("one of its inputs has an impossible form")
    return Form(window, encoding)


def _read_encoding(header: dict[str, Any]) -> Encoding:
    name, radices = header["encoding"], tuple(header.get("radices", ()))
    if name == Value.name:
        return Value()
    if name not in POSITIONAL or not 0 < len(radices) <= 2 * MAX_BITS or min(radices) < 2:
        raise FormatError("one of its inputs has an unknown encoding")
    return POSITIONAL[name](headers.read_integer(header.get("offset", "")), radices)
