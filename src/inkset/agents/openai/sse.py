"""Splits a byte stream into the data of its server-sent events."""

import msgspec

from inkset.conversation.errors import InksetError

MAX_EVENT_BYTES = 64 * 1024 * 1024
_BOM = b"\xef\xbb\xbf"


class EventSplitter:
    """Works on bytes, where only CR and LF end a line, so that U+2028 and its kin stay text."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._size = 0
        self._name = b""
        self._after_cr = False
        self.between_events = True

    def feed(self, piece: bytes) -> list[bytes]:
        if self._after_cr:
            piece = piece.removeprefix(b"\n")
        self._after_cr = piece.endswith(b"\r")
        lines = piece.splitlines()
        unfinished = lines.pop() if lines and piece[-1] not in b"\r\n" else b""
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += unfinished

        events = []
        for line in lines:
            if line.startswith(b"data: "):
                self._data.append(line[6:])
            elif line:
                self._read_field(line)
            else:
                if data := b"\n".join(self._data):
                    events.append(_named(self._name, data) if self._name else data)
                self._data, self._name = [], b""

        self.between_events = not (self._line or self._data or self._name or self._after_cr)
        self._size = 0 if events or not (self._line or self._data) else self._size + len(piece)
        if self._size > MAX_EVENT_BYTES:
            raise InksetError("provider_error", "The model server sent an event of over 64 MiB.")
        return events

    def finish(self) -> list[bytes]:
        """The event that the body ended in. Some servers leave out the last blank line."""
        self._after_cr = False
        return self.feed(b"\n\n")

    def _read_field(self, line: bytes) -> None:
        name, _, value = line.removeprefix(_BOM).partition(b":")
        value = value.removeprefix(b" ")
        if name in (b"data", b"error"):  # older llama.cpp servers fail in a field named `error`
            self._data.append(value)
        if name in (b"event", b"error"):
            self._name = value if name == b"event" else name


def _named(name: bytes, data: bytes) -> bytes:
    """A named event as the unnamed one that means the same."""
    is_object = data.lstrip().startswith(b"{")
    if name == b"error":
        error = data if is_object else msgspec.json.encode(data.decode(errors="replace"))
        return b'{"error":%s}' % error
    return data if is_object or name == b"message" or data == b"[DONE]" else b"{}"
