"""Durations, zones and wide integers. Parquet has no such types, so only a file's Arrow schema gives them.

That schema is a FlatBuffers message (Message.fbs and Schema.fbs of Apache Arrow). Arrow's own libraries are too large
to depend on for these few facts.
"""

import base64
import struct
from collections.abc import Iterator
from dataclasses import dataclass

# The slots of the tables Message, Schema, Field, Duration, Int and Timestamp.
HEADER, FIELDS, NAME, TYPE_ID, TYPE, CHILDREN, UNIT, BIT_WIDTH, ZONE = 2, 1, 0, 2, 3, 5, 0, 0, 1
INT, TIMESTAMP, DURATION = 2, 10, 18
MILLISECOND = 1


@dataclass(frozen=True)
class _Node:
    data: bytes
    start: int

    def number(self, slot: int, form: str, default: int) -> int:
        place = self._place(slot)
        return self._read(form, place) if place else default

    def child(self, slot: int) -> "_Node":
        return self.pointed_at(self._place(slot))

    def children(self, slot: int) -> list["_Node"]:
        start, length = self._vector(slot)
        return [self.pointed_at(start + 4 * index) for index in range(length)]

    def text(self, slot: int) -> str:
        start, length = self._vector(slot)
        return self.data[start : start + length].decode()

    def pointed_at(self, place: int) -> "_Node":
        return _Node(self.data, place + self._read("<I", place))

    def _vector(self, slot: int) -> tuple[int, int]:
        start = self.child(slot).start
        return start + 4, self._read("<I", start) if self._place(slot) else 0

    def _place(self, slot: int) -> int:
        """0 if the slot is empty."""
        slots, entry = self.start - self._read("<i", self.start), 4 + 2 * slot
        offset = self._read("<H", slots + entry) if entry < self._read("<H", slots) else 0
        return offset and self.start + offset

    def _read(self, form: str, place: int) -> int:
        return int(struct.unpack_from(form, self.data, place)[0])


@dataclass(frozen=True)
class ArrowType:
    duration_places: int | None = None
    """If the column is or holds a duration, the decimal places of a second that its unit stands for."""
    integer_bits: int = 0
    """Those of the widest integer that it is or holds."""
    zone: str = ""
    """If it is a timestamp with a zone, that zone's name or its offset, such as +01:00."""


def arrow_types(encoded: bytes) -> dict[str, ArrowType]:
    # The message follows its length, and in all but the oldest files a marker.
    message = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]
    fields = _Node(message, 0).pointed_at(0).child(HEADER).children(FIELDS)
    return {field.text(NAME): _arrow_type(field) for field in fields}


def _arrow_type(field: _Node) -> ArrowType:
    places = (3 * duration.number(UNIT, "<h", MILLISECOND) for duration in _types_within(field, DURATION))
    bits = (integer.number(BIT_WIDTH, "<i", 0) for integer in _types_within(field, INT))
    zone = field.child(TYPE).text(ZONE) if field.number(TYPE_ID, "B", 0) == TIMESTAMP else ""
    return ArrowType(next(places, None), max(bits, default=0), zone)


def _types_within(field: _Node, type_id: int) -> Iterator[_Node]:
    if field.number(TYPE_ID, "B", 0) == type_id:
        yield field.child(TYPE)
    for child in field.children(CHILDREN):
        yield from _types_within(child, type_id)
