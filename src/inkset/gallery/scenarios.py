"""The scenarios by name, and the agent that plays them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.gallery import acting, making, writing
from inkset.gallery.script import Script, typed


class Scenario(NamedTuple):
    description: str
    play: Callable[[Request], Script]


SCENARIOS = {
    "Streaming Markdown": Scenario("Tables, math and code, with no flicker", writing.markdown),
    "Reasoning and code": Scenario("Thoughts that fold away", writing.reasoning),
    "Tools and approval": Scenario("Progress, and your say", acting.tools),
    "Artifacts": Scenario("A side panel, with versions", making.artifacts),
    "Generative UI": Scenario("Components that reply", making.components),
    "Structured data": Scenario("JSON, readable as it arrives", making.data),
    "A plan in steps": Scenario("Each step with its state", acting.plan),
    "Citations": Scenario("Status, sources, follow-ups", writing.sources),
    "Images and files": Scenario("Stored once, and never run", making.files),
    "Errors and retry": Scenario("A notice, then a failure", acting.errors),
    "Custom events": Scenario("Your own listeners and views", acting.custom),
    "Pacing": Scenario("The same bursts, off and on", writing.pacing),
    "The reducer alone": Scenario("A recording, replayed", acting.replay),
}


async def scripted(request: Request) -> AsyncIterator[e.Event]:
    for step in script_for(request):
        if isinstance(step, e.Event):
            yield step
        else:
            await asyncio.sleep(step)


def script_for(request: Request) -> Script:
    if not request.answer.parts:
        yield e.Metadata({"model": "Scripted scenario"})
    yield from _chosen(request)(request)
    if request.text not in ("Generative UI", *making.BOATS):  # these ask their own question
        yield e.FollowUps(_up_next(request))


def _chosen(request: Request) -> Callable[[Request], Script]:
    if request.text in SCENARIOS:
        return SCENARIOS[request.text].play
    if request.text in making.BOATS:
        return making.booking
    return making.booked if request.text.startswith("Name: ") else _unscripted


def _unscripted(request: Request) -> Script:
    yield from typed(
        "No model is listening: every answer in the gallery is **scripted**. "
        "Pick a scenario, or run `inkset serve` to talk to a real one."
    )


def _up_next(request: Request) -> list[str]:
    played = {request.text, *(turn.prompt.text for turn in request.history)}
    names = list(SCENARIOS)
    after = names.index(request.text) if request.text in names else 0
    return [name for name in names[after:] + names[:after] if name not in played][:3]
