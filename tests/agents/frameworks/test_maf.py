"""What is particular to Microsoft Agent Framework: its native session."""

import pytest
from agent_framework import ContextProvider, HistoryProvider

from inkset import Message, Part, Request
from inkset.testing import connect, run
from tests.support.chats import Chat


@pytest.fixture
def framework():
    return "maf"


async def test_a_context_provider_keeps_its_state_in_the_saved_session(rig):
    class Counter(ContextProvider):
        async def before_run(self, *, agent, session, context, state):
            state["turns"] = state.get("turns", 0) + 1
            context.extend_instructions(self.source_id, f"This is turn {state['turns']}.")

    await run(rig.agent(native={"context_providers": [Counter("counter")]}), "a", "b", "c")
    assert "This is turn 3." in rig.model.requests[-1].messages[0]["content"]


@pytest.mark.parametrize(("max_turns", "prompts"), [(0, "d"), (2, "bcd"), (9, "abcd")])
async def test_max_turns_bounds_the_history(rig, max_turns, prompts):
    await run(rig.agent(max_turns=max_turns), *"abcd")
    messages = rig.model.requests[-1].messages
    assert "".join(m["content"] for m in messages if m["role"] == "user") == prompts


async def test_the_saved_session_names_an_image_and_does_not_copy_it(rig):
    async def read(part):
        return bytes(100_000)

    image = Part("1", "image", "", attributes={"file": "f" * 32, "media_type": "image/png"})
    request = Request(Message([image, Part("0", "text", "Look")]), read=read)
    rig.model.add("Seen.")
    assert "Seen." in [event async for event in rig.agent()(request)]
    assert b"f" * 32 in request.saved
    assert len(request.saved) < 2000


async def test_a_history_kept_elsewhere_is_refused(rig):
    class Elsewhere(HistoryProvider):
        async def get_messages(self, session_id, **options):
            return []

        async def save_messages(self, session_id, messages, **options):
            pass

    turn = await run(rig.agent(native={"context_providers": [Elsewhere("redis")]}), "Hi")
    assert "Elsewhere would mix a conversation's branches" in turn.error.message


async def test_the_saved_session_is_that_of_the_chosen_branch(rig):
    class Diary(ContextProvider):
        async def before_run(self, *, agent, session, context, state):
            state["said"] = state.get("said", "") + context.input_messages[-1].text
            context.extend_instructions(self.source_id, f"<{state['said']}>")

    async with connect(rig.agent(native={"context_providers": [Diary("diary")]})) as backend:
        chat = Chat(backend)
        first = await chat.ask("a")
        second = await chat.ask("b")
        await chat.ask("c", parent=first.id)
        await chat.ask("d")
        await chat.ask("e", parent=second.id)
        await chat.ask("f", parent=None)
    branches = ["a", "ab", "ac", "acd", "abe", "f"]
    for request, branch in zip(rig.model.requests, branches, strict=True):
        assert f"<{branch}>" in request.messages[0]["content"]
        assert "".join(m["content"] for m in request.messages if m["role"] == "user") == branch
