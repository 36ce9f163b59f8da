"""What the compiler does with samples: ranges, their checks, and the growth of errors."""
