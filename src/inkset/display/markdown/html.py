"""The tree as HTML, whole or node by node, with no inline style, handler or remote load."""

from collections.abc import Iterable
from html import escape

from inkset.display.markdown.highlight import Token, highlight
from inkset.display.markdown.tree import (
    Block,
    Break,
    Cell,
    Code,
    Container,
    Heading,
    Image,
    Item,
    Leaf,
    Link,
    List,
    Math,
    Paragraph,
    Quote,
    Row,
    Rule,
    Run,
    Style,
    Table,
    Text,
)

_TAGS = {Style.CODE: "code", Style.STRIKE: "s", Style.ITALIC: "em", Style.BOLD: "strong"}
_COPY = '<button type="button" class="copy" aria-label="Copy code"></button>'


def block_html(block: Block) -> str:
    """A block and all that is in it. Closed code is highlighted."""
    opening, closing = shell_html(block)
    if isinstance(block, Code) and block.closed:
        return opening + tokens_html(highlight(block.text, block.language)) + closing
    if isinstance(block, Leaf):
        return opening + "".join(map(run_html, block.runs)) + closing
    children = block.children if isinstance(block, Container) else []
    return opening + "".join(map(block_html, children)) + closing


def shell_html(block: Block) -> tuple[str, str]:
    """What stands before and after a block's content: one element, or nothing for the document.

    The content goes at the end of that element, or of the `code` or `tbody` within it.
    """
    match block:
        case Paragraph() | Heading():
            tag = f"h{block.level}" if isinstance(block, Heading) else "p"
            return f"<{tag}{_direction(block)}>", f"</{tag}>"
        case Cell():
            tag = "th" if block.header else "td"
            align = f' class="{block.align}"' if block.align else ""
            return f"<{tag}{align}>", f"</{tag}>"
        case Item(checked=None):
            return "<li>", "</li>"
        case Item():
            checked = " checked" if block.checked else ""
            return f'<li class="task"><input type="checkbox" disabled{checked}>', "</li>"
        case Row():
            return "<tr>", "</tr>"
        case List():
            tag = "ul" if block.start is None else "ol"
            start = "" if block.start in (None, 1) else f' start="{block.start}"'
            loose = ' class="loose"' if block.loose else ""
            return f"<{tag}{start}{loose}{_direction(block)}>", f"</{tag}>"
        case Table():
            return f"<table{_direction(block)}><tbody>", "</tbody></table>"
        case Quote():
            return f"<blockquote{_direction(block)}>", "</blockquote>"
        case Code():
            caption = f"<figcaption>{escape(block.language)}{_COPY}</figcaption>"
            return f'<figure class="code" dir="ltr">{caption}<pre><code>', "</code></pre></figure>"
        case Rule():
            return "<hr>", ""
    return "", ""


def run_html(run: Run) -> str:
    """One element, or bare text for a plain `Text`. A `Text` has exactly one text node."""
    match run:
        case Text():
            drawn = escape(run.text, quote=False)
            for style, tag in _TAGS.items() if run.style else ():
                if style in run.style:
                    drawn = f"<{tag}>{drawn}</{tag}>"
            return _anchor(run.link, drawn) if run.link else drawn
        case Break():
            return "<br>"
        case Math():
            from inkset.display.markdown.mathml import mathml

            if not (drawn := mathml(run.tex, run.display) or ""):
                return f'<code class="tex">{escape(run.tex)}</code>'
            # In a box as wide as the line, so that a soft break after it adds no empty one.
            return f'<span class="formula">{drawn}</span>' if run.display else drawn
        case Image():
            button = (
                f'<button type="button" class="image" data-src="{escape(run.url)}">'
                f'<span class="description">{escape(run.description)}</span> '
                f'<span class="host">{escape(run.host)}</span></button>'
            )
            # A click on the button must load the image and not leave the page.
            return f"<span>{button} {_anchor(run.link, '↗')}</span>" if run.link else button


def tokens_html(lines: Iterable[Iterable[Token]]) -> str:
    """Highlighted lines. A token's kind is its class."""
    return "\n".join("".join(map(_token_html, line)) for line in lines)


def _token_html(token: Token) -> str:
    text = escape(token.text, quote=False)
    return text if token.kind == "plain" else f'<span class="{token.kind}">{text}</span>'


def _direction(block: Block) -> str:
    # A browser finds an element's direction without looking into children that have their own.
    return "" if block.parent and block.parent.parent else ' dir="auto"'


def _anchor(link: Link, content: str) -> str:
    title = f' title="{escape(link.title)}"' if link.title else ""
    return f'<a href="{escape(link.url)}"{title} target="_blank" rel="noreferrer">{content}</a>'
