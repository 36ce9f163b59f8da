"""Objects to and from bytes and files."""

from __future__ import annotations

import contextlib
import errno
import io
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, BinaryIO

from .._api.array import EncryptedArray
from .._api.ciphertext import Ciphertext
from .._api.keys import Context, SecretKey, encrypted_data, key_data
from .._api.params import Params
from .._api.plan import Plan
from .._api.program import Program
from .._base.arguments import flag
from .._base.containers import is_container, map_values
from .._base.errors import FormatError, ParameterError
from .._base.facade import Facade, data_of, wrap, wrap_shared
from .._base.progress import Progress
from .._compiler.cost import Compiled
from .._engine.keys import BaseKeys, BaseSecret, public_keys
from .._engine.parameters import BaseParameters
from .._engine.plan import PlanData
from .._runtime.joint.members import CommitteeData, PartyData
from .codecs import ENCRYPTED_KINDS, KINDS, Kind, decode, encode
from .files import replacing
from .frames import MAGIC, Reader, kind_of
from .members import supersedes

Container = tuple[Any, ...] | list[Any] | Mapping[Any, Any]
Joint = Facade[CommitteeData] | Facade[PartyData]  # those of `multiparty`, a layer above
Encrypted = Ciphertext | EncryptedArray | Container
Storable = Params | Plan | Program | Context | SecretKey | Encrypted | Joint
Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def dumps(obj: Storable) -> bytes:
    """Return parameters, a plan, a program, a context, a secret key or encrypted values as bytes.

    It also takes a committee or a party. Several encrypted values go in tuples, lists and dicts.
    An encrypted value is stored without its context. One under the secret key takes half the space,
    as long as nothing has been computed on it, and `compact` makes a result smaller. If a plain
    operand went into it, it is rerandomized, and its range and noise bound are rounded outward to
    powers of two. Whoever is to compute on an array needs it to have a declared ``range``.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=1), rotations=[])
    >>> server = cy.loads(cy.dumps(ctx))
    >>> x = cy.loads(cy.dumps(sk.encrypt([1, 2, 3], range=(0, 9))), server)
    >>> sk.decrypt(cy.loads(cy.dumps((x * x).compact()), ctx))
    array([1, 4, 9])
    """
    buffer = io.BytesIO()
    _write(_storable(obj), buffer.write)
    return buffer.getvalue()


