"""Where to put the pointer in a text view."""

from PySide6.QtCore import QPoint

from inkset.desktop.text import looks


def point_at(view, text):
    """The points at which some text of one paragraph, cell or listing starts and ends."""
    band, flow = _holder(view, text)
    before = flow.spans.text().partition(text)[0]
    start, end = (len(each.encode("utf-16-le")) // 2 for each in (before, before + text))
    step = looks.line_height(flow.face)

    def point(offset):
        y = next(y for y in range(step // 2, flow.height, step) if flow.offset_at(1e5, y) >= offset)
        x = next(x for x in range(flow.width + 1) if flow.offset_at(x, y) >= offset)
        return QPoint(flow.x + x + 1, band.top + flow.y + y)

    return point(start), point(end)


def copy_button(view, code):
    return _holder(view, code)[0].copy_button.center()


def _holder(view, text):
    flows = ((band, flow) for band in view.sheet.bands for flow in band.flows)
    return next((band, flow) for band, flow in flows if text in flow.spans.text())
