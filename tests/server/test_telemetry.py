"""Spans, metrics and log lines, as the OpenTelemetry SDK and `logging` receive them."""

import asyncio
import json
import logging
import re
import subprocess
import sys

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from inkset import App, Limits, Usage
from inkset.agents.tools import Tool, ToolError
from inkset.telemetry import CAPTURE_VARIABLE
from inkset.testing import Call, Failure, Pause, Reply, ScriptedModel, connect, run
from tests.agents.chatting import assistant
from tests.support.chats import Chat, chat_at
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.waiting import until

INFERENCE = "gen_ai.client.inference"


class Sdk:
    """A process takes its providers once, so these stay for the rest of the session."""

    def __init__(self):
        self.exporter = InMemorySpanExporter()
        self.tracers = TracerProvider()
        self.tracers.add_span_processor(SimpleSpanProcessor(self.exporter))
        deltas = dict.fromkeys((Counter, Histogram), AggregationTemporality.DELTA)
        self.reader = InMemoryMetricReader(preferred_temporality=deltas)
        trace.set_tracer_provider(self.tracers)
        metrics.set_meter_provider(MeterProvider([self.reader]))

    def spans(self, name=""):
        return [span for span in self.exporter.get_finished_spans() if span.name.startswith(name)]

    def points(self):
        """What was measured since the last call, by the metric's name."""
        data = self.reader.get_metrics_data()
        scopes = [s for each in data.resource_metrics for s in each.scope_metrics] if data else []
        return {m.name: m.data.data_points for scope in scopes for m in scope.metrics}


@pytest.fixture(scope="session")
def installed_sdk():
    return Sdk()


@pytest.fixture
def sdk(installed_sdk, monkeypatch):
    monkeypatch.delenv(CAPTURE_VARIABLE, raising=False)
    installed_sdk.exporter.clear()
    installed_sdk.points()
    return installed_sdk


def weather(city: str) -> str:
    with trace.get_tracer("own").start_as_current_span("own work"):
        return f"Secret rain in {city}"


def calling_weather():
    asks = Reply(Call("weather", {"city": "Secret City"}, "call_1"), usage=(10, 2))
    return ScriptedModel(asks, Reply("Secret ", "answer", usage=(30, 4)))


async def test_a_turn_is_a_trace_of_its_model_requests_and_tools(sdk, serve):
    with calling_weather() as model:
        async with chat_at(serve(assistant(model, tools=[weather], max_tokens=50))) as chat:
            turn = await chat.ask("Hi")
    first, own, tool, second, root = sdk.spans()
    assert [span.name for span in (root, first, tool)] == [
        "invoke_agent Assistant",
        "chat scripted",
        "execute_tool weather",
    ]
    assert [span.parent for span in (first, tool, second)] == [root.context] * 3
    assert (root.parent, own.parent, first.kind) == (None, tool.context, SpanKind.CLIENT)
    assert dict(root.attributes) == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "Assistant",
        "gen_ai.conversation.id": chat.id,
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 40,
        "gen_ai.usage.output_tokens": 6,
        "inkset.turn.id": turn.id,
        "inkset.turn.outcome": "completed",
    }
    request = dict(first.attributes)
    assert request.pop("gen_ai.response.time_to_first_chunk") > 0
    assert request == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.conversation.id": chat.id,
        "gen_ai.request.model": "scripted",
        "gen_ai.request.max_tokens": 50,
        "gen_ai.request.stream": True,
        "gen_ai.response.finish_reasons": ("tool_calls",),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 2,
        "server.address": "127.0.0.1",
        "server.port": model.port,
    }
    assert tool.attributes["gen_ai.tool.call.id"] == "call_1"


async def test_durations_and_tokens_are_measured_with_no_id_among_their_labels(sdk):
    with calling_weather() as model:
        await run(assistant(model, tools=[weather]), "Hi")
    points = {name: point for name, [point] in sdk.points().items() if name.startswith("gen_ai")}
    assert {
        name: getattr(point, "count", None) or point.value for name, point in points.items()
    } == {
        "gen_ai.invoke_agent.duration": 1,
        "gen_ai.execute_tool.duration": 1,
        f"{INFERENCE}.duration": 2,
        f"{INFERENCE}.time_to_first_chunk": 2,
        f"{INFERENCE}.operation.input_tokens": 2,
        f"{INFERENCE}.operation.output_tokens": 2,
        f"{INFERENCE}.usage.input_tokens": 40,
        f"{INFERENCE}.usage.output_tokens": 6,
    }
    assert not [key for point in points.values() for key in point.attributes if key.endswith(".id")]


async def test_no_text_is_recorded_or_logged_by_default_even_from_a_failure(sdk, caplog):
    def refuse():
        raise ToolError("Secret cause")

    caplog.set_level(logging.DEBUG, "inkset")
    with calling_weather() as model:
        agent = assistant(model, tools=[weather, refuse], instructions="Secret rules")
        await run(agent, "Secret prompt")
        assert "Secret" not in caplog.text
        model.add(Call("refuse"), Failure(400, "Secret prompt is bad"))
        await run(agent, "Secret prompt")
    assert len(sdk.spans()) == 9
    assert "Secret" not in str([span.to_json() for span in sdk.spans()]) + str(sdk.points())


