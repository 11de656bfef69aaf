"""The view model of the list of conversations, with its search."""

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
        self._latest_request = 0

    async def search(self, query: str) -> bool:
        self.query = query
        return await self.refresh()

    async def refresh(self) -> bool:
        return await self._attempt(self._load(None))

    async def load_more(self) -> bool:
        return self.more and await self._attempt(self._load(self._cursor))

    async def rename(self, conversation: str, title: str) -> bool:
        return (
            await self._attempt(self._backend.rename(conversation, title)) and await self.refresh()
        )

    async def delete(self, conversation: str) -> bool:
        return await self._attempt(self._backend.delete(conversation)) and await self.refresh()

    async def _load(self, cursor: str | None) -> None:
        self._latest_request = request = self._latest_request + 1
        page = await self._backend.conversations(self.query, cursor)
        if request == self._latest_request:
            self._cursor = page.next
            self._set("more", page.next is not None)
            self._set("items", (self.items if cursor else []) + page.conversations)
