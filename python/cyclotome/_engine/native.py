"""The engine's types and functions that the layers above use as they are."""

from .._core import *  # noqa: F403
