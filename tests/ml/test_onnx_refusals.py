"""What from_onnx does with files, and with models and arrays that it cannot take."""

import contextlib
import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import cyclotome as cy
from cyclotome import ml
from support.onnx import build, node, one_node, weights

IMAGE = (1, 2, 4, 4)


def dense(batch=1):
    return one_node("Gemm", (batch, 3), [[1.0], [2.0], [4.0]], name="fc")


def test_all_that_is_not_supported_is_listed_at_once():
    nodes = [
        node("NonZero", ["x"], ["a"], name="first"),
        node("Relu", ["a"], ["b"], name="fine"),
        node("Relu", ["b"], ["c"], domain="com.example"),
        node("Pad", ["c", "s"], ["d"], name="third", mode="mirror", width=2),
        node("NonZero", ["d"], ["y"], name="fourth"),
    ]
    with pytest.raises(TypeError) as caught:
        ml.from_onnx(build(nodes, {"x": (2,)}, {"s": np.array([1j])}))
    assert str(caught.value).splitlines()[1:-1] == [
        "- the tensor 's': it has the type COMPLEX128",
        "- the NonZero node 'first': this operator is not supported in opset 18",
        "- the Relu node that gives 'c': the domain 'com.example' is not supported",
        "- the Pad node 'third': there is no support for the attribute width, or for "
        "mode='mirror' (only for 'constant' or 'reflect' or 'edge' or 'wrap')",
        "- the NonZero node 'fourth': this operator is not supported in opset 18",
    ]


def with_function():
    model = build([node("Block", ["x"], ["y"], domain="local")], {"x": (2,)})
    body, opsets = [node("Neg", ["a"], ["b"])], model.opset_import
    model.functions.append(helper.make_function("local", "Block", ["a"], ["b"], body, opsets))
    return model


STATISTICS = [IMAGE, *weights(4, 2, low=0.5)]
NAMES = ["x", "s", "s", "s", "s"]
UNSUPPORTED = {
    "training_mode=1": one_node("BatchNormalization", *STATISTICS, training_mode=1),
    "spatial=0": one_node("BatchNormalization", *STATISTICS, spatial=0, opset=7),
    "the output mean": build(
        [node("BatchNormalization", NAMES, list("yabcd"))], {"x": IMAGE}, {"s": [1.0, 1]}, opset=9
    ),
    "training_mode=True": one_node("Dropout", (2,), 0.5, True),
    "training_mode that is no constant": one_node("Dropout", (2,), 0.5, ()),
    "the output Indices": one_node("MaxPool", IMAGE, kernel_shape=[2, 2], outputs=2),
    "auto_pad='SAME'": one_node("MaxPool", IMAGE, kernel_shape=[2, 2], auto_pad="SAME"),
    "attribute output_shape": one_node("ConvTranspose", IMAGE, IMAGE, output_shape=[8, 8]),
    "mode='cubic'": one_node("Resize", IMAGE, None, [1.0] * 4, mode="cubic"),
    "Resize.*opset 10": one_node("Resize", IMAGE, [1.0] * 4, opset=10),
    "to has the type STRING": one_node("Cast", (2,), to=TensorProto.STRING),
    "to has the type UINT8": one_node("Cast", (2,), to=TensorProto.UINT8),
    "attribute value_string": one_node("Constant", value_string="a"),
    "opset 6": one_node("Relu", (2,), opset=6),
    "opset 999": one_node("Relu", (2,), opset=999),
    "inline_local_functions": with_function(),
    "path, bytes or an onnx.ModelProto, not dict": {},
}


@pytest.mark.parametrize("message", UNSUPPORTED)
def test_what_would_change_the_result_is_refused_by_name(message):
    with pytest.raises(TypeError, match=message):
        ml.from_onnx(UNSUPPORTED[message])


@pytest.mark.parametrize(
    ("batch", "shape", "message"),
    [
        (1, (3,), r"'x0' has the shape \(1, 3\), but got \(3,\).*x\[None\]"),
        (1, (5, 3), r"\(1, 3\), but got \(5, 3\).*dynamic batch axis"),
        ("n", (5, 2), r"\(n, 3\), but got \(5, 2\)"),
    ],
)
def test_a_wrong_shape_is_named_with_the_right_one(batch, shape, message):
    function = ml.from_onnx(dense(batch))
    with pytest.raises(ValueError, match=message):
        function(np.zeros(shape))
    with pytest.raises(ValueError, match=message):
        cy.compile(function, cy.Input(shape, 0, 1, dtype=float), tolerance=0.1)


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match=r"has the inputs \(x0\): too many"):
        ml.from_onnx(dense())([[1, 2, 3]], [1])
    with pytest.raises(TypeError, match="'x' takes int64, not float64"):
        ml.from_onnx(build([node("Neg", ["x"], ["y"])], {"x": np.array([1])}))([0.5])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (one_node("Conv", IMAGE, weights(1, 3, 2, 2)), "takes 3 channels, not 2"),
        (one_node("Conv", IMAGE, weights(1, 2, 5, 5)), "too small"),
        (one_node("Conv", IMAGE, weights(1, 2, 2, 2), kernel_shape=[3, 3]), "kernel_shape"),
        (one_node("Conv", IMAGE, weights(1, 2, 2, 2), strides=[0, 1]), "must be positive"),
        (one_node("Conv", IMAGE, weights(1, 2, 2)), "do not fit"),
        (one_node("MaxPool", IMAGE, kernel_shape=[1, 1], pads=[1] * 4), "nothing but padding"),
        (one_node("MatMul", IMAGE, weights(3, 2)), r"shapes \(1, 2, 4, 4\), \(3, 2\)"),
        (one_node("Split", IMAGE, [1, 2], axis=2, outputs=2), "does not split"),
        (one_node("Expand", IMAGE, [2**40, 1, 1, 1]), "past the limit"),
        (one_node("Pad", IMAGE, [2**20] * 8), "past the limit"),
    ],
)
def test_an_error_within_a_node_names_it(model, message):
    with pytest.raises(ValueError, match=message) as caught:
        ml.from_onnx(model)(np.zeros(IMAGE))
    assert f"in the {model.graph.node[0].op_type} node" in str(caught.value)


