"""Models that need flex: upstream's two, and small ones that reach each library under TensorFlow's kernels."""

import math
import struct
from typing import NamedTuple

import pytest
from flex_models import SCALAR, Function, Model, Type

FLOAT, INT32, INT64, UINT8 = map(Type, ("float", "int32", "int64", "uint8"))
CASES = {}


def case(function):
    """The function fills a graph, and gives its output, that tensor's format, and the expected values."""
    CASES[function.__name__] = function


def model_of(name):
    """The file's bytes, the format of its one output, and the values that are expected there."""
    model = Model()
    output, kind, expected = CASES[name](model.main, model)
    model.main.outputs = [output]
    return model.encode(), kind, expected


@case
def convolution(g, _):
    image, weights = (
        g.constant("float", [*range(9)], [1, 3, 3, 1]),
        g.constant("float", [1, 0, 0, 2], [2, 2, 1, 1]),
    )
    found = g.call("Conv2D", [image, weights], "float", T=FLOAT, strides=[1, 1, 1, 1], padding="VALID")
    return found, "f", [8, 11, 17, 20]


@case
def product_and_slice(g, _):
    """MatMul is registered by a header's macro, and StridedSlice has its code in nine other files."""
    square = g.constant("float", [1, 2, 3, 4], [2, 2])
    product = g.call("MatMul", [square, square], "float", T=FLOAT)
    bounds = [g.constant("int32", each) for each in ([0, 1], [2, 2], [1, 1])]
    return g.call("StridedSlice", [product, *bounds], "float", T=FLOAT, Index=INT32), "f", [10, 22]


@case
def spectrum(g, _):
    inputs = [g.constant("float", [1, 2, 3, 4]), g.constant("int32", [4])]
    return g.call("RFFT", inputs, "complex"), "f", pytest.approx([10, 0, -2, 2, -2, 0], abs=1e-5)


@case
def tensor_list(g, _):
    shape, types = g.constant("int32", [2]), {"element_dtype": FLOAT}
    rows = g.constant("float", [1, 2, 3, 4], [2, 2])
    listed = g.call("TensorListFromTensor", [rows, shape], "variant", shape_type=INT32, **types)
    longer = g.call("TensorListPushBack", [listed, g.constant("float", [5, 6])], "variant", **types)
    return g.call("TensorListStack", [longer, shape], "float", **types), "f", [1, 2, 3, 4, 5, 6]


@case
def regular_expression(g, _):
    words = g.constant("string", [b"ab12", b"12ab"])
    return g.call("StaticRegexFullMatch", [words], "bool", pattern=r"\pL+\d\d"), "?", [True, False]


@case
def numbers_from_text(g, _):
    return g.call("StringToNumber", [g.constant("string", [b"1.5e3", b"-.25"])], "float"), "f", [1500, -0.25]


@case
def character_sets(g, _):
    text = g.constant("string", ["Ω日本".encode("shift_jis")])
    sets = {"input_encoding": "Shift_JIS", "output_encoding": "UTF-8"}
    lower = g.call(
        "StringLower", [g.call("UnicodeTranscode", [text], "string", **sets)], "string", encoding="utf-8"
    )
    return (
        g.call("UnicodeDecode", [lower], "int64 int32", input_encoding="UTF-8")[1],
        "i",
        [*map(ord, "ω日本")],
    )


@case
def png(g, _):
    pixels = [7 * n % 256 for n in range(4 * 5 * 3)]
    encoded = g.call("EncodePng", [g.constant("uint8", pixels, [4, 5, 3])], "string")
    return g.call("DecodePng", [encoded], "uint8"), "B", pixels


@case
def jpeg(g, _):
    pixels = [200, 40, 90] * 16 * 16
    encoded = g.call("EncodeJpeg", [g.constant("uint8", pixels, [16, 16, 3])], "string")
    return g.call("DecodeJpeg", [encoded], "uint8"), "B", pytest.approx(pixels, abs=3)


@case
def gif(g, _):
    """One pixel, of the second of two colours."""
    content = b"GIF89a\1\0\1\0\x80\0\0" + b"\0\0\0\x0a\x14\x1e" + b",\0\0\0\0\1\0\1\0\0" + b"\2\2\x4c\1\0;"
    return g.call("DecodeGif", [g.constant("string", content)], "uint8"), "B", [10, 20, 30]


@case
def dataset_with_a_function(g, model):
    adding = model.graph("adding")
    adding.inputs = [adding.tensor("int32"), adding.tensor("int32")]
    adding.outputs = [adding.call("AddV2", adding.inputs, "int32", T=INT32)]
    scalars = {"output_shapes": [SCALAR]}
    numbers = g.constant("int32", [1, 2, 3, 4])
    dataset = g.call("TensorSliceDataset", [numbers], "variant", Toutput_types=[INT32], **scalars)
    types = {"Tstate": [INT32], "Targuments": [], "output_types": [INT32]}
    inputs = [dataset, g.constant("int32", 100)]
    return g.call("ReduceDataset", inputs, "int32", f=Function("adding"), **types, **scalars), "i", [110]


REFUSAL = "Select TensorFlow op(s), included in the given model, is(are) not supported by this interpreter"


class Upstreams(NamedTuple):
    """One of upstream's test models. Each input is filled with one value, and so is each output."""

    inputs: dict[str, float]
    shape: tuple[int, ...]
    nodes: dict[str, int]
    outputs: list[float]

    def files(self):
        return {name: struct.pack("f", value) * math.prod(self.shape) for name, value in self.inputs.items()}

    def flags(self, folder):
        return [
            f"--graph={folder}/model",
            "--output_filepath=outputs",
            f"--input_layer={','.join(self.inputs)}",
            f"--input_layer_shape={':'.join(','.join(map(str, self.shape)) for _ in self.inputs)}",
            f"--input_layer_value_files={','.join(f'{name}:{folder}/{name}' for name in self.inputs)}",
        ]

    @property
    def expected(self):
        return pytest.approx([value for value in self.outputs for _ in range(math.prod(self.shape))])


UPSTREAMS = {
    "multi_add_flex.bin": Upstreams({"a": 1, "b": 2, "c": 4, "d": 8}, (5,), {"AddV2": 3}, [7, 14]),
    "softplus_flex.bin": Upstreams({"input": 1}, (1, 2, 2), {"Softplus": 1}, [math.log(1 + math.e)]),
}


def unpacked(kind, data):
    return [value for (value,) in struct.iter_unpack(kind, data)]
