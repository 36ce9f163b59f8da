"""Trained models as NumPy functions, for plain arrays and for `cyclotome.compile`.

An importer copies a model's weights into a function. All that concerns encryption is left to the
compiler, so a stored program needs neither this module nor the library that trained the model.
"""

from ._onnx import from_onnx
from ._sklearn import from_sklearn

__all__ = ["from_onnx", "from_sklearn"]

for _name in __all__:
    globals()[_name].__module__ = __name__
