"""Whole ONNX models, as exporters write them."""

import inspect
import pickle

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import cyclotome as cy
from cyclotome import ml
from support.onnx import assert_agree, build, examples, expected, node, one_node, run, weights


def constant(name, value):
    return node("Constant", [], [name], value=numpy_helper.from_array(np.array(value)))


def convolutional(batch):
    """It flattens as PyTorch writes x.view(x.size(0), -1)."""
    nodes = [
        node("Conv", ["x", "k", "b"], ["c"], pads=[1] * 4, strides=[2, 2]),
        node("BatchNormalization", ["c", "v", "b", "b", "v"], ["n"]),
        node("Mul", ["n", "n"], ["a"]),
        node("AveragePool", ["a"], ["p"], kernel_shape=[2, 2]),
        node("Shape", ["p"], ["shape"]),
        constant("zero", 0),
        node("Gather", ["shape", "zero"], ["rows"]),
        constant("axes", [0]),
        node("Unsqueeze", ["rows", "axes"], ["first"]),
        constant("rest", [-1]),
        node("Concat", ["first", "rest"], ["flat"], axis=0),
        node("Reshape", ["p", "flat"], ["f"]),
        node("Dropout", ["f"], ["d", "mask"]),
        node("Identity", ["w"], ["shared"]),
        node("Gemm", ["d", "shared"], ["y"], transB=1),
    ]
    constants = {"k": weights(2, 1, 3, 3) / 3, "b": weights(2), "v": weights(2, low=0.5)}
    return build(nodes, {"x": (batch, 1, 5, 5)}, constants | {"w": weights(3, 8)})


def layer_norm_and_gelu():
    """Opsets before 17 spell both out."""
    nodes = [
        node("MatMul", ["x", "w"], ["h"]),
        node("ReduceMean", ["h"], ["mean"], axes=[-1]),
        node("Sub", ["h", "mean"], ["centred"]),
        node("Pow", ["centred", "two"], ["squares"]),
        node("ReduceMean", ["squares"], ["variance"], axes=[-1]),
        node("Add", ["variance", "epsilon"], ["safe"]),
        node("Sqrt", ["safe"], ["deviation"]),
        node("Div", ["centred", "deviation"], ["n"]),
        node("Div", ["n", "root"], ["scaled"]),
        node("Erf", ["scaled"], ["erf"]),
        node("Add", ["erf", "one"], ["gate"]),
        node("Mul", ["n", "gate"], ["gated"]),
        node("Mul", ["gated", "half"], ["y"]),
    ]
    numbers = {"two": 2.0, "epsilon": 1e-5, "root": 2**0.5, "one": 1.0, "half": 0.5}
    return build(nodes, {"x": ("n", 3)}, numbers | {"w": weights(3, 8)}, opset=14)


@pytest.mark.parametrize(("batch", "rows"), [("n", 2), (1, 1)])
def test_a_network_takes_its_rows_in_batches(batch, rows):
    model, (x,) = convolutional(batch), examples(convolutional("n"), rows=3)
    program = cy.compile(ml.from_onnx(model), cy.Input.like(x, rows), tolerance=1e-3, security=None)
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    assert_agree(run(stored, x), expected(convolutional("n"), x), 1e-3)


@pytest.mark.parametrize("has_samples", [False, True])
def test_a_layer_norm_compiles_with_and_without_samples(has_samples):
    (x,) = examples(model := layer_norm_and_gelu(), rows=50)
    given, samples = cy.Input((2, 3), -2, 2, dtype=float, batched=True), x if has_samples else None
    program = cy.compile(ml.from_onnx(model), given, tolerance=0.05, samples=samples, security=None)
    assert_agree(program.simulate(x), expected(model, x), 0.05)


def test_two_kernels_in_turn():
    nodes = [node("Conv", ["x", "a"], ["h"]), node("Conv", ["h", "b"], ["y"])]
    kernels = {"a": [[[[1, 0], [0, 0.5]]]], "b": [[[[1.0, -1], [2, 0]]]]}
    function = ml.from_onnx(build(nodes, {"x": (1, 1, 3, 3)}, kernels))
    x = np.arange(1, 10).reshape(1, 1, 3, 3)
    program = cy.compile(function, cy.Input(x.shape, 0, 9), tolerance=1e-3, security=None)
    assert function(x).tolist() == [[[[14.5]]]]
    assert run(program, x).item() == pytest.approx(14.5, abs=1e-3)


