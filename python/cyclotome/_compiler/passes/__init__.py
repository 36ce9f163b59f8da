"""Passes over a graph of array operations. Each returns a graph with the same results."""
