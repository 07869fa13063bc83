"""Reads which of TensorFlow's operators a .tflite file uses."""

import struct
from functools import cache

from pkgeval import RecipeError, Source

_BLOCK = 1 << 16
_PREFIX = b"Flex"
_MAX_ITEMS = 100_000
_MAX_NAME = 1000
# The fields' numbers in TensorFlow Lite's schema.
_OPERATOR_CODES, _SUBGRAPHS, _CUSTOM_CODE = 1, 2, 1


class _FlatBuffer:
    """A model may have gigabytes of weights, so this reads only the blocks that it looks at."""

    def __init__(self, file: Source) -> None:
        self._block = cache(lambda number: file.read_bytes(number * _BLOCK, _BLOCK))

    def read(self, start: int, count: int) -> bytes:
        first, skipped = divmod(start, _BLOCK)
        blocks = range(first, (start + count - 1) // _BLOCK + 1) if start >= 0 else ()
        found = b"".join(map(self._block, blocks))[skipped : skipped + count]
        if len(found) < count:
            raise ValueError("it is cut short or damaged")
        return found

    def number(self, kind: str, start: int) -> int:
        return int(struct.unpack(f"<{kind}", self.read(start, struct.calcsize(kind)))[0])

    def follow(self, start: int) -> int:
        return start + self.number("I", start)

    def vector(self, table: int, field: int, limit: int) -> tuple[int, int]:
        """Where the items of a field start, and how many there are."""
        layout, slot = table - self.number("i", table), 4 + 2 * field
        if slot >= self.number("H", layout) or not (offset := self.number("H", layout + slot)):
            return 0, 0
        start = self.follow(table + offset)
        if (count := self.number("I", start)) > limit:
            raise ValueError("it is damaged")
        return start + 4, count


def read_model(model: Source) -> tuple[list[str], int]:
    """The names of its flex operators, and the number of its subgraphs."""
    buffer = _FlatBuffer(model)
    try:
        if model.read_bytes(4, 4) != b"TFL3":
            raise ValueError("it lacks the identifier TFL3")
        start, count = buffer.vector(buffer.follow(0), _OPERATOR_CODES, _MAX_ITEMS)
        _, subgraphs = buffer.vector(buffer.follow(0), _SUBGRAPHS, _MAX_ITEMS)
        codes = (buffer.follow(start + 4 * number) for number in range(count))
        names = [buffer.read(*buffer.vector(code, _CUSTOM_CODE, _MAX_NAME)) for code in codes]
    except ValueError as error:
        raise RecipeError(f"'{model.name}' is not a TensorFlow Lite model: {error}") from None
    flex = [name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX)]
    return [name.decode(errors="replace") for name in flex], subgraphs