async def test_text_is_recorded_when_the_standard_variable_asks(sdk, monkeypatch):
    monkeypatch.setenv(CAPTURE_VARIABLE, "SPAN_ONLY")
    with calling_weather() as model:
        await run(assistant(model, tools=[weather], instructions="Be brief."), "Hi")
    request = sdk.spans("chat")[1].attributes
    asked, called, result = json.loads(request["gen_ai.input.messages"])
    assert asked == {"role": "user", "parts": [{"type": "text", "content": "Hi"}]}
    assert (called["parts"][0]["name"], result["parts"][0]["id"]) == ("weather", "call_1")
    assert json.loads(request["gen_ai.system_instructions"])[0]["content"] == "Be brief."
    [answer] = json.loads(request["gen_ai.output.messages"])
    assert (answer["parts"][0]["content"], answer["finish_reason"]) == ("Secret answer", "stop")
    [tool] = sdk.spans("execute_tool")
    assert tool.attributes["gen_ai.tool.call.result"] == "Secret rain in Secret City"


async def test_a_failure_is_an_error_with_its_code(sdk):
    async def slow():
        await asyncio.Future()

    with ScriptedModel(Call("slow"), Failure(400)) as model:
        await run(assistant(model, tools=[slow], tool_timeout=0.01), "Hi")
    failed = [span for span in sdk.spans() if span.status.status_code is StatusCode.ERROR]
    assert [(span.name, span.attributes["error.type"]) for span in failed] == [
        ("execute_tool slow", "TimeoutError"),
        ("chat scripted", "provider_error"),
        ("invoke_agent Assistant", "provider_error"),
    ]
    [point] = sdk.points()["gen_ai.invoke_agent.duration"]
    assert point.attributes["error.type"] == "provider_error"


async def test_a_stop_is_no_error_and_a_deadline_is_one(sdk, caplog):
    with ScriptedModel(["Half", Pause()]) as model:
        async with connect(assistant(model)) as backend:
            await (chat := Chat(backend)).stop(await chat.shown("Hi"))
        request, stopped = sdk.spans()
        await run(App(assistant(model), limits=Limits(turn_seconds=1)), "Hi")
    assert request.attributes["gen_ai.response.finish_reasons"] == ("interrupted",)
    assert (stopped.attributes["inkset.turn.outcome"], stopped.status.is_ok) == (
        "interrupted",
        True,
    )
    assert sdk.spans()[-1].attributes["error.type"] == "deadline"
    assert not [record for record in caplog.records if record.name.startswith("opentelemetry")]


async def test_an_approval_parts_two_calls_of_the_agent(sdk):
    with calling_weather() as model:
        await run(assistant(model, tools=[Tool(weather, approval=True)]), "Hi", approve=True)
    before, after = sdk.spans("invoke_agent")
    assert [s.attributes["inkset.turn.outcome"] for s in (before, after)] == [
        "waiting",
        "completed",
    ]
    assert before.attributes["inkset.turn.id"] == after.attributes["inkset.turn.id"]
    assert sdk.spans("execute_tool")[0].parent == after.context


async def test_any_agent_is_traced_by_its_name_and_its_own_spans_nest(sdk):
    async def desk(request):
        yield weather("Oslo")
        yield Usage(1, 1)
        yield Usage(3, 2)

    await run(App(desk, commands={"shout": str.upper}), "/shout hi")
    command, own, root = sdk.spans()
    assert (root.name, command.name) == ("invoke_agent desk", "execute_tool shout")
    assert (own.parent, root.attributes["gen_ai.usage.input_tokens"]) == (root.context, 3)


async def test_a_turn_is_one_line_of_standard_logging_with_its_ids_as_fields(caplog):
    async def echo(request):
        yield request.text

    caplog.set_level(logging.INFO, "inkset.turns")
    turn = await run(echo, "Hi")
    [record] = [record for record in caplog.records if record.name == "inkset.turns"]
    assert (record.turn, record.outcome) == (turn.id, "completed")
    assert record.getMessage().startswith(f"Turn {turn.id} of conversation {record.conversation}")


async def test_an_apps_own_logging_settings_win_under_inkset_serve(tmp_path, store):
    (tmp_path / "app.py").write_text(
        "import logging; from inkset import App; from tests.support.agents import Script\n"
        "logging.basicConfig(format='OWN %(name)s')\n"
        "logging.getLogger('inkset.engine').setLevel('ERROR'); app = App(Script())"
    )
    with Server(tmp_path / "app.py", "--store", store, cwd=ROOT) as server:
        async with chat_at(server.url) as chat:
            await chat.ask("Hi")
        await until(lambda: "Turn" in server.log or "OWN" in server.log)
        assert re.findall("OWN .*", server.log) == ["OWN inkset.turns"]


def test_only_the_api_is_loaded_and_only_by_a_backend():
    code = """
import logging, sys
from inkset import Client
assert "opentelemetry" not in sys.modules
from inkset import App, Assistant
App(Assistant("openai:any"))
assert "opentelemetry.trace" in sys.modules and "opentelemetry.sdk" not in sys.modules
assert not logging.getLogger().handlers
"""
    subprocess.run([sys.executable, "-c", code], check=True)
