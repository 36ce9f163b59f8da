"""Whole jobs, timed under this version of the package and under another."""