def loads(
    data: bytes | bytearray | memoryview,
    ctx: Context | SecretKey | None = None,
    *,
    allow_insecure: bool = False,
) -> Any:
    """Return the object that `dumps` stored. The bytes need not be trusted.

    Parameters
    ----------
    data : bytes-like
    ctx : Context or SecretKey, optional
        The key pair of an encrypted value. A secret key needs none, but its encryptions can be
        multiplied and rotated only if it is given its whole context.
    allow_insecure : bool, default False
        Takes parameters, plans, programs, contexts and committees with ``security=None``,
        ``insecure_seed``, ``guard=False`` or the expansion model.

    Raises
    ------
    FormatError
        If the data is damaged, foreign, impossible or too new.
    ParameterError
        If it is insecure, and that is not allowed.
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
    return _read(io.BytesIO(data), ctx, "the data", flag("allow_insecure", allow_insecure))


def save(obj: Storable, path: Path, *, overwrite: bool = False) -> None:
    """Write what `dumps` gives to a file, a piece at a time.

    The file is replaced only once the new one is whole and on the disk. A secret key or a party
    gets the mode 0600.

    Raises
    ------
    FileExistsError
        If the file holds a secret key or a party other than ``obj``, or that party at a later step,
        unless ``overwrite`` is True.
    PermissionError
        If the file is read-only.
    """
    data = _storable(obj)
    name, may_lose_key = os.fsdecode(path), flag("overwrite", overwrite)

    def check() -> None:
        if not may_lose_key and (secret := _secret_lost(name, data)):
            reason = (
                f"This file holds {secret}, and what was encrypted under that would be lost. Load "
                "it, choose another path, or give overwrite=True"
            )
            raise FileExistsError(errno.EEXIST, reason, name)

    with replacing(name, isinstance(data, BaseSecret | PartyData), check) as file:
        _write(data, file.write)


def load(
    path: Path,
    ctx: Context | SecretKey | None = None,
    *,
    allow_insecure: bool = False,
    lazy: bool = False,
) -> Any:
    """Read a file that `save` wrote, a piece at a time. See `loads`.

    With ``lazy``, a context keeps its file open, and reads and checks each rotation key when that
    is first used. So a server spends time and memory only on the keys that it needs.
    """
    allow_insecure, lazy = flag("allow_insecure", allow_insecure), flag("lazy", lazy)
    if isinstance(path, bytes) and path.startswith(MAGIC):
        raise TypeError("load takes a path. For the bytes of cy.dumps, use cy.loads.")
    with open(os.fspath(path), "rb") as file:
        return _read(file, ctx, repr(os.fsdecode(path)), allow_insecure, lazy=lazy)


def load_encrypted(path: str, ctx: Context) -> Any:
    """Do as `load` does, but stop at the header of anything other than an encrypted value."""
    with open(path, "rb") as file:
        return _read(file, ctx, repr(path), False, ENCRYPTED_KINDS)


def _storable(obj: object) -> object:
    """Return the data of an object, or of the encrypted values in containers."""
    if is_container(obj) or isinstance(obj, Ciphertext | EncryptedArray):
        return map_values(encrypted_data, obj)
    if not isinstance(obj, Facade) or type(data_of(obj)) not in KINDS:
        raise TypeError(
            "Only a Params, Plan, Program, Context, SecretKey, Ciphertext, EncryptedArray, "
            f"Committee or Party can be stored, not {type(obj).__name__}."
        )
    return data_of(obj)


def _write(data: object, write: Callable[[bytes], object]) -> None:
    with Progress("Storing", unit="B", unit_scale=True) as progress:

        def counting(piece: bytes) -> None:
            write(piece)
            progress(len(piece))

        encode(data, counting)


def _read(
    file: BinaryIO,
    ctx: object,
    name: str,
    allow_insecure: bool,
    kinds: Collection[int] = (),
    lazy: bool = False,
) -> Any:
    if not isinstance(ctx, Context | SecretKey | None):
        raise TypeError(f"ctx must be a Context or a SecretKey, not {type(ctx).__name__}.")
    try:
        with Progress("Loading", unit="B", unit_scale=True) as progress:
            reader = Reader(file, progress, lazy)
            if kinds and reader.kind not in kinds:
                raise FormatError("it holds no encrypted value")
            data = decode(reader, None if ctx is None else public_keys(key_data(ctx)))
            reader.finish()
    except FormatError as error:
        raise FormatError(f"Cannot load {name}: {error}.") from None
    if not allow_insecure and (faults := _insecure_settings(data)):
        raise ParameterError(
            f"Cannot load {name}: it has {' and '.join(faults)}, so it may give away data or give "
            "wrong results. If that is meant, as in a test, load it with allow_insecure=True."
        )
    return (
        wrap_shared(data) if isinstance(data, BaseKeys | BaseParameters) else map_values(wrap, data)
    )


def _insecure_settings(data: object) -> list[str]:
    """List the insecure settings that loading would impose. A secret's are its owner's."""
    if isinstance(data, BaseKeys):
        return _insecure_settings(data.params) + ["keys from insecure_seed"] * data.from_seed
    if isinstance(data, Compiled):
        return _insecure_settings(data.executable.plan)
    if isinstance(data, PlanData | CommitteeData):
        return _insecure_settings(data.components[0])
    if isinstance(data, BaseParameters):
        return ["security=None"] * (data.options["security"] is None) + data.unsafe_options
    return []


def _secret_lost(path: str, data: object) -> str | None:
    """Name any secret that is lost if the data replaces the file. A damaged or newer one counts."""
    with open(path, "rb") as file:
        if (kind := kind_of(file)) not in (Kind.SECRET_KEY, Kind.PARTY):
            return None
        file.seek(0)
        with contextlib.suppress(FormatError, KeyError, TypeError):
            if kind == KINDS.get(type(data)) and _keeps(data, Reader(file, lambda _: None).header):
                return None
    return "another party or a later state of it" if kind == Kind.PARTY else "another secret key"


def _keeps(data: Any, header: Any) -> bool:
    """Whether a secret key or a party has all of the stored one with this header."""
    if isinstance(data, PartyData):
        return supersedes(data, header)
    return bool(header["fingerprint"] == data.public.fingerprint)
