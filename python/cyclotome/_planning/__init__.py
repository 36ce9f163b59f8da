"""Choosing parameters, layouts and keys for a function, by dry runs of it."""
