"""From one operation on arrays to a program of steps.

Each algorithm looks at its operands' layouts and at any plain operand, and writes steps on their
blocks. Where there are several, `Builder.cheapest` writes each and keeps the best.
"""
