"""Which arrays share memory in NumPy, so that in-place operators keep their meaning."""
