"""Runs programs of steps, on ciphertexts or on the noise model, and makes keys and arrays."""
