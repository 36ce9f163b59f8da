"""An independent implementation of the engine's work, to check it against.

`choose_params` and `NoiseModel` are pure Python. `Scheme` is the textbook scheme on NTL's big
integers. None of them shares code with the engine.

Those three names are public. The submodules are not, and may change in any release.
"""

from .noise import NoiseModel
from .parameters import choose_params
from .scheme import Scheme

__all__ = ["NoiseModel", "Scheme", "choose_params"]
