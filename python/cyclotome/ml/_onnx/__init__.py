"""Turns an ONNX model into a NumPy function.

`files` reads the model, `translating` finds a function among the `operators` for each node, and a
`Network` calls them in order. The package onnx is imported only while a model is read.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .files import read_model
from .translating import translate

if TYPE_CHECKING:
    from onnx import ModelProto


def from_onnx(model: str | os.PathLike[str] | bytes | ModelProto) -> Callable[..., Any]:
    """Return a NumPy function equal to an ONNX model, for plain arrays and for `cy.compile`.

    Parameters
    ----------
    model : path, bytes or onnx.ModelProto
        Only a path may have external data, in files within its own folder.

    Returns
    -------
    callable
        It takes an array for each input of the graph that has no initializer. One output gives an
        array, and several give a tuple. All floating-point types are computed in float64.

    Raises
    ------
    TypeError
        If nodes or their attributes are not supported. It lists them all.
    FormatError
        If the model is damaged, or its external data is missing or outside its folder.
    """
    return translate(read_model(model))
