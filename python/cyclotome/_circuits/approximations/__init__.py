"""Polynomials that approximate functions of reals, and their circuits."""
