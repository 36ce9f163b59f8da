"""Loads the optional extension module that is built on NTL, at its first use."""

import importlib
import mmap
import os
import sys
import threading
from typing import Any

_NAME = "cyclotome._ntl"
_BYTES_TO_LOAD = 2**24  # more than the module, NTL and their libraries map
_NEEDS = "The reference scheme, fields and these slots need NTL"
_INSTALL = (
    "Run `apt-get install libntl-dev` (Debian, Ubuntu) or `brew install ntl` (macOS), then "
    "reinstall the package: `pip install --force-reinstall --no-cache-dir .`"
)

# A fork waits for an import, or the child would inherit the module's lock held.
_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
)


def ntl() -> Any:
    """Return the module, or raise an ImportError with advice. The next call tries again."""
    with _importing:
        if _NAME not in sys.modules:
            _check_room()
        try:
            return importlib.import_module(_NAME)
        except ImportError as error:
            if isinstance(error, ModuleNotFoundError) and error.name == _NAME:
                message = f"{_NEEDS}, and the package was built without it. {_INSTALL}"
                raise ModuleNotFoundError(message, name=_NAME) from error
            raise ImportError(
                f"{_NEEDS}. The package was built with it, but it does not load: {error}. If NTL "
                f"was removed or upgraded since, build again. {_INSTALL}",
                name=_NAME,
            ) from error


def _check_room() -> None:
    """Report a lack of memory as such: the dynamic loader gives it no error of its own."""
    try:
        mmap.mmap(-1, _BYTES_TO_LOAD, flags=mmap.MAP_PRIVATE).close()
    except OSError as error:
        raise MemoryError("There is too little memory left to load NTL.") from error
