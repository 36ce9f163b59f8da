"""The two halves of a CKKS key pair."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..keys import BaseKeys, BaseSecret, BootstrapKeys
from .parameters import RealParameters
from .plaintext import encoder_for
from .protocol import RealEngine

if TYPE_CHECKING:
    from ..native import (
        CkksCiphertext,
        CkksContext,
        CkksEncoder,
        CkksPlaintext,
        CkksSecretKey,
        CkksSparseKeys,
    )


@dataclass(frozen=True, eq=False, repr=False)
class RealKeys(BaseKeys):
    """The public keys of CKKS."""

    params: RealParameters
    native: CkksContext
    bootstrap: BootstrapKeys[RealKeys, CkksSparseKeys, CkksPlaintext] | None = None

    @property
    def engine(self) -> RealEngine[CkksCiphertext]:
        return self.native

    @property
    def encoder(self) -> CkksEncoder:
        return encoder_for(self.params.n)


@dataclass(frozen=True, eq=False, repr=False)
class RealSecret(BaseSecret):
    """The secret key of CKKS."""

    public: RealKeys
    components: tuple[CkksSecretKey]

    @property
    def native(self) -> CkksSecretKey:
        return self.components[0]
