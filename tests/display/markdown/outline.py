"""Our tree and a reference's HTML, in one form that can be compared.

Both become nested lists of blocks, with styled characters at the leaves.
"""

from xml.etree import ElementTree

from inkset.display import markdown as md

STYLES = {
    "strong": md.Style.BOLD,
    "em": md.Style.ITALIC,
    "s": md.Style.STRIKE,
    "code": md.Style.CODE,
}
INLINE = {*STYLES, "a", "img", "br"}


def of_tree(block):
    match block:
        case md.Code():
            return ["pre", block.language, block.text.removesuffix("\n")]
        case md.Heading():
            return [f"h{block.level}", *_runs(block.runs)]
        case md.Leaf():
            return ["p", *_runs(block.runs)]
        case md.Rule():
            return ["hr"]
    children = [of_tree(child) for child in block.children]
    if isinstance(block, md.List):
        # Looseness can be seen in the reference only through an item's paragraphs.
        spaced = any(child[0] == "p" for item in children for child in item[1:])
        return ["list", block.start, block.loose and spaced, *children]
    return [{md.Document: "root", md.Quote: "blockquote", md.Item: "li"}[type(block)], *children]


def _runs(runs):
    for run in runs:
        if isinstance(run, md.Text):
            link = run.link and (run.link.url, run.link.title)
            yield from ((character, run.style, link) for character in run.text)
        else:
            yield (run.url, run.description) if isinstance(run, md.Image) else type(run).__name__


def of_html(html):
    """None if it is not XML, which only raw HTML causes."""
    try:
        html = html.replace("<br />\n", "<br />")
        return _element(ElementTree.fromstring(f"<root>{html}</root>"))
    except ElementTree.ParseError:
        return None


def _element(element):
    tag = element.tag
    if tag == "pre" and len(element):
        language = element[0].get("class", "").removeprefix("language-")
        return ["pre", language, (element[0].text or "").removesuffix("\n")]
    if tag in ("ul", "ol"):
        start = int(element.get("start", 1)) if tag == "ol" else None
        return ["list", start, element.find("li/p") is not None, *map(_element, element)]
    if tag not in ("root", "blockquote", "li"):
        return [tag, *_content(element, md.Style.PLAIN, None)]
    blocks, text = [tag], _text(element.text, md.Style.PLAIN, None)
    for child in [*element, None]:
        if child is not None and child.tag in INLINE:
            text += _inline(child, md.Style.PLAIN, None)
        else:
            while text and text[0][0] == "\n":
                del text[0]
            while text and text[-1][0] == "\n":
                del text[-1]
            blocks += [["p", *text]] if text else []
            blocks += [] if child is None else [_element(child)]
            text = []
        if child is not None:
            text += _text(child.tail, md.Style.PLAIN, None)
    return [block for block in blocks if block != ["p"]]


def _text(text, style, link):
    return [(character, style, link) for character in text or ""]


def _content(element, style, link):
    items = _text(element.text, style, link)
    for child in element:
        items += _inline(child, style, link) + _text(child.tail, style, link)
    return items


def _inline(element, style, link):
    address = element.get("href") or element.get("src") or ""
    safe = address.lower().startswith(("http://", "https://", "mailto:"))
    if element.tag == "br":
        return ["Break"]
    if element.tag == "img":
        return [(address, element.get("alt"))] if safe else _text(element.get("alt"), style, link)
    if element.tag == "a":
        return _content(element, style, (address, element.get("title", "")) if safe else link)
    if element.tag not in STYLES:
        return [element.tag]
    return _content(element, style | STYLES[element.tag], link)
