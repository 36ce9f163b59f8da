"""Bootstrapping, for both schemes. docs/bootstrapping.md has the method."""
