"""An agent's own copy of the answer that it is giving, from which its next request is built."""

import copy
import re

from msgspec.structs import replace

from inkset.agents.history import STEP
from inkset.agents.text import cut_call, encodable
from inkset.conversation import events as e
from inkset.conversation.agent import Request
from inkset.conversation.answer import AnswerBuilder
from inkset.conversation.messages import Message, Part
from inkset.conversation.turns import new_id

_USABLE_ID = re.compile(r"[A-Za-z0-9_][\w.:-]{0,63}", re.ASCII)


def new_call_id() -> str:
    return new_id()[:9]  # Mistral takes no other length


class Draft:
    def __init__(self, request: Request) -> None:
        self.answer = copy.deepcopy(request.answer) if request.answer.parts else Message()
        self.texts: list[str] = []  # text not yet applied: a delta costs only an append
        self.conversation = request.conversation
        self._history = request.history
        self._builder = AnswerBuilder(self.answer)
        self.begin_step()

    def begin_step(self) -> None:
        self.finish: str | None = None
        self.usage: e.Usage | None = None
        self._step = new_id()[:8]
        self._renamed: dict[str | None, str] = {}
        self._start = len(self.answer.parts)

    @property
    def step_parts(self) -> list[Part]:
        self._apply_texts()
        return self.answer.parts[self._start :]

    def apply(self, event: e.Event) -> e.Event:
        self._apply_texts()
        self._builder.apply(event)
        return event

    def adopt(self, event: e.Event) -> e.Event | None:
        """A model's event as the turn records it, with ids that are unique. It is applied."""
        match event:
            case e.ToolCallStarted(given, name, attributes):
                id = self._renamed[given] = given if self._is_free(given) else new_call_id()
                event = e.ToolCallStarted(id, encodable(name), {**attributes, STEP: self._step})
            case e.ToolArgumentsDelta() | e.PartCompleted() if event.part_id in self._renamed:
                event = replace(event, part_id=self._renamed[event.part_id])
            case e.Usage(input, output):
                event = self.usage = e.Usage(input, output, self._step)
            case e.Finish(reason):
                self.finish = reason  # it is the turn's only if no call follows
                return None
        return self.apply(event)

    def end_step(self) -> list[Part]:
        """The calls that the step made. If a limit cut one, the turn fails."""
        parts = self.step_parts
        for part in parts:
            part.text = encodable(part.text)
        calls = [part for part in parts if part.call]
        if cut := cut_call(self.finish, (part.text for part in calls)):
            raise cut
        return calls

    def _apply_texts(self) -> None:
        if self.texts:
            self._builder.apply(e.TextDelta("".join(self.texts)))
            self.texts.clear()

    def _is_free(self, id: str) -> bool:
        """Some providers want ids to be unique in the whole conversation."""
        answers = (self.answer, *(turn.answer for turn in self._history))
        taken = (part.id for answer in answers for part in answer.parts)
        return bool(_USABLE_ID.fullmatch(id)) and id not in taken
