"""CKKS as Python sees it: parameters, keys, plaintexts and ciphertexts of real numbers."""
