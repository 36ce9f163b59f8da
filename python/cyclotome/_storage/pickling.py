"""Pickles hold the stored form of an object, and so stay readable in later releases."""

from __future__ import annotations

import copyreg
import hashlib
import sys
import weakref
from typing import Any

from .._api.array import EncryptedArray
from .._api.ciphertext import Ciphertext, Plaintext
from .._api.keys import Context
from .._api.params import Params
from .._api.plan import Plan
from .._api.program import Program
from .._base.facade import data_of, wrap_shared
from .._base.values import Exact
from .._engine import key_switching
from .._engine.keys import BaseKeys
from .._engine.plaintext import Contents
from .._runtime.families import family_of
from .transfer import dumps, loads

# Live keys that were pickled or unpickled, by the SHA-256 of their bytes. Values from many pickles
# then share one copy of their keys.
_PICKLED: weakref.WeakValueDictionary[bytes, BaseKeys] = weakref.WeakValueDictionary()


def unpickle(data: bytes, ctx: Context | None = None) -> Any:
    """Load with ``allow_insecure``: a pickle can run its sender's code anyway."""
    return loads(data, ctx, allow_insecure=True)


def unpickle_context(data: bytes) -> Any:
    """Load a context, unless the same one is in use."""
    digest = hashlib.sha256(data).digest()
    return wrap_shared(_PICKLED.get(digest) or _PICKLED.setdefault(digest, data_of(unpickle(data))))


def unpickle_plaintext(params: Params, values: Exact, holds: Contents) -> Plaintext:
    return Plaintext(family_of(data_of(params)).plaintext.operand(data_of(params), values, holds))


def _reduce(obj: Params | Plan | Program) -> tuple[Any, ...]:
    return unpickle, (dumps(obj),)


def _reduce_encrypted(x: Ciphertext | EncryptedArray) -> tuple[Any, ...]:
    return unpickle, (dumps(x), wrap_shared(data_of(x).keys))


def _reduce_context(ctx: Context) -> tuple[Any, ...]:
    data = dumps(ctx)
    _PICKLED.setdefault(hashlib.sha256(data).digest(), data_of(ctx))
    return unpickle_context, (data,)


def _reduce_plaintext(plaintext: Plaintext) -> tuple[Any, ...]:
    data = data_of(plaintext)
    return unpickle_plaintext, (wrap_shared(data.params), data.values, data.holds)


copyreg.pickle(Params, _reduce)
copyreg.pickle(Plan, _reduce)
copyreg.pickle(Program, _reduce)
copyreg.pickle(Context, _reduce_context)
copyreg.pickle(Plaintext, _reduce_plaintext)
copyreg.pickle(Ciphertext, _reduce_encrypted)
copyreg.pickle(EncryptedArray, _reduce_encrypted)
# Pickles of format version 1 look for `Hybrid` and the other key-switching methods under this name.
sys.modules["cyclotome._key_switching"] = key_switching
