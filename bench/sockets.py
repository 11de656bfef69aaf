"""Stand-ins for a browser: each speaks a page's own WebSocket protocol, and gives what it drew."""

import html
import json
import re
import uuid
from datetime import UTC, datetime

from inkset import new_id

_DEFLATE = {"compress": 15, "max_msg_size": 0}  # browsers offer compression


async def inkset_page(http, prompt: str) -> list[str]:
    """The frames of one answer on a new page."""
    async with http.ws_connect(f"/page/socket/{new_id()}", **_DEFLATE) as socket:
        await socket.receive_str()
        await socket.send_json({"do": "say", "turn": new_id(), "value": prompt})
        frames = [await socket.receive_str()]
        while '["announce",' not in frames[-1]:
            frames.append(await socket.receive_str())
        assert '["announce","Completed and saved' in frames[-1], frames[-1][-300:]
        return frames


def inkset_text(frames: list[str]) -> str:
    """All that was put on the page, with what was later taken back."""
    patches = (patch for frame in frames for patch in json.loads(frame))
    edits = (edit for patch in patches if patch[0] in ("flow", "reflow") for edit in patch[2])
    return "".join(
        value if verb in ("text", "type", "lines") else html.unescape(re.sub("<[^>]*>", "", value))
        for verb, _, value in edits
        if isinstance(value, str) and verb != "colour"
    )


async def chainlit_page(http, prompt: str) -> list[str]:
    """The same over Socket.IO, where 40 connects, 42 is an event, and 2 and 3 are ping and pong."""
    async with http.ws_connect("/ws/socket.io/?EIO=4&transport=websocket", **_DEFLATE) as socket:
        await socket.receive_str()
        session = {"sessionId": str(uuid.uuid4()), "clientType": "webapp", "userEnv": "{}"}
        await socket.send_str("40" + json.dumps(session))
        await socket.receive_str()
        await socket.send_str('42["connection_successful"]')
        while "clear_call_fn" not in await socket.receive_str():
            pass
        message = {"id": str(uuid.uuid4()), "name": "User", "type": "user_message"}
        message |= {"output": prompt, "createdAt": datetime.now(UTC).isoformat()}
        sent = {"message": message, "fileReferences": []}
        await socket.send_str("42" + json.dumps(["client_message", sent]))
        frames = []
        while not (frame := await socket.receive_str()).startswith('42["task_end"'):
            if frame == "2":
                await socket.send_str("3")
            else:
                frames.append(frame)
        return frames


def chainlit_text(frames: list[str]) -> str:
    fields = {"stream_start": "output", "stream_token": "token"}
    events = (json.loads(frame[2:]) for frame in frames)
    return "".join(data[fields[name]] for name, data in events if name in fields)


def shows(drawn: str, markdown: str) -> bool:
    """Whether every letter and digit that a reader should see is there, in order."""
    unseen = r"\]\([^)]*\)?|^```\w*|^\d+\.?"  # addresses, languages and the numbers of items
    rest = iter(drawn)
    return all(c in rest for c in re.sub(unseen, "", markdown, flags=re.M) if c.isalnum())
