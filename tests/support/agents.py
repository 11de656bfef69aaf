"""Agents that do as a test tells them."""

from inkset import (
    ApprovalRequested,
    Metadata,
    ToolArgumentsDelta,
    ToolCallReady,
    ToolCallStarted,
    ToolResult,
    Usage,
)
from inkset.testing import Pause


class Script:
    """Plays the steps kept under each prompt's text, and echoes any other prompt.

    A step is an event, a `Pause`, an exception to raise, or a function of the request.
    """

    def __init__(self, **steps):
        self.steps = steps
        self.requests = []
        self.finished = []  # the prompts whose calls have ended, however they did

    async def __call__(self, request):
        self.requests.append(request)
        try:
            for step in self.steps.get(request.text, [f"echo {request.text}"]):
                if isinstance(step, Pause):
                    step.reached.set()
                    await step.released.forever()
                elif isinstance(step, BaseException):
                    raise step
                elif callable(step):
                    step(request)
                else:
                    yield step
        finally:
            self.finished.append(request.text)

    @property
    def history(self):
        """What the newest call was told of earlier turns."""
        return [(turn.prompt.text, turn.answer.text) for turn in self.requests[-1].history]


def call(id, *, ask=False):
    start = [ToolCallStarted(id, "tool"), ToolArgumentsDelta("{}", id), ToolCallReady(id)]
    return [*start, ApprovalRequested(id, "May I?")] if ask else start


async def forgetful(request):
    """Reports a context that starts at its own turn, and fills a quarter of its window."""
    yield Metadata({"context_window": 1000, "context_from": request.turn})
    yield Usage(200, 50)


async def asker(request):
    """Asks to run each word of its prompt, and then says what was decided."""
    if not request.answer.parts:
        request.save("paused")
        for word in request.text.split():
            for event in call(word, ask=True):
                yield event
        return
    for part in request.answer.parts:
        yield ToolResult(part.id, "ran" if part.call.approved else "not run")
    yield " ".join(f"{part.id}:{part.call.approved}" for part in request.answer.parts)
