"""An async context manager that opens for its first user and closes after its last."""

import asyncio
from contextlib import AsyncExitStack
from typing import Self


class Reentrant:
    def __init__(self) -> None:
        self._users = 0
        self._opened: AsyncExitStack | None = None
        self._changing = asyncio.Lock()

    async def _open(self, stack: AsyncExitStack) -> None:
        raise NotImplementedError

    async def _revive(self) -> None:
        """Runs at every entry, to start again whatever has died since `_open`."""

    async def __aenter__(self) -> Self:
        self._users += 1
        try:
            async with self._changing:
                if self._opened is None:
                    async with AsyncExitStack() as stack:
                        await self._open(stack)
                        self._opened = stack.pop_all()
            await self._revive()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._users -= 1
        if not self._users and self._opened:
            opened, self._opened = self._opened, None
            async with self._changing:
                await opened.aclose()
