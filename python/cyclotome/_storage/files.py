"""Atomic file replacement: an error or a kill leaves the old file intact."""

from __future__ import annotations

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from typing import BinaryIO

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextlib.contextmanager
def replacing(path: str, private: bool, check: Callable[[], None]) -> Iterator[BinaryIO]:
    """Yield a temporary file beside the path, and rename it to the path if the block succeeds.

    ``check`` may raise to keep an existing file. It runs before the block, and again after it.
    """
    old = os.stat(path) if os.path.exists(path) else None
    target = os.path.realpath(path)  # so that a link stays a link
    if not os.path.basename(path) or (old and not os.path.isfile(target)):
        # A pipe, a device or a file with no name cannot be replaced, and a folder is an error.
        with open(path, "wb") as file:
            yield file
        return

    def check_old_file() -> None:
        if os.path.exists(target):
            # A rename ignores the file's own permissions, and so does os.access for root.
            if not os.stat(target).st_mode & _WRITABLE or not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "This file is read-only", path)
            check()

    check_old_file()
    draft = os.path.join(os.path.dirname(target), f".cyclotome-{secrets.token_hex(8)}.tmp")
    mode = 0o600 if private else old and stat.S_IMODE(old.st_mode)
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if mode else 0o666)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    try:
        with open(descriptor, "wb") as file:
            if mode:
                os.fchmod(descriptor, mode)
            yield file
            file.flush()
            os.fsync(descriptor)
        check_old_file()
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
