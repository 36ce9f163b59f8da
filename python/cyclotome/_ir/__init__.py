"""How arrays lie in slots, and programs of steps on their ciphertexts. Nothing here needs a key.

A *block* is one ciphertext of an array, under each of its plaintext moduli.
"""
