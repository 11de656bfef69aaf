import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from inkset.agents.commands import with_commands
from inkset.agents.mcp import McpServer
from inkset.agents.tools import ToolError
from inkset.testing import Call, ScriptedModel
from tests.agents.chatting import Chat, assistant, calls, start_error
from tests.agents.children import alive
from tests.support.processes import Server
from tests.support.waiting import until, wait_until

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))
OSLO = Call("get_weather", {"city": "Oslo"})


def stdio(**options):
    return McpServer(sys.executable, [SCRIPT], **options)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(params=["stdio", "http"])
async def server(request):
    if request.param == "stdio":
        yield stdio(allow=True)
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with await asyncio.to_thread(subprocess.Popen, [sys.executable, SCRIPT, str(port)]) as process:
        try:
            await until(lambda: listens(port))
            yield McpServer(url=f"http://127.0.0.1:{port}/mcp", allow=True)
        finally:
            process.kill()


async def test_every_page_of_tools_is_offered_with_progress_and_cancellation(server, tmp_path):
    mark = tmp_path / "cancelled"
    with ScriptedModel(Call("hang", {"mark": str(mark)}), OSLO, "Mild.") as model:
        async with assistant(model, mcp=server) as agent:
            chat = Chat(agent)
            task = asyncio.create_task(chat.say())
            await chat.until(lambda turn: [call.fraction for call in calls(turn)] == [0.25])
            assert calls(chat.turn)[0].progress == "Working"
            await chat.stop(task)
            await until(mark.exists)
            assert calls(await chat.say())[0].result == "It is 17 degrees in Oslo."
            with pytest.raises(ToolError, match="Name a city"):
                await server.call("get_weather", {"city": ""})
            with pytest.raises(ToolError, match="went away during the call"):
                await server.call("die")
    offered = [each["function"]["name"] for each in model.requests[0].body["tools"]]
    assert offered == ["get_weather", "pid", "env_read", "die", "hang"]


async def test_a_server_that_died_is_started_again_and_none_is_left_behind():
    async with stdio() as server:
        first = int(await server.call("pid"))
        os.kill(first, signal.SIGKILL)
        second, same = map(int, await asyncio.gather(server.call("pid"), server.call("pid")))
    assert first != second == same
    assert not psutil.pid_exists(first)
    assert not psutil.pid_exists(second)


async def test_a_file_configures_servers_whose_tools_need_approval_unless_allowed(
    tmp_path, monkeypatch
):
    def get_weather():
        return "Ours."

    monkeypatch.setenv("TEST_TOKEN", "two")
    launch = {"command": sys.executable, "args": [SCRIPT]}
    servers = {
        "one": {**launch, "allow": ["env.read"]},
        "two": {**launch, "env": {"TEST_TOKEN": "${TEST_TOKEN}"}},
        "off": {"command": "absent", "disabled": True},
    }
    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": servers}))
    wanted = [Call(f"{name}_env_read", {"name": "TEST_TOKEN"}) for name in ("one", "two")]
    with ScriptedModel([*wanted, Call("get_weather")], "Done.") as model:
        async with assistant(model, mcp=config, tools=[get_weather]) as agent:
            chat = Chat(agent)
            turn = await chat.say()
            assert [call.question for call in calls(turn)] == [None, "Run env.read on two?", None]
            await chat.decide(True)
    assert [call.result for call in calls(turn)] == ["unset", "two", "Ours."]


async def test_a_command_keeps_its_server_running():
    server = stdio()
    with ScriptedModel() as model:
        commands = {"weather": server.command("get_weather", "city")}
        async with with_commands(assistant(model), commands) as agent:
            pid = await server.call("pid")
            await Chat(agent).say("/weather Oslo")
            assert await server.call("pid") == pid
    assert "17 degrees in Oslo" in model.requests[0].prompt


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"command": "inkset-no-such-program"}, "No such file"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "closed the connection"),
        ({"command": "a", "args": "b"}, "$.args"),
        ({"command": "${INKSET_UNSET_VARIABLE}"}, "INKSET_UNSET_VARIABLE is not set"),
        ({}, "either a command or"),
    ],
)
async def test_a_server_that_cannot_start_is_a_clear_error(entry, said):
    with ScriptedModel() as model:
        error = await start_error(assistant(model, mcp={"mcpServers": {"mine": entry}}))
    assert said in error.message


async def test_a_url_where_nothing_listens_is_a_clear_error():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        error = await start_error(McpServer(url=f"http://127.0.0.1:{bound.getsockname()[1]}/mcp"))
    assert "nothing answers there" in error.message


@asynccontextmanager
async def http_server(answer):
    async with RawTestServer(answer) as server:
        yield str(server.make_url("/mcp"))


@pytest.mark.parametrize(("status", "said"), [(401, "`headers`"), (404, "`url`"), (503, "")])
async def test_a_refusal_names_its_status(status, said):
    async def refuse(request):
        return web.Response(status=status)

    async with http_server(refuse) as url:
        error = await start_error(McpServer(url=url))
    assert f"it answered {status}" in error.message
    assert said in error.message


async def test_a_server_that_never_lists_its_tools_is_given_up():
    async def answer(request):
        match await request.json() if request.method == "POST" else {}:
            case {"method": "initialize", "id": id, "params": {"protocolVersion": version}}:
                about = {"serverInfo": {"name": "mute", "version": "1"}}
                result = {"protocolVersion": version, "capabilities": {"tools": {}}, **about}
                return web.json_response({"jsonrpc": "2.0", "id": id, "result": result})
            case {"method": "tools/list"}:
                await asyncio.Future()
            case {"method": "notifications/initialized"}:
                return web.Response(status=202)
        return web.Response(status=405)

    async with http_server(answer) as url:
        error = await start_error(McpServer(url=url, start_timeout=1))
    assert "did not answer in 1 s" in error.message


@pytest.mark.parametrize("level", ["INFO", "ERROR"])
async def test_a_servers_stderr_goes_to_the_log_and_a_failure_shows_it(level, caplog, capfd):
    caplog.set_level(level, "inkset.mcp")
    await start_error(McpServer(sys.executable, ["-c", "exit('No token.')"], name="notes"))
    assert (caplog.messages, capfd.readouterr().err) == (["notes: No token."], "")


async def test_a_server_that_never_answers_is_given_up_and_ended():
    mute = "import sys; sys.stdin.read()"
    error = await start_error(McpServer(sys.executable, ["-c", mute], start_timeout=0.3))
    assert "did not answer in 0.3 s" in error.message
    assert not [child for child in psutil.Process().children() if mute in child.cmdline()]


def test_a_server_ends_with_a_backend_that_is_killed(tmp_path, store):
    config = {"mcpServers": {"test": {"command": sys.executable, "args": [SCRIPT]}}}
    (tmp_path / "mcp.json").write_text(json.dumps(config))
    with ScriptedModel() as model:
        options = ["--model", "openai:m", "--base-url", model.url, "--store", store]
        with Server("--mcp", tmp_path / "mcp.json", *options) as backend:
            [child] = psutil.Process(backend.process.pid).children()
            backend.kill()
            wait_until(lambda: not alive(child))
