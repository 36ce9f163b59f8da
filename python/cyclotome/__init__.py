"""Homomorphic encryption: exact on integers (BFV and BGV), and to a tolerance on reals (CKKS).

>>> import cyclotome as cy
>>> ctx, sk = cy.keygen(cy.Params.bgv(t=65537, depth=2))
>>> x = ctx.encrypt([1, 2, 3])
>>> sk.decrypt(x * x - 5)
array([-4, -1,  4])
"""

# NumPy would else import this in the middle of work, under a lock that a fork can inherit.
from numpy import ma as _ma  # noqa: F401

from . import multiparty as multiparty  # so that `loads` knows its classes
from ._api import pandas as _pandas
from ._api.array import EncryptedArray
from ._api.ciphertext import Ciphertext, Plaintext
from ._api.functions.comparisons import equal, less, maximum, where
from ._api.functions.lookup import lookup
from ._api.keys import Context, SecretKey, keygen
from ._api.params import Params, batching_prime
from ._api.plan import Plan, plan
from ._api.polyval import polyval
from ._api.products import inner_product, product
from ._api.program import Program, compile
from ._api.settings import isa, release_memory, set_threads
from ._api.tracing import trace
from ._base.errors import (
    EncodingError,
    Error,
    FormatError,
    KeyMismatchError,
    MissingKeyError,
    NoiseBudgetError,
    ParameterError,
    ProtocolError,
    RangeError,
)
from ._base.inputs import Input
from ._engine.key_switching import BV, GHS, DoubleDecomposition, Hybrid
from ._storage import dumps, load, loads, save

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
    "Program",
    "ProtocolError",
    "RangeError",
    "SecretKey",
    "batching_prime",
    "compile",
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

# Pickles name a function by its module, so that must not be one that can move.
for _name in __all__:
    globals()[_name].__module__ = __name__

isa()  # Fixes the choice now, and reports a misspelt CYCLOTOME_ISA before any work is done.
_pandas.defer_matmul()
