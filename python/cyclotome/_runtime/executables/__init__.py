"""A compiled function, and its runs: on encrypted arrays, or in the clear."""
