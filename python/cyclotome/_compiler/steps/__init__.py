"""Passes over a program of steps on ciphertexts. Each returns one with the same plaintexts."""
