"""The arithmetic of keys that several parties share. docs/internals/multiparty.md derives it.

Every seed, pair key and request is 32 bytes. Parties are numbered from 0. Each call is a function
of its arguments alone, so it gives the same bytes when it is repeated, and changes no object.
Bytes of the wrong size, or with a residue out of range, are a `FormatError` that names their party.
"""

from .keygen import JointSetup
from .messages import Data
from .shares import KeyHolder, Target, combine, open_secret

__all__ = ["Data", "JointSetup", "KeyHolder", "Target", "combine", "open_secret"]
