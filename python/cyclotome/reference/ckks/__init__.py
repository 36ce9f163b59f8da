"""CKKS: the textbook scheme, and the bounds on its errors."""
