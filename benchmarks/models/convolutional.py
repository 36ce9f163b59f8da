"""A small CNN with square activations, and ResNet-20, each as an ONNX model on one image.

Their weights are seeded and not trained. The batch norms are fitted to real images.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import cyclotome as cy
from cyclotome import ml

from .images import fashion_mnist
from .workload import Workload

Floats = NDArray[np.float64]


class Scores(Workload):
    """A classifier's scores, of which the client takes the largest."""

    def check(self, result: NDArray[Any]) -> str:
        if not np.array_equal(result.argmax(axis=1), self.expected.argmax(axis=1)):
            raise AssertionError(f"The scores {result} have another label than {self.expected}.")
        return f"the same label, {super().check(result)}"


class Tensor(NamedTuple):
    name: str
    values: Floats  # on the images that the batch norms are fitted to


class Network:
    """Writes an ONNX graph layer by layer, and takes some images through it."""

    def __init__(self, images: Floats) -> None:
        self.input = Tensor("image", images)
        self._random = np.random.default_rng(0)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def conv(self, x: Tensor, channels: int, size: int, stride: int, padding: int) -> Tensor:
        kernel = self._weights(channels, x.values.shape[1], size, size)
        padded = np.pad(x.values, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
        windows = sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]
        values = np.einsum("ncxyij,ocij->noxy", windows, kernel, optimize=True)
        return self._node("Conv", values, x, kernel, strides=[stride] * 2, pads=[padding] * 4)

    def batch_norm(self, x: Tensor) -> Tensor:
        mean, variance = x.values.mean(axis=(0, 2, 3)), x.values.var(axis=(0, 2, 3))
        values = (x.values - mean[:, None, None]) / np.sqrt(variance + 1e-5)[:, None, None]
        ones = np.ones_like(mean)
        return self._node("BatchNormalization", values, x, ones, 0 * ones, mean, variance)

    def relu(self, x: Tensor) -> Tensor:
        return self._node("Relu", np.maximum(x.values, 0), x)

    def square(self, x: Tensor) -> Tensor:
        return self._node("Mul", x.values**2, x, x)

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return self._node("Add", x.values + y.values, x, y)

    def pool(self, x: Tensor) -> Tensor:
        return self._node("GlobalAveragePool", x.values.mean(axis=(2, 3), keepdims=True), x)

    def dense(self, x: Tensor, units: int) -> Tensor:
        x = self._node("Flatten", x.values.reshape(len(x.values), -1), x)
        weights, bias = self._weights(units, x.values.shape[1]), self._random.normal(0, 0.1, units)
        return self._node("Gemm", x.values @ weights.T + bias, x, weights, bias, transB=1)

    def workload(self, scores: Tensor, image: Floats, **options: Any) -> Workload:
        """Return the model on one image, with the scores that onnxruntime gives."""
        import onnxruntime
        from onnx import TensorProto, helper

        ends = [
            [helper.make_tensor_value_info(x.name, TensorProto.FLOAT, (1, *x.values.shape[1:]))]
            for x in (self.input, scores)
        ]
        graph = helper.make_graph(self._nodes, "network", *ends, self._constants)
        opsets = [helper.make_opsetid("", 17)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        feed = {self.input.name: image.astype(np.float32)}
        return Scores(
            function=ml.from_onnx(model),
            inputs=[cy.Input(image.shape, 0, 1, dtype=float)],
            values=[image],
            expected=onnxruntime.InferenceSession(model).run(None, feed)[0],
            **options,
        )

    def _weights(self, *shape: int) -> Floats:
        return self._random.normal(0, np.prod(shape[1:]) ** -0.5, shape)

    def _node(self, kind: str, values: Floats, *inputs: Tensor | Floats, **options: Any) -> Tensor:
        from onnx import helper

        names = [x.name if isinstance(x, Tensor) else self._constant(x) for x in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"x{len(self._nodes)}"], **options))
        return Tensor(self._nodes[-1].output[0], values)

    def _constant(self, values: Floats) -> str:
        from onnx import numpy_helper

        name = f"w{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name


def small_cnn() -> Workload:
    """4 filters of 7 by 7 at stride 3, and dense layers of 64 and 10 units."""
    image = fashion_mnist("t10k", 1)[0][:, None]
    net = Network(image)
    x = net.square(net.conv(net.input, 4, 7, stride=3, padding=0))
    return net.workload(net.dense(net.square(net.dense(x, 64)), 10), image, tolerance=0.01)


def resnet(blocks: int = 3, width: int = 16, tolerance: float = 0.1) -> Workload:
    """He et al.'s network for CIFAR-10, of 6 * blocks + 2 layers, with projection shortcuts."""
    images, image = (_as_cifar(fashion_mnist(*x)[0]) for x in (("train", 32), ("t10k", 1)))
    net = Network(images)

    def layer(x: Tensor, channels: int, size: int = 3, stride: int = 1) -> Tensor:
        return net.batch_norm(net.conv(x, channels, size, stride, size // 2))

    x = net.relu(layer(net.input, width))
    for channels in np.repeat([width, 2 * width, 4 * width], blocks).tolist():
        stride = channels // x.values.shape[1]
        y = layer(net.relu(layer(x, channels, stride=stride)), channels)
        x = net.relu(net.add(y, layer(x, channels, 1, stride) if stride > 1 else x))
    samples = [(sample[None],) for sample in images]
    return net.workload(net.dense(net.pool(x), 10), image, tolerance=tolerance, samples=samples)


def _as_cifar(images: Floats) -> Floats:
    """Pad them to 32 by 32, and repeat them in three colours."""
    return np.pad(images, [(0, 0), (2, 2), (2, 2)])[:, None].repeat(3, axis=1)


WORKLOADS: dict[str, Callable[[], Workload]] = {"CNN with squares, 1 image": small_cnn}
LONG_WORKLOADS: dict[str, Callable[[], Workload]] = {"ResNet-20, seeded weights, 1 image": resnet}
