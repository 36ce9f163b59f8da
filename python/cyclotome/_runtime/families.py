"""The two families of schemes, exact and real, and the types that each has."""

from __future__ import annotations

from typing import NamedTuple

from .._engine.base_ciphertext import AnyCtxt
from .._engine.ciphertext import Ctxt
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.ckks.plaintext import RealPtxt
from .._engine.keys import BaseKeys, BaseSecret, Keys, Secret
from .._engine.parameters import BaseParameters
from .._engine.plaintext import BasePtxt, Ptxt


class Family(NamedTuple):
    keys: type[BaseKeys]
    secret: type[BaseSecret]
    plaintext: type[BasePtxt]
    ciphertext: type[AnyCtxt]


_EXACT = Family(Keys, Secret, Ptxt, Ctxt)
_FAMILIES = {"bfv": _EXACT, "bgv": _EXACT, "ckks": Family(RealKeys, RealSecret, RealPtxt, RealCtxt)}


def family_of(params: BaseParameters) -> Family:
    return _FAMILIES[params.scheme]
