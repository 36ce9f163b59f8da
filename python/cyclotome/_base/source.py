"""The line of the user's code that an operation comes from."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import NamedTuple

import numpy as np

from .errors import Error

_LIBRARIES = (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(np.__file__))
_LIBRARY_FOLDERS = tuple(folder + os.sep for folder in _LIBRARIES)


class Source(NamedTuple):
    path: str
    line: int
    function: str

    def __str__(self) -> str:
        if not self.line:
            return self.function
        folder, file = os.path.split(self.path)
        # Jupyter names a cell's code by a hash, in a folder of the kernel's.
        is_cell = os.path.basename(folder).startswith("ipykernel_")
        return f"{self.function} ({'its cell' if is_cell else file}, line {self.line})"


REPLY = Source("", 0, "the reply")  # the work of making results ready to send


def running_line() -> Source | None:
    return _first_of_the_user(traceback.walk_stack(sys._getframe()))


@contextlib.contextmanager
def naming_the_line() -> Iterator[None]:
    """Add the user's line to the message of an error that a library raises in the block."""
    try:
        yield
    except (Error, TypeError, ValueError, IndexError) as error:
        _, _, *frames = traceback.walk_tb(error.__traceback__)  # after this one and the block's
        source = _first_of_the_user(reversed(frames))
        if source and len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{error.args[0]}\nThat is in {source}.",)
        raise


def _first_of_the_user(frames: Iterable[tuple[FrameType, int]]) -> Source | None:
    for frame, line in frames:
        if not frame.f_code.co_filename.startswith(_LIBRARY_FOLDERS):
            return Source(frame.f_code.co_filename, line, frame.f_code.co_name)
    return None
