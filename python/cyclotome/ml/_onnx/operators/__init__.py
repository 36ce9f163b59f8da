"""ONNX's operators as NumPy functions, which take plain and encrypted arrays alike."""

from . import (  # noqa: F401, as each registers its operators
    activations,
    arithmetic,
    normalization,
    reductions,
    resizing,
    shapes,
    windows,
)
from .registry import find_operator

__all__ = ["find_operator"]
