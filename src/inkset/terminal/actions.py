"""What each line that the user enters does to the view model."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import Protocol, TypeAlias

from inkset.client.files import read_attachment
from inkset.client.view_model import ChatViewModel
from inkset.conversation.errors import InksetError
from inkset.conversation.export import Format
from inkset.conversation.turns import Turn, new_id
from inkset.terminal import commands, files, theme
from inkset.terminal.approvals import Approvals, Question
from inkset.terminal.browsing import Browser
from inkset.terminal.lines import Line, hanging, mark, span, wrap
from inkset.terminal.status import context_rows

News: TypeAlias = str | list[Line] | None
_YES, _NO = ("y", "yes"), ("n", "no")


class Surface(Protocol):
    @property
    def width(self) -> int: ...

    def show(self, rows: list[Line]) -> None: ...

    def offer(self, draft: str) -> None:
        """Put text in the draft."""

    def copy(self, text: str) -> None: ...

    def reprinting(self) -> AbstractContextManager[None]: ...

    def forget(self, conversation: str) -> None: ...

    def leave(self) -> None: ...


class Actions:
    """Each command is the method of its name, which returns what to tell the user."""

    def __init__(self, model: ChatViewModel, surface: Surface) -> None:
        self.editing: Turn | None = None
        self.deleting = False
        self.approvals = Approvals(model)
        self._model = model
        self._surface = surface
        self._browser = Browser(model)
        self._deleted_here = ""
        model.deleted.listen(self._on_deleted)

    @property
    def queued(self) -> list[Turn]:
        model = self._model
        newest = takewhile(lambda turn: turn is not model.under_way, reversed(model.turns))
        return [turn for turn in newest if turn.state == "queued"][::-1] if model.under_way else []

    def cancel(self) -> None:
        self.editing, self.deleting = None, False

    async def enter(self, line: str, asked: Question | None) -> bool:
        """Whether it worked. If not, the user has been told why."""
        try:
            news = await self._enter(line, asked)
        except InksetError as error:
            self.complain(error.message)
            return False
        if isinstance(news, str):
            news = wrap([span(news, theme.FAINT)], self._surface.width)
        if news:
            self._surface.show(news)
        return True

    def complain(self, problem: str) -> None:
        words = [span(problem, theme.TONES["bad"])]
        self._surface.show(hanging(mark("bad"), words, self._surface.width))

    async def _enter(self, line: str, asked: Question | None) -> News:
        word = line.strip().lower()
        deleting, self.deleting = self.deleting, False
        if deleting and word in (*_YES, *_NO, ""):
            return await self._delete() if word in _YES else "Nothing was deleted."
        if found := commands.parse(line):
            command, argument = found
            if command.needs_argument and not argument:
                raise InksetError("bad_request", f"Usage: {command.usage}")
            self.editing = None
            run: Callable[..., Awaitable[News]] = getattr(self, f"_do_{command.name}")
            return await (run(argument) if command.argument else run())
        decided = word in _YES + _NO and await self.approvals.answer(asked, word in _YES)
        if not decided and (word or self._model.attachments):
            await self._send(line)
        return None

    async def _send(self, line: str) -> None:
        model = self._model
        if self.editing:
            sent = await model.edit(self.editing, commands.as_prompt(line))
        else:
            model.input = commands.as_prompt(line)
            sent = await model.send()
        if not sent:
            self._surface.offer(line)
            raise InksetError("refused", model.problem)
        self.editing = None

    async def _do_new(self) -> None:
        await self._model.require(self._model.open(new_id()))

    async def _do_list(self) -> News:
        return await self._browser.search("", self._surface.width)

    async def _do_search(self, words: str) -> News:
        return await self._browser.search(words, self._surface.width)

    async def _do_more(self) -> News:
        return await self._browser.more(self._surface.width)

    async def _do_open(self, which: str) -> None:
        id, turn = which, None
        if which.isdecimal() and len(which) < 10:
            listed = self._browser.numbered(int(which))
            id, turn = listed.id, listed.turn
        with self._surface.reprinting():
            await self._model.require(self._model.open(id))
            if turn:
                await self._model.require(self._model.reveal(turn))

    async def _do_older(self) -> News:
        if not self._model.has_older:
            return "There are no earlier turns."
        with self._surface.reprinting():
            await self._model.require(self._model.load_older())
        return None

    async def _do_retry(self, back: str) -> None:
        await self._model.require(self._model.retry(self._ended_turn(back)))

    async def _do_edit(self, back: str) -> None:
        self.editing = self._ended_turn(back)
        self._surface.offer(self.editing.prompt.text)

    async def _do_branch(self, back: str) -> News:
        model = self._model
        for turn in [self._turn(back)] if back else reversed(model.turns):
            number, siblings = model.standing(turn)
            if siblings > 1:
                model.switch(turn, -1 if number > 1 else siblings)
                return None
        return "There is no other branch. /retry and /edit make one."

    async def _do_withdraw(self, number: str) -> None:
        queued = self.queued
        if not 1 <= (index := int(number or len(queued))) <= len(queued):
            raise InksetError("not_found", "No such prompt is queued.")
        await self._model.require(self._model.withdraw(queued[index - 1]))

    async def _do_attach(self, typed: str) -> None:
        path = files.path_of(typed)
        await self._model.require(self._model.attach(path.name, read_attachment(path)))

    async def _do_detach(self) -> None:
        for attachment in self._model.attachments:
            self._model.detach(attachment)

    async def _do_context(self) -> News:
        if (meter := self._model.meter) is None:
            return "No answer has told how full the window is."
        return context_rows(meter, self._model.turns, self._surface.width)

    async def _do_copy(self) -> News:
        self._surface.copy(self._turn("").answer.text)
        return "The last answer was sent to the terminal's clipboard."

    async def _do_rename(self, title: str) -> News:
        self._turn("")
        await self._model.backend.rename(self._model.conversation_id, title)
        return f"Renamed to “{title}”."

    async def _do_export(self, typed: str) -> News:
        self._turn("")
        path = files.path_of(typed or f"inkset-{self._model.conversation_id[:8]}.md")
        format: Format = "json" if path.suffix.lower() == ".json" else "markdown"
        if (data := await self._model.export(format)) is None:
            raise InksetError("failed", self._model.problem)
        files.write_new(path, data)
        return f"Exported to {path}"

    async def _do_delete(self) -> News:
        self._ended_turn("")
        self.deleting = True
        return f"Delete “{self._model.title}” and its attachments for good? y or n"

    async def _do_help(self) -> News:
        return commands.help_rows(self._surface.width)

    async def _do_quit(self) -> None:
        self._surface.leave()

    async def _delete(self) -> News:
        conversation = self._deleted_here = self._model.conversation_id
        await self._model.backend.delete(conversation)
        self._surface.forget(conversation)
        self._surface.show([[span("Deleted.", theme.FAINT)]])
        await self._do_new()
        return None

    def _on_deleted(self) -> None:
        if (conversation := self._model.conversation_id) != self._deleted_here:
            self.cancel()
            self._surface.forget(conversation)
            words = [span("Another client deleted this conversation.", theme.TONES["warning"])]
            self._surface.show(hanging(mark("warning"), words, self._surface.width))

    def _turn(self, back: str) -> Turn:
        turns = [turn for turn in self._model.turns if turn.state != "queued"]
        if not 1 <= int(back or 1) <= len(turns):
            problem = "There is no such turn." if turns else "Nothing was sent yet."
            raise InksetError("not_found", problem)
        return turns[-int(back or 1)]

    def _ended_turn(self, back: str) -> Turn:
        if self._model.under_way:
            raise InksetError("busy", "Wait for the answer, or stop it with Ctrl+C.")
        return self._turn(back)
