"""The forms in which a client encrypts an input: which of its elements, and in which encoding."""
