"""Arrays that hold the parts of an input's forms."""
