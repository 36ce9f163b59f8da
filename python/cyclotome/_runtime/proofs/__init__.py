"""Bounds on the value and the error of each slot under CKKS, where the engine has one for all."""
