"""Progress bars for long work."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self

PATIENCE = 2.0  # seconds


class Progress:
    """Counts the steps that it is called with. Most work is over before it needs a bar."""

    __slots__ = ("_bar", "_done", "_due", "_options")

    def __init__(self, what: str, total: int | None = None, **options: Any) -> None:
        self._options = {"desc": what, "total": total, **options}
        self._due = time.monotonic() + PATIENCE
        self._done = 0
        self._bar: Any = None

    def __call__(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif time.monotonic() >= self._due:
            self._due = math.inf
            from tqdm.auto import tqdm

            self._bar = tqdm(initial=self._done, disable=None, leave=False, **self._options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
