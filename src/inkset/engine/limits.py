"""The bounds on what one process takes on. Each is set above real use."""

from dataclasses import dataclass

MIB = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    prompt_bytes: int = MIB
    attachments: int = 10
    body_bytes: int = 96 * MIB  # attachments travel as base64
    sender_seconds: float = 30  # for a request to arrive, plus a second for each 10 KB of it
    answer_characters: int = 16 * MIB
    turn_seconds: float = 30 * 60
    discussion_seconds: float = 120
    queued_turns: int = 20
    running_turns: int = 4000
    running_turns_per_user: int = 100
    streams: int = 20_000
    streams_per_user: int = 500
    shutdown_seconds: float = 3
