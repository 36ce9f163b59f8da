"""Algorithms on ciphertexts that know nothing of arrays: linear maps, polynomials, bootstraps."""
