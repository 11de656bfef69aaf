"""What every widget binds to: the view models, and an owner for the actions that it starts."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any, Self

from inkset.client.conversation_list import ConversationList
from inkset.client.links import link_to
from inkset.client.observable import Observable
from inkset.client.view_model import ChatViewModel
from inkset.conversation.signal import Signal

logger = logging.getLogger("inkset.desktop")


class Bindings:
    """Leaving its `async with` ends the actions and the watches."""

    def __init__(self, chat: ChatViewModel, conversations: ConversationList, url: str) -> None:
        self.chat = chat
        self.conversations = conversations
        self.problem: Signal[[str]] = Signal()
        """Why an action failed, or nothing once that is past."""
        self.on_exit = ExitStack()
        self._url = url
        self._actions: set[asyncio.Task[object]] = set()
        self._open = True
        self.watch(chat, "problem", lambda: self.problem.emit(chat.problem))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._open = False
        self.on_exit.close()
        for action in self._actions:
            action.cancel()
        await asyncio.gather(*self._actions, return_exceptions=True)

    @property
    def page(self) -> str:
        """Where the conversation is live in a browser."""
        return link_to(self._url, self.chat.conversation_id)

    def watch(self, model: Observable, names: str, show: Callable[[], object]) -> None:
        """Call `show` now, and whenever one of the properties in `names` changes."""
        watched = names.split()
        self.on_exit.callback(model.changed.listen(lambda name: name in watched and show()))
        show()

    def start(self, action: Coroutine[Any, Any, object]) -> None:
        """Run an action without making the window wait for it."""
        if not self._open:  # a widget's timer can ring after the window has closed
            action.close()
            return
        task = asyncio.create_task(action)
        self._actions.add(task)
        task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[object]) -> None:
        self._actions.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("An action failed", exc_info=error)
            self.problem.emit(f"Something went wrong: {error!r}")
