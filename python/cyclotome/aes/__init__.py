"""AES-128 under BGV, after Gentry, Halevi and Smart.

>>> from cyclotome import aes
>>> circuit = aes.Circuit(security=None)  # a toy ring
>>> ctx, sk = circuit.keygen()
>>> key = circuit.encrypt_key(ctx, bytes(range(16)))
>>> state = circuit.encrypt(key, bytes.fromhex("00112233445566778899aabbccddeeff"))
>>> sk.decrypt(state).tobytes().hex()
'69c4e0d86a7b0430d8cdb78070b4c55a'
"""

from ._circuit import Circuit

__all__ = ["Circuit"]
