"""Extremes, sorting, searching and counting: what is written on comparisons of many pairs."""

from . import counting, extremes, searching, sorting  # noqa: F401, as each registers its functions
