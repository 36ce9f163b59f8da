"""The bytes that keys and ciphertexts take, in memory and when stored."""

from __future__ import annotations

from . import native
from .parameters import BaseParameters


def ciphertext_bytes(
    params: BaseParameters, x: native.Ciphertext | native.CkksCiphertext | None = None
) -> int:
    """Return the size of this ciphertext or a fresh one, with a kilobyte for its bookkeeping."""
    return (x.parts * len(x.moduli) if x else 2 * len(params.q)) * 8 * params.n + 1024


def switching_key_bytes(params: BaseParameters) -> int:
    """Return the size of one relinearization or rotation key, with any ``second_key``."""
    return sum(work.key_rows for work in params.native.switch_work) * 8 * params.n


def stored_ciphertext_bytes(params: BaseParameters, level: int = 0) -> int:
    """Return the size of an input's residues, as they are stored."""
    return _bits(input_primes(params, level)) * params.n // 4


def input_primes(params: BaseParameters, level: int) -> tuple[int, ...]:
    """Only under CKKS is an input dropped to a later level."""
    if not level:
        return params.q
    assert isinstance(params.native, native.CkksParameters)
    return tuple(params.native.levels[level].primes)


def stored_key_bytes(params: BaseParameters, count: int) -> int:
    """Return the stored size of the public key and of so many evaluation keys, in one set.

    For several parties, the relinearization key has no seeds, and so takes twice as much.
    """
    count += bool(count) and params.sharing.is_joint
    evaluation = count * params.native.digit_count * _bits(params.q + params.p)
    return (_bits(params.q + params.p[:1]) + evaluation) * params.n // 8


def _bits(primes: tuple[int, ...]) -> int:
    return sum(prime.bit_length() for prime in primes)
