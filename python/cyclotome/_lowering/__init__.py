"""Lowers one operation on arrays to a program of steps on their blocks (ciphertexts).

Each algorithm emits steps from its operands' layouts and any plain operand. Where several apply,
`Builder.cheapest` tries each and keeps the best. "Padding" is the value in unused slots. To "fold"
is to rotate and add.
"""
