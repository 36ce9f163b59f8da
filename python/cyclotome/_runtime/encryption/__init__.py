"""Arrays into ciphertexts, and back. `arrays` leaves each scheme to `exact` or `reals`."""
