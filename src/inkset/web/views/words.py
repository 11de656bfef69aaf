"""Views of what is said: text, reasoning, sources and notices."""

from urllib.parse import urlsplit

from inkset.conversation.messages import Part
from inkset.display.labels import part_summary
from inkset.web.markup import CODE, MARKDOWN, Html, html, unfolded
from inkset.web.page import Place


def text(part: Part, place: Place) -> Html:
    return MARKDOWN


def reasoning(part: Part, place: Place) -> Html:
    # A model seldom closes its reasoning: it just begins to answer.
    thinking = part.streaming and place.turn.answer.parts[-1] is part
    return html(
        '<details class="reasoning"{}><summary>{}</summary>{}</details>',
        *(unfolded(thinking), "Thinking" if thinking else "Reasoning", MARKDOWN),
    )


def citation(part: Part, place: Place) -> Html:
    url = str(part.attributes.get("url", ""))
    host, title = _web_host(url), part.attributes.get("title") or url
    if host:
        title = html('<a href="{}" target="_blank" rel="noreferrer">{}</a>', url, title)
    return html(
        '<div class="citation" dir="auto"><cite>{}</cite> <small>{}</small>{}</div>',
        *(title, host, part.text and html("<q>{}</q>", part.text)),
    )


def notice(part: Part, place: Place) -> Html:
    return html('<p class="notice" role="note" dir="auto">{}</p>', part.text)


def fallback(part: Part, place: Place) -> Html:
    """For a kind that has no view, or whose view failed."""
    shown = CODE if part.text and part.kind != "component" else part_summary(part)
    return html('<div class="fallback">{}</div>', shown)


def _web_host(url: str) -> str | None:
    try:
        address = urlsplit(url)
    except ValueError:
        return None
    return address.hostname if address.scheme in ("http", "https") else None
