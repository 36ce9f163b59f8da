"""What the compiler does with functions of reals."""
