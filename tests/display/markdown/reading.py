"""What a reader would get from some HTML."""

from html.parser import HTMLParser

from inkset.display.markdown import block_html, parse

CHROME = {"figcaption"}
VOID = {"br", "hr", "img", "input"}
INLINE = {"strong", "em", "s", "code", "a", "span"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self._open = [], "", []
        self.feed(html)
        self.close()
        assert not self._open

    @property
    def tags(self):
        return {tag for tag, _ in self.elements}

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag not in VOID:
            self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag
        if tag not in INLINE:
            self.text += "\n"

    def handle_data(self, data):
        if not CHROME.intersection(self._open):
            self.text += data


def drawn(source):
    """The HTML of a finished text, less the attributes that are always there."""
    html = block_html(parse(source))
    return html.replace(' dir="auto"', "").replace(' target="_blank" rel="noreferrer"', "")
