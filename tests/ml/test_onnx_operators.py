"""Each operator against onnxruntime, in the clear and encrypted."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from onnx import TensorProto, numpy_helper

import cyclotome as cy
from cyclotome import ml
from cyclotome.ml._onnx.operators import registry
from support.onnx import assert_agree, build, examples, expected, node, one_node, run, weights

ROWS, CUBE, LINE, IMAGE, VOLUME = (2, 3), (2, 3, 2), (1, 2, 5), (1, 2, 4, 5), (1, 1, 3, 3, 3)
POSITIVE = weights(2, low=0.5)


def after(first, *constants, then, **attributes):
    """Apply an operator to the result of another, which keeps it in its domain."""
    names = {f"c{i}": x for i, x in enumerate(constants)}
    nodes = [node(first, ["x", *names], ["t"]), node(then, ["t"], ["y"], **attributes)]
    return build(nodes, {"x": ROWS}, names)


def on_comparisons(op, *others):
    nodes = [node("Less", ["x", "c"], ["a"]), node("Greater", ["x", "d"], ["b"])]
    nodes.append(node(op, ["a", *others], ["y"]))
    return build(nodes, {"x": ROWS}, {"c": 0.5, "d": -1.0})


def added_to_input(*nodes, **constants):
    """The nodes give a plain t."""
    last = [node("CastLike", ["t", "x"], ["u"]), node("Add", ["x", "u"], ["y"])]
    return build([*nodes, *last], {"x": ROWS}, constants)


SMOOTH = "Atan Cos Erf Exp Mish Neg Sigmoid Sin Softplus Tanh Identity Dropout"
KINKED = "Abs Celu Elu HardSigmoid HardSwish LeakyRelu Relu Selu Sign Softsign ThresholdedRelu"
BINARY = "Add Sub Mul Max Min Sum Mean Less LessOrEqual Greater GreaterOrEqual Equal"
REDUCTIONS = "L1 L2 LogSumExp Max Mean Min Prod SumSquare"
COMMON = {"Gemm", "Conv", "AveragePool", "MaxPool", "Relu", "Sigmoid", "Softmax", "ArgMax", "Pad"}
SEVENS = numpy_helper.from_array(np.array([7]))

MODELS = [
    *(one_node(op, ROWS) for op in f"{SMOOTH} {KINKED}".split()),
    *(one_node(op, ROWS, (3,)) for op in BINARY.split()),
    *(after("Add", 3.0, then=op) for op in ("Log", "Sqrt", "Reciprocal", "ReduceLogSum")),
    *(on_comparisons(op, "b") for op in ("And", "Or", "Xor")),
    on_comparisons("Not"),
    on_comparisons("Where", "x", "c"),
    after("Greater", 0.0, then="Cast", to=TensorProto.FLOAT),
    one_node("Cast", ROWS, to=TensorProto.DOUBLE),
    one_node("Sub", weights(3), ROWS),
    one_node("Sum", ROWS, ROWS, weights(3)),
    one_node("Div", ROWS, weights(3, low=0.5)),
    one_node("Pow", ROWS, 2.0),
    one_node("Pow", ROWS, [[[3]]]),
    one_node("Pow", 2.0, ROWS),
    one_node("Clip", ROWS, -1.0, 0.5),
    one_node("Clip", ROWS, None, 0.5),
    one_node("Clip", ROWS, 0.0, np.inf),
    one_node("Clip", ROWS, min=0.0, max=1.0, opset=10),
    one_node("Clip", ROWS, min=0.0, max=3.4028235e38, opset=9),
    one_node("Dropout", ROWS, 0.3, False),
    one_node("Dropout", ROWS, ratio=0.3, opset=9),
    one_node("Gelu", ROWS, opset=20),
    one_node("Gelu", ROWS, approximate="tanh", opset=20),
    one_node("Swish", ROWS, alpha=1.5, opset=24),
    *(one_node(op, ROWS, alpha=0.7) for op in ("LeakyRelu", "Elu", "Celu", "ThresholdedRelu")),
    one_node("Selu", ROWS, alpha=1.2, gamma=0.8),
    one_node("HardSigmoid", ROWS, alpha=0.6, beta=0.3),
    one_node("PRelu", CUBE, weights(3, 1)),
    *(
        one_node(op, CUBE, opset=opset, **axis)
        for op in ("Softmax", "LogSoftmax")
        for opset in (12, 13)
        for axis in ({}, {"axis": -2})
    ),
    one_node("Gemm", ROWS, weights(4, 3), weights(4), transB=1),
    one_node("Gemm", ROWS, weights(2, 4), weights(3, 1), transA=1, alpha=0.5, beta=-2.0),
    one_node("Gemm", weights(4, 2), ROWS),
    one_node("MatMul", CUBE, weights(2, 4)),
    one_node("MatMul", CUBE, (2, 2, 3)),
    one_node("MatMul", (3,), weights(3, 2)),
    one_node("Einsum", CUBE, weights(3, 4), equation="bij, ik -> bkj"),
    one_node("Conv", LINE, weights(3, 2, 2), weights(3), strides=[2], pads=[1, 0]),
    one_node("Conv", IMAGE, weights(4, 1, 2, 2), group=2, dilations=[2, 1], pads=[1, 0, 0, 1]),
    one_node("Conv", IMAGE, weights(1, 2, 3, 2), auto_pad="SAME_LOWER", strides=[2, 1]),
    one_node("Conv", IMAGE, weights(3, 2, 1, 1), strides=[2, 2], kernel_shape=[1, 1]),
    one_node("Conv", VOLUME, weights(2, 1, 2, 2, 2), weights(2), auto_pad="VALID"),
    one_node("Conv", LINE, (1, 2, 3)),
    one_node("ConvTranspose", LINE, weights(2, 2, 2), weights(4), group=2, dilations=[2]),
    one_node(
        "ConvTranspose",
        (1, 2, 2, 3),
        weights(2, 1, 3, 2),
        strides=[2, 3],
        pads=[1, 2, 1, 0],
        output_padding=[1, 0],
    ),
    *(
        model
        for op in ("AveragePool", "MaxPool")
        for model in (
            one_node(op, IMAGE, kernel_shape=[2, 2], strides=[2, 2]),
            one_node(op, LINE, kernel_shape=[3], strides=[2], pads=[1, 0], ceil_mode=1),
            one_node(op, LINE, kernel_shape=[2], dilations=[2], pads=[1, 1], opset=19),
            one_node(op, VOLUME, kernel_shape=[2, 1, 2], auto_pad="SAME_UPPER"),
            one_node(f"Global{op}", (1, 2, 2, 2)),
        )
    ),
    one_node("AveragePool", IMAGE, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1),
    one_node("BatchNormalization", IMAGE, *weights(3, 2), POSITIVE, epsilon=0.1, momentum=0.5),
    one_node("BatchNormalization", (3, 2), *weights(3, 2), POSITIVE, spatial=1, opset=8),
    one_node("LayerNormalization", ROWS, *weights(2, 3), epsilon=0.1),
    one_node("LayerNormalization", CUBE, weights(3, 2), axis=1, epsilon=0.1),
    one_node("RMSNormalization", ROWS, weights(3), epsilon=0.1, opset=23),
    one_node("InstanceNormalization", LINE, *weights(2, 2), epsilon=0.1),
    one_node("GroupNormalization", (1, 4, 2), *weights(2, 4), num_groups=2, epsilon=0.1, opset=21),
    *(one_node(f"Reduce{op}", CUBE, [-2], keepdims=0) for op in REDUCTIONS.split()),
    one_node("ReduceMean", CUBE, axes=[0, 2], opset=17),
    one_node("ReduceSum", CUBE, axes=[1], opset=12),
    one_node("ReduceSum", CUBE, keepdims=0),
    one_node("ReduceSum", CUBE, np.zeros(0, int), noop_with_empty_axes=1),
    one_node("CumSum", CUBE, -2),
    one_node("ArgMax", ROWS, axis=1, keepdims=0),
    one_node("ArgMax", ROWS, axis=-1, select_last_index=1),
    one_node("ArgMin", ROWS),
    one_node("Reshape", CUBE, [0, -1]),
    one_node("Reshape", CUBE, [3, 4], allowzero=1),
    *(one_node("Flatten", CUBE, axis=axis) for axis in (0, -1, 3)),
    one_node("Squeeze", VOLUME),
    one_node("Squeeze", VOLUME, [-4]),
    one_node("Squeeze", VOLUME, axes=[0], opset=11),
    one_node("Unsqueeze", ROWS, [-1, 0]),
    one_node("Unsqueeze", ROWS, axes=[1], opset=11),
    one_node("Transpose", CUBE),
    one_node("Transpose", CUBE, perm=[1, 2, 0]),
    one_node("Expand", (3, 1), [2, 1, 2]),
    one_node("Tile", ROWS, [1, 2]),
    one_node("Concat", weights(2, 1), ROWS, (2, 2), axis=-1),
    one_node("Split", LINE, [1, 4], axis=2, outputs=2),
    one_node("Split", LINE, axis=-1, num_outputs=3, outputs=3),
    one_node("Split", LINE, axis=2, split=[3, 2], outputs=2, opset=11),
    one_node("Split", ROWS, outputs=2, opset=13),
    one_node("Slice", IMAGE, [1, -1], [2**63 - 1, -(2**63)], [2, -1], [2, -2]),
    one_node("Slice", LINE, [-9], [-20], [2], [-1]),
    one_node("Slice", ROWS, starts=[0, 1], ends=[1, 9], opset=9),
    one_node("Gather", CUBE, [[2, -3], [0, 0]], axis=1),
    one_node("Gather", CUBE, 1),
    one_node("GatherND", CUBE, [[1, 2], [0, -1]]),
    one_node("Pad", ROWS, [0, 2, 1, -1], 0.5),
    one_node("Pad", ROWS, pads=[0, 1, 0, 1], value=-1.0, opset=10),
    *(
        one_node("Pad", LINE, [2, 1], None, [-1], mode=x, opset=19)
        for x in ("reflect", "edge", "wrap")
    ),
    *(one_node("DepthToSpace", (1, 8, 1, 2), blocksize=2, mode=x) for x in ("DCR", "CRD")),
    one_node("SpaceToDepth", (1, 2, 2, 4), blocksize=2),
    one_node("Resize", LINE, None, [1, 1, 1.5]),
    one_node("Resize", IMAGE, None, None, [3, 7], axes=[2, 3], mode="linear"),
    one_node("Upsample", (1, 1, 2, 2), [1.0, 1, 2, 2], opset=9),
    one_node("Upsample", (1, 1, 2, 2), scales=[1.0, 1.0, 2.0, 3.0], mode="linear", opset=8),
    added_to_input(node("Size", ["x"], ["t"])),
    added_to_input(node("Shape", ["x"], ["t"], start=-1)),
    added_to_input(node("Constant", [], ["t"], value_floats=[1.0, 2.5, 3.0])),
    added_to_input(node("ConstantOfShape", ["s"], ["t"], value=SEVENS), s=[2, 1]),
    added_to_input(node("Range", ["a", "b", "c"], ["t"]), a=7, b=0, c=-3),
    *(
        added_to_input(node(op, ["a", "b"], ["t"]), a=[7, -7, 7], b=[2, 2, -2])
        for op in ("Div", "Mod")
    ),
    added_to_input(node("Mod", ["a", "b"], ["t"], fmod=1), a=[7, -7, 7], b=[2, 2, -2]),
    *(added_to_input(node(op, ["a"], ["t"]), a=[1.5, -1.5, 2]) for op in ("Floor", "Ceil")),
]


def test_a_crop_may_reach_into_the_padding():
    assert ml.from_onnx(one_node("Pad", (3,), [-4, 2], 7.0))([1, 2, 3]).tolist() == [7]


def name_of(model):
    return "-".join(x.op_type for x in model.graph.node)


def test_every_operator_has_a_model_and_is_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/guide/models.md").read_text()
    assert [name for name in registry._OPERATORS if f"`{name}`" not in page] == []
    assert {x.op_type for model in MODELS for x in model.graph.node} == set(registry._OPERATORS)


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_in_the_clear(model):
    arrays = examples(model)
    assert_agree(ml.from_onnx(model)(*arrays), expected(model, *arrays))


def slow_unless_common(model):
    """The default run has the first model of each of the operators that most networks use."""
    is_first = next(x for x in MODELS if name_of(x) == name_of(model)) is model
    return pytest.param(
        model, marks=() if is_first and name_of(model) in COMMON else pytest.mark.slow
    )


@pytest.mark.parametrize("model", [slow_unless_common(x) for x in MODELS], ids=name_of)
def test_encrypted(model):
    arrays = examples(model)
    inputs = [cy.Input(x.shape, -2, 2, dtype=float) for x in arrays]
    program = cy.compile(ml.from_onnx(model), *inputs, tolerance=0.02, security=None)
    assert_agree(run(program, *arrays), expected(model, *arrays), 0.02)


@st.composite
def windows(draw):
    """Draw the shape of an input, and the attributes that a convolution and the pools share."""
    rank = draw(st.integers(1, 3))

    def lengths(low, high):
        return draw(st.lists(st.integers(low, high), min_size=rank, max_size=rank))

    kernel = lengths(1, 3)
    attributes = {"kernel_shape": kernel, "strides": lengths(1, 3)}
    if auto_pad := draw(st.sampled_from(["", "", "", "VALID", "SAME_UPPER", "SAME_LOWER"])):
        attributes["auto_pad"] = auto_pad
        attributes["strides"] = list(map(min, kernel, attributes["strides"]))
    else:
        attributes["pads"] = [draw(st.integers(0, k - 1)) for k in kernel * 2]
        attributes["dilations"] = lengths(1, 2)
    return (2, 4, *lengths(5, 8)), attributes


@given(windows(), st.sampled_from([1, 2, 4]))
def test_any_convolution(window, group):
    shape, attributes = window
    kernel = weights(8, 4 // group, *attributes["kernel_shape"])
    test_in_the_clear(one_node("Conv", shape, kernel, weights(8), group=group, **attributes))


@given(windows(), st.sampled_from([1, 2]))
def test_any_transposed_convolution(window, group):
    shape, attributes = window
    assume(not attributes.get("auto_pad", "").startswith("SAME"))
    kernel = weights(4, 3, *attributes["kernel_shape"])
    test_in_the_clear(one_node("ConvTranspose", shape, kernel, group=group, **attributes))


@settings(max_examples=100)
@given(windows(), st.integers(0, 1), st.sampled_from([None, 0, 1]))
def test_any_pool(window, ceil_mode, count_include_pad):
    shape, attributes = window
    op = "MaxPool" if count_include_pad is None else "AveragePool"
    options = {"ceil_mode": ceil_mode, "count_include_pad": count_include_pad}
    test_in_the_clear(one_node(op, shape, opset=19, **attributes, **options))


@settings(max_examples=100)
@given(
    st.sampled_from(["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]),
    st.sampled_from([None, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    st.one_of(st.integers(1, 12), st.sampled_from([0.3, 0.5, 0.7, 1.5, 2.0, 3.0])),
)
def test_any_resizing(coordinates, rounding, target):
    operands = (None, [1, 2, target, 7]) if isinstance(target, int) else ([1, 1, target, 2],)
    options = {"nearest_mode": rounding, "mode": "nearest" if rounding else "linear"}
    options["coordinate_transformation_mode"] = coordinates
    test_in_the_clear(one_node("Resize", IMAGE, None, *operands, **options))


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize("last", [0, 1])
def test_equal_integers_give_the_index_that_is_asked_for(op, last):
    x = np.array([[3, 0, 3, 0]])
    model = build([node(op, ["x"], ["y"], axis=1, select_last_index=last)], {"x": x})
    program = cy.compile(function := ml.from_onnx(model), cy.Input(x.shape, 0, 3), security=None)
    assert_agree(function(x), wanted := expected(model, x))
    assert_agree(program.simulate(x), wanted)


@pytest.mark.parametrize("op", ["Sigmoid", "Softplus", "Mish", "Elu", "Softmax", "LogSoftmax"])
def test_large_values_do_not_overflow(op):
    x, model = np.array([[-900.0, 0, 900]]), one_node(op, (1, 3))
    assert_agree(ml.from_onnx(model)(x), expected(model, x))
