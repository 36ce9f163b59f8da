"""NumPy's functions on encrypted arrays, a file for each kind. `dispatch` lists them all."""