@pytest.mark.parametrize(
    ("op", "x", "result"),
    [
        ("GlobalAveragePool", np.arange(8).reshape(1, 2, 2, 2), [1.5, 5.5]),
        ("ReduceL2", [3, 4], [5]),
    ],
)
def test_known_results(op, x, result):
    function = ml.from_onnx(one_node(op, np.shape(x)))
    assert function(x).ravel().tolist() == result
    given = cy.Input(np.shape(x), x, np.add(x, 1), dtype=float)
    program = cy.compile(function, given, tolerance=1e-3, security=None)
    assert run(program, x).ravel() == pytest.approx(result, abs=1e-3)


def test_inputs_go_by_position_or_by_name_and_outputs_are_a_tuple():
    nodes = [node("Sub", ["input.1", "lambda"], ["d"]), node("Mul", ["d", "w"], ["p"])]
    inputs = {"input.1": (2,), "w": (2,), "lambda": (2,)}
    function = ml.from_onnx(build(nodes, inputs, {"w": [2.0, 3.0]}, ["p", "d", "w"]))
    assert list(inspect.signature(function).parameters) == ["input_1", "lambda_"]
    wanted = [np.array(x, float) for x in ([0, -3], [0, -1], [2, 3])]
    assert_agree(function([1, 0], lambda_=[1, 1]), wanted)

    program = cy.compile(function, *[cy.Input(2, 0, 1)] * 2, tolerance=1e-3, security=None)
    ctx, sk = program.plan.keygen()
    reply = program(ctx.encrypt([1, 0], input="input_1"), ctx.encrypt([1, 1], input="lambda_"))
    assert_agree(sk.decrypt(reply), wanted, 1e-3)


def test_the_function_keeps_its_own_weights():
    model = build([node("Add", ["x", "w"], ["y"])], {"x": (1,)}, {"w": [2.0]}, ["y", "w"])
    function = ml.from_onnx(model)
    model.Clear()
    function([1])[1][...] = 0
    assert pickle.loads(pickle.dumps(function))([1]) == function([1]) == (3, 2)


def test_an_embedding_takes_encrypted_indices():
    x = np.array([[4, 0, -1]])
    model = build([node("Gather", ["table", "x"], ["y"])], {"x": x}, {"table": weights(5, 2)})
    given = cy.Input(x.shape, -1, 4)
    program = cy.compile(ml.from_onnx(model), given, tolerance=1e-2, security=None)
    assert_agree(run(program, x), expected(model, x), 1e-2)


def test_a_model_of_integers_is_exact():
    x, nodes = np.array([[7, -7]], np.int32), [node("MatMul", ["x", "w"], ["h"])]
    constants = {"w": np.array([[3, -2], [2, 1]], np.int32), "d": np.int32(2)}
    model = build([*nodes, node("Div", ["h", "d"], ["y"])], {"x": x}, constants)
    program = cy.compile(ml.from_onnx(model), cy.Input((1, 2), -7, 7), security=None)
    assert run(program, x).tolist() == expected(model, x)[0].tolist() == [[3, -10]]


def branching(test, first="Squeeze"):
    """Squeeze the last axis if the test of x gives 1."""
    branches = {
        name: helper.make_graph(
            [node(op, ["x", "last"] if op == "Squeeze" else ["x"], [name])],
            name,
            [],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)],
        )
        for name, op in (("then_branch", first), ("else_branch", "Neg"))
    }
    nodes = [test, node("Equal", ["t", "one"], ["c"]), node("If", ["c"], ["y"], **branches)]
    return build(nodes, {"x": (2, "n")}, {"last": [-1], "one": [1]})


@pytest.mark.parametrize("length", [1, 3])
def test_a_branch_may_hang_on_a_shape(length):
    (x,) = examples(model := branching(node("Shape", ["x"], ["t"], start=1)), length)
    given = cy.Input(x.shape, -2, 2, dtype=float)
    program = cy.compile(ml.from_onnx(model), given, tolerance=1e-3, security=None)
    assert_agree(run(program, x), expected(model, x), 1e-3)


def test_a_branch_may_not_hang_on_a_value():
    with pytest.raises(TypeError, match=r"(?s)Hardmax.*If node.*not on the inputs' values"):
        ml.from_onnx(branching(node("ArgMax", ["x"], ["t"]), first="Hardmax"))
