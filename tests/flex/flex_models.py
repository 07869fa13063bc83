"""Writes .tflite files of TensorFlow's own operators, whose inputs are constants."""

import struct

from conv_model import Vector, flatbuffer
from pkgeval_store.wire import field, varint

_CUSTOM = 32
# Each type's code in TFLite's schema and in TensorFlow's, and its format.
_TYPES = {
    "float": (0, 1, "f"),
    "int32": (2, 3, "i"),
    "uint8": (3, 4, "B"),
    "int64": (4, 9, "q"),
    "string": (5, 7, ""),
    "bool": (6, 10, "?"),
    "complex": (8, 8, ""),
    "resource": (13, 20, ""),
    "variant": (14, 21, ""),
}


class Type(str):
    pass


class Function(str):
    pass


SCALAR = object()
"""As an attribute, the shape with no dimension."""


def _value(value):
    """The fields of an AttrValue, which are those of its ListValue too."""
    if isinstance(value, list):
        return field(1, b"".join(map(_value, value)))
    if isinstance(value, Type):
        return field(6, _TYPES[value][1])
    if isinstance(value, Function):
        return field(10, field(1, value.encode()))
    if isinstance(value, str):
        return field(2, value.encode())
    if value is SCALAR:
        return field(7, b"")
    return bytes([(5 if isinstance(value, bool) else 3) << 3]) + varint(value % 2**64)


def _flexbuffer(*strings):
    """A vector of strings, with four bytes for every number."""
    data, starts = bytearray(), []
    for string in strings:
        data += struct.pack("<I", len(string))
        starts.append(len(data))
        data += string + bytes(4 - len(string) % 4)
    data += struct.pack("<I", len(strings))
    vector = len(data)
    for start in starts:
        data += struct.pack("<I", len(data) - start)
    data += bytes([5 << 2 | 2] * len(strings)) + bytes(-len(strings) % 4)
    return data + struct.pack("<IBB", len(data) - vector, 10 << 2 | 2, 4)


class Graph:
    """Tensors are numbers."""

    def __init__(self, model, name):
        self._model, self._name = model, name
        self._tensors, self._nodes = [], []
        self.inputs, self.outputs = [], []

    def tensor(self, kind, shape=(), buffer=0):
        self._tensors.append((Vector("i", shape), _TYPES[kind][0], buffer, Vector("B", b"t")))
        return len(self._tensors) - 1

    def constant(self, kind, values, shape=None):
        """A plain value is a scalar, and a list a vector unless it has a `shape`."""
        items = values if isinstance(values, list) else [values]
        if kind == "string":
            offsets = [4 * (len(items) + 2) + sum(map(len, items[:n])) for n in range(len(items) + 1)]
            data = struct.pack(f"<{len(items) + 2}i", len(items), *offsets) + b"".join(items)
        else:
            data = struct.pack(f"<{len(items)}{_TYPES[kind][2]}", *items)
        self._model.buffers.append((Vector("B", data),) if data else ())
        shape = shape or ([len(items)] if items is values else [])
        return self.tensor(kind, shape, len(self._model.buffers) - 1)

    def call(self, operator, inputs, gives, **attributes):
        """`gives` has its outputs' types, with spaces between."""
        node = field(1, f"n{len(self._nodes)}".encode()) + field(2, operator.encode())
        node += field(3, b"input") * len(inputs)
        for name, value in attributes.items():
            node += field(5, field(1, name.encode()) + field(2, _value(value)))
        outputs = [self.tensor(kind) for kind in gives.split()]
        code = self._model.operators.setdefault(operator, len(self._model.operators))
        options = Vector("B", _flexbuffer(operator.encode(), node))
        self._nodes.append((code, Vector("i", inputs), Vector("i", outputs), None, None, options))
        return outputs[0] if len(outputs) == 1 else outputs

    def table(self):
        ends = Vector("i", self.inputs), Vector("i", self.outputs)
        return self._tensors, *ends, self._nodes, Vector("B", self._name.encode())


class Model:
    def __init__(self):
        self.operators, self.buffers, self._graphs = {}, [()], []
        self.main = self.graph("main")

    def graph(self, name):
        self._graphs.append(Graph(self, name))
        return self._graphs[-1]

    def encode(self):
        codes = [(_CUSTOM, Vector("B", f"Flex{name}".encode()), 1, _CUSTOM) for name in self.operators]
        return flatbuffer((3, codes, [graph.table() for graph in self._graphs], None, self.buffers))
