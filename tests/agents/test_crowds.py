"""Many streams at once, each fast and long enough to be read only once a tick."""

import asyncio
from contextlib import aclosing, suppress

from inkset import Assistant, Message, Part, Request
from inkset.testing import Call, Pause, Reply, Reset, ScriptedModel, connect
from tests.support.chats import Chat

CROWD = 16
WORDS = [f"{number}é🖋 " for number in range(60)]


async def test_in_a_crowd_text_is_exact_and_every_ending_is_noticed():
    endings = {"whole": [], "reset": [Reset()], "silent": [Pause()]}

    def reply(request):
        return Reply(*WORDS, *endings[request.prompt], rate=120)

    async def converse(chat, prompt):
        turn = await chat.once(await chat.send(prompt), lambda t: t.answer.text == "".join(WORDS))
        if prompt == "silent":
            await chat.stop(turn)
        ended = await chat.once(turn, lambda turn: turn.ended)
        again = await chat.ask("whole")  # on a connection that may have been held
        return ended.state, again.state, again.answer.text

    with ScriptedModel(reply) as model:
        async with connect(Assistant("openai:any", base_url=model.url)) as backend:
            prompts = list(endings) * CROWD
            outcomes = await asyncio.gather(*(converse(Chat(backend), each) for each in prompts))
            for request in model.requests:
                if request.prompt == "silent":
                    await request.closed
    states = ["completed", "failed", "stopped"] * CROWD
    assert outcomes == [(state, "completed", "".join(WORDS)) for state in states]


async def test_an_assistant_in_a_tools_own_loop_leaves_the_ticks_running():
    replies = {"outer": [Call("consult")], "inner": WORDS * 2, "later": [*WORDS, Pause()]}

    def reply(request):
        answered = request.messages[-1]["role"] == "tool"
        return Reply(*["Done."] if answered else replies[request.prompt], rate=120)

    with ScriptedModel(reply) as model:

        def consult() -> str:
            """Ask a second model."""

            async def ask():
                request = Request(Message([Part("text", "text", "inner")]))
                inner = Assistant("openai:any", base_url=model.url)
                async with aclosing(inner(request)) as events:
                    while WORDS[-5] not in str(await anext(events)):
                        pass
                    with suppress(TimeoutError):  # its loop ends while it waits for more
                        await asyncio.wait_for(anext(events), 0.002)
                return "Enough."

            return asyncio.run(ask())

        async with connect(Assistant("openai:any", base_url=model.url, tools=[consult])) as backend:
            chat = Chat(backend)
            assert (await chat.ask("outer")).answer.parts[0].call.result == "Enough."
            later = await chat.once(await chat.send("later"), lambda t: WORDS[-1] in t.answer.text)
            assert (await chat.stop(later)).answer.text == "".join(WORDS)
