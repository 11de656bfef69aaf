"""Generative UI: the view that calls a registered component, and the built-in components."""

from typing import Any

import msgspec

from inkset.conversation.messages import Part
from inkset.web.markup import NOTHING, Html, html
from inkset.web.page import Component, Place
from inkset.web.views.words import fallback

_INPUT_TYPES = ("text", "number", "date", "time", "email", "url", "checkbox")


def component(part: Part, place: Place) -> str:
    name = str(part.attributes.get("name"))
    if part.streaming:
        return NOTHING
    if draw := place.page.components.get(name) or COMPONENTS.get(name):
        return draw(**msgspec.json.decode(part.text or "{}", type=dict[str, Any]))
    return fallback(part, place)


def choices(options: list[str], question: str = "") -> Html:
    return html(
        '<fieldset class="choices"><legend dir="auto">{}</legend>{}</fieldset>',
        *(question, map(say_button, options)),
    )


def form(fields: list[dict[str, Any]], title: str = "", submit: str = "Send") -> Html:
    return html(
        '<form class="form" data-do="say"><b dir="auto">{}</b>{}'
        '<button class="primary">{}</button></form>',
        *(title, [_field(**field) for field in fields], submit),
    )


def say_button(prompt: str) -> Html:
    return html('<button data-do="say" value="{0}" dir="auto">{0}</button>', prompt)


def _field(
    name: str,
    type: str = "text",
    value: object = None,
    options: list[str] | None = None,
    required: bool = False,
) -> Html:
    # Not `name`, with which a model could hide a property of the form from the page's script.
    if options:
        listed = (html("<option{}>{}</option>", o == value and " selected", o) for o in options)
        control = html('<select data-label="{}">{}</select>', name, listed)
    else:
        control = html(
            '<input data-label="{}" type="{}" {}{} step="any">',
            name,
            type if type in _INPUT_TYPES else "text",
            bool(value) and "checked" if type == "checkbox" else html('value="{}"', value),
            bool(required) and " required",
        )
    return html("<label><span>{}</span>{}</label>", name, control)


COMPONENTS: dict[str, Component] = {"choices": choices, "form": form}
