"""Reads the options of calls: counts, flags, tolerances and lists."""

import contextlib
import math
import numbers
import reprlib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import islice

from .errors import ParameterError
from .integers import whole_number
from .values import iterate


def integer_option(name: str, value: object) -> int:
    """Return an option as an integer that the engine can take, which then checks its range."""
    number = None if isinstance(value, bool) else whole_number(value)
    if number is None:
        raise ParameterError(f"{name} must be an integer, not {reprlib.repr(value)}.")
    if number.bit_length() > 63:
        raise ParameterError(f"{name} is far out of range: it has {number.bit_length()} bits.")
    return number


def flag(name: str, value: object) -> bool:
    if whole_number(value) not in (0, 1):
        raise ParameterError(f"{name} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def read_tolerance(value: object) -> float:
    """Return the absolute error that a result may have."""
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError, ValueError):
            if 0 < (tolerance := float(value)) < math.inf:
                return tolerance
    raise ParameterError(
        f"tolerance={reprlib.repr(value)} is no absolute error. Give a finite number above 0, "
        "such as 1e-6."
    )


def listed(name: str, values: object, most: int) -> list[object]:
    """Return the entries of an option that is a list."""
    single = isinstance(values, str | bytes | Mapping) or getattr(values, "ndim", 1) == 0
    if single or not isinstance(values, Iterable):
        raise ParameterError(f"{name} must be a list of integers, not {reprlib.repr(values)}.")
    entries = list(islice(iterate(values), most + 1))
    if len(entries) > most:
        raise ParameterError(f"{name} is too long: give at most {most} entries.")
    return entries


def integer_list(name: str, values: object, most: int) -> list[int]:
    """Return an option that lists integers of any size."""
    integers = []
    for value in listed(name, values, most):
        if (integer := whole_number(value)) is None:
            raise ParameterError(f"{name} must list integers, not {reprlib.repr(value)}.")
        integers.append(integer)
    return integers
