"""How arrays lie in slots, and the circuits that compute on them. Nothing here needs a key.

A *block* is one ciphertext's worth of slots. Each algorithm looks at its operands' layouts and
writes a `Circuit` on their blocks, which then runs under encryption or in a plan's dry run.
"""
