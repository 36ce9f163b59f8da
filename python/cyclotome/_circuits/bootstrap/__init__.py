"""Bootstrapping, for both schemes. docs/internals/bootstrapping.md has the method."""
