"""The view model of the list of conversations, with its search."""

import asyncio

from inkset.client.observable import Observable
from inkset.conversation.backend import Backend
from inkset.conversation.turns import Summary


class ConversationList(Observable):
    """Observable: `items`, `more` and `problem`."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.query = ""
        self.items: list[Summary] = []
        self.more = False
        self._backend = backend
        self._cursor: str | None = None
        self._loaded_query = ""
        self._loading = asyncio.Lock()

    async def search(self, query: str) -> bool:
        self.query = query
        return await self.refresh()

    async def refresh(self, at_least: int = 0) -> bool:
        """It stays as long as it was, so that a reader far down it keeps their place."""
        return await self._attempt(self._refresh(at_least))

    async def load_more(self) -> bool:
        return self.more and await self._attempt(self._load_more())

    async def rename(self, conversation: str, title: str) -> bool:
        return (
            await self._attempt(self._backend.rename(conversation, title)) and await self.refresh()
        )

    async def delete(self, conversation: str) -> bool:
        return await self._attempt(self._backend.delete(conversation)) and await self.refresh()

    async def _refresh(self, at_least: int) -> None:
        async with self._loading:
            held = len(self.items) if self.query == self._loaded_query else 0
            await self._load(self.query, [], None, max(held, at_least))

    async def _load_more(self) -> None:
        async with self._loading:
            if self._cursor:
                await self._load(self._loaded_query, self.items, self._cursor)

    async def _load(
        self, query: str, items: list[Summary], cursor: str | None, at_least: int = 0
    ) -> None:
        while True:
            page = await self._backend.conversations(query, cursor)
            items, cursor = items + page.conversations, page.next
            if cursor is None or len(items) >= at_least:
                break
        self._loaded_query, self._cursor = query, cursor
        self._set("more", cursor is not None)
        self._set("items", items)
