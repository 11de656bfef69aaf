"""A picture for the gallery, painted on demand so that the package carries no image."""

import math
import struct
import zlib
from functools import cache

WIDTH, HEIGHT = 1200, 440
Colour = tuple[int, int, int]
_SKY: tuple[Colour, Colour] = ((116, 128, 214), (255, 205, 160))
_SUN: Colour = (255, 244, 214)
_HORIZON = 250
# Each wave's colour, level, height and length, from the farthest to the nearest.
_WAVES: list[tuple[Colour, int, int, int]] = [
    ((150, 140, 205), _HORIZON, 2, 23),
    ((111, 112, 194), 280, 6, 41),
    ((78, 85, 170), 320, 11, 67),
    ((48, 56, 128), 375, 17, 103),
]


@cache
def seascape() -> bytes:
    """A PNG of the sun rising over waves."""
    pixels = bytearray(3 * WIDTH * HEIGHT)
    for channel in range(3):
        top, bottom = (colour[channel] for colour in _SKY)
        sky = bytes(round(top + (bottom - top) * min(y / _HORIZON, 1)) for y in range(HEIGHT))
        for x in range(WIDTH):
            pixels[3 * x + channel :: 3 * WIDTH] = _column(x, channel, sky)
    rows = (b"\0" + pixels[at : at + 3 * WIDTH] for at in range(0, len(pixels), 3 * WIDTH))
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _column(x: int, channel: int, sky: bytes) -> bytearray:
    column = bytearray(sky)
    if (half_chord := 72**2 - (x - 820) ** 2) > 0:
        _fill_below(column, _HORIZON + 4 - math.sqrt(half_chord), _SUN[channel])
    for colour, level, height, length in _WAVES:
        _fill_below(column, level + height * math.sin(x / length + level), colour[channel])
    return column


def _fill_below(column: bytearray, edge: float, value: int) -> None:
    y, above = int(edge), edge % 1
    column[y] = round(column[y] * above + value * (1 - above))
    column[y + 1 :] = bytes([value]) * (HEIGHT - y - 1)
