"""Something that a user can do, which knows when it can be done."""

from collections.abc import Awaitable, Callable


class Command:
    def __init__(self, run: Callable[[], Awaitable[bool]], can_run: Callable[[], bool]) -> None:
        self._run = run
        self._can_run = can_run

    @property
    def can_run(self) -> bool:
        return self._can_run()

    async def __call__(self) -> bool:
        """Whether it ran and succeeded."""
        return self.can_run and await self._run()
