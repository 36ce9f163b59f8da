"""The two families of schemes, exact and real, and the types that each has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._engine import native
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
    make_secret_key: Callable[..., Any]
    make_context: Callable[..., Any]
    make_sparse_keys: Callable[..., Any]
    make_joint_setup: Callable[..., native.JointSetup | native.CkksJointSetup]
    combine_shares: Callable[..., Any]
    make_zero_key: Callable[..., Any]


_EXACT = Family(
    Keys,
    Secret,
    Ptxt,
    Ctxt,
    native.make_secret_key,
    native.make_context,
    native.make_sparse_keys,
    native.make_joint_setup,
    native.combine_shares,
    native.make_zero_key,
)
_REAL = Family(
    RealKeys,
    RealSecret,
    RealPtxt,
    RealCtxt,
    native.make_ckks_secret_key,
    native.make_ckks_context,
    native.make_ckks_sparse_keys,
    native.make_ckks_joint_setup,
    native.combine_ckks_shares,
    native.make_ckks_zero_key,
)
_FAMILIES = {"bfv": _EXACT, "bgv": _EXACT, "ckks": _REAL}


def family_of(params: BaseParameters) -> Family:
    return _FAMILIES[params.scheme]
