"""What clients and the witness saw in a fault run, and the promises that it is held against."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from inkset import TurnEnded, TurnStarted
from inkset.conversation.turns import UNDER_WAY
from tests.faults.provider import deltas_for


@dataclass
class Record:
    """A turn is known by its prompt, which no other has: `/discussion` tells no turn id."""

    conversations: set = field(default_factory=set)
    accepted: set = field(default_factory=set)
    shown: dict = field(default_factory=lambda: defaultdict(set))  # every text that was on show
    confirmed: dict = field(default_factory=lambda: defaultdict(set))  # (state, text)
    approved: set = field(default_factory=set)  # the invoices that a client said yes to
    generated: Counter = field(default_factory=Counter)
    paid: Counter = field(default_factory=Counter)
    overlaps: set = field(default_factory=set)
    stuck: set = field(default_factory=set)
    refused_histories: list = field(default_factory=list)
    tally: Counter = field(default_factory=Counter)

    def saw(self, prompt, text, ending=None):
        self.shown[prompt] = {old for old in self.shown[prompt] if not text.startswith(old)}
        self.shown[prompt].add(text)
        if ending:
            self.confirmed[prompt].add((ending, text))

    def saw_turn(self, turn):
        self.accepted.add(turn.prompt.text)
        self.saw(turn.prompt.text, turn.answer.text, turn.state if turn.ended else None)

    def saw_conversation(self, conversation):
        if sum(turn.state in UNDER_WAY for turn in conversation.turns) > 1:
            self.overlaps.add(conversation.id)
        for turn in conversation.turns:
            self.saw_turn(turn)

    def watch(self, session):
        def applied(change):
            if isinstance(change.event, TurnStarted | TurnEnded):
                self.saw_conversation(session.conversation)
            elif change.turn:
                self.saw_turn(change.turn)

        session.listen(applied)
        session.reloaded.listen(lambda: self.saw_conversation(session.conversation))

    def hear(self, datagram):
        what, *subject = json.loads(datagram)
        (self.paid if what == "paid" else self.generated)[tuple(subject)] += 1


def invoice_of(part):
    return json.loads(part.text)["invoice"]


def violations(record, turns):
    """Each broken promise, given every turn in the store."""
    stored = {turn.prompt.text: turn for turn in turns}
    for prompt, count in Counter(turn.prompt.text for turn in turns).items():
        if count > 1:
            yield f"stored twice: {prompt}"
    for prompt in record.accepted - stored.keys():
        yield f"accepted but not stored: {prompt}"
    for prompt, texts in record.shown.items():
        text = stored[prompt].answer.text if prompt in stored else ""
        if not all(text.startswith(shown) for shown in texts):
            yield f"shown but not stored: {prompt}"
    for prompt, turn in stored.items():
        text, whole = turn.answer.text, "".join(deltas_for(prompt))
        if not whole.startswith(text):
            yield f"not the provider's text: {prompt}"
        if turn.state == "completed" and text != whole:
            yield f"completed but not whole: {prompt}"
        if record.confirmed[prompt] - {(turn.state, text)}:
            yield f"changed after it was confirmed: {prompt}"
        if not turn.ended:
            yield f"stuck: {prompt}"
    calls = [part for turn in turns for part in turn.answer.parts if part.call]
    allowed = record.approved & {invoice_of(part) for part in calls if part.call.approved}
    yield from (
        f"ran unapproved: {invoice}" for (invoice,) in record.paid if invoice not in allowed
    )
    yield from (f"ran twice: {invoice}" for (invoice,), count in record.paid.items() if count > 1)
    yield from (f"generated twice: {id}" for (id, _), n in record.generated.items() if n > 1)
    yield from (f"two running turns: {id}" for id in record.overlaps)
    yield from (f"stuck: {id}" for id in record.stuck)
    yield from (f"history refused: {fault}" for fault in record.refused_histories)