def test_a_refusal_of_the_compiler_names_the_node():
    given, function = (
        cy.Input(2, -1, 1, dtype=float),
        ml.from_onnx(one_node("Log", (2,), name="ln")),
    )
    with pytest.raises(cy.RangeError, match=r"(?s)samples=.*the Log node 'ln'"):
        cy.compile(function, given, tolerance=0.1)


def test_a_model_is_a_path_or_bytes(tmp_path):
    onnx.save(dense(), path := tmp_path / "model.onnx")
    for given in (path, str(path), path.read_bytes(), bytearray(path.read_bytes())):
        assert ml.from_onnx(given)([[1, 1, 1]]) == 7
    with pytest.raises(FileNotFoundError, match="other"):
        ml.from_onnx(tmp_path / "other.onnx")


def test_every_truncated_file_is_refused_by_name(tmp_path):
    data, path = dense().SerializeToString(), tmp_path / "cut.onnx"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(cy.FormatError, match=r"cut\.onnx is a damaged"):
            ml.from_onnx(path)


def test_a_changed_byte_gives_a_function_or_a_clear_error():
    model = one_node("Conv", IMAGE, weights(1, 2, 1, 1), strides=[2, 2], auto_pad="VALID")
    data, refused = model.SerializeToString(), 0
    for place in range(len(data)):
        for flip in (1, 16, 128):
            try:
                changed = data[:place] + bytes([data[place] ^ flip]) + data[place + 1 :]
                function = ml.from_onnx(changed)
            except (cy.FormatError, TypeError) as error:
                refused += 1
                assert "ONNX" in str(error) or "from_onnx" in str(error)  # noqa: PT017
            else:
                with contextlib.suppress(ValueError, TypeError):
                    function(np.zeros(IMAGE))
    assert refused > len(data)


def with_short_tensor():
    (model := dense()).graph.initializer[0].raw_data = b"1234"
    return model


DAMAGED = {
    "tensor 'x1' of shape \\(3, 1\\)": with_short_tensor(),
    "defines 'w'": build([node("Add", ["x", "w"], ["y"])], {"x": (1,)}),
    "outputs defines 'y'": build([], {"x": (1,)}),
    "'x' is .* given to two": build([node("Neg", ["x"], ["x"])], {"x": (1,)}),
    "Add node .* invalid": one_node("Add", (1,)),
    "Elu node .* invalid": one_node("Elu", (1,), alpha="one"),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_graph_is_refused(message):
    with pytest.raises(cy.FormatError, match=message):
        ml.from_onnx(DAMAGED[message])


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with the same weights inside it and beside it."""
    (inner := tmp_path / "model" / "inner").mkdir(parents=True)
    for place in (inner, tmp_path):
        (place / "data").write_bytes(np.array([9, 1, 2, 4], "<f4").tobytes())
    return inner.parent


def external(folder, location, offset=4, is_attribute=False):
    tensor = TensorProto(name="w", dims=[3], data_type=TensorProto.FLOAT, raw_data=b"")
    onnx.external_data_helper.set_external_data(tensor, str(location), offset, 12)
    tensor.ClearField("raw_data")
    nodes = [node("Constant", [], ["w"], value=tensor)] if is_attribute else []
    model = build([*nodes, node("Mul", ["x", "w"], ["y"])], {"x": ()})
    model.graph.initializer.extend([] if is_attribute else [tensor])
    (path := folder / "model.onnx").write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("is_attribute", [False, True])
def test_external_data_is_read_within_the_folder(folder, is_attribute):
    (folder / "link").symlink_to("inner/data")
    (alias := folder.parent / "alias").symlink_to(folder)
    for location in ("inner/data", "link"):
        path = external(alias, location, is_attribute=is_attribute)
        assert ml.from_onnx(path)(2).tolist() == [2, 4, 8]


@pytest.mark.parametrize("is_attribute", [False, True])
def test_no_file_outside_the_folder_is_read(folder, is_attribute):
    (folder / "link").symlink_to(outside := folder.parent / "data")
    (folder / "up").symlink_to(folder.parent)
    os.link(outside, folder / "hard")
    for location in ("../data", "inner/../../data", outside, "link", "up/data", "hard"):
        with pytest.raises(cy.FormatError, match="outside the model's folder"):
            ml.from_onnx(external(folder, location, is_attribute=is_attribute))


def test_a_model_in_memory_reads_no_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    data = external(folder, "inner/data").read_bytes()
    for given in (data, onnx.ModelProto.FromString(data)):
        with pytest.raises(cy.FormatError, match="Give from_onnx the model's path"):
            ml.from_onnx(given)


def test_missing_external_data_is_named(folder):
    os.mkfifo(folder / "pipe")
    for location in ("lost", "inner", "pipe"):
        with pytest.raises(cy.FormatError, match=f"'{location}', which is missing"):
            ml.from_onnx(external(folder, location))
    with pytest.raises(cy.FormatError, match="bytes 8 to 20 of data, out of 16"):
        ml.from_onnx(external(folder, "inner/data", offset=8))
