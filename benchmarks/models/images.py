"""Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), from Debian's dataset-fashion-mnist."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..speed.records import Unavailable

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def fashion_mnist(
    part: Literal["train", "t10k"], count: int
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Return the first images of a part, as 28 by 28 pixels from 0 to 1, and their labels."""
    images = _read(f"{part}-images-idx3-ubyte.gz", header=16, size=count * 28 * 28)
    labels = _read(f"{part}-labels-idx1-ubyte.gz", header=8, size=count)
    return images.reshape(count, 28, 28) / 255, labels


def _read(name: str, header: int, size: int) -> NDArray[np.uint8]:
    if not (path := FOLDER / name).exists():
        raise Unavailable(f"{path} is missing. On Debian, install dataset-fashion-mnist.")
    with gzip.open(path) as file:
        return np.frombuffer(file.read(header + size), np.uint8, offset=header)
