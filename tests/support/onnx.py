"""Builds ONNX models, and runs them in onnxruntime."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

node = helper.make_node


def weights(*shape, low=-1.0, high=1.0):
    return np.random.default_rng(shape).uniform(low, high, shape).astype(np.float32)


def build(nodes, inputs, constants=None, outputs=("y",), opset=18):
    """An input is a shape of floats, or an example array. A constant is an array or a literal."""
    graph = helper.make_graph(
        nodes,
        "test",
        [_declared(name, x) for name, x in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(_narrow(x), name) for name, x in (constants or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def _narrow(values):
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def _declared(name, x):
    dtype, shape = (np.dtype("f4"), x) if isinstance(x, tuple) else (_narrow(x).dtype, x.shape)
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)


def one_node(op, *operands, opset=18, outputs=1, **attributes):
    """A tuple is the shape of an input, None is left out, and any other operand is a constant."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(operands)]
    given = {name: x for name, x in zip(names, operands, strict=True) if name}
    inputs = {name: x for name, x in given.items() if isinstance(x, tuple)}
    constants = {name: x for name, x in given.items() if name not in inputs}
    results = [f"y{i}" for i in range(outputs)]
    return build([node(op, names, results, **attributes)], inputs, constants, results, opset)


def examples(model, rows=3, seed=0):
    """Return values within ±2 for each input."""
    rng = np.random.default_rng(seed)
    shapes = [
        [d.dim_value or rows for d in x.type.tensor_type.shape.dim] for x in model.graph.input
    ]
    return [rng.uniform(-2, 2, shape).astype(np.float32) for shape in shapes]


def expected(model, *arrays):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    feed = {x.name: _narrow(array) for x, array in zip(session.get_inputs(), arrays, strict=True)}
    return session.run(None, feed)


def assert_agree(found, wanted, tolerance=1e-5):
    """Compare a function's result with onnxruntime's list."""
    assert isinstance(found, tuple) == (len(wanted) > 1)
    for x, y in zip(found if isinstance(found, tuple) else [found], wanted, strict=True):
        assert (x.shape, x.dtype.kind) == (y.shape, y.dtype.kind)
        np.testing.assert_allclose(x, y, rtol=1e-5, atol=tolerance)


def run(program, *arrays):
    ctx, sk = program.plan.keygen()
    return sk.decrypt(program(*(ctx.encrypt(x, input=i) for i, x in enumerate(arrays))))
