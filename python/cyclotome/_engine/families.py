"""The two families of schemes, exact and real, and the types that each has."""

from __future__ import annotations

from typing import NamedTuple

from .base_ciphertext import AnyCtxt
from .ciphertext import Ctxt
from .ckks.ciphertext import RealCtxt
from .ckks.keys import RealKeys, RealSecret
from .ckks.plaintext import RealPtxt
from .keys import BaseKeys, BaseSecret, Keys, Secret
from .parameters import BaseParameters
from .plaintext import BasePtxt, Ptxt


class Family(NamedTuple):
    keys: type[BaseKeys]
    secret: type[BaseSecret]
    plaintext: type[BasePtxt]
    ciphertext: type[AnyCtxt]


_EXACT = Family(Keys, Secret, Ptxt, Ctxt)
_FAMILIES = {"bfv": _EXACT, "bgv": _EXACT, "ckks": Family(RealKeys, RealSecret, RealPtxt, RealCtxt)}


def family_of(params: BaseParameters) -> Family:
    return _FAMILIES[params.scheme]
