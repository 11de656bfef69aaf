"""Prompts and answers from elsewhere, as the first turns of a conversation."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET

from inkset.conversation import events as e
from inkset.conversation.backend import Prompt
from inkset.conversation.errors import InksetError
from inkset.engine import prompts
from inkset.engine.admission import Admission
from inkset.engine.commit import Commit
from inkset.engine.life import Life
from inkset.engine.limits import Limits
from inkset.store import conversations


class Imported(NamedTuple):
    id: str
    prompt: str
    answer: str


def import_turns(
    life: Life, limits: Limits, key: str, turns: Sequence[Imported], commit: Commit
) -> None:
    """Save them as completed, with no call of the agent, unless the conversation exists."""
    if conversations.reserve(commit.db, key).newest:
        return
    for turn in turns:
        prompts.check(Prompt(turn.prompt), limits)
        if len(turn.answer) > limits.answer_characters:
            message = f"An earlier answer is over {limits.answer_characters:,} characters."
            raise InksetError("too_large", message)
        prompt = prompts.message_of(turn.prompt, [], images=False)
        Admission(key, turn.id, prompt, UNSET, True, limits.turn_seconds, 0, None).run(life, commit)
        row = commit.granted.pop().turn
        commit.log(row, e.Metadata({"imported": True}), e.TextDelta(turn.answer))
        life.end(commit, row, "completed")
