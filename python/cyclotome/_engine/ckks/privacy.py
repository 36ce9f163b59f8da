"""What CKKS needs so that any result can be stored, and then hides its plain operands."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.intervals import EPSILON
from .. import native
from .parameters import RealParameters
from .plaintext import encoder_for

# Shares of the tolerance.
_MAX_DISGUISE_ERROR = 1 / 16
_SURELY_STORABLE = 1 / 8  # an error bound is above a rounding, and storing adds two or three
_MAX_MASK_ERROR = 1 / 8


def has_integer_type(values: object) -> bool:
    """Tell whether plain values that were read without an error are ints, and not just whole."""
    return isinstance(values, numbers.Integral) or np.asarray(values).dtype.kind in "biu"


def disguised(values: NDArray[Any], tolerance: float) -> NDArray[Any]:
    """Move whole factors one step towards 0, so that 2.0 takes the level and the error of 2.5.

    Otherwise a stored result would show which it was. The bound on a fraction counts that step
    already. A value stays as it is if the tolerance has no room for one.
    """
    if np.iscomplexobj(values):
        return np.asarray(
            disguised(values.real, tolerance) + 1j * disguised(values.imag, tolerance)
        )
    largest = min(_MAX_DISGUISE_ERROR * tolerance, 1) / EPSILON
    is_whole = (values == np.rint(values)) & (values != 0) & (abs(values) < largest)
    return np.where(is_whole, np.nextafter(values, 0), values) if is_whole.any() else values


def error_of_storing(params: RealParameters, x: native.CkksState, period: int | None) -> float:
    """Return the error that the guard keeps room for, so that x can still be stored.

    That is an encryption of zero and, for an array with this period, the mask of any view of it.
    Large values can make a mask far less precise than x. It is then left out, as x is of use
    without being stored.
    """
    if x.error_bound <= _SURELY_STORABLE * params.tolerance:
        return 0.0
    simulator = native.make_ckks_simulator(params.native).unguarded()
    y = simulator.rescale(x)
    if period and y.level + 1 < len(params.level_sizes):
        masked = simulator.mask(y, encoder_for(params.n).encode(np.ones(period), 1))
        y = masked if masked.error - y.error <= _MAX_MASK_ERROR * params.tolerance else y
    return simulator.rerandomize(y, 0).error - x.error
