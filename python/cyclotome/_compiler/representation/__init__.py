"""Chooses a method for each comparison of integers, and with it the forms of the inputs."""
