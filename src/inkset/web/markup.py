"""HTML in which every value is text, unless it is HTML already."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from markupsafe import Markup, escape

Html: TypeAlias = Markup
NOTHING = Html()

# A view puts one of these where its part's text belongs, and the page streams the text into it.
MARKDOWN = Html('<div class="prose" data-flow="markdown"></div>')
CODE = Html('<pre dir="ltr" tabindex="0"><code data-flow="code"></code></pre>')
JSON = Html('<div class="tree" data-flow="json"></div>')


def html(template: str, /, *values: object, **named: object) -> Html:
    """`str.format` that escapes its values. Lists are joined; None and False are left out."""
    safe = {name: _safe(value) for name, value in named.items()}
    return Html(template.format(*map(_safe, values), **safe))


def icon_button(action: str, label: str, value: object = "", *, disabled: bool = False) -> Html:
    return html(
        '<button class="icon" data-do="{0}" value="{2}" aria-label="{1}" title="{1}"{3}></button>',
        *(action, label, value, disabled and " disabled"),
    )


def unfolded(open: bool) -> Html:
    """Attributes for a `details` that the reader's own choice overrules, until `open` changes."""
    return Html(" open data-open") if open else NOTHING


def _safe(value: Any) -> object:
    if value is None or value is False:
        return ""
    if isinstance(value, str) or hasattr(value, "__html__"):
        return str(escape(value))
    if isinstance(value, list | tuple | Iterator):
        return "".join(format(_safe(each)) for each in value)
    return value if type(value) in (int, float) else _EscapedLate(value)


@dataclass(slots=True, repr=False)
class _EscapedLate:
    """A date or a decimal must keep its type until it has met its format, such as `{:%H}`."""

    _value: object

    def __format__(self, spec: str) -> str:
        return str(escape(format(self._value, spec)))

    def __str__(self) -> str:
        return format(self)

    def __repr__(self) -> str:
        return str(escape(repr(self._value)))
