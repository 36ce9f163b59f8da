"""Algorithms on ciphertexts and their slots: linear maps, polynomials and bootstraps."""
