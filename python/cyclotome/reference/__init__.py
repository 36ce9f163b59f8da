"""An independent implementation of the engine's work, to check it against.

`choose_params`, `NoiseModel` and `RealNoiseModel` are pure Python. `Scheme` and `RealScheme` are
the textbook schemes on NTL's big integers. None of them shares code with the engine.

Those names are public. The submodules are not, and may change in any release.
"""

from .ckks.noise import RealNoiseModel
from .ckks.scheme import RealScheme
from .noise import NoiseModel
from .parameters import choose_params
from .scheme import Scheme

__all__ = ["NoiseModel", "RealNoiseModel", "RealScheme", "Scheme", "choose_params"]
