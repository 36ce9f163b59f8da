"""Exact homomorphic encryption: BFV and BGV.

>>> import cyclotome as cy
>>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=2))
>>> x = ctx.encrypt([1, 2, 3])
>>> sk.decrypt(x * x - 5)
array([-4, -1,  4])
"""

# Some of these would else be imported in the middle of work, under a lock that a fork can inherit.
from numpy import ma as _ma  # noqa: F401

from . import _core, _numpy, _pandas  # noqa: F401
from ._array import EncryptedArray
from ._caches import release_memory
from ._ciphertext import Ciphertext, Plaintext
from ._circuits import product
from ._comparisons import equal, less, lookup, maximum, where
from ._errors import (
    EncodingError,
    Error,
    FormatError,
    KeyMismatchError,
    MissingKeyError,
    NoiseBudgetError,
    ParameterError,
    RangeError,
)
from ._inner_product import inner_product
from ._key_switching import BV, GHS, DoubleDecomposition, Hybrid
from ._keys import Context, SecretKey, keygen
from ._params import Params, batching_prime
from ._planning.inputs import Input
from ._planning.plan import Plan
from ._planning.search import plan
from ._polyval import polyval
from ._storage import dumps, load, loads, save
from ._threads import set_threads
from ._trace import trace

__all__ = [
    "BV",
    "GHS",
    "Ciphertext",
    "Context",
    "DoubleDecomposition",
    "EncodingError",
    "EncryptedArray",
    "Error",
    "FormatError",
    "Hybrid",
    "Input",
    "KeyMismatchError",
    "MissingKeyError",
    "NoiseBudgetError",
    "ParameterError",
    "Params",
    "Plaintext",
    "Plan",
    "RangeError",
    "SecretKey",
    "batching_prime",
    "dumps",
    "equal",
    "inner_product",
    "isa",
    "keygen",
    "less",
    "load",
    "loads",
    "lookup",
    "maximum",
    "plan",
    "polyval",
    "product",
    "release_memory",
    "save",
    "set_threads",
    "trace",
    "where",
]


def isa() -> str:
    """Name the kernels in use: ``"avx512ifma"``, ``"avx2"``, ``"neon"`` or ``"portable"``.

    They are the best that the CPU has, at or below the set that the environment variable
    ``CYCLOTOME_ISA`` names when the package is imported. All sets give the same results.
    """
    return _core.isa()


isa()  # Fixes the choice now, and reports a misspelt CYCLOTOME_ISA before any work is done.
_pandas.defer_matmul()
