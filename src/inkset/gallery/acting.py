"""Scenarios about what an agent does: tools, plans, errors and events of its own."""

import json

from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.errors import InksetError
from inkset.conversation.parts import custom_part
from inkset.gallery.script import Script, typed

_RECORDING = (
    e.ReasoningDelta("Look it up."),
    e.ToolCallStarted("call", "tides"),
    e.ToolArgumentsDelta('{"day": ', "call"),
    e.ToolArgumentsDelta('"today"}', "call"),
    e.ToolResult("call", "05:42"),
    e.TextDelta("High water "),
    e.TextDelta("is at "),
    e.TextDelta("05:42."),
    e.PartCompleted(),
)
# A failed turn is left out of the next request, so the script has to remember it.
_awaiting_retry: set[str] = set()


def tools(request: Request) -> Script:
    if calls := [part.call for part in request.answer.parts if part.call]:
        yield from _after_decision(bool(calls[-1].approved))
        return
    yield from _call("find", "find_berths", harbour="Heron Island", length_metres=9.5)
    for pontoon, name in enumerate("ABCD", 1):
        yield e.ToolProgress("find", f"Checking pontoon {name}", pontoon / 5)
        yield 0.4
    yield e.ToolResult("find", "C14 is free tonight, at 28.00 a night.")
    yield from typed("Berth **C14** is free. Booking it costs money, so that is for you to decide.")
    yield from _call("book", "book_berth", berth="C14", nights=1)
    yield e.ApprovalRequested("book", "Book berth C14 for 28.00?")


def plan(request: Request) -> Script:
    steps = ["Read the forecast", "Work out the tides", "Call the coastguard", "Plot the course"]
    yield e.Plan(steps)
    for step in steps:
        yield 0.2
        yield e.StepStarted(step)
        yield 0.8
        yield e.StepEnded(step, "failed" if "coastguard" in step else "done")
    yield from typed("Leave at **05:10**. The coastguard did not answer, so call before you go.")


def errors(request: Request) -> Script:
    """Fails at every other attempt in a conversation, so that Retry has something to mend."""
    yield from typed("Fetching the forecast from two stations.")
    yield e.PartCompleted()
    yield 0.5
    yield e.Notice("The north station did not answer. Going on with the south station.")
    yield 0.5
    yield from typed("The wind will be south-west, force 4, ")
    if request.conversation not in _awaiting_retry:
        yield 0.6
        _awaiting_retry.add(request.conversation)
        raise InksetError("scripted", "The connection dropped, as scripted. Retry will succeed.")
    _awaiting_retry.remove(request.conversation)
    yield from typed("easing by noon. The failed attempt is kept, as the branch before this one.")


def custom(request: Request) -> Script:
    yield e.Custom("gallery:credits", 12)
    yield from typed("A listener shows a custom event in the header. Watch the credits. ", speed=70)
    yield e.Custom("gallery:credits", 11)
    yield from typed("This custom part is drawn by a Python function:", speed=70)
    yield e.PartCompleted()
    yield custom_part("gallery:wind", "Wind: 14 knots", knots=[6, 8, 7, 11, 14, 17, 15, 12, 9])
    yield e.Custom("gallery:credits", 10)
    yield from typed("A kind with no view shows its text, and a listener adds the receipt.")
    yield custom_part("gallery:unknown", "Barometer: 1016 hPa, steady")
    yield e.Custom("gallery:receipt", {"spent": 2})


def replay(request: Request) -> Script:
    yield from typed("This view gives a recording to a bare `Reducer`: no engine and no session.")
    yield e.PartStarted("gallery:replay", "recording")
    for event in _RECORDING:
        yield e.TextDelta(e.encode_event(event).decode() + "\n", "recording")
        yield 0.55
    yield e.PartCompleted("recording")


def _call(id: str, name: str, **arguments: object) -> Script:
    yield e.ToolCallStarted(id, name)
    yield from typed(json.dumps(arguments), lambda text: e.ToolArgumentsDelta(text, id), 80)
    yield e.ToolCallReady(id)


def _after_decision(approved: bool) -> Script:
    if approved:
        yield 0.6
        yield e.ToolResult("book", "Booked. Reference HI-2041.")
    yield from typed("Berth C14 is yours for tonight." if approved else "Nothing was booked.")
