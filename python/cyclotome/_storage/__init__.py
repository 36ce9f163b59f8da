"""Stored objects: frames, headers and codecs. docs/reference/format.md describes the bytes."""

from .pickling import unpickle, unpickle_context, unpickle_plaintext
from .transfer import dumps, load, load_encrypted, loads, save

__all__ = ["dumps", "load", "load_encrypted", "loads", "save", "unpickle"]

# Stored pickles call these by name, so the names never change.
for _function in (unpickle, unpickle_context, unpickle_plaintext):
    _function.__module__ = __name__
