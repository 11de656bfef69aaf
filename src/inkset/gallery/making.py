"""Scenarios about things that an agent makes: files, data, artifacts and components."""

import json
from collections.abc import Mapping

from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.parts import component_part, file_part
from inkset.gallery.script import Script, typed
from inkset.gallery.seascape import seascape

_TIDE_TABLE = "time,tide,metres\n05:42,high,4.8\n11:58,low,0.7\n18:07,high,4.9\n"
_PASSAGE = {
    "from": "Gull Harbour",
    "to": "Heron Island",
    "nautical miles": 18.5,
    "legs": [
        {"leaves": "05:10", "heading": 245, "note": "Cross the bar on the last of the flood"},
        {"leaves": "07:30", "heading": 280, "note": "Keep the beacon to starboard"},
    ],
    "back before dark": True,
}
_SCHEMA = {
    "title": "Passage plan",
    "type": "object",
    "required": ["from", "to", "legs"],
    "properties": {"from": {"type": "string"}, "to": {"type": "string"}, "legs": {"type": "array"}},
}
_CARD = """<!doctype html>
<style>
  body {{ display: grid; place-content: center; height: 100vh; margin: 0; text-align: center;
         font-family: system-ui; color: {ink}; background: linear-gradient({sky}); }}
  h1 {{ margin: 0; font-size: 5rem; font-weight: 200; letter-spacing: -.04em; }}
  p {{ letter-spacing: .2em; text-transform: uppercase; }}
</style>
<p>Next high water</p>
<h1>{time}</h1>
<p>Gull Harbour</p>
"""
_DAY = {"ink": "#17324d", "sky": "#fde9cf, #9fd3e6", "time": "05:42"}
_NIGHT = {"ink": "#f3ecff", "sky": "#14163a, #5b4a9e", "time": "18:07"}
BOATS = ["A dinghy", "A sloop", "A kayak"]


def files(request: Request) -> Script:
    yield from typed("Here is the harbour at dawn, and the day's tides as a spreadsheet.")
    yield e.PartCompleted()
    yield e.Status("Painting…")
    yield 0.8
    yield file_part("dawn.png", seascape())
    yield 0.4
    yield file_part("tides.csv", _TIDE_TABLE.encode())
    yield from typed("Each is stored once, and served so that a browser never runs it.")


def data(request: Request) -> Script:
    yield from typed("This JSON can be read long before its last brace arrives.")
    yield e.PartStarted("data", attributes={"schema": _SCHEMA})
    yield from typed(json.dumps(_PASSAGE), e.DataDelta, 90)
    yield e.PartCompleted()


def artifacts(request: Request) -> Script:
    yield from typed("First, a tide card for the morning.")
    yield from _card(_DAY)
    yield 0.6
    yield from typed("And a second version, for the evening.")
    yield from _card(_NIGHT)
    yield from typed("Press **Preview** to see either one, in a sandbox with no network.")


def components(request: Request) -> Script:
    yield from typed("An agent names a component and its properties. The page has the rest.")
    yield component_part("tide", place="Gull Harbour", metres=3.6, most=4.8, rising=True)
    yield 0.5
    yield component_part("choices", question="What would you like to take out?", options=BOATS)


def booking(request: Request) -> Script:
    yield from typed("Your choice came back as the next prompt. So will this form.")
    fields = [
        {"name": "Name", "required": True},
        {"name": "People", "type": "number", "value": 2},
        {"name": "Tide", "options": ["Morning", "Evening"]},
        {"name": "Life jackets", "type": "checkbox", "value": True},
    ]
    yield component_part("form", title=f"Book {request.text.lower()}", fields=fields, submit="Book")


def booked(request: Request) -> Script:
    lines = len(request.text.splitlines())
    yield from typed(f"The agent got those {lines} lines as plain text. Fair winds!")


def _card(look: Mapping[str, str]) -> Script:
    id = look["time"]
    yield e.PartCompleted()
    yield e.PartStarted(
        "artifact", id, {"title": "Tide card", "name": "tide.html", "language": "html"}
    )
    yield from typed(_CARD.format_map(look), lambda text: e.TextDelta(text, id))
    yield e.PartCompleted(id)
