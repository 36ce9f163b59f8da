"""An independent account of what the engine does, to check it against.

`choose_params` and `NoiseModel` are pure Python. `Scheme` is the textbook scheme on NTL's big
integers. None of them shares code with the engine.
"""

from .noise import NoiseModel
from .parameters import choose_params
from .scheme import Scheme
from .state import Bound

__all__ = ["Bound", "NoiseModel", "Scheme", "choose_params"]
