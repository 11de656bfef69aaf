"""Line icons, in a grey that reads on both themes."""

from functools import cache

from PySide6.QtGui import QIcon, QPixmap

_PATHS = {
    "attach": "M13 7.5 8 12.5a3.2 3.2 0 0 1-4.5-4.5L9 2.6a2.1 2.1 0 0 1 3 3l-5.4 5.3"
    "a1 1 0 0 1-1.5-1.5L10 4.6",
    "close": "M4.5 4.5l7 7m0-7-7 7",
    "copy": "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
    "done": "M3.5 8.5l3 3 6-7",
    "bottom": "M8 3v10M4 9l4 4 4-4",
    "down": "M4.5 6.5 8 10l3.5-3.5",
    "edit": "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.5 4 12 6.5",
    "left": "M9.5 4.5 6 8l3.5 3.5",
    "menu": "M2.5 4.5h11M2.5 8h11M2.5 11.5h11",
    "new": "M8 3v10M3 8h10",
    "retry": "M13 9a5.1 5.1 0 1 1-.6-3.6M13 2.5V6H9.5",
    "right": "M6.5 4.5 10 8l-3.5 3.5",
    "sidebar": "M2 3h12v10H2zM6 3v10",
}
_LOGO = (
    '<rect width="16" height="16" rx="3.6" fill="#3f4fcf"/>'
    '<path d="M8 2.8c2 2.6 3.5 4.5 3.5 6.6a3.5 3.5 0 0 1-7 0C4.5 7.3 6 5.4 8 2.8z" fill="white"/>'
)


@cache
def icon(name: str) -> QIcon:
    stroke = 'stroke="#83868f" stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"'
    return _drawn(f'<path d="{_PATHS[name]}" fill="none" {stroke}/>', 32)


def logo() -> QIcon:
    return _drawn(_LOGO, 256)


def _drawn(shapes: str, size: int) -> QIcon:
    svg = f'<svg width="{size}" height="{size}" viewBox="0 0 16 16">{shapes}</svg>'
    pixmap = QPixmap()
    pixmap.loadFromData(svg.encode())
    return QIcon(pixmap)
