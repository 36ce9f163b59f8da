"""Objects to and from bytes and files."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import secrets
import stat
import weakref
from collections.abc import Callable, Collection, Iterator
from typing import Any, BinaryIO

from ._codec import ENCRYPTED_KINDS, Storable, decode, encode
from ._errors import FormatError
from ._frames import MAGIC, Reader
from ._keys import Context, SecretKey
from ._progress import Progress

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def dumps(obj: Storable) -> bytes:
    """Return parameters, a plan, a context, a secret key or an encrypted value as bytes.

    An encrypted value is stored without its context. One under the secret key takes half the space,
    as long as nothing has been computed on it, and `compact` makes a result smaller.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=1), rotations=[])
    >>> server = cy.loads(cy.dumps(ctx))
    >>> x = cy.loads(cy.dumps(sk.encrypt([1, 2, 3])), server)
    >>> sk.decrypt(cy.loads(cy.dumps((x * x).compact()), ctx))
    array([1, 4, 9])
    """
    buffer = io.BytesIO()
    _write(_storable(obj), buffer.write)
    return buffer.getvalue()


def loads(data: bytes | bytearray | memoryview, ctx: Context | SecretKey | None = None) -> Any:
    """Return the object that `dumps` stored. The bytes need not be trusted.

    Parameters
    ----------
    data : bytes-like
    ctx : Context or SecretKey, optional
        The key pair of an encrypted value. A secret key needs none, but its encryptions can be
        multiplied and rotated only if it is given its whole context.

    Raises
    ------
    FormatError
        If the data is damaged, foreign, impossible or too new.
    KeyMismatchError
        If it belongs to another key pair than ``ctx``.
    """
    if not isinstance(data, bytes):
        try:
            data = memoryview(data).tobytes()
        except TypeError:
            raise TypeError(
                f"loads takes bytes, but got {type(data).__name__}. For a path, use cy.load."
            ) from None
    return _read(io.BytesIO(data), ctx, "the data")


def save(obj: Storable, path: Path) -> None:
    """Write what `dumps` gives to a file, a piece at a time.

    The file is replaced only once the new one is whole and on the disk. A secret key gets the mode
    0600.
    """
    _storable(obj)
    with _replacing(os.fsdecode(path), private=isinstance(obj, SecretKey)) as file:
        _write(obj, file.write)


def load(path: Path, ctx: Context | SecretKey | None = None) -> Any:
    """Read a file that `save` wrote, a piece at a time. See `loads`."""
    if isinstance(path, bytes) and path.startswith(MAGIC):
        raise TypeError("load takes a path. For the bytes of cy.dumps, use cy.loads.")
    with open(os.fspath(path), "rb") as file:
        return _read(file, ctx, repr(os.fsdecode(path)))


def load_encrypted(path: str, ctx: Context) -> Any:
    """Do as `load` does, but stop at the header of anything other than an encrypted value."""
    with open(path, "rb") as file:
        return _read(file, ctx, repr(path), ENCRYPTED_KINDS)


# Pickles name `loads` and `unpickle_context`, so neither may move.
loads.__module__ = "cyclotome"

# The contexts in use that have been in a pickle, by its digest. Values that come in many pickles
# then share one copy of their keys.
_PICKLED: weakref.WeakValueDictionary[bytes, Context] = weakref.WeakValueDictionary()


def pickle_context(context: Context) -> tuple[object, tuple[bytes]]:
    """Return what `__reduce__` does."""
    data = dumps(context)
    _PICKLED.setdefault(hashlib.sha256(data).digest(), context)
    return unpickle_context, (data,)


def unpickle_context(data: bytes) -> Context:
    """Load a context, unless the same one is in use."""
    digest = hashlib.sha256(data).digest()
    return _PICKLED.get(digest) or _PICKLED.setdefault(digest, loads(data))


def _storable(obj: object) -> Storable:
    if not isinstance(obj, Storable):
        raise TypeError(
            "Only a Params, Plan, Context, SecretKey, Ciphertext or EncryptedArray can be stored, "
            f"not {type(obj).__name__}."
        )
    return obj


def _write(obj: Storable, write: Callable[[bytes], object]) -> None:
    with Progress("Storing", unit="B", unit_scale=True) as progress:

        def counting(piece: bytes) -> None:
            write(piece)
            progress(len(piece))

        encode(obj, counting)


def _read(file: BinaryIO, ctx: object, name: str, kinds: Collection[int] = ()) -> Storable:
    if not isinstance(ctx, Context | SecretKey | None):
        raise TypeError(f"ctx must be a Context or a SecretKey, not {type(ctx).__name__}.")
    try:
        with Progress("Loading", unit="B", unit_scale=True) as progress:
            reader = Reader(file, progress)
            if kinds and reader.kind not in kinds:
                raise FormatError("it holds no encrypted value")
            obj = decode(reader, None if ctx is None else ctx._public())
            reader.finish()
    except FormatError as error:
        raise FormatError(f"Cannot load {name}: {error}.") from None
    return obj


@contextlib.contextmanager
def _replacing(path: str, private: bool) -> Iterator[BinaryIO]:
    """Give a new file beside the path, which takes its place if the block ends well."""
    old = os.stat(path) if os.path.exists(path) else None
    target = os.path.realpath(path)  # so that a link stays a link
    if not os.path.basename(path) or (old and not os.path.isfile(target)):
        # A pipe, a device or a file with no name cannot be replaced, and a folder is an error.
        with open(path, "wb") as file:
            yield file
        return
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
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
