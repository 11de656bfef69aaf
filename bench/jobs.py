"""The other jobs, through HTTP and the Python client, at a usual size and at ten times that."""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

from bench import servers
from bench.provider import text_of
from bench.report import Figure, print_table
from bench.shapes import answer
from inkset import Attachment, Client, Prompt, Session, new_id
from inkset.conversation.export import export
from inkset.testing import Call, Reasoning, ScriptedModel

LINEAR = 12  # ten times the work, and some noise


def _reply(request):
    job, _, size = request.prompt.partition("\n")[0].partition(" ")
    if request.messages[-1]["role"] == "tool":
        return "Done."
    match job:
        case "reason":
            return [*[Reasoning("step ")] * int(size), "Done."]
        case "call":
            return [Call("note", {"text": str(number)}) for number in range(int(size))]
        case "argument":
            return Call("note", {"text": "x" * int(size)})
    return text_of(250)


async def _asked(client: Client, prompt, conversation: str | None = None) -> None:
    turn = await client.ask(prompt, conversation)
    assert turn.state == "completed", turn.error


async def _conversation(client: Client, turns: int, word: str = "say") -> str:
    id = new_id()
    for _ in range(turns):
        await _asked(client, word, id)
    await client.conversations("settle")
    return id


async def _timed(job) -> float:
    waits = []
    for _ in range(5):
        start = time.perf_counter()
        await job()
        waits.append(time.perf_counter() - start)
    return statistics.median(waits) * 1000


def _turn(kind: str):
    return lambda client, size: _timed(lambda: _asked(client, f"{kind} {size}"))


async def _attaching(client: Client, size: int) -> float:
    file = Attachment("notes.txt", answer("mixed", size).encode("utf-16")[:size])
    return await _timed(lambda: _asked(client, Prompt("say", attachments=[file])))


async def _exporting(client: Client, turns: int) -> float:
    id = await _conversation(client, turns)
    return await _timed(lambda: export(client, id, "markdown"))


async def _searching(client: Client, turns: int) -> float:
    for _ in range(turns // 5):
        await _conversation(client, 5, f"word{turns}x")
    return await _timed(lambda: client.conversations(f"word{turns}x"))


async def _reading(client: Client, readers: int) -> float:
    id = new_id()

    async def all_see_a_turn():
        turn = await sessions[0].send("say")
        await asyncio.gather(*(session.settled(turn.id) for session in sessions))

    async with AsyncExitStack() as stack:
        opening = (Session(client, id, pacing=None) for _ in range(readers))
        sessions = [await stack.enter_async_context(session) for session in opening]
        return await _timed(all_see_a_turn)


_JOBS = {
    "{:,} deltas of reasoning": (_turn("reason"), 1000),
    "{:,} tool calls in one step": (_turn("call"), 10),
    "A tool argument of {:,} bytes": (_turn("argument"), 100_000),
    "A UTF-16 attachment of {:,} bytes": (_attaching, 1_000_000),
    "Export of {:,} turns": (_exporting, 100),
    "A search that matches {:,} turns": (_searching, 200),
    "{:,} readers of one turn": (_reading, 100),
}


async def _jobs(url: str) -> list[Figure]:
    figures = []
    async with Client(url) as client:
        for what, (job, usual) in _JOBS.items():
            small, large = await job(client, usual), await job(client, 10 * usual)
            name = what.format(10 * usual)
            figures.append(Figure(name, "ms", large, f"{usual:,}", small, within=LINEAR))
    return figures


def _seconds(*command: str) -> float:
    waits = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, input=b"", capture_output=True)
        waits.append(time.perf_counter() - start)
    return statistics.median(waits)


def _start_ups(server: servers.Server, model: ScriptedModel) -> Iterator[Figure]:
    store, own = f"--store={server.folder}/own.db", ("--model=openai:a", f"--base-url={model.url}")
    base = _seconds("-c", "import aiohttp")
    times = {
        "`--help`": _seconds("-m", "inkset", "--help"),
        "`ask`, to its end": _seconds("-m", "inkset", "ask", "say", "--url", server.url),
        "`ask` with its own backend": _seconds("-m", "inkset", "ask", "say", store, *own),
        "`token list`": _seconds("-m", "inkset", "token", "list", store),  # which `ask` has made
        "`chat`, to its end": _seconds("-m", "inkset", "chat", "--url", server.url),
    }
    for command in (("web", *own), ("gallery",)):
        with servers.started(sys.executable, "-m", "inkset", *command, "--port") as started:
            times[f"`{command[0]}`, to ready"] = started.seconds_to_ready
    for what, seconds in times.items():
        yield Figure(what, "s", seconds, "importing aiohttp", base)


def measure() -> Iterator[Figure]:
    with ScriptedModel(_reply) as model:
        provider = servers.Server(model.port, None, 0, "")
        with servers.inkset_on(provider, "noting") as server:
            yield from asyncio.run(_jobs(server.url))
            yield from _start_ups(server, model)


if __name__ == "__main__":
    print_table(measure())
