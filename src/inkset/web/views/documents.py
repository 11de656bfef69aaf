"""Views of what is made: code, data, artifacts, images and files."""

import msgspec

from inkset.conversation.messages import Part
from inkset.display.labels import part_summary
from inkset.web.markup import CODE, JSON, Html, html, icon_button
from inkset.web.page import Place


def code(part: Part, place: Place) -> Html:
    name = part.attributes.get("name")
    return html(
        '<figure class="code" dir="ltr"><figcaption>{}{}'
        '<button class="copy" aria-label="Copy code"></button></figcaption>{}</figure>',
        *(name and html("<b>{}</b> ", name), part.attributes.get("language"), CODE),
    )


def data(part: Part, place: Place) -> Html:
    schema = part.attributes.get("schema")
    title = part.attributes.get("title") or (isinstance(schema, dict) and schema.get("title"))
    about = None
    if schema and not part.streaming:
        written = msgspec.json.format(msgspec.json.encode(schema)).decode()
        about = html('<details><summary>Schema</summary><pre dir="ltr">{}</pre></details>', written)
    return html(
        '<figure class="data"><figcaption><b>{}</b>{}</figcaption>{}{}</figure>',
        *(title or "Data", icon_button("copy", "Copy JSON", part.id), JSON, about),
    )


def artifact(part: Part, place: Place) -> Html:
    """A card, and the panel that it opens. Artifacts of one name are versions of each other."""
    name = part.attributes.get("name") or part.attributes.get("title") or "artifact.txt"
    language = str(part.attributes.get("language", ""))
    previewable = language.lower() in ("html", "svg")
    return html(
        '<button class="card" data-do="artifact"><b>{title}</b><small>{about}</small></button>'
        '<aside class="panel" popover="manual" aria-label="{title}" data-name="{name}"'
        ' data-growing="{growing}"><header><b>{title}</b>{earlier}<output data-slot></output>'
        "{later}{preview}{buttons}</header>{text}</aside>",
        title=part.attributes.get("title") or name,
        about="Writing…" if part.streaming else f"{name} · Open",
        name=name,
        growing=part.streaming,
        earlier=icon_button("version", "Earlier version", -1),
        later=icon_button("version", "Later version", 1),
        preview=previewable
        and html(
            '<button data-do="preview" data-slot{}>Preview</button>', part.streaming and " disabled"
        ),
        buttons=[
            icon_button("copy", "Copy artifact", part.id),
            icon_button("download", "Download artifact"),
            icon_button("close-artifact", "Close artifact"),
        ],
        text=CODE,
    )


def image(part: Part, place: Place) -> Html:
    return html(
        '<a class="picture" href="{0}" target="_blank"><img src="{0}" alt="{1}"></a>',
        *(place.file_url(part), part.attributes.get("description") or part.attributes.get("name")),
    )


def file(part: Part, place: Place) -> Html:
    return html('<a class="file" href="{}">{}</a>', place.file_url(part), part_summary(part))
