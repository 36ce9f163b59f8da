"""Reads a model and its tensors, and no file outside the model's folder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._base.errors import FormatError
from .operators.tensors import DTYPES

if TYPE_CHECKING:
    from onnx import ModelProto, TensorProto


@dataclass(frozen=True)
class Model:
    proto: ModelProto
    path: Path | None

    def damaged(self, fault: str) -> FormatError:
        return _damaged(self.path, fault)

    def read_tensor(self, tensor: TensorProto) -> NDArray[Any]:
        """Return a tensor whose type is among `DTYPES`."""
        import onnx

        try:
            if tensor.data_location == tensor.EXTERNAL:
                name, data = tensor.name, self._external_data(tensor)
                tensor = onnx.TensorProto(
                    name=name, dims=tensor.dims, data_type=tensor.data_type, raw_data=data
                )
            values = onnx.numpy_helper.to_array(tensor)
            if values.shape != tuple(tensor.dims):
                raise ValueError("a length is negative")
        except FormatError:
            raise
        except (ValueError, OverflowError) as error:
            fault = f"the tensor {tensor.name!r} of shape {tuple(tensor.dims)} is unreadable"
            raise self.damaged(f"{fault} ({error})") from None
        with np.errstate(invalid="ignore"):  # of a signalling NaN
            return values.astype(DTYPES[tensor.data_type])

    def _external_data(self, tensor: TensorProto) -> bytes:
        fields = {entry.key: entry.value for entry in tensor.external_data}
        path = self._file_in_folder(fields.get("location", ""), tensor.name)
        size, start = path.stat().st_size, int(fields.get("offset", 0))
        end = start + int(fields["length"]) if "length" in fields else size
        if not 0 <= start <= end <= size:
            raise ValueError(f"it takes the bytes {start} to {end} of {path.name}, out of {size}")
        with path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def _file_in_folder(self, location: str, tensor: str) -> Path:
        subject = f"The tensor {tensor!r} has its external data in {location!r}"
        if not self.path:
            raise FormatError(
                f"{subject}, and a model in memory has no folder. Give from_onnx the model's path."
            )
        folder = self.path.parent.resolve()
        path = Path(os.path.realpath(folder / location))
        if not path.is_relative_to(folder):
            fault = "leads outside the model's folder"
        elif not path.is_file():
            fault = "is missing, or is no regular file"
        elif path.stat().st_nlink > 1:
            fault = "is a hard link, perhaps to a file outside the model's folder"
        else:
            return path
        raise FormatError(f"{subject}, which {fault}. Put a copy of the data in {folder}.")


def read_model(given: object) -> Model:
    try:
        import onnx
    except ImportError as error:
        raise ImportError("from_onnx needs the package onnx. Install cyclotome[ml].") from error

    if isinstance(given, onnx.ModelProto):
        model = Model(given, None)
    elif isinstance(given, bytes | bytearray | memoryview):
        model = _parse(bytes(given), None)
    elif isinstance(given, str | os.PathLike):
        model = _parse(Path(given).read_bytes(), Path(given))
    else:
        raise TypeError(
            f"from_onnx takes a path, bytes or an onnx.ModelProto, not {type(given).__name__}. "
            "Export a PyTorch module by torch.onnx.export first."
        )
    if not model.proto.graph.output:
        raise model.damaged("it has no graph with an output")
    return model


def _parse(data: bytes, path: Path | None) -> Model:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return Model(onnx.ModelProto.FromString(data), path)
    except (DecodeError, UnicodeDecodeError):
        raise _damaged(path, f"its {len(data)} bytes cannot be parsed") from None


def _damaged(path: Path | None, fault: str) -> FormatError:
    return FormatError(f"{path or 'This'} is a damaged ONNX model, or is none: {fault}.")
