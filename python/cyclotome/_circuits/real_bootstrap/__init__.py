"""The bootstrap of CKKS. docs/internals/real-bootstrapping.md derives it and its bound."""
