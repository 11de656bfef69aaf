"""The gallery's page: its starters, and the views, components and listeners that it adds."""

from importlib.resources import files
from typing import Any

from inkset.conversation.events import decode_event
from inkset.conversation.messages import Part
from inkset.conversation.parts import custom_part
from inkset.conversation.reducer import Reducer
from inkset.display.pacer import Pacing
from inkset.gallery.scenarios import SCENARIOS
from inkset.web import Audience, Html, Page, Place, Starter, html


def tide(place: str, metres: float, most: float, rising: bool) -> Html:
    return html(
        '<figure class="tide"><small>{}</small><b>{:.1f} m</b><span>{}</span>'
        '<meter aria-label="Height of the tide" value="{}" max="{}"></meter></figure>',
        *(place, metres, "↑ Rising" if rising else "↓ Falling", metres, most),
    )


def wind(part: Part, place: Place) -> Html:
    bars = (
        html(
            '<rect x="{0}" y="{1}" width="30" height="{2}" rx="5"/>'
            '<text x="{0}" dx="15" y="{1}" dy="-6">{3}</text>',
            *(40 * hour, 90 - 4 * knots, 4 * knots, knots),
        )
        for hour, knots in enumerate(part.attributes["knots"])
    )
    return html(
        '<figure class="wind"><figcaption><b>Wind</b>knots, by the hour</figcaption>'
        '<svg viewBox="0 0 350 90" role="img" aria-label="{}">{}</svg></figure>',
        *(part.text, bars),
    )


def replay(part: Part, place: Place) -> Html:
    """The part's text is a recording, an event to a line."""
    *lines, _unfinished = part.text.split("\n")
    events = list(filter(None, (decode_event(line.encode()) for line in lines)))
    reducer = Reducer()
    for event in events:
        reducer.apply(event)
    built = (
        html(
            "<li{}><small>{}</small>{}{}</li>",
            each.streaming and Html(' class="growing"'),
            *(each.kind, each.text, each.call and each.call.result and f" → {each.call.result}"),
        )
        for each in (reducer.turn.answer.parts if reducer.turn else [])
    )
    return html(
        '<div class="replay"><figure><figcaption><b>Recorded events</b></figcaption><ol>{}</ol>'
        "</figure><figure><figcaption><b>The message</b></figcaption><ul>{}</ul></figure></div>",
        *([html("<li>{}</li>", event.type) for event in events], built),
    )


def add_receipt(data: Any, audience: Audience) -> None:
    audience.add(custom_part("gallery:receipt", f"This answer cost {data['spent']} credits."))


PAGE = Page(
    title="Inkset gallery",
    greeting="Everything an answer can be",
    introduction="Each scenario is scripted, and runs through the real engine, store and page. "
    "Stop one, reload it, or open it in a second tab.",
    starters=[Starter(name, scenario.description) for name, scenario in SCENARIOS.items()],
    components={"tide": tide},
    views={
        "gallery:wind": wind,
        "gallery:replay": replay,
        "gallery:receipt": lambda part, _: html('<span class="badge">{}</span>', part.text),
    },
    listeners={
        "gallery:credits": lambda left, audience: audience.show(f"{left} credits"),
        "gallery:receipt": add_receipt,
        "gallery:pacing": lambda on, audience: audience.pace(Pacing() if on else None),
    },
    css=(files("inkset.gallery") / "gallery.css").read_text("utf-8"),
    event_log=True,
)
