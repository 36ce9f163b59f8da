"""The functions that are linear in each operand, on top of ``@``."""

from . import contractions, einsum, polynomials, sequences  # noqa: F401, which register theirs
