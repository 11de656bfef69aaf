"""Streams as Anthropic, Google and OpenAI's Responses API send them, from a loopback server.

Each provider has `thinks_and_calls` (signed reasoning, then a call of `weather`) and `says`.
"""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web

SIGNATURE = "c2lnbmVkLWJ5LXRoZS1wcm92aWRlcg=="
SILENCE = object()


class Anthropic:
    model = "anthropic:claude-sonnet-5-5"
    key_variable = "ANTHROPIC_API_KEY"

    def thinks_and_calls(self):
        thinking = {"type": "thinking", "thinking": "", "signature": ""}
        call = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}}
        return self._message(
            "tool_use",
            (
                thinking,
                {"type": "thinking_delta", "thinking": "Hm."},
                {"type": "signature_delta", "signature": SIGNATURE},
            ),
            (
                call,
                {"type": "input_json_delta", "partial_json": '{"city":'},
                {"type": "input_json_delta", "partial_json": '"Oslo"}'},
            ),
        )

    def says(self, *pieces):
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
        return self._message("end_turn", ({"type": "text", "text": ""}, *deltas))

    def _message(self, reason, *blocks):
        usage = {"input_tokens": 10, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude"}
        events = [{"type": "message_start", "message": {**message, "content": [], "usage": usage}}]
        for index, (block, *deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events.append({"type": "content_block_stop", "index": index})
        end = {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 5}}
        return [*events, {"type": "message_delta", **end}, {"type": "message_stop"}]


class Google:
    model = "google:gemini-3-pro-preview"
    key_variable = "GOOGLE_API_KEY"

    def thinks_and_calls(self):
        call = {"name": "weather", "args": {"city": "Oslo"}}
        signed = {"functionCall": call, "thoughtSignature": SIGNATURE}
        return self._chunks({"text": "Hm.", "thought": True}, signed)

    def says(self, *pieces):
        return self._chunks(*({"text": piece} for piece in pieces))

    def _chunks(self, *parts):
        candidates = [{"content": {"role": "model", "parts": [part]}} for part in parts]
        chunks = [{"candidates": [candidate], "modelVersion": "gemini"} for candidate in candidates]
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5}
        return [*chunks, {"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage}]


class Responses:
    model = "openai-responses:gpt-6.1-sol"
    key_variable = "OPENAI_API_KEY"

    def thinks_and_calls(self):
        summary = {"type": "summary_text", "text": "Hm."}
        reasoning = {"type": "reasoning", "id": "rs_1", "summary": []}
        at = {"item_id": "rs_1", "summary_index": 0}
        call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather"}
        return self._response(
            ("output_item.added", {"item": reasoning}),
            ("reasoning_summary_part.added", {**at, "part": {**summary, "text": ""}}),
            ("reasoning_summary_text.delta", {**at, "delta": "Hm."}),
            (
                "output_item.done",
                {"item": {**reasoning, "summary": [summary], "encrypted_content": SIGNATURE}},
            ),
            ("output_item.added", {"item": {**call, "arguments": ""}}),
            ("function_call_arguments.delta", {"item_id": "fc_1", "delta": '{"city":"Oslo"}'}),
            ("output_item.done", {"item": {**call, "arguments": '{"city":"Oslo"}'}}),
        )

    def says(self, *pieces):
        message = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
        at = {"item_id": "msg_1", "content_index": 0, "logprobs": []}
        return self._response(
            ("output_item.added", {"item": {**message, "phase": "final_answer"}}),
            *(("output_text.delta", {**at, "delta": piece}) for piece in pieces),
        )

    def _response(self, *steps):
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-6.1-sol"}
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        start = ("created", {"response": {**head, "status": "in_progress", "output": []}})
        end = {"response": {**head, "status": "completed", "output": [], "usage": usage}}
        return [
            {"type": f"response.{kind}", "sequence_number": number, "output_index": 0, **fields}
            for number, (kind, fields) in enumerate([start, *steps, ("completed", end)])
        ]


@asynccontextmanager
async def provider_server():
    """Answers with the next of `replies`: a list of events, or a status and an error's message."""
    server = SimpleNamespace(replies=[], bodies=[], headers=[], closed=asyncio.Event())

    async def answer(request):
        server.bodies.append(await request.json())
        server.headers.append(dict(request.headers))
        if isinstance(reply := server.replies.pop(0), tuple):
            error = {"message": reply[1], "code": reply[0], "type": "invalid_request_error"}
            return web.json_response(
                {"error": error}, status=reply[0], headers={"Retry-After": "0"}
            )
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in reply:
            if event is SILENCE:
                try:
                    await asyncio.Future()
                finally:
                    server.closed.set()
            name = f"event: {event['type']}\n" if "type" in event else ""
            await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return response

    runner = web.ServerRunner(web.Server(answer, handler_cancellation=True), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        yield server
    finally:
        await runner.cleanup()
