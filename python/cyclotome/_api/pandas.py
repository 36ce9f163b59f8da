"""Lets ``frame @ x`` and ``series @ x`` reach the encrypted operand.

pandas leaves its other operators to an operand of a higher ``__pandas_priority__``, but its ``@``
converts any operand to a NumPy array. This gives ``@`` the same rule, for encrypted operands alone.
It never imports pandas, which is slow to import and may be absent.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .encrypted import Encrypted


def defer_matmul() -> None:
    """Adapt pandas now, or else when it is imported."""
    if pandas := sys.modules.get("pandas"):
        _adapt(pandas)
    else:
        sys.meta_path.insert(0, _OnImport())


def _adapt(pandas: ModuleType) -> None:
    for kind in (pandas.DataFrame, pandas.Series):
        kind.__matmul__ = _deferring(kind.__matmul__)


def _deferring(matmul: Any) -> Any:
    @functools.wraps(matmul)
    def deferring(self: object, other: object) -> Any:
        return NotImplemented if isinstance(other, Encrypted) else matmul(self, other)

    return deferring


class _OnImport:
    """Finds pandas as Python would, and adapts it once it has been run."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "pandas" else None
        if spec and spec.loader:
            loader: Any = spec.loader
            run = loader.exec_module

            def run_and_adapt(module: ModuleType) -> None:
                run(module)
                _adapt(module)

            loader.exec_module = run_and_adapt
        return spec
