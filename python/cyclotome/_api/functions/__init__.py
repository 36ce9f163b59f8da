"""NumPy's functions on encrypted arrays, a file for each kind. `registry` lists them all."""
