"""The words around the draft: what is happening, what waits, and what can be typed."""

from prompt_toolkit.buffer import Buffer
from rich.segment import Segment

from inkset.client.view_model import ChatViewModel
from inkset.display import labels
from inkset.terminal import commands, theme
from inkset.terminal.actions import Actions
from inkset.terminal.lines import Line, cropped, label, wrap
from inkset.terminal.status import activity

_MENU_ROWS = 7
_QUEUE_ROWS = 3


class Captions:
    def __init__(self, model: ChatViewModel, actions: Actions) -> None:
        self.hint = ""
        self._model = model
        self._actions = actions

    @property
    def follow_ups(self) -> list[str]:
        turns = self._model.turns
        return turns[-1].answer.follow_ups if turns and turns[-1].ended else []

    def above(self, width: int) -> list[Line]:
        model, rows = self._model, []
        turn = model.under_way
        if turn or model.session.link != "live" or model.status.tone == "busy":
            rows = activity(model.status, turn.answer.status if turn else "", width)
        for number, turn in list(enumerate(self._actions.queued, 1))[-_QUEUE_ROWS:]:
            name = label(f"○ {labels.turn_status(turn).text} {number}:", theme.FAINT)
            rows.append(cropped([name, Segment(" "), label(turn.prompt.text[:width])], width))
        for attachment in model.attachments:
            size = labels.size_label(len(attachment.data or b""))
            rows.append([Segment("+ ", theme.ACCENT), label(f"{attachment.name} ({size})")])
        return rows

    def placeholder(self) -> str:
        if self._actions.deleting:
            return "y deletes it, n keeps it"
        if question := self._actions.approvals.pending:
            return f"Allow {question.tool}? y or n, then Enter"
        if self._model.under_way:
            return "Type to queue a prompt"
        return "Ask anything, or Tab for a follow-up" if self.follow_ups else "Ask anything"

    def below(self, draft: Buffer, width: int) -> list[Line]:
        if state := draft.complete_state:
            at = state.complete_index
            first = max((at or 0) - _MENU_ROWS + 1, 0)
            return [
                [label(each.display_text, theme.HEADING if index == at else theme.FAINT)]
                for index, each in enumerate(state.completions[first : first + _MENU_ROWS], first)
            ]
        if matches := commands.starting_with(draft.text)[:_MENU_ROWS]:
            return [cropped(commands.entry(each.usage, each.summary), width) for each in matches]
        return [[label(" · ".join(self._facts()), theme.FAINT)]]

    def farewell(self, width: int) -> list[Line]:
        """An answer that is left unfinished must not look finished."""
        if self._model.under_way is None:
            return []
        words = f"Left at “{self._model.status.text}”. `inkset chat --continue` comes back to it."
        return [[], *wrap([label(words, theme.FAINT)], width)]

    def _facts(self) -> list[str]:
        model, actions = self._model, self._actions
        facts = [self.hint or "/help"]
        if actions.editing:
            facts = ["Editing: Enter sends it as a new branch", "Ctrl+C cancels"]
        elif model.under_way:
            facts = ["Ctrl+C stops", *(["/withdraw takes back"] if actions.queued else [])]
        elif model.turns and (error := model.turns[-1].error) and error.retryable:
            facts.insert(0, "/retry tries again")
        if meter := model.meter:
            facts.append(meter.text)
            if meter.left_out:
                facts.append(f"{len(meter.left_out)} left out")
        return facts
