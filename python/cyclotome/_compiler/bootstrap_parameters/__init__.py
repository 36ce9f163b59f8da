"""The ring of a bootstrap, and the further parameters that it works under."""
