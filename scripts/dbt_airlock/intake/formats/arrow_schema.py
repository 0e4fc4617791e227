"""The units of durations. Parquet has no such type, so only the Arrow schema in a file's metadata gives them.

That schema is a FlatBuffers message (Message.fbs and Schema.fbs of Apache Arrow). Arrow's own libraries are too large
to depend on for this one fact.
"""

import base64
import struct
from dataclasses import dataclass

# The slots of the tables Message, Schema, Field and Duration.
HEADER, FIELDS, NAME, TYPE_ID, TYPE, CHILDREN, UNIT = 2, 1, 0, 2, 3, 5, 0
DURATION = 18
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


def duration_places(encoded: bytes) -> dict[str, int]:
    """For each column that is or holds a duration, the decimal places of a second that its unit stands for."""
    # The message follows its length, and in all but the oldest files a marker.
    message = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]
    fields = _Node(message, 0).pointed_at(0).child(HEADER).children(FIELDS)
    return {field.text(NAME): places for field in fields if (places := _places(field)) is not None}


def _places(field: _Node) -> int | None:
    if field.number(TYPE_ID, "B", 0) == DURATION:
        return 3 * field.child(TYPE).number(UNIT, "<h", MILLISECOND)
    return next((places for places in map(_places, field.children(CHILDREN)) if places is not None), None)
