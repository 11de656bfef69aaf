"""The spans and metrics of a model's request, and of a tool's run."""

from collections.abc import Iterator, Sequence
from typing import Any

from opentelemetry.trace import SpanKind

from inkset.agents.draft import Draft
from inkset.agents.model import Context, Settings, UserMessage
from inkset.agents.openai.endpoint import checked_url
from inkset.conversation import events as e
from inkset.conversation.messages import Part
from inkset.telemetry import TOKENS, Operation, text_message, token_counter

_INFERENCE = "gen_ai.client.inference"
_PROVIDERS = {"google": "gcp.gemini", "openai-responses": "openai", "local": "llama.cpp"}


def tool_trace(name: str, call_id: str) -> Operation:
    labels = {"gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
    details = {"gen_ai.tool.call.id": call_id}
    return Operation("execute_tool", name, "gen_ai.execute_tool.duration", labels, details)


class ModelTrace(Operation):
    """One request, with its retries. Its response is read from the draft, at the end."""

    def __init__(self, name: str, settings: Settings, context: Context, draft: Draft) -> None:
        provider, _, model = name.partition(":")
        labels: dict[str, Any] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": model or name,
        }
        if settings.base_url:
            url = checked_url(settings.base_url)
            labels |= {"server.address": url.host, "server.port": url.port}
        details = {
            "gen_ai.conversation.id": draft.conversation,
            "gen_ai.request.stream": True,
            "gen_ai.request.temperature": settings.temperature,
            "gen_ai.request.max_tokens": settings.max_tokens,
        }
        metric = f"{_INFERENCE}.duration"
        super().__init__("chat", model or name, metric, labels, details, SpanKind.CLIENT)
        if context.instructions:
            instructions = text_message("system", context.instructions)["parts"]
            self.capture("gen_ai.system_instructions", lambda: instructions)
        self.capture("gen_ai.input.messages", lambda: list(_input_messages(context)))
        self._draft = draft

    def began_with(self, event: e.Event | str) -> bool:
        """Whether this is the model's first output, and not our own word of a retry."""
        self.leave_context()
        if isinstance(event, e.Status):
            return False
        self.span.set_attribute("gen_ai.response.time_to_first_chunk", seconds := self.seconds)
        self.record(f"{_INFERENCE}.time_to_first_chunk", seconds, self.labels)
        return True

    def _summarise(self) -> None:
        unfinished = "error" if self.error else "interrupted" if self.interrupted else "stop"
        draft = self._draft
        ending = {"finish_reason": draft.finish or unfinished}
        self.span.set_attribute("gen_ai.response.finish_reasons", [*ending.values()])
        self.capture("gen_ai.output.messages", lambda: [_response(draft.step_parts) | ending])
        if usage := draft.usage:
            self._report_tokens(usage.input, usage.output)
            by_modality = {**self.labels, "gen_ai.token.modality": "unknown"}
            for name, count in (("input_tokens", usage.input), ("output_tokens", usage.output)):
                self.record(f"{_INFERENCE}.operation.{name}", count, self.final_labels, TOKENS)
                if count > 0:
                    token_counter(f"{_INFERENCE}.usage.{name}").add(count, by_modality)


def _input_messages(context: Context) -> Iterator[dict[str, Any]]:
    for message in context.messages:
        if isinstance(message, UserMessage):
            yield text_message("user", message.text)
            continue
        yield _response(message.parts)
        for part in message.parts:
            if part.call:
                result = {"type": "tool_call_response", "id": part.id, "response": part.call.result}
                yield {"role": "tool", "parts": [result]}


def _response(parts: Sequence[Part]) -> dict[str, Any]:
    described = [
        {"type": "tool_call", "id": part.id, "name": part.call.name, "arguments": part.text}
        if part.call
        else {"type": part.kind, "content": part.text}
        for part in parts
    ]
    return {"role": "assistant", "parts": described}
