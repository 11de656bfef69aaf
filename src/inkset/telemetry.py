"""OpenTelemetry spans and metrics under the GenAI conventions. Without an SDK they do nothing.

No delta passes through here, and no text is recorded unless the environment asks for it.
"""

import json
import logging
import os
from collections.abc import Callable
from functools import cache
from time import perf_counter
from typing import Any, Self

from opentelemetry import context, metrics, trace

from inkset.conversation import events as e
from inkset.conversation.agent import Agent, Request
from inkset.conversation.errors import InksetError

CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
SECONDS = ("s", tuple(0.01 * 2**power for power in range(16)))
TOKENS = ("{token}", tuple(4**power for power in range(14)))

logger = logging.getLogger("inkset.turns")
_tracer = trace.get_tracer("inkset")
_meter = metrics.get_meter("inkset")


@cache
def histogram(name: str, scale: tuple[str, tuple[float, ...]] = SECONDS) -> metrics.Histogram:
    return _meter.create_histogram(name, scale[0], explicit_bucket_boundaries_advisory=scale[1])


@cache
def token_counter(name: str) -> metrics.Counter:
    return _meter.create_counter(name, TOKENS[0])


class Operation:
    """A span with a histogram of its duration. `labels` go on both, and `details` on the span."""

    def __init__(
        self,
        name: str,
        subject: str,
        metric: str,
        labels: dict[str, Any],
        details: dict[str, Any],
        kind: trace.SpanKind = trace.SpanKind.INTERNAL,
    ) -> None:
        self.labels = labels
        self.error: str | None = None
        self.interrupted = False
        given = {key: value for key, value in details.items() if value not in (None, "")}
        attributes = {"gen_ai.operation.name": name, **labels, **given}
        self.span = _tracer.start_span(f"{name} {subject}", kind=kind, attributes=attributes)
        self._metric = metric
        self._started = perf_counter()

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    @property
    def final_labels(self) -> dict[str, Any]:
        return {**self.labels, "error.type": self.error} if self.error else self.labels

    def capture(self, attribute: str, content: Callable[[], Any]) -> None:
        """Record text from a user, a model or a tool, if that has been asked for."""
        asked = os.environ.get(CAPTURE_VARIABLE, "") if self.span.is_recording() else ""
        if asked.lower() in ("true", "span_only", "span_and_event"):
            value = content()
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self.span.set_attribute(attribute, text.encode(errors="replace").decode())

    def __enter__(self) -> Self:
        self._token: Any = context.attach(trace.set_span_in_context(self.span))
        return self

    def leave_context(self) -> None:
        """A generator does this before it yields, or its consumer's spans would be its children."""
        if self._token:
            context.detach(self._token)
            self._token = None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.leave_context()
        self.interrupted = error is not None and not isinstance(error, Exception | SystemExit)
        if error is not None and not (self.interrupted or self.error):
            self.error = error.code if isinstance(error, InksetError) else type(error).__name__
        if self.error:  # without its message, which may quote a prompt
            self.span.set_status(trace.StatusCode.ERROR)
            self.span.set_attribute("error.type", self.error)
        self._summarise()
        self.record(self._metric, self.seconds, self.final_labels)
        self.span.end()

    def record(
        self, metric: str, value: float, labels: dict[str, Any], scale: Any = SECONDS
    ) -> None:
        histogram(metric, scale).record(value, labels, trace.set_span_in_context(self.span))

    def _summarise(self) -> None:
        """Add what is known only at the end."""

    def _report_tokens(self, input: int, output: int) -> None:
        self.span.set_attribute("gen_ai.usage.input_tokens", input)
        self.span.set_attribute("gen_ai.usage.output_tokens", output)


class TurnTrace(Operation):
    """One call of an agent, which is also logged. A turn that waits for approvals has several."""

    def __init__(self, agent: Agent, request: Request) -> None:
        name = name_of(agent)
        details = {"gen_ai.conversation.id": request.conversation, "inkset.turn.id": request.turn}
        labels = {"gen_ai.agent.name": name}
        super().__init__("invoke_agent", name, "gen_ai.invoke_agent.duration", labels, details)
        self.capture("gen_ai.input.messages", lambda: [text_message("user", request.text)])
        self._ids = {"turn": request.turn, "conversation": request.conversation}
        self._usage: dict[str, e.Usage] = {}
        self._asked = False

    def observe(self, event: object) -> None:
        match event:
            case e.Usage(int(), int(), str(request)):  # the engine has yet to check it
                self._usage[request] = event
            case e.Finish(str(reason)):
                self.span.set_attribute("gen_ai.response.finish_reasons", [reason])
            case e.ApprovalRequested():
                self._asked = True

    def _summarise(self) -> None:
        returned = "waiting" if self._asked else "completed"
        outcome = "failed" if self.error else "interrupted" if self.interrupted else returned
        self.span.set_attribute("inkset.turn.outcome", outcome)
        if usage := self._usage.values():
            self._report_tokens(sum(u.input for u in usage), sum(u.output for u in usage))
        facts = {**self._ids, "outcome": outcome, "seconds": self.seconds}
        message = "Turn %(turn)s of conversation %(conversation)s: %(outcome)s in %(seconds).2f s"
        logger.info(message, facts, extra=facts)


def text_message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def name_of(agent: Agent) -> str:
    return str(getattr(agent, "__name__", type(agent).__name__))
