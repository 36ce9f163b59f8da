"""Chooses parameters, layouts and keys for a function or a circuit, by dry runs of it."""
